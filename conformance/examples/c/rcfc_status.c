/* The names of the statuses. Those of invalid streams are the error codes of spec/. */
#include "rcfc.h"

const char *rcfc_status_name(rcfc_status status)
{
    switch (status) {
    case RCFC_OK: return "ok";
    case RCFC_TRUNCATED_MASK: return "truncated-mask";
    case RCFC_TRUNCATED_WORDS: return "truncated-words";
    case RCFC_TRAILING_BYTES: return "trailing-bytes";
    case RCFC_ZERO_WORD: return "zero-word";
    case RCFC_TRUNCATED_HEADER: return "truncated-header";
    case RCFC_BAD_VERSION: return "bad-version";
    case RCFC_WRONG_MODEL: return "wrong-model";
    case RCFC_BAD_POINT: return "bad-point";
    case RCFC_BAD_LEVEL: return "bad-level";
    case RCFC_BAD_CELL: return "bad-cell";
    case RCFC_SKIPPED_NOT_EMPTY: return "skipped-not-empty";
    case RCFC_TRUNCATED_QUERY: return "truncated-query";
    case RCFC_BAD_POSITION: return "bad-position";
    case RCFC_BAD_CODE: return "bad-code";
    case RCFC_BAD_MODEL: return "bad-model";
    case RCFC_NO_SECTION: return "no-section";
    case RCFC_BAD_ARGUMENT: return "bad-argument";
    }
    return "unknown";
}

bool rcfc_is_rejection(rcfc_status status)
{
    return status > RCFC_OK && status < RCFC_BAD_MODEL;
}
