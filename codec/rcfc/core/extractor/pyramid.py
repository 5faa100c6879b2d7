"""The reduced picture at rising blurs and halving sizes: clauses PIC-4 and PIC-5.

All levels lie in one array, so that a kernel can reach any of them by number. Each row is padded
to a whole number of lanes. The padding holds arbitrary values, on which no result depends.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.core.extractor.lanes import (
    LANES,
    Lanes,
    aligned,
    aligned_copy,
    high_product,
    load,
    load_pairs,
    narrow,
    part,
    spread,
    store,
)
from rcfc.core.extractor.reduction import Picture, for_reading
from rcfc.jit import kernel

Samples = NDArray[np.int16]
Layout = NDArray[np.int64]

LEVELS = 6
"""In an octave."""
BASE = 0
"""The number of the base, which comes before the first octave."""
LANE_NUMBERS = np.arange(LANES, dtype=np.int32)

_SMALLEST_SIDE = 12
_HALVED_LEVEL = 3
# For the base, and then for each level of an octave.
_TAPS = (
    (118, 121, 16, 1),
    (133, 114, 9),
    (105, 124, 25, 2),
    (84, 120, 43, 8, 1),
    (66, 108, 57, 20, 4, 1),
    (52, 93, 62, 32, 12, 4, 1),
    (43, 77, 60, 39, 22, 10, 4, 1),
)
# A tap is scaled so that the shift of PIC-4 is that of `high_product`, and fills a row of lanes.
_TAP_LANES = aligned_copy(np.repeat(np.concatenate(_TAPS).astype(np.int16) << 7, LANES))
_TAP_STARTS = LANES * np.cumsum([0, *map(len, _TAPS)])
# A loop with this fixed bound is unrolled whole.
_MOST_TAPS = max(map(len, _TAPS))
# Samples that a blur takes at a time.
_RUN = 2 * LANES


class Pyramid(NamedTuple):
    samples: Samples
    layout: Layout
    """For the base and then each level: its start in `samples`, its width, height and stride."""

    @property
    def octaves(self) -> int:
        return len(self.layout) // LEVELS

    def picture(self, number: int) -> Samples:
        start, width, height, stride = self.layout[number]
        return self.samples[start : start + height * stride].reshape(height, stride)[:, :width]


@part
def level_number(octave: int, level: int) -> int:
    return BASE + 1 + LEVELS * octave + level


def build_pyramid(reduced: Picture) -> Pyramid:
    layout, size = _lay_out(reduced.shape[1], reduced.shape[0])
    # The room after the levels holds the picture before any blur.
    samples = aligned(np.empty(size + layout[BASE, 2] * layout[BASE, 3] + LANES, np.int16))
    _fill_levels(for_reading(reduced), samples, size, layout, _TAP_LANES)
    return Pyramid(samples, layout)


@lru_cache(maxsize=64)
def _lay_out(width: int, height: int) -> tuple[Layout, int]:
    """The layout, and the number of samples that it takes."""
    sizes = [(width, height)]
    while min(width, height) >= _SMALLEST_SIDE:
        sizes += [(width, height)] * LEVELS
        width, height = (width + 1) >> 1, (height + 1) >> 1
    rows, start = [], 0
    for width, height in sizes:
        stride = width + -width % _RUN
        rows.append((start, width, height, stride))
        start += height * stride
    return np.array(rows, np.int64), start


@kernel
def _fill_levels(
    reduced: Picture, samples: Samples, source: int, layout: Layout, taps: Samples
) -> None:
    """One kernel for all levels, so that threads seldom wait for Python's lock."""
    for y in range(reduced.shape[0]):
        row = samples[source + y * layout[BASE, 3] :]
        for x in range(reduced.shape[1]):
            row[x] = int(reduced[y, x]) << 6
    for number in range(len(layout)):
        octave, level = divmod(number - level_number(0, 0), LEVELS)
        if octave > 0 and level == 0:
            _halve(samples, layout, level_number(octave - 1, _HALVED_LEVEL), number)
        else:
            which = 0 if number == BASE else 1 + level
            first, end = _TAP_STARTS[which], _TAP_STARTS[which + 1]
            _blur(samples, source, layout, number, taps[first:end])
        source = layout[number, 0]


@part
def _blur(samples: Samples, source: int, layout: Layout, number: int, taps: Samples) -> None:
    """Fill a level from the picture of the same size that starts at `source` (PIC-4)."""
    target, width, height, stride = layout[number]
    count = len(taps) // LANES
    # One row after the vertical pass, with room on either side to repeat its ends.
    line = aligned(np.empty(stride + 3 * LANES, np.int16))
    for y in range(height):
        for x in range(0, width, _RUN):
            run = narrow(spread(0)), narrow(spread(0))
            for n in range(_MOST_TAPS):
                if n == count:
                    break
                top, bottom = max(y - n, 0) * stride, min(y + n, height - 1) * stride
                run = _add_tap(run, samples, source + top + x, source + bottom + x, taps, n)
            store(line, LANES + x, run[0])
            store(line, 2 * LANES + x, run[1])
        store(line, 0, narrow(spread(line[LANES])))
        store(line, LANES + width, narrow(spread(line[LANES + width - 1])))
        for x in range(0, width, _RUN):
            run = narrow(spread(0)), narrow(spread(0))
            for n in range(_MOST_TAPS):
                if n == count:
                    break
                run = _add_tap(run, line, LANES + x - n, LANES + x + n, taps, n)
            store(samples, target + y * stride + x, run[0])
            store(samples, target + y * stride + x + LANES, run[1])


@part
def _add_tap(
    run: tuple[Lanes, Lanes], samples: Samples, first: int, second: int, taps: Samples, n: int
) -> tuple[Lanes, Lanes]:
    """Add tap n of a filter, times the sum of the two runs of samples that it applies to."""
    tap = load(taps, n * LANES)
    left = load(samples, first) + load(samples, second)
    right = load(samples, first + LANES) + load(samples, second + LANES)
    return run[0] + high_product(left, tap), run[1] + high_product(right, tap)


@part
def _halve(samples: Samples, layout: Layout, larger_number: int, number: int) -> None:
    source, source_stride = layout[larger_number, 0], layout[larger_number, 3]
    target, width, height, stride = layout[number]
    for y in range(height):
        for x in range(0, width, LANES):
            places = (load(LANE_NUMBERS, 0) << 1) + (source + 2 * y * source_stride + 2 * x)
            store(samples, target + y * stride + x, narrow(load_pairs(samples, places)))
