/* Prints the intermediate values that docs/adapters.md and the pages beside it call stages.
 *
 * Where the codec keeps a value, that is printed. Where it does not, the codec's own function for
 * that stage is run again.
 */
#include <inttypes.h>

#include "adapter.h"

bool wants_stages(const char *request)
{
    return json_is_true(json_member(request, "stages"));
}

/* ---- The object and its arrays --------------------------------------------------------------- */

/* Whether the object or array that is being printed is still empty, and so needs no comma. */
static bool empty;

static void print_comma(void)
{
    if (!empty)
        putchar(',');
    empty = false;
}

static void begin_stages(void)
{
    printf(",\"stages\":{");
    empty = true;
}

static void end_stages(void)
{
    putchar('}');
}

static void begin_stage(const char *name)
{
    print_comma();
    printf("\"%s\":[", name);
    empty = true;
}

static void begin_row(void)
{
    print_comma();
    putchar('[');
    empty = true;
}

/* Ends a stage or a row. */
static void end_array(void)
{
    putchar(']');
    empty = false;
}

static void print_value(int64_t value)
{
    print_comma();
    printf("%" PRId64, value);
}

/* ---- The feature extractor ------------------------------------------------------------------- */

static void print_grey(const rcfc_picture *picture)
{
    begin_stage("grey");
    for (uint32_t y = 0; y < picture->height; y++) {
        begin_row();
        for (uint32_t x = 0; x < picture->width; x++)
            print_value(rcfc_grey(picture, x, y));
        end_array();
    }
    end_array();
}

static void print_reduced(const rcfc_reduced *reduced)
{
    begin_stage("reduced");
    for (size_t y = 0; y < reduced->height; y++) {
        begin_row();
        for (size_t x = 0; x < reduced->width; x++)
            print_value(reduced->rows[y][x]);
        end_array();
    }
    end_array();
}

static void print_plane_row(const rcfc_plane *plane, size_t y)
{
    for (size_t x = 0; x < plane->width; x++)
        print_value(plane->samples[y * plane->stride + x]);
}

static void print_base_and_pyramid(const rcfc_pyramid *pyramid)
{
    begin_stage("base");
    for (size_t y = 0; y < pyramid->base.height; y++) {
        begin_row();
        print_plane_row(&pyramid->base, y);
        end_array();
    }
    end_array();
    begin_stage("pyramid");
    for (size_t octave = 0; octave < pyramid->octave_count; octave++)
        for (size_t level = 0; level < RCFC_OCTAVE_LEVELS; level++)
            for (size_t y = 0; y < pyramid->levels[octave][level].height; y++)
                print_plane_row(&pyramid->levels[octave][level], y);
    end_array();
}

static void print_candidate_fields(const rcfc_candidate *candidate)
{
    print_value(candidate->octave);
    print_value(candidate->level);
    print_value(candidate->x);
    print_value(candidate->y);
    print_value(candidate->sigma);
    print_value(candidate->strength);
    print_value(candidate->sharpness);
    print_value(candidate->roundness);
    print_value(candidate->outdone);
}

static void print_candidate(const rcfc_candidate *candidate, void *context)
{
    (void)context;
    begin_row();
    print_candidate_fields(candidate);
    end_array();
}

static void print_ranked_and_histograms(const rcfc_extraction *extraction)
{
    begin_stage("ranked");
    for (size_t n = 0; n < extraction->ranked.count; n++) {
        begin_row();
        print_candidate_fields(&extraction->ranked.entries[n].candidate);
        print_value(extraction->ranked.entries[n].cost);
        end_array();
    }
    end_array();
    begin_stage("histograms");
    for (size_t n = 0; n < extraction->ranked.count; n++) {
        begin_row();
        for (size_t bin = 0; bin < RCFC_ANGLE_BINS; bin++)
            print_value(extraction->histograms[n][bin]);
        end_array();
    }
    end_array();
}

static void print_features(const rcfc_extraction *extraction)
{
    begin_stage("keypoints");
    for (size_t t = 0; t < extraction->keypoints.count; t++) {
        print_comma();
        print_keypoint(&extraction->keypoints.entries[t]);
    }
    end_array();
    begin_stage("descriptors");
    for (size_t t = 0; t < extraction->keypoints.count; t++) {
        begin_row();
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            print_value(extraction->descriptors[t * RCFC_COMPONENTS + m]);
        end_array();
    }
    end_array();
}

