#include "rcfc_local.h"

#include <stdlib.h>

#include "rcfc_arithmetic.h"
#include "rcfc_internal.h"

#define MAX_SAMPLE 4087

/* ---- The transform code ---------------------------------------------------------------------- */

/* LOC-2. The tables hold each root in Q16, and dropping eight bits gives exactly that in Q8. */
void rcfc_to_samples(const rcfc_tables *tables, const uint8_t *descriptor, uint16_t *samples)
{
    for (size_t m = 0; m < RCFC_COMPONENTS; m++) {
        const uint32_t x = descriptor[m];
        samples[m] = (uint16_t)(tables->preprocessing ? tables->root[x] >> 8 : x << 4);
    }
}

/* LOC-2. The coefficient is s39. */
int64_t rcfc_analyse(const rcfc_local_tables *local, const uint16_t *samples, size_t axis)
{
    int64_t coefficient = 0;
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        coefficient += (int64_t)local->analysis[axis][m] * ((int32_t)samples[m] - local->centre[m]);
    return coefficient;
}

/* LOC-3 */
void rcfc_find_sent_axes(const rcfc_local_tables *local, uint16_t level, rcfc_sent_axes *sent)
{
    memset(sent->grade, 0, sizeof sent->grade);
    for (size_t step = 0; step < level; step++)
        sent->grade[local->schedule[step]]++;
    sent->count = 0;
    for (uint8_t axis = 0; axis < local->axes; axis++) {
        if (sent->grade[axis] == 0)
            continue;
        sent->axis[sent->count] = axis;
        sent->quantiser[sent->count++] = &local->quantisers[sent->grade[axis] - 1];
    }
}

/* LOC-3. half is u26, and the dividend u39. */
static uint16_t quantise(int64_t coefficient, const rcfc_quantiser *quantiser)
{
    const int64_t half = (int64_t)quantiser->half_step << 10;
    const int64_t dividend = larger(coefficient + quantiser->alphabet * half, 0);
    return (uint16_t)clamp(dividend / (2 * half), 0, quantiser->alphabet - 1);
}

/* LOC-4 */
static uint8_t to_byte(const rcfc_tables *tables, int64_t sample)
{
    sample = clamp(sample, 0, MAX_SAMPLE);
    return (uint8_t)(tables->preprocessing ? round_shift(sample * sample, 16)
                                           : round_shift(sample, 4));
}

/* LOC-4: descriptor t of the part, from its symbols. value is s27, and sums are s50. */
static void reconstruct(const rcfc_query_model *model, const rcfc_sent_axes *sent, size_t t,
                        rcfc_local_part *part)
{
    int64_t sums[RCFC_COMPONENTS];
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        sums[m] = (int64_t)model->local.centre[m] << 13;
    for (size_t row = 0; row < sent->count; row++) {
        const rcfc_quantiser *quantiser = sent->quantiser[row];
        const int16_t *weights = model->local.synthesis[sent->axis[row]];
        const int32_t symbol = part->symbols[row][t];
        const int32_t value = (2 * symbol + 1 - quantiser->alphabet) * quantiser->half_step;
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            sums[m] += (int64_t)value * weights[m];
    }
    uint8_t *descriptor = part->reconstructed + t * RCFC_COMPONENTS;
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        descriptor[m] = to_byte(&model->tables, round_shift(sums[m], 13));
}

/* ---- Positions ------------------------------------------------------------------------------- */

/* LOC-5 */
static uint32_t cells_along(const rcfc_header *header, uint32_t side)
{
    return (side + header->cell - 1) / header->cell;
}

/* LOC-5: the number of cells. */
static uint32_t grid_of(const rcfc_header *header)
{
    return cells_along(header, header->width) * cells_along(header, header->height);
}

/* LOC-5: from 0 to 31. With no descriptors there is no gap to use it. */
static unsigned gap_shift(uint32_t grid, uint32_t count)
{
    return count > 0 ? bit_length(grid / (2 * count)) : 0;
}

/* LOC-5 */
rcfc_position rcfc_position_of(const rcfc_header *header, uint32_t cell)
{
    if (grid_of(header) == 0)
        return (rcfc_position){0, 0};
    const uint32_t columns = cells_along(header, header->width);
    return (rcfc_position){(uint16_t)((cell % columns) * header->cell),
                           (uint16_t)((cell / columns) * header->cell)};
}

/* LOC-5, for rising cells. */
static void write_cells(rcfc_code_writer *writer, const rcfc_header *header, const uint32_t *cells)
{
    const uint32_t grid = grid_of(header);
    if (grid == 0)
        return;
    const unsigned shift = gap_shift(grid, header->descriptor_count);
    for (size_t t = 0; t < header->descriptor_count; t++) {
        const uint32_t gap = cells[t] - (t > 0 ? cells[t - 1] : 0);
        for (uint32_t ones = gap >> shift; ones > 0; ones--)
            rcfc_write_number(writer, 1, 1);
        rcfc_write_number(writer, 0, 1);
        rcfc_write_number(writer, gap, shift);
    }
}

