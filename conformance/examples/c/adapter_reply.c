/* Prints the fields of a reply. */
#include <inttypes.h>
#include <stdio.h>

#include "adapter.h"

bool refuse(const char *field, const char *reason)
{
    printf(",\"%s\":\"%s\"", field, reason);
    return false;
}

bool require(bool condition, const char *reason)
{
    return condition || refuse("error", reason);
}

bool succeeded(rcfc_status status)
{
    return status == RCFC_OK ||
           refuse(rcfc_is_rejection(status) ? "rejected" : "error", rcfc_status_name(status));
}

const char *separator(size_t index)
{
    return index > 0 ? "," : "";
}

void print_string(const char *text)
{
    putchar('"');
    for (const unsigned char *next = (const unsigned char *)text; *next != '\0'; next++) {
        if (*next < ' ' || *next == '"' || *next == '\\')
            printf("\\u%04x", (unsigned)*next);
        else
            putchar(*next);
    }
    putchar('"');
}

void print_bytes(const char *field, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    printf(",\"%s\":\"", field);
    for (size_t n = 0; n < size; n++) {
        putchar(digits[bytes[n] >> 4]);
        putchar(digits[bytes[n] & 15]);
    }
    printf("\"");
}

void print_signature(const char *field, const rcfc_signature *signature)
{
    static uint8_t stream[RCFC_MAX_STREAM_SIZE];
    print_bytes(field, stream, rcfc_write_stream(signature, stream));
}

void print_int32s(const int32_t *values, size_t count)
{
    printf("[");
    for (size_t n = 0; n < count; n++)
        printf("%s%" PRId32, separator(n), values[n]);
    printf("]");
}

void print_keypoint(const rcfc_keypoint *keypoint)
{
    const rcfc_candidate *place = &keypoint->candidate;
    const int32_t fields[] = {place->x, place->y, (int32_t)place->sigma, keypoint->angle};
    print_int32s(fields, sizeof fields / sizeof fields[0]);
}