void print_extract_stages(const rcfc_picture *picture, const rcfc_extraction *extraction)
{
    begin_stages();
    print_grey(picture);
    print_reduced(&extraction->reduced);
    print_base_and_pyramid(&extraction->pyramid);
    begin_stage("candidates");
    rcfc_find_candidates(&extraction->pyramid, print_candidate, NULL);
    end_array();
    print_ranked_and_histograms(extraction);
    print_features(extraction);
    end_stages();
}

void print_encode_picture_stages(const rcfc_extraction *extraction)
{
    begin_stages();
    print_features(extraction);
    end_stages();
}

/* ---- The signature encoder ------------------------------------------------------------------- */

typedef enum { PREPROCESSED, PROJECTED, COSTS, POSTERIORS } descriptor_stage;

static void print_descriptor_stage(const char *name, descriptor_stage stage,
                                   const rcfc_tables *tables, const uint8_t *descriptors,
                                   size_t count)
{
    const size_t lengths[] = {RCFC_COMPONENTS, tables->d, tables->k, tables->k};
    int32_t r[RCFC_COMPONENTS], y[RCFC_MAX_D], posteriors[RCFC_MAX_K];
    begin_stage(name);
    for (size_t t = 0; t < count; t++) {
        rcfc_preprocess(tables, descriptors + t * RCFC_COMPONENTS, r);
        rcfc_project(tables, r, y);
        rcfc_posteriors(tables, y, posteriors);
        begin_row();
        for (size_t n = 0; n < lengths[stage]; n++) {
            switch (stage) {
            case PREPROCESSED: print_value(r[n]); break;
            case PROJECTED: print_value(y[n]); break;
            case COSTS: print_value(rcfc_cost(tables, y, n)); break;
            case POSTERIORS: print_value(posteriors[n]); break;
            }
        }
        end_array();
    }
    end_array();
}

static void print_gradients_and_keys(const rcfc_gradients *gradients, const int64_t *keys, size_t k,
                                     size_t d)
{
    begin_stage("gradients");
    for (size_t i = 0; i < k; i++) {
        begin_row();
        for (size_t j = 0; j < d; j++)
            print_value(gradients->rows[i][j]);
        end_array();
    }
    end_array();
    begin_stage("keys");
    for (size_t i = 0; i < k; i++)
        print_value(keys[i]);
    end_array();
}

void print_encode_stages(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
                         const rcfc_gradients *gradients)
{
    int64_t keys[RCFC_MAX_K];
    rcfc_selection_keys(tables, gradients, keys);
    begin_stages();
    print_descriptor_stage("preprocessed", PREPROCESSED, tables, descriptors, count);
    print_descriptor_stage("projected", PROJECTED, tables, descriptors, count);
    print_descriptor_stage("costs", COSTS, tables, descriptors, count);
    print_descriptor_stage("posteriors", POSTERIORS, tables, descriptors, count);
    print_gradients_and_keys(gradients, keys, tables->k, tables->d);
    end_stages();
}

/* ---- The prediction and the coded residual --------------------------------------------------- */

static void print_decisions(const char *name, const rcfc_trace *trace)
{
    begin_stage(name);
    for (size_t n = 0; n < trace->count; n++) {
        begin_row();
        print_value(trace->decisions[n].start);
        print_value(trace->decisions[n].frequency);
        end_array();
    }
    end_array();
}

typedef enum { GUESSES, DOUBTS } belief_stage;

static void print_beliefs(const char *name, belief_stage stage, const rcfc_local_tables *local,
                          const rcfc_prediction *prediction)
{
    begin_stage(name);
    for (size_t i = 0; i < prediction->signature.k; i++) {
        rcfc_belief beliefs[1 + RCFC_MAX_D];
        beliefs[0] = rcfc_mask_belief(prediction, i);
        rcfc_sign_beliefs(local, prediction, i, beliefs + 1);
        begin_row();
        for (size_t n = 0; n < 1 + prediction->signature.d; n++)
            print_value(stage == GUESSES ? beliefs[n].guess : beliefs[n].doubt);
        end_array();
    }
    end_array();
}

