"""The best references of a query, while references are offered in order of id.

Those that beat the bar are appended to the query's hits, which have room for twice as many as are
wanted. When that runs out, the worse half goes and the bar rises. The hits stay in order of id, so
a stable sort by key gives ties to the earlier reference.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rcfc.jit import kernel
from rcfc.search.blocks import LANES

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

KEY, ID, SCORE = range(3)
"""The rows of a query's hits. float64 holds an id exactly."""
_FILLED, _BAR = range(2)
_BEYOND_ANY_KEY = 1e20
_SIEVE_MARGIN = 1e-5
_SCATTERING_PRIME = 2_654_435_761


def no_hits(queries: int, top: int) -> tuple[Floats, Floats]:
    """The hits and the state of each query, before any reference."""
    return np.empty((queries, 3, 2 * top)), np.full((queries, 2), (0, -_BEYOND_ANY_KEY))


@kernel
def offer(
    numerators: NDArray[np.int32],
    counts: NDArray[np.uint16],
    size: int,
    first_id: int,
    scale: int,
    hits: Floats,
    state: Floats,
) -> None:
    """Offer the first `size` references of some strips. `scale` is unit² × the query's count."""
    passed = np.empty(LANES, np.bool_)
    filled, bar = int(state[_FILLED]), state[_BAR]
    for strip in range(len(numerators)):
        # A sieve in single precision, with a margin well above its rounding.
        rough_bar = np.float32(bar - abs(bar) * _SIEVE_MARGIN)
        any_passed = False
        for lane in range(LANES):
            rough = np.float32(numerators[strip, lane])
            passed[lane] = rough * abs(rough) >= rough_bar * np.float32(counts[strip, lane])
            any_passed |= passed[lane]
        for lane in range(min(LANES, size - strip * LANES) if any_passed else 0):
            if not passed[lane]:
                continue
            numerator, count = float(numerators[strip, lane]), max(float(counts[strip, lane]), 1.0)
            # This orders the scores of one query exactly (MAT-2).
            key = numerator * abs(numerator) / count
            if key > bar:
                # One division of exact operands, as in Score.__float__.
                root = math.sqrt(numerator * numerator / (scale * count))
                hits[KEY, filled], hits[ID, filled] = key, first_id + strip * LANES + lane
                hits[SCORE, filled] = root if key >= 0 else -root
                filled += 1
                if filled == hits.shape[1]:
                    filled, bar = filled // 2, _keep_best(hits, filled)
    state[_FILLED], state[_BAR] = filled, bar


@kernel
def finish(hits: Floats, state: Floats) -> None:
    """Leave each query's best in the first half of its hits. At least so many were offered."""
    for query in range(len(hits)):
        _keep_best(hits[query], int(state[query, _FILLED]))


@kernel
def _keep_best(hits: Floats, filled: int) -> float:
    """Move the best of the hits to the first half, in their order, and return their lowest key."""
    top, keys = hits.shape[1] // 2, hits[KEY, :filled]
    # Quickselect that counts instead of moving. Its pivots come in scattered order.
    low, high, ties = -_BEYOND_ANY_KEY, _BEYOND_ANY_KEY, 0
    for step in range(filled):
        pivot = keys[step * _SCATTERING_PRIME % filled]
        if low < pivot < high:
            better = 0
            for i in range(filled):
                better += keys[i] > pivot
            if better >= top:
                low = pivot
            else:
                high, ties = pivot, top - better
    kept = 0
    for i in range(filled):
        key = keys[i]
        for row in range(3):
            hits[row, kept] = hits[row, i]
        ties -= key == high
        kept += (key > high) | ((key == high) & (ties >= 0))
    return high
