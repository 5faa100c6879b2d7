"""The compiled loops of the index: filling a block, and scanning one."""

import numpy as np
from numpy.typing import NDArray

from rcfc.jit import kernel
from rcfc.search.best import Floats, Integers, offer
from rcfc.search.blocks import LANES
from rcfc.search.vector import RUNS, Bytes, Form, add_terms

# One query waits for memory, which serves a few long runs best. Several share what is in the cache.
_GAUSSIANS_FROM_CACHE = 30
_TILE_BYTES = 1 << 18
_MIN_TILE_STRIPS = 8


@kernel
def fill(
    data: Bytes,
    lengths: Integers,
    words: Bytes,
    counts: NDArray[np.uint16],
    first: int,
    word_bytes: tuple[int, ...],
) -> int:
    """Store joined streams as references `first` and up. Return how many precede an invalid one."""
    k, width = len(words), len(word_bytes)
    row = width * LANES
    # A strip is put together in the nearest cache.
    strip = np.empty(k * row, np.uint8)
    selected = np.empty(k + 1, np.uint64)
    flat = words.reshape(-1)
    start = done = 0
    while done < len(lengths):
        place, begin = divmod(first + done, LANES)
        strip[:] = 0
        for gaussian in range(k if begin else 0):
            for byte in range(width):
                for lane in range(begin):
                    strip[gaussian * row + byte * LANES + lane] = words[gaussian, place, byte, lane]
        for lane in range(begin, min(LANES, begin + len(lengths) - done)):
            stream = data[start : start + lengths[done]]
            count = _scatter(stream, k, selected, strip[lane:], word_bytes)
            if count < 0:
                return done
            counts[place, lane] = count
            start += len(stream)
            done += 1
        for gaussian in range(k):
            source, target = strip[gaussian * row :], flat[(gaussian * len(counts) + place) * row :]
            for byte in range(row):
                target[byte] = source[byte]
    return done


@kernel
def _scatter(
    stream: Bytes, k: int, selected: NDArray[np.uint64], lane: Bytes, word_bytes: tuple[int, ...]
) -> int:
    """Write a stream's words down one lane. Return their count, or −1 if STR-1, 3 or 4 fails."""
    width = len(word_bytes)
    if len(stream) < k >> 3:
        return -1
    # Unsigned indices spare the test for counting from the end.
    count = np.uint64(0)
    for byte in range(k >> 3):
        mask = stream[byte]
        for bit in range(8):
            selected[count] = (8 * byte + bit) * width * LANES
            count += np.uint64(mask >> (7 - bit) & 1)
    body = stream[k >> 3 :]
    if len(body) != int(count) * width:
        return -1
    for slot in range(int(count)):
        any_bits, row = 0, selected[slot]
        for byte in range(width):
            value = body[np.uint64(slot * width + byte)]
            lane[row + np.uint64(byte * LANES)] = value
            any_bits |= int(value)
        if not any_bits:
            return -1
    return int(count)


@kernel
def scan(
    words: Bytes,
    counts: NDArray[np.uint16],
    size: int,
    first_id: int,
    bounds: Integers,
    gaussians: Integers,
    query_words: NDArray[np.uint32],
    weights: Bytes,
    unit: int,
    form: Form,
    hits: Floats,
    state: Floats,
) -> None:
    """Offer a block's references to each query's `hits` and `state` (see `best`), in order of id.

    Query q has rows `bounds[q]` to `bounds[q + 1]` of `gaussians` and `query_words`.
    """
    strips = (size + LANES - 1) // LANES
    tile, group = strips, RUNS
    if len(hits) > 2:
        tile = max(_MIN_TILE_STRIPS, _TILE_BYTES // (len(words) * len(form[0]) * LANES))
        group = _GAUSSIANS_FROM_CACHE
    sums = np.empty((min(tile, strips), LANES), np.int32)
    for start in range(0, strips, tile):
        length = min(tile, strips - start)
        for query in range(len(hits)):
            low, high = bounds[query], bounds[query + 1]
            sums[:] = 0
            for row in range(low, high, group):
                end = min(row + group, high)
                some, their_words = gaussians[row:end], query_words[row:end]
                for strip in range(length):
                    add_terms(sums[strip], words, start + strip, some, their_words, weights, form)
            offer(
                sums[:length],
                counts[start:],
                size - start * LANES,
                first_id + start * LANES,
                unit * unit * max(high - low, 1),
                hits[query],
                state[query],
            )
