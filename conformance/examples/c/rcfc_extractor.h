/* What the files of the extractor share and its callers do not need. Each step takes the result of
 * the step before it: the widths are proven for no other input. */
#ifndef RCFC_EXTRACTOR_H
#define RCFC_EXTRACTOR_H

#include "rcfc_internal.h"
#include "rcfc_picture.h"

/* As floor_shift, for the steps that need no more than 32 bits. */
static inline int32_t floor_shift32(int32_t x, unsigned n)
{
    return x >= 0 ? x >> n : ~(~x >> n);
}

/* PIC-3 */
static inline uint64_t divide_rounding(uint64_t x, uint64_t divisor)
{
    return (x + (divisor >> 1)) / divisor;
}

/* PIC-7, for a peak that is above before and not below after. The dividend of PIC-11 is u34. */
static inline int8_t vertex(int32_t before, int32_t peak, int32_t after)
{
    const uint32_t rise = (uint32_t)(peak - before), fall = (uint32_t)(peak - after);
    return (int8_t)((int)divide_rounding(32 * (uint64_t)rise, rise + fall) - 16);
}

static inline uint16_t *row_of(const rcfc_plane *plane, size_t y)
{
    return plane->samples + y * plane->stride;
}

/* PIC-2, PIC-3 */
void rcfc_reduce(const rcfc_picture *picture, rcfc_reduced *reduced);

/* PIC-4, PIC-5 */
void rcfc_build_pyramid(const rcfc_reduced *reduced, rcfc_pyramid *pyramid);

/* PIC-8 */
void rcfc_rank_candidates(const rcfc_pyramid *pyramid, rcfc_ranking *ranked);

/* PIC-8: adds an entry after all that cost no more, and keeps the 300 cheapest. */
void rcfc_keep_cheapest(rcfc_ranking *ranking, const rcfc_keypoint *entry);

/* PIC-9. A sample has 14 bits, which leaves room to mark those that are outside. */
#define OUTSIDE 0x8000u
int16_t rcfc_sine(int angle);
int16_t rcfc_cosine(int angle);

/* PIC-9: fills a square whose side is 2 * radius + 1, with a row for each v. */
void rcfc_sample_patch(const rcfc_plane *plane, unsigned octave, const rcfc_keypoint *keypoint,
                       int radius, uint16_t *patch);

/* PIC-10 */
void rcfc_angle_histogram(const rcfc_pyramid *pyramid, const rcfc_keypoint *ranked,
                          uint32_t *histogram);

/* PIC-11: adds the keypoints of one ranked candidate. */
void rcfc_add_keypoints(const rcfc_keypoint *ranked, const uint32_t *histogram,
                        rcfc_ranking *keypoints);

/* PIC-12 to PIC-14 */
void rcfc_describe(const rcfc_pyramid *pyramid, const rcfc_keypoint *keypoint, uint8_t *descriptor);

#endif
