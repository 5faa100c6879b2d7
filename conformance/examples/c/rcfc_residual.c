/* The fixed-length residual: spec/residual.md. */
#include "rcfc_internal.h"

/* RES-1 */
static void difference(const rcfc_signature *first, const rcfc_signature *second,
                       rcfc_signature *result)
{
    result->k = first->k;
    result->d = first->d;
    for (size_t i = 0; i < first->k; i++)
        for (size_t n = 0; n < first->d / 8; n++)
            result->rows[i][n] = (uint8_t)(first->rows[i][n] ^ second->rows[i][n]);
}

/* RES-2 */
rcfc_status rcfc_make_residual(const rcfc_signature *original, const rcfc_signature *predicted,
                               uint32_t corrections, uint32_t budget, rcfc_signature *residual)
{
    const size_t k = original->k;
    if (!same_shape(original, predicted) || budget < k / 8)
        return RCFC_BAD_ARGUMENT;
    size_t count = capacity(budget, k, original->d);
    if (corrections < count)
        count = corrections;

    int64_t flipped_bits[RCFC_MAX_K];
    for (size_t i = 0; i < k; i++)
        flipped_bits[i] = hamming_distance(original, predicted, i);
    difference(original, predicted, residual);
    rcfc_keep_best(residual, flipped_bits, count);
    return RCFC_OK;
}

/* RES-3 */
rcfc_status rcfc_apply_residual(const rcfc_signature *predicted, const rcfc_signature *residual,
                                rcfc_signature *corrected)
{
    if (!same_shape(predicted, residual))
        return RCFC_BAD_ARGUMENT;
    difference(predicted, residual, corrected);
    return RCFC_OK;
}
