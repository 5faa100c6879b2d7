/* Rate-adaptive Compact Fisher Codes in C99. Names and clause ids are those of spec/.
 * rcfc_query.h adds the profile query to those of this header, and rcfc_picture.h picture-encoder.
 *
 * The library does no I/O, allocates nothing and has no state. Its structures are sized for the
 * largest model, so rcfc_tables (1 MiB) and rcfc_gradients (2 MiB) do not belong on a stack.
 */
#ifndef RCFC_H
#define RCFC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RCFC_COMPONENTS 128
#define RCFC_MAX_K 2048
#define RCFC_MAX_D 128
#define RCFC_POINTS 6
#define RCFC_MAX_DESCRIPTORS 65535
#define RCFC_MAX_MODEL_SIZE (16UL << 20)
#define RCFC_MAX_STREAM_SIZE (RCFC_MAX_K / 8 + RCFC_MAX_K * (RCFC_MAX_D / 8UL))

/* As a budget or a number of corrections: none given. */
#define RCFC_UNLIMITED UINT32_MAX

typedef enum {
    RCFC_OK,
    /* The stream is invalid. */
    RCFC_TRUNCATED_MASK,
    RCFC_TRUNCATED_WORDS,
    RCFC_TRAILING_BYTES,
    RCFC_ZERO_WORD,
    RCFC_TRUNCATED_HEADER,
    RCFC_BAD_VERSION,
    RCFC_WRONG_MODEL,
    RCFC_BAD_POINT,
    RCFC_BAD_LEVEL,
    RCFC_BAD_CELL,
    RCFC_SKIPPED_NOT_EMPTY,
    RCFC_TRUNCATED_QUERY,
    RCFC_BAD_POSITION,
    RCFC_BAD_CODE,
    /* The model is invalid, or lacks the section. */
    RCFC_BAD_MODEL,
    RCFC_NO_SECTION,
    /* The caller went outside the limits, or mixed values of different k or d. */
    RCFC_BAD_ARGUMENT
} rcfc_status;

/* For an invalid stream, this is the specification's error code. */
const char *rcfc_status_name(rcfc_status status);

/* Whether a status says that a stream is invalid, and not that the model or the call is. */
bool rcfc_is_rejection(rcfc_status status);

/* ---- The model (MOD) ------------------------------------------------------------------------- */

typedef struct {
    size_t k, d;
    uint8_t preprocessing;
    uint16_t point_counts[RCFC_POINTS];
    uint16_t reference_count;
    int16_t projection[RCFC_MAX_D][RCFC_COMPONENTS];
    uint8_t projection_shift[RCFC_MAX_D];
    int32_t offset[RCFC_MAX_D];
    int16_t mean[RCFC_MAX_K][RCFC_MAX_D];
    uint16_t precision[RCFC_MAX_K][RCFC_MAX_D];
    uint8_t precision_shift[RCFC_MAX_K];
    uint32_t penalty[RCFC_MAX_K];
    uint32_t gain[RCFC_MAX_K];
    uint32_t root[256]; /* Not in the file: ENC-2's root of each byte. */
} rcfc_tables;

typedef struct {
    size_t d;
    int16_t by_distance[RCFC_MAX_D + 1];
} rcfc_weights;

/* Both take the whole model file, and keep no pointer into it. They check its structure and every
 * bound of their section, so no file can cause an overflow later. They trust the hashes, as MOD-1
 * allows for a model that ships with the program. The result is usable only after RCFC_OK. */
rcfc_status rcfc_read_tables(const uint8_t *file, size_t size, rcfc_tables *tables);
rcfc_status rcfc_read_weights(const uint8_t *file, size_t size, size_t d, rcfc_weights *weights);

/* ---- Signatures and their streams (STR) ------------------------------------------------------ */

/* The k x d bit matrix. A row is packed as its word is, and all zero if its Gaussian is absent. */
typedef struct {
    size_t k, d;
    uint8_t rows[RCFC_MAX_K][RCFC_MAX_D / 8];
} rcfc_signature;

bool rcfc_present(const rcfc_signature *signature, size_t i);
bool rcfc_bit(const rcfc_signature *signature, size_t i, size_t j);

/* Returns the size of the stream, which is at most (k + k * d) / 8 bytes. */
size_t rcfc_write_stream(const rcfc_signature *signature, uint8_t *stream);

/* For an invalid stream, stores the bit offset of the first fault, unless bit_offset is NULL. The
 * signature is usable only after RCFC_OK. */
rcfc_status rcfc_read_stream(const uint8_t *stream, size_t size, size_t k, size_t d,
                             rcfc_signature *signature, uint32_t *bit_offset);

/* ---- The encoder (ENC) ----------------------------------------------------------------------- */

typedef struct {
    int64_t rows[RCFC_MAX_K][RCFC_MAX_D];
} rcfc_gradients;

/* ENC-1 to ENC-6, on count descriptors that follow each other. */
rcfc_status rcfc_sum_gradients(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
                               rcfc_gradients *gradients);

/* ENC-7 to ENC-10. It is cheap, and one set of gradients serves any number of budgets. */
rcfc_status rcfc_select(const rcfc_tables *tables, const rcfc_gradients *gradients, uint32_t budget,
                        rcfc_signature *signature);

/* The stages inside those two, for comparing intermediate values. Each takes the result of the
 * stage before it: the widths are proven for no other input. r has 128 values, y has d, and
 * posteriors and keys have k. */
void rcfc_preprocess(const rcfc_tables *tables, const uint8_t *descriptor, int32_t *r);
void rcfc_project(const rcfc_tables *tables, const int32_t *r, int32_t *y);
int64_t rcfc_cost(const rcfc_tables *tables, const int32_t *y, size_t i);
void rcfc_posteriors(const rcfc_tables *tables, const int32_t *y, int32_t *posteriors);
void rcfc_selection_keys(const rcfc_tables *tables, const rcfc_gradients *gradients, int64_t *keys);

/* ---- The matcher (MAT) ----------------------------------------------------------------------- */

typedef struct {
    int32_t numerator, query_count, reference_count;
} rcfc_match;

rcfc_status rcfc_score(const rcfc_signature *query, const rcfc_signature *reference,
                       rcfc_match *match);
rcfc_status rcfc_weighted_score(const rcfc_signature *query, const rcfc_signature *reference,
                                const rcfc_weights *weights, rcfc_match *match);

/* Both compare matches of one query. order receives count positions, best first. */
bool rcfc_outscores(const rcfc_match *first, const rcfc_match *second);
void rcfc_rank(const rcfc_match *matches, size_t count, size_t *order);

/* ---- The fixed-length residual (RES) --------------------------------------------------------- */

/* A residual is written and read as a signature is. The result may replace either input. */
rcfc_status rcfc_make_residual(const rcfc_signature *original, const rcfc_signature *predicted,
                               uint32_t corrections, uint32_t budget, rcfc_signature *residual);
rcfc_status rcfc_apply_residual(const rcfc_signature *predicted, const rcfc_signature *residual,
                                rcfc_signature *corrected);

#ifdef __cplusplus
}
#endif

#endif
