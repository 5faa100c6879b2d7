"""The compiled loops of a search: reading the queries, and scanning a block for them."""

import numpy as np
from numpy.typing import NDArray

from rcfc.jit import kernel
from rcfc.search.best import offer
from rcfc.search.blocks import LANES, Floats, Integers, Octets
from rcfc.search.packing import is_valid
from rcfc.search.terms import MAX_ROWS, Sizes, add_terms

# One query waits for memory, which serves a few long runs best. Several share what is in the cache.
_RUNS_FROM_MEMORY = 5
_TILE_BYTES = 1 << 18
_MIN_TILE_STRIPS = 8

Rows = tuple[Integers, Integers, NDArray[np.uint32]]
"""Queries with a row for each Gaussian that they select: `bounds`, `gaussians` and `words`.

Query q has the rows from bounds[q] to bounds[q + 1]. A word's bytes are each four times over."""


@kernel
def read_queries(
    data: Octets, lengths: Integers, k: int, word_bytes: tuple[int, ...]
) -> tuple[int, Rows]:
    """Split joined streams into rows. The number is how many streams precede an invalid one."""
    width, start = len(word_bytes), 0
    bounds = np.zeros(len(lengths) + 1, np.int64)
    gaussians = np.empty(len(data) // width + 1, np.int64)
    words = np.empty((len(data) // width, width), np.uint32)
    for query in range(len(lengths)):
        stream, first = data[start : start + lengths[query]], bounds[query]
        if not is_valid(stream, k, word_bytes):
            return query, (bounds, gaussians, words)
        count = 0
        for gaussian in range(k):
            # Every Gaussian is written, and the next overwrites it unless it is selected.
            gaussians[first + count] = gaussian
            count += (int(stream[gaussian >> 3]) >> (7 - (gaussian & 7))) & 1
        for slot in range(count):
            for byte in range(width):
                words[first + slot, byte] = int(stream[(k >> 3) + slot * width + byte]) * 0x01010101
        bounds[query + 1] = first + count
        start += len(stream)
    return len(lengths), (bounds, gaussians, words)


@kernel
def scan(
    starts: NDArray[np.uint32],
    counts: NDArray[np.uint16],
    runs: Octets,
    size: int,
    first_id: int,
    bounds: Integers,
    gaussians: Integers,
    words: NDArray[np.uint32],
    weights: Octets,
    sizes: Sizes,
    candidates: Floats,
    tallies: Floats,
) -> None:
    """Offer a block's references to each query's candidates, in order of id."""
    strips = len(counts)
    tile, group = strips, _RUNS_FROM_MEMORY
    if len(candidates) > 2 or len(runs) < 2 * _TILE_BYTES:
        tile, group = max(_MIN_TILE_STRIPS, _TILE_BYTES * strips // len(runs)), MAX_ROWS
    sums = np.empty((min(tile, strips), LANES), np.int32)
    cursors = np.empty(bounds[-1], np.int64)
    for row in range(bounds[0], bounds[-1]):
        cursors[row] = starts[gaussians[row]]
    for start in range(0, strips, tile):
        numerators = sums[: strips - start]
        for query in range(len(candidates)):
            numerators[:] = 0
            for row in range(bounds[query], bounds[query + 1], group):
                end = min(row + group, bounds[query + 1])
                add_terms(numerators, runs, cursors[row:end], words[row:end], weights, sizes)
            first = start * LANES
            ours, tally = candidates[query], tallies[query]
            offer(numerators, counts[start:], size - first, first_id + first, ours, tally)