/* A coded residual starts with its trusts, so an empty trace means that the form has none. */
static void print_global_stages(const rcfc_local_tables *local, const rcfc_prediction *prediction,
                                const rcfc_trace *trace)
{
    print_gradients_and_keys(&prediction->gradients, prediction->keys, prediction->signature.k,
                             prediction->signature.d);
    print_beliefs("guesses", GUESSES, local, prediction);
    print_beliefs("doubts", DOUBTS, local, prediction);
    if (trace->count > 0)
        print_decisions("coded_decisions", trace);
}

void print_coded_stages(const rcfc_local_tables *local, const rcfc_prediction *prediction,
                        const rcfc_trace *trace)
{
    begin_stages();
    print_global_stages(local, prediction, trace);
    end_stages();
}

/* ---- Queries --------------------------------------------------------------------------------- */

/* The stages that the encoder and the decoder of a query have in common. */
static void print_query_stages(const rcfc_local_tables *local, const rcfc_sent_axes *sent,
                               const rcfc_query *query, const rcfc_query_trace *trace)
{
    const size_t count = query->header.descriptor_count;
    begin_stage("grades");
    for (size_t axis = 0; axis < local->axes; axis++)
        print_value(sent->grade[axis]);
    end_array();

    begin_stage("symbols");
    for (size_t row = 0; row < sent->count; row++) {
        begin_row();
        for (size_t t = 0; t < count; t++)
            print_value(query->local.symbols[row][t]);
        end_array();
    }
    end_array();
    print_decisions("local_decisions", &trace->local);

    begin_stage("reconstructed");
    for (size_t t = 0; t < count; t++) {
        begin_row();
        for (size_t m = 0; m < RCFC_COMPONENTS; m++)
            print_value(query->local.reconstructed[t * RCFC_COMPONENTS + m]);
        end_array();
    }
    end_array();
    print_global_stages(local, &query->prediction, &trace->coded);
}

void print_encode_query_stages(const rcfc_query_model *query_model, const uint8_t *descriptors,
                               const rcfc_choices *choices, const rcfc_query *query,
                               const rcfc_query_trace *trace)
{
    const rcfc_local_tables *local = &query_model->local;
    const size_t count = query->header.descriptor_count;
    rcfc_sent_axes sent;
    rcfc_find_sent_axes(local, query->header.level, &sent);
    uint16_t order[RCFC_MAX_SENT];
    rcfc_sending_order(choices, order);

    begin_stages();
    begin_stage("order");
    for (size_t t = 0; t < count; t++)
        print_value(order[t]);
    end_array();

    begin_stage("coefficients");
    for (size_t row = 0; row < sent.count; row++) {
        begin_row();
        for (size_t t = 0; t < count; t++) {
            const uint8_t *descriptor = descriptors + (size_t)order[t] * RCFC_COMPONENTS;
            uint16_t samples[RCFC_COMPONENTS];
            rcfc_to_samples(&query_model->tables, descriptor, samples);
            print_value(rcfc_analyse(local, samples, sent.axis[row]));
        }
        end_array();
    }
    end_array();

    /* LOC-6: they are all the decisions before the symbols. */
    begin_stage("position_bits");
    for (size_t n = 0; n + sent.count * count < trace->local.count; n++)
        print_value(trace->local.decisions[n].start != 0);
    end_array();

    print_query_stages(local, &sent, query, trace);
    end_stages();
}

void print_decode_query_stages(const rcfc_query_model *query_model, const rcfc_query *query,
                               const rcfc_query_trace *trace)
{
    rcfc_sent_axes sent;
    rcfc_find_sent_axes(&query_model->local, query->header.level, &sent);

    begin_stages();
    begin_stage("cells");
    for (size_t t = 0; t < query->header.descriptor_count; t++)
        print_value(query->local.cells[t]);
    end_array();
    print_query_stages(&query_model->local, &sent, query, trace);
    end_stages();
}

/* After a rejection, only the decisions so far are known to be usable. */
void print_rejected_query_stages(const rcfc_query_trace *trace)
{
    begin_stages();
    if (trace->local.count > 0)
        print_decisions("local_decisions", &trace->local);
    if (trace->coded.count > 0)
        print_decisions("coded_decisions", &trace->coded);
    end_stages();
}
