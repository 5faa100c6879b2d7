#include "rcfc.h"

#include <stdlib.h>
#include <string.h>

const char *rcfc_status_name(rcfc_status status)
{
    switch (status) {
    case RCFC_OK: return "ok";
    case RCFC_TRUNCATED_MASK: return "truncated-mask";
    case RCFC_TRUNCATED_WORDS: return "truncated-words";
    case RCFC_TRAILING_BYTES: return "trailing-bytes";
    case RCFC_ZERO_WORD: return "zero-word";
    case RCFC_BAD_MODEL: return "bad-model";
    case RCFC_NO_SECTION: return "no-section";
    case RCFC_BAD_ARGUMENT: return "bad-argument";
    }
    return "unknown";
}

/* ---- Conventions and limits ------------------------------------------------------------------ */

static int64_t power_of_two(unsigned n)
{
    return INT64_C(1) << n;
}

static int64_t magnitude(int64_t x)
{
    return x < 0 ? -x : x;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* C leaves >> of a negative number to the compiler, so only numbers from 0 up are shifted. */
static int64_t floor_shift(int64_t x, unsigned n)
{
    return x >= 0 ? x >> n : -1 - ((-1 - x) >> n);
}

static int64_t round_shift(int64_t x, unsigned n)
{
    return floor_shift(x + power_of_two(n - 1), n);
}

/* x is under 2^61, so its root has at most 31 bits and no trial square overflows. */
static int64_t isqrt(int64_t x)
{
    int64_t root = 0;
    for (int64_t bit = power_of_two(30); bit > 0; bit >>= 1)
        if ((root + bit) * (root + bit) <= x)
            root += bit;
    return root;
}

static bool get_bit(const uint8_t *bytes, size_t offset)
{
    return (bytes[offset / 8] & (0x80u >> offset % 8)) != 0;
}

static void set_bit(uint8_t *bytes, size_t offset)
{
    bytes[offset / 8] |= (uint8_t)(0x80u >> offset % 8);
}

static unsigned count_ones(unsigned byte)
{
    static const uint8_t ones[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return (unsigned)ones[byte >> 4] + ones[byte & 15];
}

static bool within(int64_t x, int64_t least, int64_t most)
{
    return least <= x && x <= most;
}

static bool valid_dimension(size_t n, size_t most)
{
    return n >= 8 && n <= most && n % 8 == 0;
}

static bool valid_shape(size_t k, size_t d)
{
    return valid_dimension(k, RCFC_MAX_K) && valid_dimension(d, RCFC_MAX_D);
}

/* ---- The model ------------------------------------------------------------------------------- */

/* Reading past the end gives zeros and sets overrun, so one test after many reads is enough. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool overrun;
} reader;

static reader take(reader *fields, uint32_t size)
{
    reader part = {fields->next, 0, true};
    if (size > fields->left) {
        fields->overrun = true;
        return part;
    }
    part.left = size;
    part.overrun = false;
    fields->next += size;
    fields->left -= size;
    return part;
}

static bool read_exactly(const reader *fields)
{
    return !fields->overrun && fields->left == 0;
}

static uint32_t read_unsigned(reader *fields, unsigned size)
{
    const reader bytes = take(fields, size);
    uint32_t number = 0;
    for (size_t n = 0; n < bytes.left; n++)
        number = number << 8 | bytes.next[n];
    return number;
}

/* By arithmetic: a cast to a signed type that cannot hold the value is left to the compiler. */
static int32_t read_signed(reader *fields, unsigned size)
{
    const int64_t number = read_unsigned(fields, size);
    const int64_t sign = power_of_two(8 * size - 1);
    return (int32_t)(number < sign ? number : number - 2 * sign);
}

/* MOD-1. Tags are numbers, because the compiler's characters need not be ASCII. */
#define MAGIC UINT32_C(0x5243464D) /* RCFM */
typedef enum { SIGN, LOCL, WGHT, SECTION_KINDS } section_kind;
static const uint32_t tags[SECTION_KINDS] = {0x5349474E, 0x4C4F434C, 0x57474854};

static rcfc_status find_section(const uint8_t *file, size_t size, section_kind wanted,
                                reader *payload)
{
    reader fields = {file, size, false};
    if (size > RCFC_MAX_MODEL_SIZE || read_unsigned(&fields, 4) != MAGIC ||
        read_unsigned(&fields, 2) != 1)
        return RCFC_BAD_MODEL;

    bool seen[SECTION_KINDS] = {false};
    unsigned kind = SIGN;
    for (uint32_t sections = read_unsigned(&fields, 2); sections > 0; sections--) {
        const uint32_t tag = read_unsigned(&fields, 4);
        const uint32_t payload_size = read_unsigned(&fields, 4);
        take(&fields, 32);
        const reader section = take(&fields, payload_size);

        /* The search never goes back, which enforces the order. */
        while (kind < SECTION_KINDS && tags[kind] != tag)
            kind++;
        if (kind == SECTION_KINDS || seen[kind])
            return RCFC_BAD_MODEL;
        seen[kind] = true;
        if (kind == wanted)
            *payload = section;
    }
    if (!read_exactly(&fields) || !seen[SIGN])
        return RCFC_BAD_MODEL;
    return seen[wanted] ? RCFC_OK : RCFC_NO_SECTION;
}

/* MOD-2 */
static bool read_fields(reader *fields, rcfc_tables *tables)
{
    const size_t k = tables->k = read_unsigned(fields, 2);
    const size_t d = tables->d = read_unsigned(fields, 1);
    if (!valid_shape(k, d))
        return false;

    tables->preprocessing = (uint8_t)read_unsigned(fields, 1);
    for (size_t point = 0; point < 6; point++)
        tables->point_counts[point] = (uint16_t)read_unsigned(fields, 2);
    tables->reference_count = (uint16_t)read_unsigned(fields, 2);
    for (size_t j = 0; j < d; j++)
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            tables->projection[j][m] = (int16_t)read_signed(fields, 2);
    for (size_t j = 0; j < d; j++)
        tables->projection_shift[j] = (uint8_t)read_unsigned(fields, 1);
    for (size_t j = 0; j < d; j++)
        tables->offset[j] = read_signed(fields, 4);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < d; j++)
            tables->mean[i][j] = (int16_t)read_signed(fields, 2);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < d; j++)
            tables->precision[i][j] = (uint16_t)read_unsigned(fields, 2);
    for (size_t i = 0; i < k; i++)
        tables->precision_shift[i] = (uint8_t)read_unsigned(fields, 1);
    for (size_t i = 0; i < k; i++)
        tables->penalty[i] = read_unsigned(fields, 4);
    for (size_t i = 0; i < k; i++)
        tables->gain[i] = read_unsigned(fields, 4);
    return read_exactly(fields);
}

