"""The local codec's loops. Where a value is held in float64 it is an integer under 2⁵³."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.core.encoder_kernels import Floats, Integers
from rcfc.core.query import arithmetic
from rcfc.core.query.arithmetic import HALF
from rcfc.core.query.local_tables import ANALYSIS_BITS, STEP_BITS, SYNTHESIS_BITS, TOTAL
from rcfc.jit import kernel

GUIDE_SHIFT = 4
LARGEST_SAMPLE = 4087

READ, BAD_CODE, BAD_POSITION = range(3)


class Quantisers(NamedTuple):
    """The tables of all grades. Row 0 of the first three, and of `guide`, is grade 1."""

    half_step: Integers
    alphabet: Integers
    first: Integers
    """Where an alphabet starts in `start`, `size` and `length`."""
    start: Integers
    size: Integers
    length: Integers
    guide: NDArray[np.uint16]
    """The symbol that holds each multiple of 2^GUIDE_SHIFT: where a search starts."""


@kernel
def to_samples(descriptors: NDArray[np.uint8], table: Floats, centre: Floats) -> Floats:
    """LOC-2, less the centre."""
    samples = np.empty(descriptors.shape)
    for t in range(len(samples)):
        for m in range(len(centre)):
            samples[t, m] = table[descriptors[t, m]] - centre[m]
    return samples


@kernel
def quantise(coefficients: Floats, half_step: int, alphabet: int, out: NDArray[np.uint32]) -> None:
    """LOC-3 for one axis. The quotient of such small integers never rounds up to a whole number."""
    half = float(half_step << (ANALYSIS_BITS - STEP_BITS))
    last = float(alphabet - 1)
    for t in range(len(out)):
        quotient = (coefficients[t] + alphabet * half) / (2 * half)
        quotient = quotient if quotient > 0.0 else 0.0
        out[t] = np.int32(quotient if quotient < last else last)


@kernel
def to_symbols(coefficients: Floats, order: Integers, grades: Integers, q: Quantisers) -> Integers:
    """The symbols of the first descriptors, taken in `order`, one row for each axis."""
    symbols = np.zeros((len(grades), len(order)), np.int64)
    row = np.empty(len(order), np.uint32)
    for axis in range(len(grades)):
        if grades[axis]:
            g = grades[axis] - 1
            quantise(coefficients[axis], q.half_step[g], q.alphabet[g], row)
            for t in range(len(order)):
                symbols[axis, t] = row[order[t]]
    return symbols


@kernel
def to_values(symbols: Integers, grades: Integers, q: Quantisers) -> Floats:
    """The middle of each symbol's step (LOC-4)."""
    values = np.zeros(symbols.shape)
    for axis in range(len(grades)):
        if grades[axis]:
            half_step, alphabet = q.half_step[grades[axis] - 1], q.alphabet[grades[axis] - 1]
            for t in range(symbols.shape[1]):
                values[axis, t] = (2 * symbols[axis, t] + 1 - alphabet) * half_step
    return values


@kernel
def to_descriptors(sums: Floats, centre: Floats, root: bool) -> NDArray[np.uint8]:
    """Round the sums of LOC-4 to samples, and those to bytes."""
    descriptors = np.empty(sums.shape, np.uint8)
    for t in range(len(sums)):
        row, out = sums[t], descriptors[t]
        for m in range(len(centre)):
            sample = np.floor(row[m] * 0.5 ** (STEP_BITS + SYNTHESIS_BITS) + 0.5) + centre[m]
            sample = sample if sample > 0.0 else 0.0
            sample = sample if sample < LARGEST_SAMPLE else float(LARGEST_SAMPLE)
            out[m] = np.int32(sample * (sample * 0.5**16 if root else 0.5**4) + 0.5)
    return descriptors


