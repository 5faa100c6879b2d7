/* What the files of the library share and its callers do not need: the conventions of
 * spec/README.md, and small operations on signatures. */
#ifndef RCFC_INTERNAL_H
#define RCFC_INTERNAL_H

#include <string.h>

#include "rcfc.h"

static inline int64_t power_of_two(unsigned n)
{
    return INT64_C(1) << n;
}

static inline int64_t magnitude(int64_t x)
{
    return x < 0 ? -x : x;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t x, int64_t least, int64_t most)
{
    return x < least ? least : x > most ? most : x;
}

static inline unsigned bit_length(uint64_t x)
{
    unsigned length = 0;
    for (unsigned step = 32; step > 0; step /= 2) {
        if ((x >> step) != 0) {
            x >>= step;
            length += step;
        }
    }
    return length + (unsigned)x;
}

/* C leaves >> of a negative number to the compiler, so only numbers from 0 up are shifted. */
static inline int64_t floor_shift(int64_t x, unsigned n)
{
    return x >= 0 ? x >> n : -1 - ((-1 - x) >> n);
}

static inline int64_t round_shift(int64_t x, unsigned n)
{
    return floor_shift(x + power_of_two(n - 1), n);
}

/* x is under 2^61, so its root has at most 31 bits and no trial square overflows. */
static inline int64_t isqrt(int64_t x)
{
    int64_t root = 0;
    for (int64_t bit = power_of_two(30); bit > 0; bit >>= 1)
        if ((root + bit) * (root + bit) <= x)
            root += bit;
    return root;
}

/* ENC-8: the shift by which narrow() brings a block with this largest value to the width. */
static inline unsigned narrowing(int64_t largest, unsigned width)
{
    unsigned shift = 0;
    while (largest >> shift >= power_of_two(width))
        shift++;
    return shift;
}

static inline bool get_bit(const uint8_t *bytes, size_t offset)
{
    return (bytes[offset / 8] & (0x80u >> offset % 8)) != 0;
}

static inline void set_bit(uint8_t *bytes, size_t offset)
{
    bytes[offset / 8] |= (uint8_t)(0x80u >> offset % 8);
}

static inline unsigned count_ones(unsigned byte)
{
    static const uint8_t ones[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return (unsigned)ones[byte >> 4] + ones[byte & 15];
}

static inline bool within(int64_t x, int64_t least, int64_t most)
{
    return least <= x && x <= most;
}

static inline bool valid_dimension(size_t n, size_t most)
{
    return n >= 8 && n <= most && n % 8 == 0;
}

static inline bool valid_shape(size_t k, size_t d)
{
    return valid_dimension(k, RCFC_MAX_K) && valid_dimension(d, RCFC_MAX_D);
}

static inline void clear(rcfc_signature *signature, size_t k, size_t d)
{
    signature->k = k;
    signature->d = d;
    memset(signature->rows, 0, k * sizeof signature->rows[0]);
}

static inline bool same_shape(const rcfc_signature *first, const rcfc_signature *second)
{
    return first->k == second->k && first->d == second->d;
}

/* Reports an invalid stream whose first fault is at this byte. */
static inline rcfc_status fault(rcfc_status code, size_t position, uint32_t *bit_offset)
{
    if (bit_offset != NULL)
        *bit_offset = 8 * (uint32_t)position;
    return code;
}

static inline unsigned hamming_distance(const rcfc_signature *first, const rcfc_signature *second,
                                        size_t i)
{
    unsigned h = 0;
    for (size_t n = 0; n < first->d / 8; n++)
        h += count_ones((unsigned)first->rows[i][n] ^ second->rows[i][n]);
    return h;
}

/* ENC-9, for a budget that holds the mask. It is capped at k, which keeps the same Gaussians. */
static inline size_t capacity(uint32_t budget, size_t k, size_t d)
{
    const uint64_t count = (8 * (uint64_t)budget - k) / d;
    return count < k ? (size_t)count : k;
}

/* ENC-7: the signs of all Gaussians. */
void rcfc_signs(const rcfc_tables *tables, const rcfc_gradients *gradients, rcfc_signature *signs);

/* ENC-10: each Gaussian's place among the candidates, from 0, or k if its row is all zero. */
void rcfc_rank_gaussians(const rcfc_signature *matrix, const int64_t *merits, uint16_t *ranks);

/* ENC-10: clears all rows but the count with the largest merits. */
void rcfc_keep_best(rcfc_signature *matrix, const int64_t *merits, size_t count);

#endif
