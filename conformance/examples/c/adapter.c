/* Answers the requests of docs/adapters.md with the codec of rcfc.h.
 *
 *     cc -std=c99 -O2 *.c -o adapter
 *     rcfc-conform run -- ./adapter
 *
 * Given a file that holds one request, it prints the pipe's reply to that request and exits.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "rcfc.h"

/* ---- Replies --------------------------------------------------------------------------------- */

/* A reply is printed as it is made, after its id. So an operation prints no result until nothing
 * can fail, and a function that returns false has printed the field that says why. */
static bool refuse(const char *field, const char *reason)
{
    printf(",\"%s\":\"%s\"", field, reason);
    return false;
}

static bool require(bool condition, const char *reason)
{
    return condition || refuse("error", reason);
}

static bool succeeded(rcfc_status status)
{
    switch (status) {
    case RCFC_OK:
        return true;
    case RCFC_TRUNCATED_MASK:
    case RCFC_TRUNCATED_WORDS:
    case RCFC_TRAILING_BYTES:
    case RCFC_ZERO_WORD:
        return refuse("rejected", rcfc_status_name(status));
    default:
        return refuse("error", rcfc_status_name(status));
    }
}

static const char *separator(size_t index)
{
    return index > 0 ? "," : "";
}

static void print_stream(const rcfc_signature *signature)
{
    static uint8_t stream[RCFC_MAX_STREAM_SIZE];
    const size_t size = rcfc_write_stream(signature, stream);
    printf(",\"stream\":\"");
    for (size_t n = 0; n < size; n++)
        printf("%02x", (unsigned)stream[n]);
    printf("\"");
}

static void print_match(const rcfc_match *match)
{
    printf(",\"numerator\":%" PRId32 ",\"query_count\":%" PRId32 ",\"reference_count\":%" PRId32,
           match->numerator, match->query_count, match->reference_count);
}

static void print_int32s(const int32_t *values, size_t count)
{
    printf("[");
    for (size_t n = 0; n < count; n++)
        printf("%s%" PRId32, separator(n), values[n]);
    printf("]");
}

static void print_int64s(const int64_t *values, size_t count)
{
    printf("[");
    for (size_t n = 0; n < count; n++)
        printf("%s%" PRId64, separator(n), values[n]);
    printf("]");
}

/* ---- Input ----------------------------------------------------------------------------------- */

/* Reads up to the stop byte, or to the end for EOF, and adds a NUL. Returns memory to free, or NULL
 * if memory or the file fails. */
static void *read_until(FILE *file, int stop, size_t *size)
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

static void *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        return NULL;
    void *data = read_until(file, EOF, size);
    fclose(file);
    return data;
}

static bool get_number(const char *request, const char *name, uint32_t *number)
{
    return require(json_uint32(json_member(request, name), number), "a number is missing or bad");
}

static bool decode_stream(const char *value, size_t k, size_t d, rcfc_signature *signature)
{
    size_t size = 0;
    uint8_t *stream = json_bytes(value, &size);
    const bool ok = require(stream != NULL, "a stream is missing or not hexadecimal") &&
                    succeeded(rcfc_read_stream(stream, size, k, d, signature, NULL));
    free(stream);
    return ok;
}

static bool get_signature(const char *request, const char *name, rcfc_signature *signature)
{
    uint32_t k, d;
    return get_number(request, "k", &k) && get_number(request, "d", &d) &&
           decode_stream(json_member(request, name), k, d, signature);
}

/* The last model. One path always holds the same model, so it need not be read again. */
static struct {
    char *path;
    rcfc_tables tables;
    rcfc_weights weights;
    rcfc_status weights_status; /* Only weighted-score needs this to be RCFC_OK. */
} model;

static bool load_model(const char *path)
{
    size_t size = 0;
    uint8_t *file = read_file(path, &size);
    const bool ok = require(file != NULL, "cannot read the model file") &&
                    succeeded(rcfc_read_tables(file, size, &model.tables));
    if (ok)
        model.weights_status = rcfc_read_weights(file, size, model.tables.d, &model.weights);
    free(file);
    return ok;
}

static bool get_model(const char *request)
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

/* ---- Intermediate values --------------------------------------------------------------------- */

