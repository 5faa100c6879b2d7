/* The container of a query, which is a header and two parts: spec/query.md. */
#include "rcfc_query.h"

#include "rcfc_internal.h"
#include "rcfc_local.h"

#define QUERY_VERSION 0xD1

/* ---- The header ------------------------------------------------------------------------------ */

/* QRY-1, in bits. */
typedef struct {
    uint8_t offset, width;
} field;

static const field VERSION = {0, 8};
static const field MODEL_ID = {8, 32};
static const field FORM = {40, 2};
static const field POINT = {42, 3};
static const field DESCRIPTOR_COUNT = {45, 11};
static const field LEVEL = {56, 16};
static const field CELL = {72, 8};
static const field WIDTH = {80, 16};
static const field HEIGHT = {96, 16};
static const field LOCAL_BYTES = {112, 16};
static const field GLOBAL_BYTES = {128, 16};

static uint32_t get_field(const uint8_t *stream, field where)
{
    uint32_t number = 0;
    for (size_t n = 0; n < where.width; n++)
        number = (number << 1) | get_bit(stream, where.offset + n);
    return number;
}

/* The field's bits must be 0 before. */
static void put_field(uint8_t *stream, field where, uint32_t number)
{
    for (size_t n = 0; n < where.width; n++)
        if ((number >> (where.width - 1 - n)) & 1)
            set_bit(stream, where.offset + n);
}

static rcfc_status bad_field(rcfc_status code, field where, uint32_t *bit_offset)
{
    *bit_offset = where.offset;
    return code;
}

/* QRY-1 */
static bool valid_header(const rcfc_query_model *model, const rcfc_header *header)
{
    return header->form <= RCFC_CODED && header->point < RCFC_POINTS &&
           header->descriptor_count <= RCFC_MAX_SENT && header->level <= model->local.levels &&
           header->cell > 0;
}

/* QRY-1 */
static void write_header(const rcfc_query_model *model, const rcfc_header *header,
                         uint16_t local_bytes, uint16_t global_bytes, uint8_t *stream)
{
    memset(stream, 0, RCFC_HEADER_SIZE);
    put_field(stream, VERSION, QUERY_VERSION);
    put_field(stream, MODEL_ID, model->id);
    put_field(stream, FORM, header->form);
    put_field(stream, POINT, header->point);
    put_field(stream, DESCRIPTOR_COUNT, header->descriptor_count);
    put_field(stream, LEVEL, header->level);
    put_field(stream, CELL, header->cell);
    put_field(stream, WIDTH, header->width);
    put_field(stream, HEIGHT, header->height);
    put_field(stream, LOCAL_BYTES, local_bytes);
    put_field(stream, GLOBAL_BYTES, global_bytes);
}

/* QRY-1 to QRY-3, with the faults in the order of the table of errors. */
static rcfc_status read_header(const rcfc_query_model *model, const uint8_t *stream, size_t size,
                               rcfc_header *header, uint32_t *bit_offset)
{
    if (size < RCFC_HEADER_SIZE)
        return fault(RCFC_TRUNCATED_HEADER, size, bit_offset);
    header->form = (uint8_t)get_field(stream, FORM);
    header->point = (uint8_t)get_field(stream, POINT);
    header->descriptor_count = (uint16_t)get_field(stream, DESCRIPTOR_COUNT);
    header->level = (uint16_t)get_field(stream, LEVEL);
    header->cell = (uint8_t)get_field(stream, CELL);
    header->width = (uint16_t)get_field(stream, WIDTH);
    header->height = (uint16_t)get_field(stream, HEIGHT);
    const uint32_t global_bytes = get_field(stream, GLOBAL_BYTES);
    const uint32_t end = RCFC_HEADER_SIZE + get_field(stream, LOCAL_BYTES) + global_bytes;

    if (get_field(stream, VERSION) != QUERY_VERSION)
        return bad_field(RCFC_BAD_VERSION, VERSION, bit_offset);
    if (get_field(stream, MODEL_ID) != model->id)
        return bad_field(RCFC_WRONG_MODEL, MODEL_ID, bit_offset);
    if (header->point >= RCFC_POINTS)
        return bad_field(RCFC_BAD_POINT, POINT, bit_offset);
    if (header->level > model->local.levels)
        return bad_field(RCFC_BAD_LEVEL, LEVEL, bit_offset);
    if (header->cell == 0)
        return bad_field(RCFC_BAD_CELL, CELL, bit_offset);
    if (header->form == RCFC_SKIPPED && global_bytes > 0)
        return bad_field(RCFC_SKIPPED_NOT_EMPTY, GLOBAL_BYTES, bit_offset);
    if (size < end)
        return fault(RCFC_TRUNCATED_QUERY, size, bit_offset);
    return size > end ? fault(RCFC_TRAILING_BYTES, end, bit_offset) : RCFC_OK;
}

/* ---- The two parts --------------------------------------------------------------------------- */

