/* Descriptors to a signature: spec/encoder.md. */
#include <stdlib.h>

#include "rcfc_internal.h"

/* ENC-2 */
void rcfc_preprocess(const rcfc_tables *tables, const uint8_t *descriptor, int32_t *r)
{
    if (tables->preprocessing == 0) {
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            r[m] = (int32_t)descriptor[m] << 12;
        return;
    }
    int64_t sum = 0;
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        sum += descriptor[m];
    const int64_t factor = isqrt(power_of_two(56) / larger(sum, 1));
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        r[m] = (int32_t)round_shift(tables->root[descriptor[m]] * factor, 24);
}

/* ENC-3 */
void rcfc_project(const rcfc_tables *tables, const int32_t *r, int32_t *y)
{
    for (size_t j = 0; j < tables->d; j++) {
        const int16_t *row = tables->projection[j];
        int64_t sum = 0;
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            sum += (int64_t)row[m] * r[m];
        y[j] = (int32_t)(round_shift(sum, tables->projection_shift[j]) - tables->offset[j]);
    }
}

/* ENC-4 */
int64_t rcfc_cost(const rcfc_tables *tables, const int32_t *y, size_t i)
{
    const int16_t *mean = tables->mean[i];
    const uint16_t *precision = tables->precision[i];
    int64_t distance = 0;
    for (size_t j = 0; j < tables->d; j++) {
        const int64_t deviation = y[j] - mean[j];
        distance += precision[j] * deviation * deviation;
    }
    return (distance >> tables->precision_shift[i]) + tables->penalty[i];
}

/* ENC-5 */
static int64_t likelihood(int64_t gap)
{
    static const int32_t coefficients[] = {57046616, 257060658, 744163204, 1073741824};
    const int64_t whole = gap >> 16, fraction = gap & 0xFFFF;
    if (whole >= 31) /* Not just a short cut: a shift by 64 or more is undefined. */
        return 0;
    int64_t value = 7278250;
    for (size_t n = 0; n < sizeof coefficients / sizeof coefficients[0]; n++)
        value = coefficients[n] - ((value * fraction) >> 16);
    return value >> whole;
}

/* ENC-5 */
void rcfc_posteriors(const rcfc_tables *tables, const int32_t *y, int32_t *posteriors)
{
    int64_t costs[RCFC_MAX_K], least = INT64_MAX;
    for (size_t i = 0; i < tables->k; i++) {
        costs[i] = rcfc_cost(tables, y, i);
        if (costs[i] < least)
            least = costs[i];
    }
    int32_t likelihoods[RCFC_MAX_K];
    int64_t sum = 0;
    for (size_t i = 0; i < tables->k; i++) {
        likelihoods[i] = (int32_t)likelihood(costs[i] - least);
        sum += likelihoods[i];
    }
    const int64_t reciprocal = power_of_two(61) / sum;
    for (size_t i = 0; i < tables->k; i++)
        posteriors[i] = (int32_t)round_shift(likelihoods[i] * reciprocal, 37);
}

/* ENC-6 */
static void add_descriptor(const rcfc_tables *tables, const uint8_t *descriptor,
                           rcfc_gradients *gradients)
{
    int32_t r[RCFC_COMPONENTS], y[RCFC_MAX_D], posteriors[RCFC_MAX_K];
    rcfc_preprocess(tables, descriptor, r);
    rcfc_project(tables, r, y);
    rcfc_posteriors(tables, y, posteriors);
    for (size_t i = 0; i < tables->k; i++) {
        const int64_t posterior = posteriors[i];
        if (posterior == 0) /* Many are, and they add nothing. */
            continue;
        const int16_t *mean = tables->mean[i];
        int64_t *row = gradients->rows[i];
        for (size_t j = 0; j < tables->d; j++)
            row[j] += posterior * (y[j] - mean[j]);
    }
}

/* ENC-1, ENC-6 */
rcfc_status rcfc_sum_gradients(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
                               rcfc_gradients *gradients)
{
    if (count > RCFC_MAX_DESCRIPTORS)
        return RCFC_BAD_ARGUMENT;
    memset(gradients->rows, 0, tables->k * sizeof gradients->rows[0]);
    for (size_t t = 0; t < count; t++)
        add_descriptor(tables, descriptors + t * RCFC_COMPONENTS, gradients);
    return RCFC_OK;
}

