#include "json.h"

#include <stdlib.h>
#include <string.h>

/* Bounds the recursion. Requests nest two deep. */
#define MAX_DEPTH 32

static bool starts(const char *text, char character)
{
    return text != NULL && *text == character;
}

static const char *skip_space(const char *text)
{
    return text == NULL ? NULL : text + strspn(text, " \t\r\n");
}

/* What follows a punctuation mark, or NULL if that mark is not next. */
static const char *after(const char *text, char mark)
{
    text = skip_space(text);
    return starts(text, mark) ? skip_space(text + 1) : NULL;
}

static const char *string_end(const char *text)
{
    if (!starts(text, '"'))
        return NULL;
    for (text++;; text += 2) {
        text += strcspn(text, "\"\\");
        if (text[0] == '"')
            return text + 1;
        if (text[0] == '\0' || text[1] == '\0')
            return NULL;
    }
}

static const char *value_end(const char *text, int depth)
{
    if (text == NULL || depth > MAX_DEPTH)
        return NULL;
    if (*text == '"')
        return string_end(text);
    if (*text != '{' && *text != '[') {
        const size_t length = strspn(text, "+-.0123456789Eaeflnrstu");
        return length > 0 ? text + length : NULL;
    }

    const bool object = *text == '{';
    const char close = object ? '}' : ']';
    text = skip_space(text + 1);
    if (*text == close)
        return text + 1;
    while (text != NULL) {
        if (object)
            text = after(string_end(text), ':');
        text = skip_space(value_end(text, depth + 1));
        if (starts(text, close))
            return text + 1;
        text = after(text, ',');
    }
    return NULL;
}

const char *json_end(const char *value)
{
    return value_end(value, 0);
}

const char *json_root(const char *text)
{
    const char *value = skip_space(text);
    return starts(skip_space(json_end(value)), '\0') ? value : NULL;
}

const char *json_member(const char *object, const char *name)
{
    const char *key = after(object, '{');
    while (key != NULL) {
        const char *value = after(string_end(key), ':');
        if (json_equals(key, name))
            return value;
        key = json_next(value);
    }
    return NULL;
}

const char *json_first(const char *array)
{
    const char *element = after(array, '[');
    return starts(element, ']') ? NULL : element;
}

const char *json_next(const char *element)
{
    return after(json_end(element), ',');
}

bool json_is_array(const char *value)
{
    return starts(value, '[');
}

bool json_is_true(const char *value)
{
    return value != NULL && strncmp(value, "true", 4) == 0;
}

bool json_equals(const char *value, const char *string)
{
    const size_t length = strlen(string);
    return starts(value, '"') && strncmp(value + 1, string, length) == 0 &&
           value[1 + length] == '"';
}

bool json_uint32(const char *value, uint32_t *number)
{
    const char *end = json_end(value);
    if (end == NULL)
        return false;
    uint64_t sum = 0;
    for (; value < end; value++) {
        if (*value < '0' || *value > '9')
            return false;
        sum = 10 * sum + (unsigned)(*value - '0');
        if (sum > UINT32_MAX)
            return false;
    }
    *number = (uint32_t)sum;
    return true;
}

/* The number that count hexadecimal digits spell, or -1. It stops at the first that is none. */
static long read_hex(const char *text, int count)
{
    long number = 0;
    for (; count > 0; count--, text++) {
        if (*text >= '0' && *text <= '9')
            number = 16 * number + (*text - '0');
        else if (*text >= 'a' && *text <= 'f')
            number = 16 * number + (*text - 'a' + 10);
        else if (*text >= 'A' && *text <= 'F')
            number = 16 * number + (*text - 'A' + 10);
        else
            return -1;
    }
    return number;
}

/* Consumes one escape, or the two of a surrogate pair. Returns the code point, or -1. */
static long read_escape(const char **text)
{
    static const char names[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *escape = *text;
    if (escape[1] != 'u') {
        const char *name = strchr(names, escape[1]);
        *text += 2;
        return name != NULL ? meanings[name - names] : -1;
    }
    const long high = read_hex(escape + 2, 4);
    if (high < 0)
        return -1;
    *text += 6;
    if (high < 0xD800 || high > 0xDFFF)
        return high;
    const long low = strncmp(*text, "\\u", 2) == 0 ? read_hex(*text + 2, 4) : -1;
    if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return -1;
    *text += 6;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static unsigned char *write_utf8(unsigned char *out, long code)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (unsigned char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (unsigned char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

char *json_string(const char *value)
{
    /* No escape is shorter than its UTF-8, and the quotes make room for the NUL. */
    const char *end = string_end(value);
    char *string = end != NULL ? malloc((size_t)(end - value)) : NULL;
    if (string == NULL)
        return NULL;

    unsigned char *out = (unsigned char *)string;
    for (const char *text = value + 1; *text != '"';) {
        if (*text != '\\') {
            *out++ = (unsigned char)*text++;
            continue;
        }
        const long code = read_escape(&text);
        if (code <= 0) {
            free(string);
            return NULL;
        }
        out = write_utf8(out, code);
    }
    *out = '\0';
    return string;
}

uint8_t *json_bytes(const char *value, size_t *size)
{
    const char *end = string_end(value);
    if (end == NULL || (end - value) % 2 != 0)
        return NULL;
    *size = (size_t)(end - value - 2) / 2;

    /* malloc(0) may return NULL. */
    uint8_t *bytes = malloc(*size > 0 ? *size : 1);
    for (size_t n = 0; bytes != NULL && n < *size; n++) {
        const long byte = read_hex(value + 1 + 2 * n, 2);
        if (byte < 0) {
            free(bytes);
            return NULL;
        }
        bytes[n] = (uint8_t)byte;
    }
    return bytes;
}
