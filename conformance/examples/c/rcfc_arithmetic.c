#include "rcfc_arithmetic.h"

#define FREQUENCY_BITS 16
#define EVEN 32768u
#define FULL_WIDTH (UINT64_C(1) << 32)
#define DIGIT_SHIFT 24
#define LEAST_WIDTH (UINT64_C(1) << DIGIT_SHIFT)

static void record(rcfc_trace *trace, uint32_t start, uint32_t frequency)
{
    if (trace != NULL && trace->count < trace->room)
        trace->decisions[trace->count++] = (rcfc_decision){(uint16_t)start, (uint16_t)frequency};
}

/* ---- Writing (ARI-1) ------------------------------------------------------------------------- */

void rcfc_start_writing(rcfc_code_writer *writer, uint8_t *code, size_t room, rcfc_trace *trace)
{
    *writer = (rcfc_code_writer){.width = FULL_WIDTH, .code = code, .room = room, .trace = trace};
}

/* Adds the carry to the held bytes, which makes them final, and writes them. */
static void release(rcfc_code_writer *writer, unsigned carry)
{
    for (size_t n = 0; n < writer->held; n++, writer->size++)
        if (writer->size < writer->room)
            writer->code[writer->size] = (uint8_t)((n == 0 ? writer->first_held : 0xFFu) + carry);
    writer->held = 0;
}

/* ARI-1 keeps all digits, and carries at the end. Here only a run of 0xFF waits, with the byte
 * before it, because any other digit stops a later carry. That byte is itself 0xFF only as the
 * first digit or from the digit 0x1FF, and then the range ends too soon for a carry to reach it. */
static void put_digit(rcfc_code_writer *writer, uint16_t digit)
{
    if (digit != 0xFF || writer->held == 0) {
        release(writer, digit >> 8);
        writer->first_held = (uint8_t)digit;
    }
    writer->held++;
}

/* ARI-1: one decision. */
void rcfc_write_symbol(rcfc_code_writer *writer, const uint32_t *cumulative, uint16_t symbol)
{
    const uint64_t unit = writer->width >> FREQUENCY_BITS;
    const uint32_t start = cumulative[symbol], frequency = cumulative[symbol + 1] - start;
    record(writer->trace, start, frequency);
    writer->low += unit * start;
    writer->width = unit * frequency;
    while (writer->width < LEAST_WIDTH) {
        put_digit(writer, (uint16_t)(writer->low >> DIGIT_SHIFT));
        writer->low = (writer->low % LEAST_WIDTH) << 8;
        writer->width <<= 8;
    }
}

/* ARI-1, with the frequencies of ARI-4. */
void rcfc_write_bit(rcfc_code_writer *writer, uint16_t odds, bool bit)
{
    const uint32_t cumulative[] = {0, RCFC_FREQUENCY_SUM - odds, RCFC_FREQUENCY_SUM};
    rcfc_write_symbol(writer, cumulative, bit);
}

/* ARI-1: a number is its bits from the top. */
void rcfc_write_number(rcfc_code_writer *writer, uint32_t number, unsigned bits)
{
    while (bits-- > 0)
        rcfc_write_bit(writer, EVEN, (number >> bits) & 1);
}

/* ARI-1: the last digit is the least that, followed by zeros, lies in the range. */
bool rcfc_finish_writing(rcfc_code_writer *writer, size_t *size)
{
    put_digit(writer, (uint16_t)((writer->low + LEAST_WIDTH - 1) >> DIGIT_SHIFT));
    release(writer, 0);
    *size = writer->size;
    return writer->size <= writer->room;
}

/* ---- Reading (ARI-2) ------------------------------------------------------------------------- */

/* ARI-2: bytes beyond the end count as 0. */
static void shift_in(rcfc_code_reader *reader)
{
    const uint8_t byte = reader->position < reader->size ? reader->code[reader->position] : 0;
    reader->value = (reader->value << 8) | byte;
    reader->width <<= 8;
    reader->position++;
}

void rcfc_start_reading(rcfc_code_reader *reader, const uint8_t *code, size_t size,
                        rcfc_trace *trace)
{
    *reader = (rcfc_code_reader){.width = 1, .code = code, .size = size, .trace = trace};
    while (reader->width < FULL_WIDTH)
        shift_in(reader);
}

/* ARI-2: one decision. Its text tries each symbol in turn, and bisection finds the same one. */
uint16_t rcfc_read_symbol(rcfc_code_reader *reader, const uint32_t *cumulative, uint16_t alphabet)
{
    const uint64_t unit = reader->width >> FREQUENCY_BITS;
    if (reader->value >= unit * RCFC_FREQUENCY_SUM)
        reader->failed = true;
    if (reader->failed)
        return 0;

    uint16_t symbol = 0, beyond = alphabet;
    while (beyond - symbol > 1) {
        const uint16_t middle = (uint16_t)((symbol + beyond) / 2);
        if (reader->value < unit * cumulative[middle])
            beyond = middle;
        else
            symbol = middle;
    }
    const uint32_t start = cumulative[symbol], frequency = cumulative[symbol + 1] - start;
    record(reader->trace, start, frequency);
    reader->value -= (uint32_t)(unit * start);
    reader->width = unit * frequency;
    while (reader->width < LEAST_WIDTH)
        shift_in(reader);
    return symbol;
}

/* ARI-2, with the frequencies of ARI-4. */
bool rcfc_read_bit(rcfc_code_reader *reader, uint16_t odds)
{
    const uint32_t cumulative[] = {0, RCFC_FREQUENCY_SUM - odds, RCFC_FREQUENCY_SUM};
    return rcfc_read_symbol(reader, cumulative, 2) != 0;
}

/* ARI-2 */
uint32_t rcfc_read_number(rcfc_code_reader *reader, unsigned bits)
{
    uint32_t number = 0;
    while (bits-- > 0)
        number = (number << 1) | rcfc_read_bit(reader, EVEN);
    return number;
}

/* ARI-2 */
bool rcfc_finish_reading(const rcfc_code_reader *reader)
{
    return !reader->failed && reader->position == reader->size + 3 && reader->value < LEAST_WIDTH;
}
