/* The arithmetic coder: ARI-1 and ARI-2 of spec/query-arithmetic.md.
 *
 * Both directions work a byte at a time, in constant memory. A fault is remembered and later calls
 * do no harm, so a caller may test once, when it finishes the code.
 *
 * An alphabet is given by cumulative frequencies: entry s is the sum of the frequencies before
 * symbol s, and the entry after the last symbol is 65,536.
 */
#ifndef RCFC_ARITHMETIC_H
#define RCFC_ARITHMETIC_H

#include "rcfc_query.h"

typedef struct {
    uint64_t low, width; /* u33 */
    /* The bytes that a carry can still change: held of them, first_held and then only 0xFF. */
    size_t held;
    uint8_t first_held;
    uint8_t *code;
    size_t room, size; /* size also counts the bytes that found no room. */
    rcfc_trace *trace;
} rcfc_code_writer;

void rcfc_start_writing(rcfc_code_writer *writer, uint8_t *code, size_t room, rcfc_trace *trace);
void rcfc_write_symbol(rcfc_code_writer *writer, const uint32_t *cumulative, uint16_t symbol);

/* odds is the frequency of a 1. */
void rcfc_write_bit(rcfc_code_writer *writer, uint16_t odds, bool bit);

/* Writes the low bits of a number, at most 32, as plain bits. */
void rcfc_write_number(rcfc_code_writer *writer, uint32_t number, unsigned bits);

/* Returns whether the code found room. */
bool rcfc_finish_writing(rcfc_code_writer *writer, size_t *size);

typedef struct {
    uint64_t width; /* u33 */
    uint32_t value;
    const uint8_t *code;
    size_t size, position;
    bool failed; /* A value belonged to no symbol. That decision and all later ones give 0. */
    rcfc_trace *trace;
} rcfc_code_reader;

void rcfc_start_reading(rcfc_code_reader *reader, const uint8_t *code, size_t size,
                        rcfc_trace *trace);
uint16_t rcfc_read_symbol(rcfc_code_reader *reader, const uint32_t *cumulative, uint16_t alphabet);
bool rcfc_read_bit(rcfc_code_reader *reader, uint16_t odds);
uint32_t rcfc_read_number(rcfc_code_reader *reader, unsigned bits);

/* Returns whether this is the one code that ARI-1 writes for the decisions that were read. */
bool rcfc_finish_reading(const rcfc_code_reader *reader);

#endif