/* ENC-8: a magnitude between the two narrowings. Computing it twice saves a k x d buffer. */
static int64_t scaled_magnitude(const rcfc_tables *tables, const rcfc_gradients *gradients,
                                size_t i, size_t j, unsigned shift)
{
    const int64_t root = isqrt((int64_t)tables->precision[i][j] << 32);
    return (magnitude(gradients->rows[i][j]) >> shift) * ((root * tables->gain[i]) >> 24);
}

/* ENC-8 */
void rcfc_selection_keys(const rcfc_tables *tables, const rcfc_gradients *gradients, int64_t *keys)
{
    const size_t k = tables->k, d = tables->d;

    int64_t largest = 0;
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < d; j++)
            largest = larger(largest, magnitude(gradients->rows[i][j]));
    const unsigned first_shift = narrowing(largest, 30);

    largest = 0;
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < d; j++)
            largest = larger(largest, scaled_magnitude(tables, gradients, i, j, first_shift));
    const unsigned second_shift = narrowing(largest, 21);

    int64_t sums[RCFC_MAX_K], squares[RCFC_MAX_K], all_squares = 0;
    for (size_t i = 0; i < k; i++) {
        sums[i] = squares[i] = 0;
        for (size_t j = 0; j < d; j++) {
            const int64_t value =
                scaled_magnitude(tables, gradients, i, j, first_shift) >> second_shift;
            sums[i] += value;
            squares[i] += value * value;
        }
        all_squares += squares[i];
    }
    const int64_t norm = isqrt(all_squares);
    for (size_t i = 0; i < k; i++)
        keys[i] = 2 * norm * sums[i] - squares[i];
}

typedef struct {
    int64_t merit;
    size_t i;
} candidate;

/* No two candidates compare equal, so it does not matter that qsort is unstable. */
static int best_first(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    if (a->merit != b->merit)
        return a->merit > b->merit ? -1 : 1;
    return (a->i > b->i) - (a->i < b->i);
}

/* ENC-10 */
void rcfc_rank_gaussians(const rcfc_signature *matrix, const int64_t *merits, uint16_t *ranks)
{
    candidate candidates[RCFC_MAX_K];
    size_t found = 0;
    for (size_t i = 0; i < matrix->k; i++) {
        ranks[i] = (uint16_t)matrix->k;
        if (rcfc_present(matrix, i))
            candidates[found++] = (candidate){merits[i], i};
    }
    qsort(candidates, found, sizeof candidates[0], best_first);
    for (size_t place = 0; place < found; place++)
        ranks[candidates[place].i] = (uint16_t)place;
}

/* ENC-10 */
void rcfc_keep_best(rcfc_signature *matrix, const int64_t *merits, size_t count)
{
    uint16_t ranks[RCFC_MAX_K];
    rcfc_rank_gaussians(matrix, merits, ranks);
    for (size_t i = 0; i < matrix->k; i++)
        if (ranks[i] >= count)
            memset(matrix->rows[i], 0, sizeof matrix->rows[i]);
}

/* ENC-7 */
void rcfc_signs(const rcfc_tables *tables, const rcfc_gradients *gradients, rcfc_signature *signs)
{
    clear(signs, tables->k, tables->d);
    for (size_t i = 0; i < tables->k; i++)
        for (size_t j = 0; j < tables->d; j++)
            if (gradients->rows[i][j] > 0)
                set_bit(signs->rows[i], j);
}

/* ENC-9, ENC-10 */
rcfc_status rcfc_select(const rcfc_tables *tables, const rcfc_gradients *gradients, uint32_t budget,
                        rcfc_signature *signature)
{
    if (budget < tables->k / 8)
        return RCFC_BAD_ARGUMENT;
    int64_t keys[RCFC_MAX_K];
    rcfc_selection_keys(tables, gradients, keys);
    rcfc_signs(tables, gradients, signature);
    rcfc_keep_best(signature, keys, capacity(budget, tables->k, tables->d));
    return RCFC_OK;
}
