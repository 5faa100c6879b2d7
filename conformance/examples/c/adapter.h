/* What the files of the adapter share. None of it is part of the codec.
 *
 * A request is a JSON object, as json.h has it. A reply is printed as it is made, after its id. So
 * an operation prints no result until nothing can fail, and a function that returns false or NULL
 * has printed the field that says why.
 */
#ifndef ADAPTER_H
#define ADAPTER_H

#include <stdio.h>

#include "json.h"
#include "rcfc.h"
#include "rcfc_picture.h"
#include "rcfc_query.h"

/* ---- adapter_request.c ----------------------------------------------------------------------- */

/* The last model. One path always holds the same model, so it need not be read again. */
typedef struct {
    char *path;
    rcfc_tables tables;
    rcfc_weights weights;
    rcfc_query_model query;
    rcfc_status weights_status, query_status; /* A model need not have those sections. */
} loaded_model;

extern loaded_model model;

/* Read up to the stop byte, or to the end for EOF, and add a NUL. They return memory to free, or
 * NULL if memory or the file fails, and print nothing. */
void *read_until(FILE *file, int stop, size_t *size);
void *read_file(const char *path, size_t *size);

bool get_model(const char *request);
bool get_number(const char *request, const char *name, uint32_t *number);
bool get_signature(const char *request, const char *name, rcfc_signature *signature);
bool decode_stream(const char *value, size_t k, size_t d, rcfc_signature *signature);

/* Each returns memory to free. */
uint8_t *get_bytes(const char *request, const char *name, size_t *size);
uint8_t *get_descriptors(const char *request, size_t *count);

/* ---- adapter_reply.c ------------------------------------------------------------------------- */

bool refuse(const char *field, const char *reason);
bool require(bool condition, const char *reason);
bool succeeded(rcfc_status status);

/* What goes before the element of an array with this index. */
const char *separator(size_t index);

void print_string(const char *text);
void print_bytes(const char *field, const uint8_t *bytes, size_t size);
void print_signature(const char *field, const rcfc_signature *signature);
void print_int32s(const int32_t *values, size_t count);
void print_keypoint(const rcfc_keypoint *keypoint);

/* ---- adapter_stages.c ------------------------------------------------------------------------ */

bool wants_stages(const char *request);

/* Each prints the whole field "stages". */
void print_extract_stages(const rcfc_picture *picture, const rcfc_extraction *extraction);
void print_encode_picture_stages(const rcfc_extraction *extraction);
void print_encode_stages(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
                         const rcfc_gradients *gradients);
void print_encode_query_stages(const rcfc_query_model *query_model, const uint8_t *descriptors,
                               const rcfc_choices *choices, const rcfc_query *query,
                               const rcfc_query_trace *trace);
void print_decode_query_stages(const rcfc_query_model *query_model, const rcfc_query *query,
                               const rcfc_query_trace *trace);
void print_rejected_query_stages(const rcfc_query_trace *trace);
void print_coded_stages(const rcfc_local_tables *local, const rcfc_prediction *prediction,
                        const rcfc_trace *trace);

/* ---- adapter_signature.c --------------------------------------------------------------------- */

/* Prints the stream of these descriptors for the request's model and budget. Returns their
 * gradients, which last until the next call. */
const rcfc_gradients *print_encoded(const char *request, const uint8_t *descriptors, size_t count);

void answer_encode(const char *request);
void answer_decode(const char *request);
void answer_score(const char *request);
void answer_weighted_score(const char *request);
void answer_rank(const char *request);
void answer_make_residual(const char *request);
void answer_apply_residual(const char *request);

/* ---- adapter_picture.c ----------------------------------------------------------------------- */

void answer_extract(const char *request);
void answer_encode_picture(const char *request);

/* ---- adapter_query.c ------------------------------------------------------------------------- */

void answer_encode_query(const char *request);
void answer_decode_query(const char *request);
void answer_make_coded(const char *request);
void answer_apply_coded(const char *request);

#endif
