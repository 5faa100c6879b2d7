/* The operations of docs/adapters.md: those of every profile but query and picture-encoder. */
#include <inttypes.h>
#include <stdlib.h>

#include "adapter.h"

static void print_match(const rcfc_match *match)
{
    printf(",\"numerator\":%" PRId32 ",\"query_count\":%" PRId32 ",\"reference_count\":%" PRId32,
           match->numerator, match->query_count, match->reference_count);
}

const rcfc_gradients *print_encoded(const char *request, const uint8_t *descriptors, size_t count)
{
    static rcfc_gradients gradients;
    rcfc_signature signature;
    uint32_t budget;
    if (!get_number(request, "budget", &budget) || !get_model(request) ||
        !succeeded(rcfc_sum_gradients(&model.tables, descriptors, count, &gradients)) ||
        !succeeded(rcfc_select(&model.tables, &gradients, budget, &signature)))
        return NULL;
    print_signature("stream", &signature);
    return &gradients;
}

void answer_encode(const char *request)
{
    size_t count;
    uint8_t *descriptors = get_descriptors(request, &count);
    if (descriptors == NULL)
        return;

    const rcfc_gradients *gradients = print_encoded(request, descriptors, count);
    if (gradients != NULL && wants_stages(request))
        print_encode_stages(&model.tables, descriptors, count, gradients);
    free(descriptors);
}

void answer_decode(const char *request)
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

void answer_score(const char *request)
{
    rcfc_signature query, reference;
    rcfc_match match;
    if (get_signature(request, "query", &query) &&
        get_signature(request, "reference", &reference) &&
        succeeded(rcfc_score(&query, &reference, &match)))
        print_match(&match);
}

void answer_weighted_score(const char *request)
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

void answer_rank(const char *request)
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

void answer_make_residual(const char *request)
{
    rcfc_signature original, predicted, residual;
    uint32_t corrections, budget;
    if (get_signature(request, "original", &original) &&
        get_signature(request, "predicted", &predicted) &&
        get_number(request, "corrections", &corrections) &&
        get_number(request, "budget", &budget) &&
        succeeded(rcfc_make_residual(&original, &predicted, corrections, budget, &residual)))
        print_signature("stream", &residual);
}

void answer_apply_residual(const char *request)
{
    rcfc_signature predicted, residual, corrected;
    if (get_signature(request, "predicted", &predicted) &&
        get_signature(request, "residual", &residual) &&
        succeeded(rcfc_apply_residual(&predicted, &residual, &corrected)))
        print_signature("stream", &corrected);
}
