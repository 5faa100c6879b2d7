/* The local part of a query: LOC-2 to LOC-6 of spec/query-local.md. Both functions take a header
 * that the container has checked. */
#ifndef RCFC_LOCAL_H
#define RCFC_LOCAL_H

#include "rcfc_query.h"

/* Writes at most RCFC_MAX_PART_SIZE bytes. A longer code, or a cell beyond the grid, gives
 * RCFC_BAD_ARGUMENT. */
rcfc_status rcfc_write_local(const rcfc_query_model *model, const uint8_t *descriptors,
                             const rcfc_choices *choices, rcfc_local_part *part, uint8_t *code,
                             size_t *size, rcfc_trace *trace);

rcfc_status rcfc_read_local(const rcfc_query_model *model, const rcfc_header *header,
                            const uint8_t *code, size_t size, rcfc_local_part *part,
                            rcfc_trace *trace);

#endif
