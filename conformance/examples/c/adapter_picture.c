/* The operations of docs/adapters-pictures.md: those of the profile picture-encoder. */
#include <stdlib.h>

#include "adapter.h"

static rcfc_extraction extraction;

/* Returns the picture's samples, as memory to free. */
static uint8_t *get_picture(const char *request, rcfc_picture *picture)
{
    if (!get_number(request, "width", &picture->width) ||
        !get_number(request, "height", &picture->height) ||
        !get_number(request, "channels", &picture->channels) ||
        !require(rcfc_valid_picture(picture), "the size or the channels are outside the limits"))
        return NULL;

    const size_t expected = (size_t)picture->width * picture->height * picture->channels;
    size_t size = 0;
    uint8_t *samples = get_bytes(request, "samples", &size);
    picture->samples = samples;
    if (samples == NULL || require(size == expected, "the samples do not match the size"))
        return samples;
    free(samples);
    return NULL;
}

void answer_extract(const char *request)
{
    rcfc_picture picture;
    uint8_t *samples = get_picture(request, &picture);

    if (samples != NULL && succeeded(rcfc_extract(&picture, &extraction))) {
        printf(",\"width\":%d,\"height\":%d", extraction.reduced.width, extraction.reduced.height);
        printf(",\"keypoints\":[");
        for (size_t t = 0; t < extraction.keypoints.count; t++) {
            printf("%s", separator(t));
            print_keypoint(&extraction.keypoints.entries[t]);
        }
        printf("]");
        print_bytes("descriptors", extraction.descriptors,
                    extraction.keypoints.count * RCFC_COMPONENTS);
        if (wants_stages(request))
            print_extract_stages(&picture, &extraction);
    }
    free(samples);
}

void answer_encode_picture(const char *request)
{
    rcfc_picture picture;
    uint8_t *samples = get_picture(request, &picture);

    if (samples != NULL && succeeded(rcfc_extract(&picture, &extraction)) &&
        print_encoded(request, extraction.descriptors, extraction.keypoints.count) != NULL &&
        wants_stages(request))
        print_encode_picture_stages(&extraction);
    free(samples);
}