/* LOC-5. A run of ones always ends, at the latest in the zeros beyond the code. */
static rcfc_status read_cells(rcfc_code_reader *reader, const rcfc_header *header, uint32_t *cells)
{
    const uint32_t grid = grid_of(header);
    if (grid == 0) {
        memset(cells, 0, header->descriptor_count * sizeof cells[0]);
        return RCFC_OK;
    }
    const unsigned shift = gap_shift(grid, header->descriptor_count);
    uint64_t cell = 0; /* u52 before its test. In 32 bits it could wrap back into the grid. */
    for (size_t t = 0; t < header->descriptor_count; t++) {
        while (rcfc_read_number(reader, 1) == 1)
            cell += UINT64_C(1) << shift;
        cell += rcfc_read_number(reader, shift);
        if (reader->failed)
            return RCFC_BAD_CODE;
        if (cell >= grid)
            return RCFC_BAD_POSITION;
        cells[t] = (uint32_t)cell;
    }
    return RCFC_OK;
}

/* ---- The local part -------------------------------------------------------------------------- */

typedef struct {
    uint32_t cell;
    uint16_t t;
} placed_descriptor;

/* LOC-6: descriptors of one cell keep their order, which qsort alone would not promise. */
static int by_cell(const void *first, const void *second)
{
    const placed_descriptor *a = first, *b = second;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    return (a->t > b->t) - (a->t < b->t);
}

/* LOC-6 */
void rcfc_sending_order(const rcfc_choices *choices, uint16_t *order)
{
    const size_t count = choices->header.descriptor_count;
    placed_descriptor placed[RCFC_MAX_SENT];
    for (uint16_t t = 0; t < count; t++)
        placed[t] = (placed_descriptor){choices->cells[t], t};
    qsort(placed, count, sizeof placed[0], by_cell);
    for (size_t place = 0; place < count; place++)
        order[place] = placed[place].t;
}

/* LOC-6 */
rcfc_status rcfc_write_local(const rcfc_query_model *model, const uint8_t *descriptors,
                             const rcfc_choices *choices, rcfc_local_part *part, uint8_t *code,
                             size_t *size, rcfc_trace *trace)
{
    const rcfc_header *header = &choices->header;
    rcfc_sent_axes sent;
    rcfc_find_sent_axes(&model->local, header->level, &sent);
    uint16_t order[RCFC_MAX_SENT];
    rcfc_sending_order(choices, order);

    for (size_t t = 0; t < header->descriptor_count; t++) {
        part->cells[t] = choices->cells[order[t]];
        if (part->cells[t] >= larger(grid_of(header), 1)) /* With no grid, all cells are 0. */
            return RCFC_BAD_ARGUMENT;
        uint16_t samples[RCFC_COMPONENTS];
        rcfc_to_samples(&model->tables, descriptors + (size_t)order[t] * RCFC_COMPONENTS, samples);
        for (size_t row = 0; row < sent.count; row++)
            part->symbols[row][t] =
                quantise(rcfc_analyse(&model->local, samples, sent.axis[row]), sent.quantiser[row]);
        reconstruct(model, &sent, t, part);
    }

    rcfc_code_writer writer;
    rcfc_start_writing(&writer, code, RCFC_MAX_PART_SIZE, trace);
    write_cells(&writer, header, part->cells);
    for (size_t row = 0; row < sent.count; row++)
        for (size_t t = 0; t < header->descriptor_count; t++)
            rcfc_write_symbol(&writer, sent.quantiser[row]->cumulative, part->symbols[row][t]);
    return rcfc_finish_writing(&writer, size) ? RCFC_OK : RCFC_BAD_ARGUMENT;
}

/* LOC-6 */
rcfc_status rcfc_read_local(const rcfc_query_model *model, const rcfc_header *header,
                            const uint8_t *code, size_t size, rcfc_local_part *part,
                            rcfc_trace *trace)
{
    rcfc_sent_axes sent;
    rcfc_find_sent_axes(&model->local, header->level, &sent);

    rcfc_code_reader reader;
    rcfc_start_reading(&reader, code, size, trace);
    const rcfc_status status = read_cells(&reader, header, part->cells);
    if (status != RCFC_OK)
        return status;
    for (size_t row = 0; row < sent.count; row++) {
        const rcfc_quantiser *quantiser = sent.quantiser[row];
        for (size_t t = 0; t < header->descriptor_count; t++)
            part->symbols[row][t] =
                rcfc_read_symbol(&reader, quantiser->cumulative, quantiser->alphabet);
    }
    if (!rcfc_finish_reading(&reader))
        return RCFC_BAD_CODE;

    for (size_t t = 0; t < header->descriptor_count; t++)
        reconstruct(model, &sent, t, part);
    return RCFC_OK;
}
