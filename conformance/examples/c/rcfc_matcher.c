/* Scores and their order: spec/matcher.md. */
#include "rcfc_internal.h"

/* MAT-1, MAT-3 */
rcfc_status rcfc_weighted_score(const rcfc_signature *query, const rcfc_signature *reference,
                                const rcfc_weights *weights, rcfc_match *match)
{
    if (!same_shape(query, reference) || weights->d != query->d)
        return RCFC_BAD_ARGUMENT;
    *match = (rcfc_match){0, 0, 0};
    for (size_t i = 0; i < query->k; i++) {
        const bool ours = rcfc_present(query, i), theirs = rcfc_present(reference, i);
        match->query_count += ours;
        match->reference_count += theirs;
        if (ours && theirs)
            match->numerator += weights->by_distance[hamming_distance(query, reference, i)];
    }
    return RCFC_OK;
}

/* MAT-1 */
rcfc_status rcfc_score(const rcfc_signature *query, const rcfc_signature *reference,
                       rcfc_match *match)
{
    const int d = (int)query->d;
    rcfc_weights weights = {query->d, {0}};
    for (int h = 0; h <= d; h++)
        weights.by_distance[h] = (int16_t)(d - 2 * h);
    return rcfc_weighted_score(query, reference, &weights, match);
}

/* MAT-2 */
bool rcfc_outscores(const rcfc_match *first, const rcfc_match *second)
{
    const int64_t a = first->numerator, b = second->numerator;
    return a * magnitude(a) * larger(second->reference_count, 1) >
           b * magnitude(b) * larger(first->reference_count, 1);
}

static bool ranks_after(const rcfc_match *matches, size_t first, size_t second)
{
    if (first > second)
        return !rcfc_outscores(&matches[first], &matches[second]);
    return rcfc_outscores(&matches[second], &matches[first]);
}

static void swap(size_t *order, size_t first, size_t second)
{
    const size_t position = order[first];
    order[first] = order[second];
    order[second] = position;
}

static void sift_down(const rcfc_match *matches, size_t *order, size_t parent, size_t count)
{
    while (parent < count / 2) {
        size_t child = 2 * parent + 1;
        if (child + 1 < count && ranks_after(matches, order[child + 1], order[child]))
            child++;
        if (!ranks_after(matches, order[child], order[parent]))
            return;
        swap(order, parent, child);
        parent = child;
    }
}

/* MAT-2. A heapsort, because qsort cannot hand the matches to its comparison. */
void rcfc_rank(const rcfc_match *matches, size_t count, size_t *order)
{
    for (size_t position = 0; position < count; position++)
        order[position] = position;
    for (size_t parent = count / 2; parent > 0; parent--)
        sift_down(matches, order, parent - 1, count);
    for (size_t left = count; left > 1; left--) {
        swap(order, 0, left - 1);
        sift_down(matches, order, 0, left - 1);
    }
}
