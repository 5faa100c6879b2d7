/* Reads requests, their fields and the models that they name. */
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

void *read_until(FILE *file, int stop, size_t *size)
{
    unsigned char *data = NULL;
    size_t room = 0;
    for (size_t used = 0;; used++) {
        if (used == room) {
            room = 2 * room + 4096;
            unsigned char *grown = room > used ? realloc(data, room) : NULL;
            if (grown == NULL)
                break;
            data = grown;
        }
        const int byte = getc(file);
        if (byte == EOF && ferror(file))
            break;
        if (byte == EOF || byte == stop) {
            data[used] = '\0';
            *size = used;
            return data;
        }
        data[used] = (unsigned char)byte;
    }
    free(data);
    return NULL;
}

void *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        return NULL;
    void *data = read_until(file, EOF, size);
    fclose(file);
    return data;
}

bool get_number(const char *request, const char *name, uint32_t *number)
{
    return require(json_uint32(json_member(request, name), number), "a number is missing or bad");
}

bool decode_stream(const char *value, size_t k, size_t d, rcfc_signature *signature)
{
    size_t size = 0;
    uint8_t *stream = json_bytes(value, &size);
    const bool ok = require(stream != NULL, "a stream is missing or not hexadecimal") &&
                    succeeded(rcfc_read_stream(stream, size, k, d, signature, NULL));
    free(stream);
    return ok;
}

bool get_signature(const char *request, const char *name, rcfc_signature *signature)
{
    uint32_t k, d;
    return get_number(request, "k", &k) && get_number(request, "d", &d) &&
           decode_stream(json_member(request, name), k, d, signature);
}

uint8_t *get_bytes(const char *request, const char *name, size_t *size)
{
    uint8_t *bytes = json_bytes(json_member(request, name), size);
    return require(bytes != NULL, "bytes are missing or not hexadecimal") ? bytes : NULL;
}

uint8_t *get_descriptors(const char *request, size_t *count)
{
    size_t size = 0;
    uint8_t *descriptors = get_bytes(request, "descriptors", &size);
    *count = size / RCFC_COMPONENTS;
    if (require(size % RCFC_COMPONENTS == 0 || descriptors == NULL, "a descriptor is cut short"))
        return descriptors;
    free(descriptors);
    return NULL;
}

loaded_model model;

static bool load_model(const char *path)
{
    size_t size = 0;
    uint8_t *file = read_file(path, &size);
    const bool ok = require(file != NULL, "cannot read the model file") &&
                    succeeded(rcfc_read_tables(file, size, &model.tables));
    if (ok) {
        model.weights_status = rcfc_read_weights(file, size, model.tables.d, &model.weights);
        model.query_status = rcfc_read_query_model(file, size, &model.query);
    }
    free(file);
    return ok;
}

bool get_model(const char *request)
{
    char *path = json_string(json_member(request, "model_file"));
    if (!require(path != NULL, "model_file is missing or bad"))
        return false;
    const bool ok = (model.path != NULL && strcmp(path, model.path) == 0) || load_model(path);
    free(model.path);
    model.path = ok ? path : NULL;
    if (!ok)
        free(path);
    return ok;
}
