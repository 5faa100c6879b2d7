/* The costs of the candidates, and the 300 cheapest: PIC-8. A picture may have very many
 * candidates, so each is ranked as it is found and the rest are never stored. */
#include "rcfc_extractor.h"

/* PIC-8 */
static uint16_t rough_log(uint32_t x)
{
    const unsigned whole = bit_length(x) - 1;
    return (uint16_t)((whole << 8) + ((x << 8) >> whole));
}

/* PIC-8 */
static uint8_t off_centre(int32_t position, int32_t side)
{
    return (uint8_t)((int32_t)magnitude(16 * position - 256 * (side - 1)) / side);
}

/* PIC-8 */
static int32_t candidate_cost(const rcfc_candidate *candidate, const rcfc_plane *base)
{
    const uint8_t across = off_centre(candidate->x, (int32_t)base->width);
    const uint8_t down = off_centre(candidate->y, (int32_t)base->height);
    const uint16_t inverse = (uint16_t)((UINT32_C(1) << 19) / candidate->sigma);
    return 16 * (int32_t)rough_log(candidate->sigma) +
           43 * (((int32_t)inverse * inverse) >> 8) +
           52 * (((int32_t)across * across + (int32_t)down * down) >> 8) +
           40 * ((int32_t)candidate->outdone << 8) -
           11 * (int32_t)rough_log(candidate->strength) -
           4 * (int32_t)rough_log(candidate->sharpness) -
           17 * (int32_t)candidate->roundness;
}

/* PIC-8 */
void rcfc_keep_cheapest(rcfc_ranking *ranking, const rcfc_keypoint *entry)
{
    size_t place = ranking->count;
    while (place > 0 && ranking->entries[place - 1].cost > entry->cost)
        place--;
    if (place == RCFC_MAX_FEATURES)
        return;
    if (ranking->count < RCFC_MAX_FEATURES)
        ranking->count++;
    rcfc_keypoint *slot = &ranking->entries[place];
    memmove(slot + 1, slot, (ranking->count - 1 - place) * sizeof *slot);
    *slot = *entry;
}

typedef struct {
    const rcfc_plane *base; /* It has the size of the reduced picture. */
    rcfc_ranking *ranked;
} ranking_context;

/* PIC-8 */
static void rank_candidate(const rcfc_candidate *candidate, void *context)
{
    const ranking_context *ranking = context;
    const rcfc_keypoint entry = {*candidate, 0, candidate_cost(candidate, ranking->base)};
    rcfc_keep_cheapest(ranking->ranked, &entry);
}

/* PIC-8 */
void rcfc_rank_candidates(const rcfc_pyramid *pyramid, rcfc_ranking *ranked)
{
    ranking_context context = {&pyramid->base, ranked};
    ranked->count = 0;
    rcfc_find_candidates(pyramid, rank_candidate, &context);
}