typedef enum { PREPROCESSED, PROJECTED, POSTERIORS } descriptor_stage;

/* The encoder keeps nothing of a descriptor, so its stages are run again. */
static void print_descriptor_stage(descriptor_stage stage, const rcfc_tables *tables,
                                   const uint8_t *descriptors, size_t count)
{
    int32_t r[RCFC_COMPONENTS], y[RCFC_MAX_D], posteriors[RCFC_MAX_K];
    printf("[");
    for (size_t t = 0; t < count; t++) {
        rcfc_preprocess(tables, descriptors + t * RCFC_COMPONENTS, r);
        rcfc_project(tables, r, y);
        rcfc_posteriors(tables, y, posteriors);
        printf("%s", separator(t));
        switch (stage) {
        case PREPROCESSED: print_int32s(r, RCFC_COMPONENTS); break;
        case PROJECTED: print_int32s(y, tables->d); break;
        case POSTERIORS: print_int32s(posteriors, tables->k); break;
        }
    }
    printf("]");
}

static void print_stages(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
                         const rcfc_gradients *gradients)
{
    printf(",\"stages\":{\"preprocessed\":");
    print_descriptor_stage(PREPROCESSED, tables, descriptors, count);
    printf(",\"projected\":");
    print_descriptor_stage(PROJECTED, tables, descriptors, count);
    printf(",\"posteriors\":");
    print_descriptor_stage(POSTERIORS, tables, descriptors, count);

    printf(",\"gradients\":[");
    for (size_t i = 0; i < tables->k; i++) {
        printf("%s", separator(i));
        print_int64s(gradients->rows[i], tables->d);
    }

    int64_t keys[RCFC_MAX_K];
    rcfc_selection_keys(tables, gradients, keys);
    printf("],\"keys\":");
    print_int64s(keys, tables->k);
    printf("}");
}

/* ---- Operations ------------------------------------------------------------------------------ */

static void hello(const char *request)
{
    (void)request;
    printf(",\"name\":\"rcfc-c99\",\"version\":\"1\",\"stages\":true,\"profiles\":["
           "\"signature-encoder\",\"signature-decoder\",\"matcher\",\"residual\","
           "\"weighted-matcher\"]");
}

static void encode(const char *request)
{
    static rcfc_gradients gradients;
    rcfc_signature signature;
    uint32_t budget;
    size_t size = 0;
    uint8_t *descriptors = json_bytes(json_member(request, "descriptors"), &size);
    const size_t count = size / RCFC_COMPONENTS;

    if (require(descriptors != NULL && size % RCFC_COMPONENTS == 0, "bad descriptors") &&
        get_number(request, "budget", &budget) && get_model(request) &&
        succeeded(rcfc_sum_gradients(&model.tables, descriptors, count, &gradients)) &&
        succeeded(rcfc_select(&model.tables, &gradients, budget, &signature))) {
        print_stream(&signature);
        if (json_is_true(json_member(request, "stages")))
            print_stages(&model.tables, descriptors, count, &gradients);
    }
    free(descriptors);
}

static void decode(const char *request)
{
    rcfc_signature signature;
    if (!get_signature(request, "stream", &signature))
        return;

    printf(",\"gaussians\":[");
    for (size_t i = 0, n = 0; i < signature.k; i++)
        if (rcfc_present(&signature, i))
            printf("%s%zu", separator(n++), i);
    printf("],\"words\":[");
    for (size_t i = 0, n = 0; i < signature.k; i++) {
        if (!rcfc_present(&signature, i))
            continue;
        printf("%s\"", separator(n++));
        for (size_t j = 0; j < signature.d; j++)
            putchar(rcfc_bit(&signature, i, j) ? '1' : '0');
        printf("\"");
    }
    printf("]");
}

static void score(const char *request)
{
    rcfc_signature query, reference;
    rcfc_match match;
    if (get_signature(request, "query", &query) &&
        get_signature(request, "reference", &reference) &&
        succeeded(rcfc_score(&query, &reference, &match)))
        print_match(&match);
}

