/* The prediction, and the coded residual that corrects it: QRY-4, ARI-3 and ARI-4. */
#include "rcfc_arithmetic.h"
#include "rcfc_internal.h"
#include "rcfc_query.h"

/* QRY-4, and the ranks of ARI-3. */
rcfc_status rcfc_predict(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
                         uint8_t point, rcfc_prediction *prediction)
{
    if (point >= RCFC_POINTS)
        return RCFC_BAD_ARGUMENT;
    const rcfc_status status =
        rcfc_sum_gradients(tables, descriptors, count, &prediction->gradients);
    if (status != RCFC_OK)
        return status;

    prediction->count = tables->point_counts[point];
    rcfc_selection_keys(tables, &prediction->gradients, prediction->keys);
    rcfc_signs(tables, &prediction->gradients, &prediction->signature);
    /* Before the selection, because a candidate that is not kept has a rank too. */
    rcfc_rank_gaussians(&prediction->signature, prediction->keys, prediction->ranks);
    rcfc_keep_best(&prediction->signature, prediction->keys, prediction->count);
    return RCFC_OK;
}

/* ARI-3. x is u56, so the result is at most 219. */
static uint8_t quarter_log(uint64_t x)
{
    const unsigned length = bit_length(x), shift = length > 3 ? length - 3 : 0;
    return (uint8_t)(4 * shift + (x >> shift));
}

/* ARI-3. No margin exceeds its whole. */
static uint8_t doubt(uint64_t margin, uint64_t whole)
{
    return (uint8_t)(quarter_log(whole) - quarter_log(margin));
}

/* ARI-3 */
rcfc_belief rcfc_mask_belief(const rcfc_prediction *prediction, size_t i)
{
    const int32_t rank = prediction->ranks[i], count = prediction->count;
    const uint64_t margin = (uint64_t)magnitude(2 * (rank - count) + 1);
    return (rcfc_belief){rank < count, doubt(margin, 2 * prediction->signature.k)};
}

/* ARI-3 */
void rcfc_sign_beliefs(const rcfc_local_tables *local, const rcfc_prediction *prediction, size_t i,
                       rcfc_belief *beliefs)
{
    const int64_t *row = prediction->gradients.rows[i];
    const size_t d = prediction->signature.d;
    uint64_t margins[RCFC_MAX_D], whole = local->noise_floor; /* u48 and u56 */
    for (size_t j = 0; j < d; j++) {
        margins[j] = (uint64_t)magnitude(row[j]) >> 12;
        whole += margins[j];
    }
    for (size_t j = 0; j < d; j++)
        beliefs[j] = (rcfc_belief){row[j] > 0, doubt(margins[j], whole)};
}

/* ARI-4: the frequency of a bit that differs from its guess. */
static uint16_t flip_odds(const rcfc_local_tables *local, uint8_t trust, rcfc_belief belief)
{
    return local->flip_odds[clamp(trust - belief.doubt, 0, RCFC_CONTEXTS - 1)];
}

/* ARI-4 */
static void write_flip(rcfc_code_writer *writer, const rcfc_local_tables *local, uint8_t trust,
                       rcfc_belief belief, bool bit)
{
    rcfc_write_bit(writer, flip_odds(local, trust, belief), bit != belief.guess);
}

/* ARI-4. Returns the bit itself, and not whether it was flipped. */
static bool read_flip(rcfc_code_reader *reader, const rcfc_local_tables *local, uint8_t trust,
                      rcfc_belief belief)
{
    return rcfc_read_bit(reader, flip_odds(local, trust, belief)) != belief.guess;
}

/* ARI-4 */
rcfc_status rcfc_write_coded(const rcfc_local_tables *local, const rcfc_prediction *prediction,
                             const rcfc_signature *original, rcfc_trusts trusts, uint8_t *code,
                             size_t room, size_t *size, rcfc_trace *trace)
{
    if (!same_shape(original, &prediction->signature) ||
        ((trusts.mask | trusts.sign) >> RCFC_TRUST_BITS) != 0)
        return RCFC_BAD_ARGUMENT;

    rcfc_code_writer writer;
    rcfc_start_writing(&writer, code, room, trace);
    rcfc_write_number(&writer, trusts.mask, RCFC_TRUST_BITS);
    rcfc_write_number(&writer, trusts.sign, RCFC_TRUST_BITS);
    for (size_t i = 0; i < original->k; i++) {
        const bool present = rcfc_present(original, i);
        write_flip(&writer, local, trusts.mask, rcfc_mask_belief(prediction, i), present);
        if (!present)
            continue;
        rcfc_belief beliefs[RCFC_MAX_D];
        rcfc_sign_beliefs(local, prediction, i, beliefs);
        for (size_t j = 0; j < original->d; j++)
            write_flip(&writer, local, trusts.sign, beliefs[j], rcfc_bit(original, i, j));
    }
    return rcfc_finish_writing(&writer, size) ? RCFC_OK : RCFC_BAD_ARGUMENT;
}

/* ARI-4 */
rcfc_status rcfc_read_coded(const rcfc_local_tables *local, const rcfc_prediction *prediction,
                            const uint8_t *code, size_t size, rcfc_trusts *trusts,
                            rcfc_signature *signature, rcfc_trace *trace)
{
    rcfc_code_reader reader;
    rcfc_start_reading(&reader, code, size, trace);
    trusts->mask = (uint8_t)rcfc_read_number(&reader, RCFC_TRUST_BITS);
    trusts->sign = (uint8_t)rcfc_read_number(&reader, RCFC_TRUST_BITS);
    clear(signature, prediction->signature.k, prediction->signature.d);
    for (size_t i = 0; i < signature->k; i++) {
        if (!read_flip(&reader, local, trusts->mask, rcfc_mask_belief(prediction, i)))
            continue;
        rcfc_belief beliefs[RCFC_MAX_D];
        rcfc_sign_beliefs(local, prediction, i, beliefs);
        for (size_t j = 0; j < signature->d; j++)
            if (read_flip(&reader, local, trusts->sign, beliefs[j]))
                set_bit(signature->rows[i], j);
        if (!rcfc_present(signature, i))
            return reader.failed ? RCFC_BAD_CODE : RCFC_ZERO_WORD;
    }
    return rcfc_finish_reading(&reader) ? RCFC_OK : RCFC_BAD_CODE;
}
