/* The feature extractor of spec/extractor.md: from the samples of a picture to its features. With
 * the encoder of rcfc.h, which takes their descriptors, it makes the profile picture-encoder.
 *
 * Each value has the narrowest type that holds its width in the specification's table. Like the
 * rest of the library, the extractor allocates nothing. Its memory is one rcfc_extraction of
 * 7.5 MiB, whatever the size of the picture, and that does not belong on a stack.
 */
#ifndef RCFC_PICTURE_H
#define RCFC_PICTURE_H

#include "rcfc.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RCFC_MAX_PIXELS (UINT32_C(1) << 28)
#define RCFC_MAX_SIDE 640 /* Of the reduced picture. */
#define RCFC_MAX_OCTAVES 6
#define RCFC_OCTAVE_LEVELS 6
#define RCFC_ANGLE_BINS 32
#define RCFC_MAX_FEATURES 300

/* The rows of the pyramid are padded to a multiple of this many samples, and its loops take that
 * many at a time, so that a compiler can turn them into vector instructions. */
#define RCFC_LANES 16

/* The base, and the levels of the largest octaves with their padded rows. */
#define RCFC_PYRAMID_SAMPLES                                                                       \
    (640UL * 640 +                                                                                 \
     RCFC_OCTAVE_LEVELS * (640UL * 640 + 320UL * 320 + 160 * 160 + 80 * 80 + 48 * 40 + 32 * 20))

/* PIC-1 */
typedef struct {
    const uint8_t *samples; /* Row by row from the top, with no padding. */
    uint32_t width, height;
    uint32_t channels; /* 1 for grey, or 3 for red, green and blue, pixel by pixel. */
} rcfc_picture;

/* PIC-3 */
typedef struct {
    uint16_t width, height;
    uint8_t rows[RCFC_MAX_SIDE][RCFC_MAX_SIDE];
} rcfc_reduced;

/* The base or a level. Pixel (x, y) is samples[y * stride + x], in Q6. */
typedef struct {
    uint16_t *samples;
    size_t width, height, stride;
} rcfc_plane;

/* PIC-5. The planes point into the storage, so a copy of this structure is of no use. */
typedef struct {
    rcfc_plane base;
    size_t octave_count;
    rcfc_plane levels[RCFC_MAX_OCTAVES][RCFC_OCTAVE_LEVELS];
    uint16_t storage[RCFC_PYRAMID_SAMPLES];
} rcfc_pyramid;

/* PIC-7 */
typedef struct {
    uint8_t octave, level;
    uint16_t x, y;
    uint32_t sigma;
    uint16_t strength, sharpness, roundness;
    bool outdone;
} rcfc_candidate;

/* An entry of a ranking. In that of PIC-8 it has no angle yet, and the field is 0. */
typedef struct {
    rcfc_candidate candidate;
    uint8_t angle;
    int32_t cost;
} rcfc_keypoint;

/* PIC-8, PIC-11: cheapest first. */
typedef struct {
    size_t count;
    rcfc_keypoint entries[RCFC_MAX_FEATURES];
} rcfc_ranking;

/* The result is the size of reduced, the keypoints, and a descriptor for each. The other members
 * are the intermediate values. */
typedef struct {
    rcfc_reduced reduced;
    rcfc_pyramid pyramid;
    rcfc_ranking ranked;
    uint32_t histograms[RCFC_MAX_FEATURES][RCFC_ANGLE_BINS];
    rcfc_ranking keypoints;
    uint8_t descriptors[RCFC_MAX_FEATURES * RCFC_COMPONENTS]; /* One after another. */
} rcfc_extraction;

/* Whether the size and the channels are within PIC-1. It does not look at the samples. */
bool rcfc_valid_picture(const rcfc_picture *picture);

/* PIC-1 to PIC-14. A picture that is not valid gives RCFC_BAD_ARGUMENT. */
rcfc_status rcfc_extract(const rcfc_picture *picture, rcfc_extraction *extraction);

/* The two stages that are too large to keep, for comparing intermediate values. The second calls
 * visit for each candidate, in the order of PIC-6. */
typedef void rcfc_visitor(const rcfc_candidate *candidate, void *context);
uint8_t rcfc_grey(const rcfc_picture *picture, uint32_t x, uint32_t y);
void rcfc_find_candidates(const rcfc_pyramid *pyramid, rcfc_visitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