static void weighted_score(const char *request)
{
    rcfc_signature query, reference;
    rcfc_match match;
    if (get_model(request) && succeeded(model.weights_status) &&
        get_signature(request, "query", &query) &&
        get_signature(request, "reference", &reference) &&
        succeeded(rcfc_weighted_score(&query, &reference, &model.weights, &match)))
        print_match(&match);
}

static bool score_each(const rcfc_signature *query, const char *references, rcfc_match *matches)
{
    rcfc_signature reference;
    for (const char *value = json_first(references); value != NULL; value = json_next(value))
        if (!decode_stream(value, query->k, query->d, &reference) ||
            !succeeded(rcfc_score(query, &reference, matches++)))
            return false;
    return true;
}

static void rank(const char *request)
{
    const char *references = json_member(request, "references");
    size_t count = 0;
    for (const char *value = json_first(references); value != NULL; value = json_next(value))
        count++;

    /* One to spare, because calloc may return NULL for none. */
    rcfc_match *matches = calloc(count + 1, sizeof *matches);
    size_t *order = calloc(count + 1, sizeof *order);
    rcfc_signature query;
    if (require(matches != NULL && order != NULL, "out of memory") &&
        require(json_is_array(references), "references is not an array") &&
        get_signature(request, "query", &query) && score_each(&query, references, matches)) {
        rcfc_rank(matches, count, order);
        printf(",\"order\":[");
        for (size_t place = 0; place < count; place++)
            printf("%s%zu", separator(place), order[place]);
        printf("]");
    }
    free(matches);
    free(order);
}

static void make_residual(const char *request)
{
    rcfc_signature original, predicted, residual;
    uint32_t corrections, budget;
    if (get_signature(request, "original", &original) &&
        get_signature(request, "predicted", &predicted) &&
        get_number(request, "corrections", &corrections) &&
        get_number(request, "budget", &budget) &&
        succeeded(rcfc_make_residual(&original, &predicted, corrections, budget, &residual)))
        print_stream(&residual);
}

static void apply_residual(const char *request)
{
    rcfc_signature predicted, residual, corrected;
    if (get_signature(request, "predicted", &predicted) &&
        get_signature(request, "residual", &residual) &&
        succeeded(rcfc_apply_residual(&predicted, &residual, &corrected)))
        print_stream(&corrected);
}

static void dispatch(const char *request)
{
    static const struct {
        const char *name;
        void (*run)(const char *request);
    } operations[] = {
        {"hello", hello},
        {"encode", encode},
        {"decode", decode},
        {"score", score},
        {"rank", rank},
        {"weighted-score", weighted_score},
        {"make-residual", make_residual},
        {"apply-residual", apply_residual},
    };
    const char *op = json_member(request, "op");
    for (size_t n = 0; n < sizeof operations / sizeof operations[0]; n++) {
        if (json_equals(op, operations[n].name)) {
            operations[n].run(request);
            return;
        }
    }
    refuse("unsupported", "unknown op");
}

/* ---- The pipe -------------------------------------------------------------------------------- */

static bool complain(const char *message)
{
    fprintf(stderr, "adapter: %s\n", message);
    return false;
}

static bool answer(const char *text)
{
    const char *request = json_root(text);
    const char *id = json_member(request, "id");
    if (id == NULL)
        return complain("a request must be a JSON object with an id");

    printf("{\"id\":");
    fwrite(id, 1, (size_t)(json_end(id) - id), stdout);
    dispatch(request);
    printf("}\n");
    return fflush(stdout) == 0 || complain("cannot write the reply");
}

static bool answer_file(const char *path)
{
    size_t size;
    char *text = read_file(path, &size);
    const bool ok = text != NULL ? answer(text) : complain("cannot read the request");
    free(text);
    return ok;
}

static bool answer_lines(FILE *input)
{
    bool ok = true;
    while (ok && !feof(input)) {
        size_t size;
        char *line = read_until(input, '\n', &size);
        ok = line != NULL ? size == 0 || answer(line) : complain("cannot read a request");
        free(line);
    }
    return ok;
}

int main(int argc, char **argv)
{
    bool ok;
    if (argc <= 1)
        ok = answer_lines(stdin);
    else if (argc == 2)
        ok = answer_file(argv[1]);
    else
        ok = complain("usage: adapter [REQUEST_FILE]");
    free(model.path);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
