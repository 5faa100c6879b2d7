/* The steps of spec/extractor.md in their order. */
#include "rcfc_extractor.h"

/* PIC-1 */
bool rcfc_valid_picture(const rcfc_picture *picture)
{
    const uint64_t pixels = (uint64_t)picture->width * picture->height;
    return pixels >= 1 && pixels <= RCFC_MAX_PIXELS &&
           (picture->channels == 1 || picture->channels == 3);
}

/* PIC-1 to PIC-14 */
rcfc_status rcfc_extract(const rcfc_picture *picture, rcfc_extraction *extraction)
{
    rcfc_pyramid *pyramid = &extraction->pyramid;
    rcfc_ranking *ranked = &extraction->ranked, *keypoints = &extraction->keypoints;
    if (!rcfc_valid_picture(picture))
        return RCFC_BAD_ARGUMENT;

    rcfc_reduce(picture, &extraction->reduced);
    rcfc_build_pyramid(&extraction->reduced, pyramid);
    rcfc_rank_candidates(pyramid, ranked);
    keypoints->count = 0;
    for (size_t n = 0; n < ranked->count; n++) {
        rcfc_angle_histogram(pyramid, &ranked->entries[n], extraction->histograms[n]);
        rcfc_add_keypoints(&ranked->entries[n], extraction->histograms[n], keypoints);
    }
    for (size_t t = 0; t < keypoints->count; t++)
        rcfc_describe(pyramid, &keypoints->entries[t],
                      extraction->descriptors + t * RCFC_COMPONENTS);
    return RCFC_OK;
}
