/* Samples to the reduced picture: PIC-2 and PIC-3. A side may have 2^28 pixels, so not even one row
 * of grey is stored. Each grey value is computed where it is summed. */
#include "rcfc_extractor.h"

/* PIC-2 */
static inline uint8_t grey_of(const uint8_t *pixel, uint32_t channels)
{
    if (channels == 1)
        return pixel[0];
    const uint32_t sum =
        UINT32_C(19595) * pixel[0] + UINT32_C(38470) * pixel[1] + UINT32_C(7471) * pixel[2];
    return (uint8_t)((sum + 0x8000) >> 16);
}

static const uint8_t *pixel_at(const rcfc_picture *picture, uint32_t x, uint32_t y)
{
    return picture->samples + ((size_t)y * picture->width + x) * picture->channels;
}

/* PIC-2 */
uint8_t rcfc_grey(const rcfc_picture *picture, uint32_t x, uint32_t y)
{
    return grey_of(pixel_at(picture, x, y), picture->channels);
}

/* PIC-3 */
static uint16_t reduced_side(uint32_t side, uint32_t longer)
{
    const uint64_t count = divide_rounding(RCFC_MAX_SIDE * (uint64_t)side, longer);
    return count > 0 ? (uint16_t)count : 1;
}

/* The old pixels under a new one. Each shares all of its units, except that the first may begin
 * before the new pixel and the last may end after it. */
typedef struct {
    uint32_t first, last;
    uint16_t units, units_before, units_after;
} overlap;

/* PIC-3: for the new pixel at this place, of count along a side. */
static overlap overlap_at(uint16_t place, uint32_t side, uint16_t count)
{
    const uint64_t start = (uint64_t)place * side, end = start + side - 1;
    return (overlap){
        .first = (uint32_t)(start / count),
        .last = (uint32_t)(end / count),
        .units = count,
        .units_before = (uint16_t)(start % count),
        .units_after = (uint16_t)(count - 1u - end % count),
    };
}

/* PIC-3: the grey values of one row under a new pixel, each times the units that it shares. */
static uint64_t sum_across(const rcfc_picture *picture, const overlap *columns, uint32_t y)
{
    const uint32_t channels = picture->channels;
    const uint8_t *first = pixel_at(picture, columns->first, y);
    const uint8_t *last = pixel_at(picture, columns->last, y);
    uint64_t sum = 0;
    for (const uint8_t *pixel = first; pixel <= last; pixel += channels)
        sum += grey_of(pixel, channels);
    return sum * columns->units - (uint32_t)columns->units_before * grey_of(first, channels) -
           (uint32_t)columns->units_after * grey_of(last, channels);
}

/* PIC-3 */
static uint8_t mean_of_area(const rcfc_picture *picture, const overlap *rows,
                            const overlap *columns)
{
    uint64_t total = 0;
    for (uint32_t y = rows->first; y <= rows->last; y++) {
        uint32_t tall = rows->units;
        if (y == rows->first)
            tall -= rows->units_before;
        if (y == rows->last)
            tall -= rows->units_after;
        total += tall * sum_across(picture, columns, y);
    }
    return (uint8_t)divide_rounding(total, picture->width * picture->height);
}

/* PIC-3 */
void rcfc_reduce(const rcfc_picture *picture, rcfc_reduced *reduced)
{
    const uint32_t longer =
        (uint32_t)larger(larger(picture->width, picture->height), RCFC_MAX_SIDE);
    const uint16_t width = reduced->width = reduced_side(picture->width, longer);
    const uint16_t height = reduced->height = reduced_side(picture->height, longer);

    if (longer == RCFC_MAX_SIDE) { /* Only a short cut: each area is one pixel. */
        for (uint16_t y = 0; y < height; y++)
            for (uint16_t x = 0; x < width; x++)
                reduced->rows[y][x] = rcfc_grey(picture, x, y);
        return;
    }
    overlap columns[RCFC_MAX_SIDE];
    for (uint16_t x = 0; x < width; x++)
        columns[x] = overlap_at(x, picture->width, width);
    for (uint16_t y = 0; y < height; y++) {
        const overlap rows = overlap_at(y, picture->height, height);
        for (uint16_t x = 0; x < width; x++)
            reduced->rows[y][x] = mean_of_area(picture, &rows, &columns[x]);
    }
}
