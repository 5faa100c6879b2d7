/* The query profile: spec/query.md and the pages that it lists.
 *
 * Like the rest of the library it does no I/O, allocates nothing and has no state. Its structures
 * are sized for the specification's limits, so rcfc_query_model (2 MiB), rcfc_prediction (2 MiB)
 * and rcfc_query (3 MiB) do not belong on a stack. A result is usable only after RCFC_OK.
 */
#ifndef RCFC_QUERY_H
#define RCFC_QUERY_H

#include "rcfc.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RCFC_MAX_AXES 128
#define RCFC_MAX_GRADES 255
#define RCFC_MAX_LEVELS 65535
#define RCFC_MAX_ALPHABET 1024
#define RCFC_FREQUENCY_SUM UINT32_C(65536)
#define RCFC_CONTEXTS 48
#define RCFC_TRUST_BITS 7
#define RCFC_MAX_SENT 2047
#define RCFC_HEADER_SIZE 18
#define RCFC_MAX_PART_SIZE 65535UL
#define RCFC_MAX_QUERY_SIZE (RCFC_HEADER_SIZE + 2 * RCFC_MAX_PART_SIZE)

/* A decision writes at most two bytes, and one more ends the code. This is more than a query can
 * carry: it bounds a coded residual on its own. */
#define RCFC_MAX_CODED_SIZE (2 * (2 * RCFC_TRUST_BITS + RCFC_MAX_K * (1UL + RCFC_MAX_D)) + 1)

/* ---- The model (LOC-1, QRY-2) ---------------------------------------------------------------- */

typedef struct {
    uint16_t half_step, alphabet;
    uint32_t cumulative[RCFC_MAX_ALPHABET + 1]; /* The sum of the frequencies before a symbol. */
} rcfc_quantiser;

typedef struct {
    uint8_t axes, grades;
    uint16_t levels;
    uint32_t noise_floor;
    uint16_t centre[RCFC_COMPONENTS];
    int16_t analysis[RCFC_MAX_AXES][RCFC_COMPONENTS];
    int16_t synthesis[RCFC_MAX_AXES][RCFC_COMPONENTS];
    uint8_t schedule[RCFC_MAX_LEVELS];
    rcfc_quantiser quantisers[RCFC_MAX_GRADES]; /* Grade 1 comes first. */
    uint16_t flip_odds[RCFC_CONTEXTS];
} rcfc_local_tables;

typedef struct {
    uint32_t id;
    rcfc_tables tables;
    rcfc_local_tables local;
} rcfc_query_model;

/* Takes the whole model file, and checks it as rcfc_read_tables does. */
rcfc_status rcfc_read_query_model(const uint8_t *file, size_t size, rcfc_query_model *model);

/* ---- Traces ---------------------------------------------------------------------------------- */

/* A decision of ARI-1: the sum of the frequencies before its symbol, and the symbol's own. */
typedef struct {
    uint16_t start, frequency;
} rcfc_decision;

/* The decisions of one arithmetic code, for finding where two implementations part. The caller
 * gives the memory and a count of 0, and decisions beyond room are left out. Every function that
 * takes a trace also takes NULL. */
typedef struct {
    rcfc_decision *decisions;
    size_t room, count;
} rcfc_trace;

typedef struct {
    rcfc_trace local, coded;
} rcfc_query_trace;

/* Room for any code, valid or not: a local part has under 2^19 + 2^17 bits of positions and under
 * 2^18 symbols, and a coded residual under 2^19 decisions. */
#define RCFC_MAX_DECISIONS (1UL << 20)

/* ---- The prediction (QRY-4) and the coded residual (ARI-3, ARI-4) ---------------------------- */

typedef struct {
    uint16_t count; /* The point's number of Gaussians. */
    rcfc_gradients gradients;
    int64_t keys[RCFC_MAX_K];
    uint16_t ranks[RCFC_MAX_K]; /* ARI-3 */
    rcfc_signature signature;
} rcfc_prediction;

rcfc_status rcfc_predict(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
                         uint8_t point, rcfc_prediction *prediction);

typedef struct {
    uint8_t mask, sign;
} rcfc_trusts;

/* Gives RCFC_BAD_ARGUMENT if the code needs more than room bytes. */
rcfc_status rcfc_write_coded(const rcfc_local_tables *local, const rcfc_prediction *prediction,
                             const rcfc_signature *original, rcfc_trusts trusts, uint8_t *code,
                             size_t room, size_t *size, rcfc_trace *trace);