@kernel
def position_intervals(cells: Integers, shift: int) -> Integers:
    """LOC-5 for cells in rising order."""
    intervals = np.empty((len(cells) * (1 + shift) + (cells[-1] >> shift), 2), np.int64)
    row = previous = 0
    for cell in cells:
        gap, previous = int(cell - previous), int(cell)
        for _ in range(gap >> shift):
            row = arithmetic.put_bit(intervals, row, 1, HALF)
        row = arithmetic.put_bit(intervals, row, 0, HALF)
        row = arithmetic.put_number(intervals, row, gap, shift)
    return intervals[:row]


@kernel
def all_intervals(head: Integers, symbols: Integers, grades: Integers, q: Quantisers) -> Integers:
    """LOC-6: the intervals of the positions, then those of the symbols."""
    intervals = np.empty((len(head) + symbols.size, 2), np.int64)
    starts, sizes = q.start, q.size
    for row in range(len(head)):
        intervals[row, 0], intervals[row, 1] = head[row, 0], head[row, 1]
    row = len(head)
    for axis in range(len(grades)):
        if grades[axis]:
            first = q.first[grades[axis] - 1]
            for t in range(symbols.shape[1]):
                entry = (first + symbols[axis, t]) & 0xFFFFFFFF
                intervals[row, 0], intervals[row, 1] = starts[entry], sizes[entry]
                row += 1
    return intervals[:row]


@kernel
def read_local(
    code: Integers,
    grid: int,
    shift: int,
    grades: Integers,
    q: Quantisers,
    cells: Integers,
    symbols: Integers,
) -> int:
    """LOC-5 and LOC-6. Fill `cells` and `symbols`, and return READ or the first fault."""
    state, cell = arithmetic.begin(code), 0
    for t in range(len(cells) if grid else 0):
        more = 1
        while more > 0:
            state, more = arithmetic.take_bit(code, state, HALF)
            cell += more << shift
        state, rest = arithmetic.take_number(code, state, shift)
        if more < 0 or rest < 0:
            return BAD_CODE
        cell += rest
        if cell >= grid:
            return BAD_POSITION
        cells[t] = cell
    for axis in range(len(grades)):
        if not grades[axis]:
            continue
        g = grades[axis] - 1
        starts, sizes, guide = q.start[q.first[g] :], q.size[q.first[g] :], q.guide[g]
        for t in range(len(cells)):
            point = arithmetic.target(state)
            if point >= TOTAL:
                return BAD_CODE
            symbol = np.int64(guide[point >> GUIDE_SHIFT])
            while starts[symbol] + sizes[symbol] <= point:
                symbol += 1
            symbols[axis, t] = symbol
            state = arithmetic.advance(code, state, int(starts[symbol]), int(sizes[symbol]))
    return READ if arithmetic.is_finished(code, state) else BAD_CODE


@kernel
def _axis_length(coefficients: Floats, grade: int, q: Quantisers, row: NDArray[np.uint32]) -> int:
    if not grade:
        return 0
    quantise(coefficients, q.half_step[grade - 1], q.alphabet[grade - 1], row)
    lengths, total = q.length[q.first[grade - 1] :], 0
    for symbol in row:
        total += int(lengths[symbol])
    return total


@kernel
def fit_level(
    coefficients: Floats, count: int, schedule: Integers, level: int, room: int, q: Quantisers
) -> int:
    """Walk from `level` to one whose symbols fit in `room`, where those of the next do not."""
    axes = len(coefficients)
    grades, lengths = np.zeros(axes, np.int64), np.zeros(axes, np.int64)
    row, total = np.empty(count, np.uint32), 0
    for axis in schedule[:level]:
        grades[axis] += 1
    for axis in range(axes):
        lengths[axis] = _axis_length(coefficients[axis], grades[axis], q, row)
        total += lengths[axis]
    step = 1 if total <= room else -1
    while 0 <= level + step <= len(schedule):
        axis = schedule[min(level, level + step)]
        grades[axis] += step
        total -= lengths[axis]
        lengths[axis] = _axis_length(coefficients[axis], grades[axis], q, row)
        total += lengths[axis]
        if (total <= room) != (step > 0):
            return min(level, level + step)
        level += step
    return level
