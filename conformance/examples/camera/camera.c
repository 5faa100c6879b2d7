/* A stand-in for a camera app: it turns one picture file into one stream, and knows no protocol.
 *
 *     camera MODEL.rcfm PICTURE.ppm BYTES STREAM
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../c/rcfc_picture.h"

static void require(bool condition, const char *subject, const char *problem)
{
    if (condition)
        return;
    fprintf(stderr, "camera: %s: %s\n", subject, problem);
    exit(EXIT_FAILURE);
}

static void read_tables(const char *path, rcfc_tables *tables)
{
    static uint8_t content[RCFC_MAX_MODEL_SIZE];
    FILE *file = fopen(path, "rb");
    require(file != NULL, path, "cannot be opened");
    const rcfc_status status = rcfc_read_tables(content, fread(content, 1, sizeof content, file),
                                                tables);
    require(status == RCFC_OK, path, rcfc_status_name(status));
    fclose(file);
}

/* Returns the picture's samples, as memory to free. */
static uint8_t *read_ppm(const char *path, rcfc_picture *picture)
{
    FILE *file = fopen(path, "rb");
    require(file != NULL, path, "cannot be opened");
    unsigned white;
    picture->channels = 3;
    require(fscanf(file, "P6 %9" SCNu32 " %9" SCNu32 " %5u", &picture->width, &picture->height,
                   &white) == 3 &&
                white == 255 && fgetc(file) != EOF && rcfc_valid_picture(picture),
            path, "is not a binary PPM of 8 bits without comments");

    const size_t size = (size_t)picture->width * picture->height * picture->channels;
    uint8_t *samples = malloc(size);
    require(samples != NULL, path, "does not fit in memory");
    require(fread(samples, 1, size, file) == size, path, "is cut short");
    fclose(file);
    picture->samples = samples;
    return samples;
}

static uint32_t parse_budget(const char *text)
{
    char *end;
    const long long budget = strtoll(text, &end, 10);
    require(*end == '\0' && budget > 0 && budget <= INT32_MAX, text, "is not a number of bytes");
    return (uint32_t)budget;
}

static void write_stream(const char *path, const rcfc_signature *signature)
{
    static uint8_t stream[RCFC_MAX_STREAM_SIZE];
    const size_t size = rcfc_write_stream(signature, stream);
    FILE *file = fopen(path, "wb");
    require(file != NULL && fwrite(stream, 1, size, file) == size && fclose(file) == 0, path,
            "cannot be written");
}

int main(int argc, char **argv)
{
    static rcfc_tables tables;
    static rcfc_extraction extraction;
    static rcfc_gradients gradients;
    static rcfc_signature signature;
    rcfc_picture picture;

    require(argc == 5, "usage", "camera MODEL.rcfm PICTURE.ppm BYTES STREAM");
    read_tables(argv[1], &tables);
    uint8_t *samples = read_ppm(argv[2], &picture);

    rcfc_status status = rcfc_extract(&picture, &extraction);
    if (status == RCFC_OK)
        status = rcfc_sum_gradients(&tables, extraction.descriptors, extraction.keypoints.count,
                                    &gradients);
    if (status == RCFC_OK)
        status = rcfc_select(&tables, &gradients, parse_budget(argv[3]), &signature);
    require(status == RCFC_OK, argv[2], rcfc_status_name(status));

    write_stream(argv[4], &signature);
    free(samples);
    return EXIT_SUCCESS;
}