/* MOD-3 */
static bool valid_axis(const rcfc_tables *tables, size_t j)
{
    if (!within(tables->projection_shift[j], 1, 47))
        return false;
    int64_t positive = 0, negative = 0;
    for (size_t m = 0; m < RCFC_COMPONENTS; m++) {
        if (tables->projection[j][m] > 0)
            positive += tables->projection[j][m];
        else
            negative -= tables->projection[j][m];
    }
    const int64_t reach = (larger(positive, negative) << 20) >> tables->projection_shift[j];
    return reach + magnitude(tables->offset[j]) < power_of_two(20) - power_of_two(15) - 1;
}

/* MOD-3 */
static bool valid_gaussian(const rcfc_tables *tables, size_t i)
{
    for (size_t j = 0; j < tables->d; j++)
        if (tables->precision[i][j] == 0)
            return false;
    return within(tables->precision_shift[i], 11, 47) && tables->gain[i] > 0;
}

/* MOD-4 */
static bool valid_rates(const rcfc_tables *tables)
{
    for (size_t point = 0; point < 6; point++)
        if (!within(tables->point_counts[point], 1, (int64_t)tables->k))
            return false;
    return within(tables->reference_count, 1, (int64_t)tables->k);
}

static bool valid_tables(const rcfc_tables *tables)
{
    for (size_t j = 0; j < tables->d; j++)
        if (!valid_axis(tables, j))
            return false;
    for (size_t i = 0; i < tables->k; i++)
        if (!valid_gaussian(tables, i))
            return false;
    return tables->preprocessing <= 1 && valid_rates(tables);
}

rcfc_status rcfc_read_tables(const uint8_t *file, size_t size, rcfc_tables *tables)
{
    reader fields = {NULL, 0, false};
    const rcfc_status status = find_section(file, size, SIGN, &fields);
    if (status != RCFC_OK)
        return status;
    if (!read_fields(&fields, tables) || !valid_tables(tables))
        return RCFC_BAD_MODEL;
    for (int64_t x = 0; x < 256; x++)
        tables->root[x] = (uint32_t)isqrt(x << 32);
    return RCFC_OK;
}

