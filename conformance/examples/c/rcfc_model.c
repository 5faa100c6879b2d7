/* Reads and checks the sections of a model file: spec/model.md, and LOC-1. */
#include "rcfc_internal.h"
#include "rcfc_query.h"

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
#define HASH_SIZE 32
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
        take(&fields, HASH_SIZE);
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
    for (size_t point = 0; point < RCFC_POINTS; point++)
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
    for (size_t point = 0; point < RCFC_POINTS; point++)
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

/* LOC-1: each entry names an axis, and no axis is refined beyond the last grade. */
static bool read_schedule(reader *fields, rcfc_local_tables *local)
{
    uint16_t grade[RCFC_MAX_AXES] = {0};
    for (size_t level = 0; level < local->levels; level++) {
        const uint8_t axis = local->schedule[level] = (uint8_t)read_unsigned(fields, 1);
        if (axis >= local->axes || ++grade[axis] > local->grades)
            return false;
    }
    return true;
}

/* LOC-1: one row of frequency, kept as the running sums that ARI-1 and ARI-2 need. */
static bool read_frequencies(reader *fields, rcfc_quantiser *quantiser)
{
    quantiser->cumulative[0] = 0;
    for (size_t symbol = 0; symbol < quantiser->alphabet; symbol++) {
        const uint32_t frequency = read_unsigned(fields, 2);
        if (frequency == 0)
            return false;
        quantiser->cumulative[symbol + 1] = quantiser->cumulative[symbol] + frequency;
    }
    return quantiser->cumulative[quantiser->alphabet] == RCFC_FREQUENCY_SUM;
}

/* LOC-1: half_step, alphabet and frequency. */
static bool read_quantisers(reader *fields, uint32_t symbols, rcfc_local_tables *local)
{
    rcfc_quantiser *const end = local->quantisers + local->grades;
    uint32_t alphabets = 0;
    for (rcfc_quantiser *each = local->quantisers; each < end; each++)
        each->half_step = (uint16_t)read_unsigned(fields, 2);
    for (rcfc_quantiser *each = local->quantisers; each < end; each++)
        alphabets += each->alphabet = (uint16_t)read_unsigned(fields, 2);
    for (rcfc_quantiser *each = local->quantisers; each < end; each++)
        if (each->half_step == 0 || !within(each->alphabet, 2, RCFC_MAX_ALPHABET) ||
            !read_frequencies(fields, each))
            return false;
    return alphabets == symbols;
}

/* LOC-1 */
static bool read_local_fields(reader *fields, rcfc_local_tables *local)
{
    local->axes = (uint8_t)read_unsigned(fields, 1);
    local->grades = (uint8_t)read_unsigned(fields, 1);
    local->levels = (uint16_t)read_unsigned(fields, 2);
    const uint32_t symbols = read_unsigned(fields, 4);
    local->noise_floor = read_unsigned(fields, 4);
    if (!within(local->axes, 1, RCFC_MAX_AXES) || local->grades == 0)
        return false;

    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        local->centre[m] = (uint16_t)read_unsigned(fields, 2);
    for (size_t axis = 0; axis < local->axes; axis++)
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            local->analysis[axis][m] = (int16_t)read_signed(fields, 2);
    for (size_t axis = 0; axis < local->axes; axis++)
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            local->synthesis[axis][m] = (int16_t)read_signed(fields, 2);
    if (!read_schedule(fields, local) || !read_quantisers(fields, symbols, local))
        return false;
    for (size_t context = 0; context < RCFC_CONTEXTS; context++) {
        local->flip_odds[context] = (uint16_t)read_unsigned(fields, 2);
        if (local->flip_odds[context] == 0)
            return false;
    }
    return read_exactly(fields);
}

/* QRY-2: the first four bytes of a section's hash, which stands just before its payload. */
static uint32_t start_of_hash(const reader *payload)
{
    reader hash = {payload->next - HASH_SIZE, HASH_SIZE, false};
    return read_unsigned(&hash, 4);
}

/* LOC-1, QRY-2 */
rcfc_status rcfc_read_query_model(const uint8_t *file, size_t size, rcfc_query_model *model)
{
    reader sign = {NULL, 0, false}, local = {NULL, 0, false};
    rcfc_status status = find_section(file, size, SIGN, &sign);
    if (status == RCFC_OK)
        status = find_section(file, size, LOCL, &local);
    if (status != RCFC_OK)
        return status;
    model->id = start_of_hash(&sign) ^ start_of_hash(&local);
    if (!read_local_fields(&local, &model->local))
        return RCFC_BAD_MODEL;
    return rcfc_read_tables(file, size, &model->tables);
}
