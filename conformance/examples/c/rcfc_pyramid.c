/* The reduced picture to the base and the pyramid: PIC-4 and PIC-5, all in 16 bits.
 *
 * The padding of a row is filtered with the rest. It always holds samples of 14 bits, and no pixel
 * depends on it. */
#include "rcfc_extractor.h"

#define MAX_TAPS 8
#define MIN_OCTAVE_SIDE 12

typedef struct {
    size_t count;
    uint8_t taps[MAX_TAPS];
} filter;

/* PIC-4: one tap for a whole line. With the tap moved up by 7 bits, the shift by 9 is one by 16,
 * which is a multiply-high. */
static void add_tap(uint16_t *restrict sums, const uint16_t *before, const uint16_t *after,
                    uint16_t raised_tap, size_t stride)
{
    for (size_t x = 0; x < stride; x += RCFC_LANES) {
        for (size_t lane = 0; lane < RCFC_LANES; lane++) {
            const uint16_t pair = (uint16_t)(before[x + lane] + after[x + lane]);
            sums[x + lane] += (uint16_t)(((uint32_t)pair * raised_tap) >> 16);
        }
    }
}

/* PIC-4: row y of the picture whose columns are filtered. */
static void blur_down(const rcfc_plane *source, size_t y, const filter *kernel, uint16_t *line)
{
    const size_t last = source->height - 1;
    memset(line, 0, source->stride * sizeof *line);
    for (size_t n = 0; n < kernel->count; n++) {
        const uint16_t *above = row_of(source, y > n ? y - n : 0);
        const uint16_t *below = row_of(source, y + n < last ? y + n : last);
        add_tap(line, above, below, (uint16_t)(kernel->taps[n] << 7), source->stride);
    }
}

/* PIC-4: filters a line into row y. The line has room at both ends to repeat its samples. */
static void blur_across(uint16_t *line, const filter *kernel, const rcfc_plane *target, size_t y)
{
    uint16_t *last = line + target->width - 1, *row = row_of(target, y);
    for (size_t n = 1; n < kernel->count; n++) {
        *(line - n) = *line;
        *(last + n) = *last;
    }
    memset(row, 0, target->stride * sizeof *row);
    for (size_t n = 0; n < kernel->count; n++)
        add_tap(row, line - n, line + n, (uint16_t)(kernel->taps[n] << 7), target->stride);
}

/* PIC-4, between two planes of one size. */
static void blur(const rcfc_plane *source, const filter *kernel, const rcfc_plane *target)
{
    uint16_t room[MAX_TAPS + RCFC_MAX_SIDE + MAX_TAPS] = {0};
    for (size_t y = 0; y < source->height; y++) {
        blur_down(source, y, kernel, room + MAX_TAPS);
        blur_across(room + MAX_TAPS, kernel, target, y);
    }
}

/* Takes a plane from the unused part of the storage. */
static rcfc_plane take_plane(uint16_t **unused, size_t width, size_t height)
{
    const size_t stride = (width + RCFC_LANES - 1) / RCFC_LANES * RCFC_LANES;
    const rcfc_plane plane = {*unused, width, height, stride};
    *unused += stride * height;
    return plane;
}

/* PIC-5: the samples with six fractional bits. */
static void widen(const rcfc_reduced *reduced, const rcfc_plane *target)
{
    for (size_t y = 0; y < target->height; y++) {
        uint16_t *row = memset(row_of(target, y), 0, target->stride * sizeof *row);
        for (size_t x = 0; x < target->width; x++)
            row[x] = (uint16_t)(reduced->rows[y][x] << 6);
    }
}

/* PIC-5: the even rows and columns. */
static void halve(const rcfc_plane *source, const rcfc_plane *target)
{
    for (size_t y = 0; y < target->height; y++) {
        const uint16_t *even_row = row_of(source, 2 * y);
        uint16_t *row = memset(row_of(target, y), 0, target->stride * sizeof *row);
        for (size_t x = 0; x < target->width; x++)
            row[x] = even_row[2 * x];
    }
}

/* PIC-5 */
void rcfc_build_pyramid(const rcfc_reduced *reduced, rcfc_pyramid *pyramid)
{
    static const filter base_filter = {4, {118, 121, 16, 1}};
    static const filter level_filters[RCFC_OCTAVE_LEVELS] = {
        {3, {133, 114, 9}},
        {4, {105, 124, 25, 2}},
        {5, {84, 120, 43, 8, 1}},
        {6, {66, 108, 57, 20, 4, 1}},
        {7, {52, 93, 62, 32, 12, 4, 1}},
        {8, {43, 77, 60, 39, 22, 10, 4, 1}},
    };
    size_t width = reduced->width, height = reduced->height, octave = 0;
    uint16_t *unused = pyramid->storage;
    pyramid->base = take_plane(&unused, width, height);

    /* The picture that the base is a blur of borrows the storage of the first level. */
    uint16_t *borrowed = unused;
    const rcfc_plane sharp = take_plane(&borrowed, width, height);
    widen(reduced, &sharp);
    blur(&sharp, &base_filter, &pyramid->base);

    for (; width >= MIN_OCTAVE_SIDE && height >= MIN_OCTAVE_SIDE; octave++) {
        rcfc_plane *levels = pyramid->levels[octave];
        for (size_t n = 0; n < RCFC_OCTAVE_LEVELS; n++)
            levels[n] = take_plane(&unused, width, height);
        if (octave == 0)
            blur(&pyramid->base, &level_filters[0], &levels[0]);
        else
            halve(&pyramid->levels[octave - 1][3], &levels[0]);
        for (size_t n = 1; n < RCFC_OCTAVE_LEVELS; n++)
            blur(&levels[n - 1], &level_filters[n], &levels[n]);
        width = (width + 1) / 2;
        height = (height + 1) / 2;
    }
    pyramid->octave_count = octave;
}
