/* As much of JSON as the requests of docs/adapters.md need.
 *
 * A value is a pointer to its first character, in a text that ends with a NUL. Nothing is copied
 * until it is asked for. NULL stands for a value that is missing or malformed, and every function
 * accepts it, so calls can be nested and tested once.
 */
#ifndef JSON_H
#define JSON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The value that a text holds. */
const char *json_root(const char *text);

/* The character after a value. */
const char *json_end(const char *value);

const char *json_member(const char *object, const char *name);

/* The elements of an array. NULL follows the last. */
const char *json_first(const char *array);
const char *json_next(const char *element);

bool json_is_array(const char *value);
bool json_is_true(const char *value);

/* Whether a value is this string, written without escapes. */
bool json_equals(const char *value, const char *string);

bool json_uint32(const char *value, uint32_t *number);

/* Each returns memory to free, or NULL. The first is UTF-8, and the second reads a string of
 * hexadecimal digits. */
char *json_string(const char *value);
uint8_t *json_bytes(const char *value, size_t *size);

#endif
