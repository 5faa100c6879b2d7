/* The grid of samples around a keypoint: PIC-9, all in 32 bits. */
#include "rcfc_extractor.h"

/* PIC-9 */
int16_t rcfc_sine(int angle)
{
    static const int16_t quarter_wave[65] = {
        0,   25,  50,  75,  100, 125, 150,  175,  200,  224,  249,  273,  297,  321,  345,
        369, 392, 415, 438, 460, 483, 505,  526,  548,  569,  590,  610,  630,  650,  669,
        688, 706, 724, 742, 759, 775, 792,  807,  822,  837,  851,  865,  878,  891,  903,
        915, 926, 936, 946, 955, 964, 972,  980,  987,  993,  999,  1004, 1009, 1013, 1016,
        1019, 1021, 1023, 1024, 1024,
    };
    const uint8_t turn = (uint8_t)angle, half = turn & 127;
    const int16_t value = quarter_wave[half < 64 ? half : 128 - half];
    return turn & 128 ? (int16_t)-value : value;
}

/* PIC-9 */
int16_t rcfc_cosine(int angle)
{
    return rcfc_sine(angle + 64);
}

/* PIC-9 */
static inline uint16_t between(uint16_t first, uint16_t second, int32_t position)
{
    return (uint16_t)(first + floor_shift32(((int32_t)second - first) * (position & 0x7FFF), 15));
}

/* PIC-9 */
static uint16_t interpolate(const rcfc_plane *plane, int32_t x, int32_t y)
{
    if (x < 0 || y < 0)
        return OUTSIDE;
    const size_t column = (size_t)(x >> 15), row = (size_t)(y >> 15);
    if (column >= plane->width - 1 || row >= plane->height - 1)
        return OUTSIDE;
    const uint16_t *top = row_of(plane, row) + column, *bottom = top + plane->stride;
    return between(between(top[0], top[1], x), between(bottom[0], bottom[1], x), y);
}

/* PIC-9 */
void rcfc_sample_patch(const rcfc_plane *plane, unsigned octave, const rcfc_keypoint *keypoint,
                       int radius, uint16_t *patch)
{
    const int32_t x = (int32_t)keypoint->candidate.x << (10 - octave);
    const int32_t y = (int32_t)keypoint->candidate.y << (10 - octave);
    const int32_t sigma = (int32_t)keypoint->candidate.sigma;
    const int32_t dx = floor_shift32(3 * sigma * rcfc_cosine(keypoint->angle), 7 + octave);
    const int32_t dy = floor_shift32(3 * sigma * rcfc_sine(keypoint->angle), 7 + octave);
    for (int v = -radius; v <= radius; v++)
        for (int u = -radius; u <= radius; u++)
            *patch++ = interpolate(plane, x + u * dx - v * dy, y + u * dy + v * dx);
}