/* MOD-5 */
rcfc_status rcfc_read_weights(const uint8_t *file, size_t size, size_t d, rcfc_weights *weights)
{
    if (!valid_dimension(d, RCFC_MAX_D))
        return RCFC_BAD_ARGUMENT;
    reader fields = {NULL, 0, false};
    const rcfc_status status = find_section(file, size, WGHT, &fields);
    if (status != RCFC_OK)
        return status;

    weights->d = d;
    for (size_t h = 0; h <= d; h++) {
        weights->by_distance[h] = (int16_t)read_signed(&fields, 2);
        if (magnitude(weights->by_distance[h]) > weights->by_distance[0])
            return RCFC_BAD_MODEL;
    }
    if (!read_exactly(&fields) || !within(weights->by_distance[0], 1, 1024))
        return RCFC_BAD_MODEL;
    return RCFC_OK;
}

/* ---- Signatures and their streams ------------------------------------------------------------ */

static void clear(rcfc_signature *signature, size_t k, size_t d)
{
    signature->k = k;
    signature->d = d;
    memset(signature->rows, 0, k * sizeof signature->rows[0]);
}

static bool same_shape(const rcfc_signature *first, const rcfc_signature *second)
{
    return first->k == second->k && first->d == second->d;
}

bool rcfc_present(const rcfc_signature *signature, size_t i)
{
    for (size_t n = 0; n < signature->d / 8; n++)
        if (signature->rows[i][n] != 0)
            return true;
    return false;
}

bool rcfc_bit(const rcfc_signature *signature, size_t i, size_t j)
{
    return get_bit(signature->rows[i], j);
}

/* STR-1, STR-2 */
size_t rcfc_write_stream(const rcfc_signature *signature, uint8_t *stream)
{
    const size_t word_size = signature->d / 8;
    size_t position = signature->k / 8;
    memset(stream, 0, position);
    for (size_t i = 0; i < signature->k; i++) {
        if (!rcfc_present(signature, i))
            continue;
        set_bit(stream, i);
        memcpy(stream + position, signature->rows[i], word_size);
        position += word_size;
    }
    return position;
}

static rcfc_status fault(rcfc_status code, size_t position, uint32_t *bit_offset)
{
    if (bit_offset != NULL)
        *bit_offset = 8 * (uint32_t)position;
    return code;
}

/* STR-1 to STR-4 */
rcfc_status rcfc_read_stream(const uint8_t *stream, size_t size, size_t k, size_t d,
                             rcfc_signature *signature, uint32_t *bit_offset)
{
    if (!valid_shape(k, d))
        return RCFC_BAD_ARGUMENT;
    const size_t word_size = d / 8;
    size_t position = k / 8;
    if (size < position)
        return fault(RCFC_TRUNCATED_MASK, size, bit_offset);

    clear(signature, k, d);
    for (size_t i = 0; i < k; i++) {
        if (!get_bit(stream, i))
            continue;
        if (size - position < word_size)
            return fault(RCFC_TRUNCATED_WORDS, size, bit_offset);
        memcpy(signature->rows[i], stream + position, word_size);
        if (!rcfc_present(signature, i))
            return fault(RCFC_ZERO_WORD, position, bit_offset);
        position += word_size;
    }
    return size > position ? fault(RCFC_TRAILING_BYTES, position, bit_offset) : RCFC_OK;
}

/* ---- The encoder ----------------------------------------------------------------------------- */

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
static int64_t cost(const rcfc_tables *tables, const int32_t *y, size_t i)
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
        costs[i] = cost(tables, y, i);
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

