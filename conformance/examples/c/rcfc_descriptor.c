/* A keypoint to its descriptor: PIC-12 to PIC-14. */
#include <stdlib.h>

#include "rcfc_extractor.h"

#define RADIUS 14
#define SIDE (2 * RADIUS + 1)
#define GRADIENTS (SIDE - 1) /* Along a side, as are the cells. */
#define CELLS 4
#define BINS 8

/* PIC-13: the gradients of a side that a cell takes, and their weights. */
static const struct {
    size_t first, count;
    uint8_t weights[13];
} cells[CELLS] = {
    {0, 11, {7, 10, 15, 21, 25, 28, 28, 23, 18, 11, 5}},
    {4, 13, {2, 4, 8, 15, 22, 30, 38, 41, 34, 26, 19, 11, 3}},
    {11, 13, {3, 11, 19, 26, 34, 41, 38, 30, 22, 15, 8, 4, 2}},
    {17, 11, {5, 11, 18, 23, 28, 28, 25, 21, 15, 10, 7}},
};

/* PIC-12 */
static void descriptor_patch(const rcfc_pyramid *pyramid, const rcfc_keypoint *keypoint,
                             uint16_t *patch)
{
    const unsigned octave = keypoint->candidate.octave, level = keypoint->candidate.level;
    if (octave == 0)
        rcfc_sample_patch(&pyramid->base, 0, keypoint, RADIUS, patch);
    else
        rcfc_sample_patch(&pyramid->levels[octave - 1][level], octave - 1, keypoint, RADIUS, patch);
}

/* PIC-12: the gradient of the square that has this sample at its top left. */
static void split_gradient(const uint16_t *corner, uint16_t *bins)
{
    const uint16_t a = corner[0], b = corner[1], c = corner[SIDE], d = corner[SIDE + 1];
    if (((a | b | c | d) & OUTSIDE) != 0) {
        memset(bins, 0, BINS * sizeof *bins);
        return;
    }
    int16_t along = (int16_t)((int32_t)b - a + d - c), up = (int16_t)((int32_t)a - c + b - d);
    for (size_t n = 0; n < BINS; n += 2) {
        const int16_t axis = (int16_t)(along - abs(up)), diagonal = along < up ? along : up;
        bins[n] = (uint16_t)(axis > 0 ? axis : 0);
        bins[n + 1] = (uint16_t)(diagonal > 0 ? diagonal : 0);
        const int16_t turned = (int16_t)-along;
        along = up;
        up = turned;
    }
}

/* PIC-13: one row of gradients, summed for each column of cells. */
static void pool_line(const uint16_t *patch_row, uint32_t *restrict line)
{
    uint16_t bins[GRADIENTS][BINS];
    for (size_t u = 0; u < GRADIENTS; u++)
        split_gradient(patch_row + u, bins[u]);
    for (size_t column = 0; column < CELLS; column++) {
        uint32_t sums[BINS] = {0};
        for (size_t n = 0; n < cells[column].count; n++) {
            const uint16_t weight = cells[column].weights[n];
            const uint16_t *values = bins[cells[column].first + n];
            for (size_t bin = 0; bin < BINS; bin++)
                sums[bin] += (uint32_t)weight * values[bin];
        }
        memcpy(line + column * BINS, sums, sizeof sums);
    }
}

/* PIC-13 */
static void pool(const uint16_t *patch, uint32_t *restrict sums)
{
    uint32_t lines[GRADIENTS][CELLS * BINS];
    for (size_t v = 0; v < GRADIENTS; v++)
        pool_line(patch + v * SIDE, lines[v]);
    memset(sums, 0, RCFC_COMPONENTS * sizeof *sums);
    for (size_t row = 0; row < CELLS; row++)
        for (size_t n = 0, v = cells[row].first; n < cells[row].count; n++, v++)
            for (size_t m = 0; m < CELLS * BINS; m++)
                sums[row * CELLS * BINS + m] += cells[row].weights[n] * lines[v][m];
}

/* PIC-14 */
static uint16_t length_of(const uint16_t *values)
{
    uint32_t squares = 0;
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        squares += (uint32_t)values[m] * values[m];
    return (uint16_t)isqrt(squares);
}

/* PIC-14 */
static void normalise(const uint32_t *sums, uint8_t *descriptor)
{
    uint32_t scaled[RCFC_COMPONENTS], largest = 0;
    for (size_t m = 0; m < RCFC_COMPONENTS; m++) {
        scaled[m] = (sums[m] >> 8) * (m & 1 ? 181u : 128u);
        largest = scaled[m] > largest ? scaled[m] : largest;
    }
    const unsigned shift = narrowing(largest, 12);
    uint16_t values[RCFC_COMPONENTS];
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        values[m] = (uint16_t)(scaled[m] >> shift);

    const uint16_t ceiling = length_of(values) >> 2;
    for (size_t m = 0; m < RCFC_COMPONENTS; m++)
        values[m] = values[m] < ceiling ? values[m] : ceiling;

    const uint32_t factor = (UINT32_C(1) << 25) / (length_of(values) + 1u);
    for (size_t m = 0; m < RCFC_COMPONENTS; m++) {
        const uint32_t rounded = (values[m] * factor + 0x8000) >> 16;
        descriptor[m] = (uint8_t)(rounded < 255 ? rounded : 255);
    }
}

/* PIC-12 to PIC-14 */
void rcfc_describe(const rcfc_pyramid *pyramid, const rcfc_keypoint *keypoint, uint8_t *descriptor)
{
    uint16_t patch[SIDE * SIDE];
    uint32_t sums[RCFC_COMPONENTS];
    descriptor_patch(pyramid, keypoint, patch);
    pool(patch, sums);
    normalise(sums, descriptor);
}
