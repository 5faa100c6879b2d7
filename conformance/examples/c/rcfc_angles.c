/* A ranked candidate to its keypoints, one for each strong direction: PIC-10 and PIC-11. */
#include "rcfc_extractor.h"

#define RADIUS 5
#define SIDE (2 * RADIUS + 1)

/* For each bin, the two directions that lie 48 units of angle to either side of it. */
typedef struct {
    int16_t cosines[2][RCFC_ANGLE_BINS], sines[2][RCFC_ANGLE_BINS];
} flank_table;

/* PIC-10 */
static void find_flanks(flank_table *flanks)
{
    for (int side = 0; side < 2; side++) {
        for (int n = 0; n < RCFC_ANGLE_BINS; n++) {
            const int flank = side == 0 ? 8 * n - 48 : 8 * n + 48;
            flanks->cosines[side][n] = rcfc_cosine(flank);
            flanks->sines[side][n] = rcfc_sine(flank);
        }
    }
}

/* PIC-10: the votes of one gradient. */
static void add_votes(const flank_table *flanks, int16_t gx, int16_t gy,
                      uint32_t *restrict histogram)
{
    for (size_t n = 0; n < RCFC_ANGLE_BINS; n++) {
        const int32_t a = (int32_t)gx * flanks->cosines[0][n] + (int32_t)gy * flanks->sines[0][n];
        const int32_t b = (int32_t)gx * flanks->cosines[1][n] + (int32_t)gy * flanks->sines[1][n];
        const int32_t lesser = a < b ? a : b;
        histogram[n] += (uint32_t)(lesser > 0 ? lesser : 0);
    }
}

/* PIC-10: gx or gy. */
static int16_t weighted_difference(uint16_t from, uint16_t to, int32_t weight)
{
    return (int16_t)floor_shift32(((int32_t)to - from) * weight, 10);
}

/* PIC-10. The patch is unturned, since a ranked candidate has the angle 0. */
void rcfc_angle_histogram(const rcfc_pyramid *pyramid, const rcfc_keypoint *ranked,
                          uint32_t *histogram)
{
    const unsigned octave = ranked->candidate.octave, level = ranked->candidate.level;
    uint16_t patch[SIDE * SIDE];
    flank_table flanks;
    rcfc_sample_patch(&pyramid->levels[octave][level - 1], octave, ranked, RADIUS, patch);
    find_flanks(&flanks);

    memset(histogram, 0, RCFC_ANGLE_BINS * sizeof *histogram);
    for (int v = -RADIUS; v <= RADIUS; v++) {
        for (int u = -RADIUS; u <= RADIUS; u++) {
            const int32_t room = RADIUS * RADIUS - u * u - v * v;
            if (room <= 0)
                continue;
            const uint16_t *here = &patch[(RADIUS + v) * SIDE + RADIUS + u];
            const uint16_t left = here[-1], right = here[1], top = here[-SIDE], bottom = here[SIDE];
            if (((left | right | top | bottom) & OUTSIDE) == 0)
                add_votes(&flanks, weighted_difference(left, right, room * room),
                          weighted_difference(top, bottom, room * room), histogram);
        }
    }
}

/* PIC-11: the bins before and after, on the circle. */
static uint32_t bin_before(const uint32_t *histogram, size_t n)
{
    return histogram[(n + RCFC_ANGLE_BINS - 1) % RCFC_ANGLE_BINS];
}

static uint32_t bin_after(const uint32_t *histogram, size_t n)
{
    return histogram[(n + 1) % RCFC_ANGLE_BINS];
}

/* PIC-11 */
static bool is_peak(const uint32_t *histogram, size_t n, uint32_t highest)
{
    const uint32_t value = histogram[n];
    return bin_before(histogram, n) < value && value >= bin_after(histogram, n) &&
           5 * value >= 4 * highest;
}

/* PIC-11. The conversion to uint8_t takes the angle modulo 256, also below 0. */
static uint8_t refined_angle(const uint32_t *histogram, size_t n)
{
    const int8_t top = vertex((int32_t)bin_before(histogram, n), (int32_t)histogram[n],
                              (int32_t)bin_after(histogram, n));
    return (uint8_t)(8 * (int)n + round_shift(top, 2));
}

/* PIC-11 */
void rcfc_add_keypoints(const rcfc_keypoint *ranked, const uint32_t *histogram,
                        rcfc_ranking *keypoints)
{
    uint32_t highest = 0;
    for (size_t n = 0; n < RCFC_ANGLE_BINS; n++)
        highest = histogram[n] > highest ? histogram[n] : highest;
    size_t peaks = 0;
    for (size_t n = 0; n < RCFC_ANGLE_BINS; n++)
        peaks += is_peak(histogram, n, highest);

    for (size_t n = 0; n < RCFC_ANGLE_BINS; n++) {
        if (!is_peak(histogram, n, highest))
            continue;
        const uint8_t shortfall = (uint8_t)(((uint64_t)(highest - histogram[n]) << 8) / highest);
        rcfc_keypoint keypoint = *ranked;
        keypoint.angle = refined_angle(histogram, n);
        keypoint.cost += 14 * ((peaks > 1) << 8) + 125 * shortfall;
        rcfc_keep_cheapest(keypoints, &keypoint);
    }
}
