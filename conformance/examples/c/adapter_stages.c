/* Prints the intermediate values that docs/adapters.md calls stages. */
#include "adapter.h"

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

void print_stages(const rcfc_tables *tables, const uint8_t *descriptors, size_t count,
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
