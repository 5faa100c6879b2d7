/* The operations of docs/adapters-query.md. */
#include <stdlib.h>

#include "adapter.h"

/* These are too large for the stack. Nothing in them passes from one request to the next. */
static rcfc_query query;
static rcfc_prediction prediction;

/* Empty traces if the request asks for stages, and otherwise NULL. */
static rcfc_query_trace *start_trace(const char *request)
{
    static rcfc_decision local[RCFC_MAX_DECISIONS], coded[RCFC_MAX_DECISIONS];
    static rcfc_query_trace trace;
    trace = (rcfc_query_trace){{local, RCFC_MAX_DECISIONS, 0}, {coded, RCFC_MAX_DECISIONS, 0}};
    return wants_stages(request) ? &trace : NULL;
}

static rcfc_trace *start_coded_trace(const char *request)
{
    rcfc_query_trace *trace = start_trace(request);
    return trace != NULL ? &trace->coded : NULL;
}

static bool get_query_model(const char *request)
{
    return get_model(request) && succeeded(model.query_status);
}

static bool get_uint8(const char *request, const char *name, uint8_t *value)
{
    uint32_t number = 0;
    const bool ok = get_number(request, name, &number) &&
                    require(number <= UINT8_MAX, "a number does not fit 8 bits");
    *value = (uint8_t)number;
    return ok;
}

static bool get_uint16(const char *request, const char *name, uint16_t *value)
{
    uint32_t number = 0;
    const bool ok = get_number(request, name, &number) &&
                    require(number <= UINT16_MAX, "a number does not fit 16 bits");
    *value = (uint16_t)number;
    return ok;
}

static bool get_trusts(const char *request, rcfc_trusts *trusts)
{
    return get_uint8(request, "mask_trust", &trusts->mask) &&
           get_uint8(request, "sign_trust", &trusts->sign);
}

static bool get_cells(const char *request, rcfc_choices *choices)
{
    const char *cells = json_member(request, "cells");
    uint16_t count = 0;
    for (const char *value = json_first(cells); value != NULL; value = json_next(value))
        if (!require(count < RCFC_MAX_SENT, "too many cells") ||
            !require(json_uint32(value, &choices->cells[count++]), "a cell is bad"))
            return false;
    choices->header.descriptor_count = count;
    return require(json_is_array(cells), "cells is not an array");
}

static bool get_choices(const char *request, rcfc_choices *choices)
{
    rcfc_header *header = &choices->header;
    return get_uint8(request, "form", &header->form) &&
           get_uint8(request, "point", &header->point) &&
           get_uint16(request, "level", &header->level) &&
           get_uint8(request, "cell", &header->cell) &&
           get_uint16(request, "width", &header->width) &&
           get_uint16(request, "height", &header->height) &&
           get_number(request, "corrections", &choices->corrections) &&
           get_trusts(request, &choices->trusts) && get_cells(request, choices);
}

static bool predict_from(const char *request, const uint8_t *descriptors, size_t count)
{
    uint8_t point;
    return get_query_model(request) && get_uint8(request, "point", &point) &&
           succeeded(rcfc_predict(&model.query.tables, descriptors, count, point, &prediction));
}

void answer_encode_query(const char *request)
{
    static uint8_t stream[RCFC_MAX_QUERY_SIZE];
    rcfc_query_trace *trace = start_trace(request);
    rcfc_choices choices;
    size_t count, size;
    uint8_t *descriptors = get_descriptors(request, &count);
    if (descriptors != NULL && get_query_model(request) && get_choices(request, &choices) &&
        succeeded(rcfc_write_query(&model.query, descriptors, count, &choices, &query, stream,
                                   &size, trace))) {
        print_bytes("stream", stream, size);
        if (trace != NULL)
            print_encode_query_stages(&model.query, descriptors, &choices, &query, trace);
    }
    free(descriptors);
}

static void print_query(void)
{
    const rcfc_header *header = &query.header;
    const size_t count = header->descriptor_count;
    int32_t x[RCFC_MAX_SENT], y[RCFC_MAX_SENT];
    for (size_t t = 0; t < count; t++) {
        const rcfc_position position = rcfc_position_of(header, query.local.cells[t]);
        x[t] = position.x;
        y[t] = position.y;
    }
    printf(",\"form\":%u,\"point\":%u", (unsigned)header->form, (unsigned)header->point);
    printf(",\"width\":%u,\"height\":%u", (unsigned)header->width, (unsigned)header->height);
    printf(",\"x\":");
    print_int32s(x, count);
    printf(",\"y\":");
    print_int32s(y, count);
    print_bytes("reconstructed", query.local.reconstructed, count * RCFC_COMPONENTS);
    print_signature("predicted", &query.prediction.signature);
    print_signature("signature", &query.signature);
}

void answer_decode_query(const char *request)
{
    rcfc_query_trace *trace = start_trace(request);
    size_t size;
    uint8_t *stream = get_bytes(request, "stream", &size);
    if (stream != NULL && get_query_model(request)) {
        if (succeeded(rcfc_read_query(&model.query, stream, size, &query, NULL, trace))) {
            print_query();
            if (trace != NULL)
                print_decode_query_stages(&model.query, &query, trace);
        } else if (trace != NULL) {
            print_rejected_query_stages(trace);
        }
    }
    free(stream);
}

void answer_make_coded(const char *request)
{
    static uint8_t code[RCFC_MAX_CODED_SIZE];
    rcfc_signature original;
    rcfc_trusts trusts;
    rcfc_trace *trace = start_coded_trace(request);
    size_t count, size;
    uint8_t *descriptors = get_descriptors(request, &count);
    if (descriptors != NULL && predict_from(request, descriptors, count) &&
        get_signature(request, "original", &original) && get_trusts(request, &trusts) &&
        succeeded(rcfc_write_coded(&model.query.local, &prediction, &original, trusts, code,
                                   sizeof code, &size, trace))) {
        print_bytes("stream", code, size);
        if (trace != NULL)
            print_coded_stages(&model.query.local, &prediction, trace);
    }
    free(descriptors);
}

void answer_apply_coded(const char *request)
{
    rcfc_signature signature;
    rcfc_trusts trusts;
    rcfc_trace *trace = start_coded_trace(request);
    size_t count, size = 0;
    uint8_t *descriptors = get_descriptors(request, &count);
    uint8_t *code = descriptors != NULL ? get_bytes(request, "residual", &size) : NULL;
    if (code != NULL && predict_from(request, descriptors, count)) {
        const rcfc_local_tables *local = &model.query.local;
        if (succeeded(rcfc_read_coded(local, &prediction, code, size, &trusts, &signature, trace)))
            print_signature("stream", &signature);
        if (trace != NULL)
            print_coded_stages(local, &prediction, trace);
    }
    free(descriptors);
    free(code);
}