/* ENC-8: the shift by which narrow() brings a block with this largest value to the width. */
static unsigned narrowing(int64_t largest, unsigned width)
{
    unsigned shift = 0;
    while (largest >> shift >= power_of_two(width))
        shift++;
    return shift;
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

/* ENC-9, for a budget that holds the mask. It is capped at k, which keeps the same Gaussians. */
static size_t capacity(uint32_t budget, size_t k, size_t d)
{
    const uint64_t count = (8 * (uint64_t)budget - k) / d;
    return count < k ? (size_t)count : k;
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
static void keep_best(rcfc_signature *matrix, const int64_t *merits, size_t count)
{
    candidate candidates[RCFC_MAX_K];
    size_t found = 0;
    for (size_t i = 0; i < matrix->k; i++)
        if (rcfc_present(matrix, i))
            candidates[found++] = (candidate){merits[i], i};
    qsort(candidates, found, sizeof candidates[0], best_first);
    for (size_t place = count; place < found; place++)
        memset(matrix->rows[candidates[place].i], 0, sizeof matrix->rows[0]);
}

/* ENC-7, ENC-10 */
rcfc_status rcfc_select(const rcfc_tables *tables, const rcfc_gradients *gradients, uint32_t budget,
                        rcfc_signature *signature)
{
    const size_t k = tables->k, d = tables->d;
    if (budget < k / 8)
        return RCFC_BAD_ARGUMENT;

    clear(signature, k, d);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < d; j++)
            if (gradients->rows[i][j] > 0)
                set_bit(signature->rows[i], j);

    int64_t keys[RCFC_MAX_K];
    rcfc_selection_keys(tables, gradients, keys);
    keep_best(signature, keys, capacity(budget, k, d));
    return RCFC_OK;
}

/* ---- The matcher ----------------------------------------------------------------------------- */

static unsigned hamming_distance(const rcfc_signature *first, const rcfc_signature *second,
                                 size_t i)
{
    unsigned h = 0;
    for (size_t n = 0; n < first->d / 8; n++)
        h += count_ones((unsigned)first->rows[i][n] ^ second->rows[i][n]);
    return h;
}

/* MAT-1, MAT-3 */
rcfc_status rcfc_weighted_score(const rcfc_signature *query, const rcfc_signature *reference,
                                const rcfc_weights *weights, rcfc_match *match)
{
    if (!same_shape(query, reference) || weights->d != query->d)
        return RCFC_BAD_ARGUMENT;
    *match = (rcfc_match){0, 0, 0};
    for (size_t i = 0; i < query->k; i++) {
        const bool ours = rcfc_present(query, i), theirs = rcfc_present(reference, i);
        match->query_count += ours;
        match->reference_count += theirs;
        if (ours && theirs)
            match->numerator += weights->by_distance[hamming_distance(query, reference, i)];
    }
    return RCFC_OK;
}

/* MAT-1 */
rcfc_status rcfc_score(const rcfc_signature *query, const rcfc_signature *reference,
                       rcfc_match *match)
{
    const int d = (int)query->d;
    rcfc_weights weights = {query->d, {0}};
    for (int h = 0; h <= d; h++)
        weights.by_distance[h] = (int16_t)(d - 2 * h);
    return rcfc_weighted_score(query, reference, &weights, match);
}

/* MAT-2 */
bool rcfc_outscores(const rcfc_match *first, const rcfc_match *second)
{
    const int64_t a = first->numerator, b = second->numerator;
    return a * magnitude(a) * larger(second->reference_count, 1) >
           b * magnitude(b) * larger(first->reference_count, 1);
}

static bool ranks_after(const rcfc_match *matches, size_t first, size_t second)
{
    if (first > second)
        return !rcfc_outscores(&matches[first], &matches[second]);
    return rcfc_outscores(&matches[second], &matches[first]);
}

static void swap(size_t *order, size_t first, size_t second)
{
    const size_t position = order[first];
    order[first] = order[second];
    order[second] = position;
}

static void sift_down(const rcfc_match *matches, size_t *order, size_t parent, size_t count)
{
    while (parent < count / 2) {
        size_t child = 2 * parent + 1;
        if (child + 1 < count && ranks_after(matches, order[child + 1], order[child]))
            child++;
        if (!ranks_after(matches, order[child], order[parent]))
            return;
        swap(order, parent, child);
        parent = child;
    }
}

/* MAT-2. A heapsort, because qsort cannot hand the matches to its comparison. */
void rcfc_rank(const rcfc_match *matches, size_t count, size_t *order)
{
    for (size_t position = 0; position < count; position++)
        order[position] = position;
    for (size_t parent = count / 2; parent > 0; parent--)
        sift_down(matches, order, parent - 1, count);
    for (size_t left = count; left > 1; left--) {
        swap(order, 0, left - 1);
        sift_down(matches, order, 0, left - 1);
    }
}

/* ---- The fixed-length residual --------------------------------------------------------------- */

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
    keep_best(residual, flipped_bits, count);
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
