/* Signatures and their streams: spec/stream.md. */
#include "rcfc_internal.h"

bool rcfc_present(const rcfc_signature *signature, size_t i)
{
    for (size_t n = 0; n < signature->d / 8; n++)
        if (signature->rows[i][n] != 0)
            return true;
    return false;
}

bool rcfc_bit(const rcfc_signature *signature, size_t i, size_t j)
{
    return get_bit(signature->rows[i], j);
}

/* STR-1, STR-2 */
size_t rcfc_write_stream(const rcfc_signature *signature, uint8_t *stream)
{
    const size_t word_size = signature->d / 8;
    size_t position = signature->k / 8;
    memset(stream, 0, position);
    for (size_t i = 0; i < signature->k; i++) {
        if (!rcfc_present(signature, i))
            continue;
        set_bit(stream, i);
        memcpy(stream + position, signature->rows[i], word_size);
        position += word_size;
    }
    return position;
}

/* STR-1 to STR-4 */
rcfc_status rcfc_read_stream(const uint8_t *stream, size_t size, size_t k, size_t d,
                             rcfc_signature *signature, uint32_t *bit_offset)
{
    if (!valid_shape(k, d))
        return RCFC_BAD_ARGUMENT;
    const size_t word_size = d / 8;
    size_t position = k / 8;
    if (size < position)
        return fault(RCFC_TRUNCATED_MASK, size, bit_offset);

    clear(signature, k, d);
    for (size_t i = 0; i < k; i++) {
        if (!get_bit(stream, i))
            continue;
        if (size - position < word_size)
            return fault(RCFC_TRUNCATED_WORDS, size, bit_offset);
        memcpy(signature->rows[i], stream + position, word_size);
        if (!rcfc_present(signature, i))
            return fault(RCFC_ZERO_WORD, position, bit_offset);
        position += word_size;
    }
    return size > position ? fault(RCFC_TRAILING_BYTES, position, bit_offset) : RCFC_OK;
}
