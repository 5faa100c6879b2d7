"""The blobs of the pyramid, which are the candidates for features: clauses PIC-6 and PIC-7.

Only three rows of each difference of levels exist at a time. Lanes find the extrema in them, and
the few pixels that are extrema are then measured one by one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcfc.core.extractor.lanes import (
    LANES,
    above,
    aligned,
    bit_length,
    larger,
    load,
    part,
    smaller,
    store,
)
from rcfc.core.extractor.pyramid import LEVELS, Layout, Pyramid, Samples, level_number
from rcfc.jit import kernel

Records = NDArray[Any]

CANDIDATE = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("octave", "level", "x", "y", "sigma"),
            *("strength", "sharpness", "roundness", "outdone"),
        )
    ]
)

_THRESHOLD = 80
_SIGMAS = (12, 15, 19)
_DIFFERENCES = LEVELS - 1
# Few photos have more candidates. Those that do are searched a second time.
_USUAL_COUNT = 12_000


def find_candidates(pyramid: Pyramid) -> Records:
    """The candidates by octave, row, level and column."""
    candidates = np.empty(_USUAL_COUNT, CANDIDATE)
    while (count := _scan(*pyramid, candidates)) >= len(candidates):
        candidates = np.empty(count + 1, CANDIDATE)
    return candidates[:count]


@kernel
def _scan(samples: Samples, layout: Layout, candidates: Records) -> int:
    """Count the candidates, and store those that fit. The last record is only working space."""
    count = 0
    for octave in range(len(layout) // LEVELS):
        start, width, height, stride = layout[level_number(octave, 0)]
        # Row y of difference n starts at (y % 3) * band + n * stride.
        band = _DIFFERENCES * stride
        rows = aligned(np.empty(3 * band + 2 * LANES, np.int16))
        extrema = np.empty(width, np.int64)
        for y in range(height):
            up, middle, down = (y + 1) % 3 * band, (y + 2) % 3 * band, y % 3 * band
            for x in range(0, width, LANES):
                sharper = load(samples, start + y * stride + x)
                for n in range(_DIFFERENCES):
                    blurrier = load(samples, start + ((n + 1) * height + y) * stride + x)
                    store(rows, down + n * stride + x, blurrier - sharper)
                    sharper = blurrier
            if y < 2:
                continue
            for level in range(1, _DIFFERENCES - 1):
                first, found = level * stride, 0
                for x in range(1, width - 1, LANES):
                    mask = _extrema(rows, first + x, up, middle, down, stride)
                    mask &= (1 << min(width - 1 - x, LANES)) - 1
                    while mask:
                        extrema[found] = x + bit_length(mask & -mask) - 1
                        found += 1
                        mask &= mask - 1
                for n in range(found):
                    column = extrema[n]
                    candidate = candidates[min(count, len(candidates) - 1)]
                    candidate["octave"], candidate["level"] = octave, level
                    candidate["x"], candidate["y"] = column, y - 1
                    count += _measure(rows, first + column, up, middle, down, stride, candidate)
    return count


@part
def _extrema(rows: Samples, x: int, up: int, middle: int, down: int, stride: int) -> int:
    """A bit for each of the pixels from `x` on that is an extremum (PIC-6)."""
    value = load(rows, middle + x)
    a, b, c = load(rows, up + x - 1), load(rows, up + x), load(rows, up + x + 1)
    d, e = load(rows, middle + x - 1), load(rows, middle + x - stride)
    highest_before = larger(larger(larger(a, b), larger(c, d)), larger(e, _THRESHOLD))
    lowest_before = smaller(smaller(smaller(a, b), smaller(c, d)), smaller(e, -_THRESHOLD))
    a, b, c = load(rows, down + x - 1), load(rows, down + x), load(rows, down + x + 1)
    d, e = load(rows, middle + x + 1), load(rows, middle + x + stride)
    highest_after = larger(larger(larger(a, b), larger(c, d)), e)
    lowest_after = smaller(smaller(smaller(a, b), smaller(c, d)), e)
    maxima = above(value, larger(highest_before, highest_after - 1))
    return maxima | above(smaller(lowest_before, lowest_after + 1), value)


@part
def _measure(
    rows: Samples, x: int, up: int, middle: int, down: int, stride: int, candidate: Any
) -> bool:
    """Complete the record of an extremum, and say whether it is round enough (PIC-7)."""
    sign = 1 if _at(rows, middle + x) > 0 else -1
    strength = sign * _at(rows, middle + x)
    left, right = sign * _at(rows, middle + x - 1), sign * _at(rows, middle + x + 1)
    top, bottom = sign * _at(rows, up + x), sign * _at(rows, down + x)
    finer, coarser = sign * _at(rows, middle + x - stride), sign * _at(rows, middle + x + stride)
    xx, yy = 2 * strength - left - right, 2 * strength - top - bottom
    xy = _at(rows, up + x - 1) - _at(rows, up + x + 1)
    xy += _at(rows, down + x + 1) - _at(rows, down + x - 1)
    roundness = (max(16 * xx * yy - xy * xy, 0) << 6) // ((xx + yy) * (xx + yy))
    rival = 0
    for row in up, middle, down:
        for place in range(row + x - 1, row + x + 2):
            rival = max(rival, sign * _at(rows, place - stride), sign * _at(rows, place + stride))

    octave = candidate["octave"]
    candidate["x"] = (32 * candidate["x"] + vertex(left, strength, right)) << octave
    candidate["y"] = (32 * candidate["y"] + vertex(top, strength, bottom)) << octave
    sigma = _SIGMAS[candidate["level"] - 1] * (136 + vertex(finer, strength, coarser))
    candidate["sigma"] = sigma << octave
    candidate["strength"] = strength
    candidate["sharpness"] = 2 * strength - finer - coarser
    candidate["roundness"] = roundness
    candidate["outdone"] = rival > strength
    return roundness >= 48


@part
def _at(rows: Samples, place: int) -> int:
    # An unsigned index spares Numba the test for a negative one.
    return int(rows[np.uintp(place)])


@part
def vertex(before: int, peak: int, after: int) -> int:
    """Where the parabola through three values peaks, from −16 to 16 in 32nds of their spacing."""
    curvature = 2 * peak - before - after
    return (32 * (peak - before) + (curvature >> 1)) // curvature - 16