rcfc_status rcfc_read_coded(const rcfc_local_tables *local, const rcfc_prediction *prediction,
                            const uint8_t *code, size_t size, rcfc_trusts *trusts,
                            rcfc_signature *signature, rcfc_trace *trace);

/* ---- Queries (QRY) --------------------------------------------------------------------------- */

typedef enum { RCFC_FULL, RCFC_SKIPPED, RCFC_FIXED, RCFC_CODED } rcfc_form;

/* The fields of QRY-1 that are the encoder's choice. */
typedef struct {
    uint8_t form, point;
    uint16_t descriptor_count, level;
    uint8_t cell;
    uint16_t width, height;
} rcfc_header;

/* QRY-5. Given these, every bit of a query is fixed. */
typedef struct {
    rcfc_header header;
    uint32_t cells[RCFC_MAX_SENT]; /* Of the first descriptor_count descriptors. */
    uint32_t corrections;          /* For the fixed form. */
    rcfc_trusts trusts;            /* For the coded form. */
} rcfc_choices;

/* The descriptors of a local part, in the order in which they are sent. */
typedef struct {
    uint32_t cells[RCFC_MAX_SENT];
    uint16_t symbols[RCFC_MAX_AXES][RCFC_MAX_SENT]; /* A row for each axis that is sent. */
    uint8_t reconstructed[RCFC_MAX_SENT * RCFC_COMPONENTS];
} rcfc_local_part;

/* All that a query holds or implies. */
typedef struct {
    rcfc_header header;
    rcfc_local_part local;
    rcfc_prediction prediction;
    rcfc_trusts trusts; /* Of the coded form. */
    rcfc_signature signature;
} rcfc_query;

/* Writes at most RCFC_MAX_QUERY_SIZE bytes, and leaves in query what they were made from: there,
 * signature is the original. Choices that overflow a field of the header give RCFC_BAD_ARGUMENT,
 * and so does a cell beyond the grid. */
rcfc_status rcfc_write_query(const rcfc_query_model *model, const uint8_t *descriptors,
                             size_t count, const rcfc_choices *choices, rcfc_query *query,
                             uint8_t *stream, size_t *size, rcfc_query_trace *trace);

/* Any bytes are safe to read. For an invalid query, stores the bit offset of the first fault,
 * unless bit_offset is NULL. */
rcfc_status rcfc_read_query(const rcfc_query_model *model, const uint8_t *stream, size_t size,
                            rcfc_query *query, uint32_t *bit_offset, rcfc_query_trace *trace);

typedef struct {
    uint16_t x, y;
} rcfc_position;

/* LOC-5: the pixel that a cell of a valid query stands for. */
rcfc_position rcfc_position_of(const rcfc_header *header, uint32_t cell);

/* ---- The stages inside those, for comparing intermediate values ------------------------------ */

/* LOC-3: the grade of every axis at a level, and the count axes that are sent, by rising index. */
typedef struct {
    uint8_t grade[RCFC_MAX_AXES];
    size_t count;
    uint8_t axis[RCFC_MAX_AXES];
    const rcfc_quantiser *quantiser[RCFC_MAX_AXES];
} rcfc_sent_axes;

void rcfc_find_sent_axes(const rcfc_local_tables *local, uint16_t level, rcfc_sent_axes *sent);

/* LOC-6: for each place in the local part, the index of the descriptor that is sent there. */
void rcfc_sending_order(const rcfc_choices *choices, uint16_t *order);

/* LOC-2. A descriptor has 128 samples. */
void rcfc_to_samples(const rcfc_tables *tables, const uint8_t *descriptor, uint16_t *samples);
int64_t rcfc_analyse(const rcfc_local_tables *local, const uint16_t *samples, size_t axis);

/* ARI-3. A Gaussian has one belief about its mask bit, and d about its signs. */
typedef struct {
    bool guess;
    uint8_t doubt;
} rcfc_belief;

rcfc_belief rcfc_mask_belief(const rcfc_prediction *prediction, size_t i);
void rcfc_sign_beliefs(const rcfc_local_tables *local, const rcfc_prediction *prediction, size_t i,
                       rcfc_belief *beliefs);

#ifdef __cplusplus
}
#endif

#endif
