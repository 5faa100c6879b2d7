/* The pyramid to its candidates: PIC-6 and PIC-7. Only three rows of each difference are held at a
 * time, and each candidate is handed on as it is found. */
#include "rcfc_extractor.h"

#define DIFFERENCES (RCFC_OCTAVE_LEVELS - 1)
#define THRESHOLD 80
#define CUBE_SIZE 27

/* The search starts at column 1, so its last group of lanes reads past the padding. */
#define ROW_ROOM (RCFC_MAX_SIDE + 2)

/* Row y of difference n is rows[n][y % 3]. */
typedef struct {
    int16_t rows[DIFFERENCES][3][ROW_ROOM];
} window;

/* PIC-6 */
static void subtract_rows(int16_t *restrict difference, const uint16_t *sharper,
                          const uint16_t *blurrier, size_t stride)
{
    for (size_t x = 0; x < stride; x += RCFC_LANES)
        for (size_t lane = 0; lane < RCFC_LANES; lane++)
            difference[x + lane] = (int16_t)(blurrier[x + lane] - sharper[x + lane]);
}

/* PIC-6: brings row y of every difference into the window. */
static void subtract_levels(const rcfc_plane *levels, size_t y, window *differences)
{
    for (size_t n = 0; n < DIFFERENCES; n++)
        subtract_rows(differences->rows[n][y % 3], row_of(&levels[n], y), row_of(&levels[n + 1], y),
                      levels[n].stride);
}

/* PIC-6: for each column from 1 on, 1 at a peak, -1 at a pit, or else 0. The tests are joined by &
 * and not by &&, so that there is no branch and all lanes can go together. */
static void mark_extrema(const window *differences, size_t level, size_t row, size_t width,
                         int16_t *restrict signs)
{
    const int16_t *finer = differences->rows[level - 1][row % 3];
    const int16_t *above = differences->rows[level][(row - 1) % 3];
    const int16_t *own = differences->rows[level][row % 3];
    const int16_t *below = differences->rows[level][(row + 1) % 3];
    const int16_t *coarser = differences->rows[level + 1][row % 3];
    for (size_t first = 1; first < width - 1; first += RCFC_LANES) {
        for (size_t lane = 0; lane < RCFC_LANES; lane++) {
            const size_t x = first + lane;
            const int16_t value = own[x];
            const int peak = (value > THRESHOLD) & (value > finer[x]) & (value > above[x - 1]) &
                             (value > above[x]) & (value > above[x + 1]) & (value > own[x - 1]) &
                             (value >= own[x + 1]) & (value >= below[x - 1]) & (value >= below[x]) &
                             (value >= below[x + 1]) & (value >= coarser[x]);
            const int pit = (value < -THRESHOLD) & (value < finer[x]) & (value < above[x - 1]) &
                            (value < above[x]) & (value < above[x + 1]) & (value < own[x - 1]) &
                            (value <= own[x + 1]) & (value <= below[x - 1]) & (value <= below[x]) &
                            (value <= below[x + 1]) & (value <= coarser[x]);
            signs[x] = (int16_t)(peak - pit);
        }
    }
}

/* PIC-6 */
static void cube_at(const window *differences, size_t level, size_t row, size_t column, int sign,
                    int16_t *cube)
{
    for (size_t n = level - 1; n <= level + 1; n++)
        for (size_t y = row - 1; y <= row + 1; y++)
            for (size_t x = column - 1; x <= column + 1; x++)
                *cube++ = (int16_t)(sign * differences->rows[n][y % 3][x]);
}

/* PIC-7: xx, yy or the sharpness. */
static uint16_t curvature(int32_t before, int32_t peak, int32_t after)
{
    return (uint16_t)(2 * peak - before - after);
}

/* PIC-7: the roundness, or 0 for an extremum that is not round enough to be a candidate. */
static uint16_t roundness_of(const int16_t *cube)
{
    const uint16_t xx = curvature(cube[12], cube[13], cube[14]);
    const uint16_t yy = curvature(cube[10], cube[13], cube[16]);
    const int32_t xy = (int32_t)cube[9] - cube[11] - cube[15] + cube[17];
    const int64_t determinant = 16 * (int64_t)xx * yy - (int64_t)xy * xy;
    const int64_t trace = (int64_t)xx + yy, trace_squared = trace * trace;
    if (4 * determinant < 3 * trace_squared)
        return 0;
    return (uint16_t)((determinant << 6) / trace_squared);
}

/* PIC-7 */
static bool is_outdone(const int16_t *cube)
{
    for (size_t n = 0; n < CUBE_SIZE; n++)
        if (cube[n] > cube[13])
            return true;
    return false;
}

/* PIC-7 */
static rcfc_candidate measure_candidate(size_t octave, size_t level, size_t row, size_t column,
                                        const int16_t *cube)
{
    static const uint8_t scales[] = {12, 15, 19};
    const int16_t peak = cube[13];
    return (rcfc_candidate){
        .octave = (uint8_t)octave,
        .level = (uint8_t)level,
        .x = (uint16_t)((32 * (int)column + vertex(cube[12], peak, cube[14])) << octave),
        .y = (uint16_t)((32 * (int)row + vertex(cube[10], peak, cube[16])) << octave),
        .sigma = (uint32_t)(scales[level - 1] * (136 + vertex(cube[4], peak, cube[22]))) << octave,
        .strength = (uint16_t)peak,
        .sharpness = curvature(cube[4], peak, cube[22]),
        .roundness = roundness_of(cube),
        .outdone = is_outdone(cube),
    };
}

/* PIC-6 */
static void search_octave(const rcfc_plane *levels, size_t octave, rcfc_visitor *visit,
                          void *context)
{
    const size_t width = levels->width, height = levels->height;
    window differences = {{{{0}}}};
    int16_t signs[ROW_ROOM], cube[CUBE_SIZE];
    subtract_levels(levels, 0, &differences);
    subtract_levels(levels, 1, &differences);
    for (size_t row = 1; row < height - 1; row++) {
        subtract_levels(levels, row + 1, &differences);
        for (size_t level = 1; level <= 3; level++) {
            mark_extrema(&differences, level, row, width, signs);
            for (size_t column = 1; column < width - 1; column++) {
                if (signs[column] == 0)
                    continue;
                cube_at(&differences, level, row, column, signs[column], cube);
                const rcfc_candidate found = measure_candidate(octave, level, row, column, cube);
                if (found.roundness > 0)
                    visit(&found, context);
            }
        }
    }
}

/* PIC-6 */
void rcfc_find_candidates(const rcfc_pyramid *pyramid, rcfc_visitor *visit, void *context)
{
    for (size_t octave = 0; octave < pyramid->octave_count; octave++)
        search_octave(pyramid->levels[octave], octave, visit, context);
}