/* QRY-4: the prediction comes from the reconstructed descriptors, which both sides have. */
static rcfc_status predict(const rcfc_query_model *model, rcfc_query *query)
{
    return rcfc_predict(&model->tables, query->local.reconstructed, query->header.descriptor_count,
                        query->header.point, &query->prediction);
}

/* QRY-5. A signature stream always fits a part. */
static rcfc_status write_global(const rcfc_query_model *model, const rcfc_query *query,
                                uint32_t corrections, uint8_t *part, size_t *size,
                                rcfc_trace *trace)
{
    rcfc_signature residual;
    rcfc_status status = RCFC_OK;
    *size = 0;
    switch ((rcfc_form)query->header.form) {
    case RCFC_FULL:
        *size = rcfc_write_stream(&query->signature, part);
        break;
    case RCFC_SKIPPED:
        break;
    case RCFC_FIXED:
        status = rcfc_make_residual(&query->signature, &query->prediction.signature, corrections,
                                    RCFC_UNLIMITED, &residual);
        if (status == RCFC_OK)
            *size = rcfc_write_stream(&residual, part);
        break;
    case RCFC_CODED:
        status = rcfc_write_coded(&model->local, &query->prediction, &query->signature,
                                  query->trusts, part, RCFC_MAX_PART_SIZE, size, trace);
        break;
    }
    return status;
}

/* QRY-5 */
rcfc_status rcfc_write_query(const rcfc_query_model *model, const uint8_t *descriptors,
                             size_t count, const rcfc_choices *choices, rcfc_query *query,
                             uint8_t *stream, size_t *size, rcfc_query_trace *trace)
{
    if (!valid_header(model, &choices->header) || choices->header.descriptor_count > count)
        return RCFC_BAD_ARGUMENT;
    query->header = choices->header;
    query->trusts = choices->trusts;

    /* The original is what all descriptors predict, so it can borrow the prediction's memory. */
    rcfc_status status =
        rcfc_predict(&model->tables, descriptors, count, query->header.point, &query->prediction);
    if (status != RCFC_OK)
        return status;
    query->signature = query->prediction.signature;

    uint8_t *parts = stream + RCFC_HEADER_SIZE;
    size_t local_bytes = 0, global_bytes = 0;
    status = rcfc_write_local(model, descriptors, choices, &query->local, parts, &local_bytes,
                              trace != NULL ? &trace->local : NULL);
    if (status == RCFC_OK)
        status = predict(model, query);
    if (status == RCFC_OK)
        status = write_global(model, query, choices->corrections, parts + local_bytes,
                              &global_bytes, trace != NULL ? &trace->coded : NULL);
    if (status != RCFC_OK)
        return status;

    write_header(model, &query->header, (uint16_t)local_bytes, (uint16_t)global_bytes, stream);
    *size = RCFC_HEADER_SIZE + local_bytes + global_bytes;
    return RCFC_OK;
}

/* QRY-6. Only a signature stream stores a bit offset, which counts from the start of the part. */
static rcfc_status read_global(const rcfc_query_model *model, const uint8_t *part, size_t size,
                               rcfc_query *query, uint32_t *bit_offset, rcfc_trace *trace)
{
    const rcfc_signature *predicted = &query->prediction.signature;
    rcfc_signature *signature = &query->signature;
    rcfc_status status = RCFC_OK;
    switch ((rcfc_form)query->header.form) {
    case RCFC_FULL:
        status = rcfc_read_stream(part, size, predicted->k, predicted->d, signature, bit_offset);
        break;
    case RCFC_SKIPPED:
        *signature = *predicted;
        break;
    case RCFC_FIXED:
        status = rcfc_read_stream(part, size, predicted->k, predicted->d, signature, bit_offset);
        if (status == RCFC_OK)
            status = rcfc_apply_residual(predicted, signature, signature);
        break;
    case RCFC_CODED:
        status = rcfc_read_coded(&model->local, &query->prediction, part, size, &query->trusts,
                                 signature, trace);
        break;
    }
    return status;
}

/* QRY-6 */
rcfc_status rcfc_read_query(const rcfc_query_model *model, const uint8_t *stream, size_t size,
                            rcfc_query *query, uint32_t *bit_offset, rcfc_query_trace *trace)
{
    uint32_t start = 0, offset = 0; /* The byte that starts a part, and a fault's bit within it. */
    uint32_t local_bytes = 0;
    rcfc_status status = read_header(model, stream, size, &query->header, &offset);
    if (status == RCFC_OK) {
        start = RCFC_HEADER_SIZE;
        local_bytes = get_field(stream, LOCAL_BYTES);
        status = rcfc_read_local(model, &query->header, stream + start, local_bytes, &query->local,
                                 trace != NULL ? &trace->local : NULL);
    }
    if (status == RCFC_OK)
        status = predict(model, query);
    if (status == RCFC_OK) {
        start += local_bytes;
        status = read_global(model, stream + start, size - start, query, &offset,
                             trace != NULL ? &trace->coded : NULL);
    }
    if (status != RCFC_OK && bit_offset != NULL)
        *bit_offset = 8 * start + offset;
    return status;
}
