"""The encoder's loops. Where a value is held in float64 it is an integer under 2⁵³, and exact."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.product import TILE_COLUMNS, TILE_ROWS, blank_matrix, multiply, rounded_up
from rcfc.core.product import Floats as Floats
from rcfc.core.tables import COST_BITS, POSTERIOR_BITS, PRECISION_SHIFTS, RAW_SHIFT
from rcfc.jit import kernel

Integers = NDArray[np.int64]

EXP2 = (1 << 30, 744163204, 257060658, 57046616, 7278250)
LARGEST_GAP = float(31 << COST_BITS)
KEY_BITS = 21
# Descriptors go through all stages in groups, so that their values stay in the cache.
GROUP_ROWS = 64
# The sums of ENC-6 stay under 2⁵³ for this many descriptors.
_EXACT_ROWS = 512
_ALWAYS_DROPPED = PRECISION_SHIFTS[0]


class Prepared(NamedTuple):
    """A model's tables as the kernels take them. The two matrices are padded with zeros."""

    root: bool
    projection: Floats
    projection_steps: Floats
    offset: Floats
    quadratic: Floats
    """Times (y, y²), plus `constant`, this gives Σ precision · (y − mean)²."""
    constant: Floats
    exact_length: float
    """Up to this ‖y‖², the magnitudes of those terms sum to less than 2⁵³."""
    precision_steps: Floats
    penalty: Floats
    mean: Integers
    precision: Integers


class Workspace(NamedTuple):
    """One row for each descriptor of a group. Rows are padded, so each is longer than its use."""

    preprocessed: Floats
    sums: Floats
    powers: Floats
    """y, and then y²."""
    posteriors: Floats


@kernel
def isqrt(value: int) -> int:
    root = int(math.sqrt(value))
    while root * root > value:
        root -= 1
    while (root + 1) * (root + 1) <= value:
        root += 1
    return root


@kernel
def preprocess(descriptors: NDArray[np.uint8], root: bool, rows: Floats) -> None:
    """ENC-2."""
    if not root:
        for t in range(len(descriptors)):
            for m in range(DESCRIPTOR_LENGTH):
                rows[t, m] = float(descriptors[t, m]) * (1 << RAW_SHIFT)
        return
    # In a loop of their own, so that no row waits for a division.
    factors = np.empty(len(descriptors))
    for t in range(len(descriptors)):
        total = np.uint16(0)
        for m in range(DESCRIPTOR_LENGTH):
            total = np.uint16(total + descriptors[t, m])
        factors[t] = isqrt((1 << 56) // max(int(total), 1)) / (1 << 24)
    for t in range(len(descriptors)):
        factor = factors[t]
        for m in range(DESCRIPTOR_LENGTH):
            # A correctly rounded root is much nearer to the truth than to the next integer.
            byte_root = np.floor(math.sqrt(float(descriptors[t, m]) * (1 << 32)))
            rows[t, m] = np.floor(byte_root * factor + 0.5)


@kernel
def finish_projection(sums: Floats, steps: Floats, offset: Floats, powers: Floats) -> float:
    """Round the sums of ENC-3 and write rows of y and y². Return the largest ‖y‖²."""
    d = len(steps)
    largest = 0.0
    for t in range(len(sums)):
        row, values, squares = sums[t], powers[t, :d], powers[t, d:]
        length = 0.0
        for j in range(d):
            y = np.floor(row[j] * steps[j] + 0.5) - offset[j]
            values[j] = y
            squares[j] = y * y
            length += y * y
        largest = max(largest, length)
    return largest


@kernel
def likelihood(gap: int) -> int:
    """2^−gap with 30 fractional bits (ENC-5). The masks tell the compiler that 32 bits suffice."""
    fraction = gap & 0xFFFF
    value = EXP2[3] - ((EXP2[4] * fraction) >> COST_BITS)
    value = EXP2[2] - (((value & 0xFFFFFFFF) * fraction) >> COST_BITS)
    value = EXP2[1] - (((value & 0xFFFFFFFF) * fraction) >> COST_BITS)
    value = EXP2[0] - (((value & 0xFFFFFFFF) * fraction) >> COST_BITS)
    return (value & 0xFFFFFFFF) >> ((gap >> COST_BITS) & 31)


@kernel
def to_posteriors(rows: Floats, base: Floats, steps: Floats, penalty: Floats, mass: Floats) -> None:
    """Turn the sums of ENC-4, less `base`, into the posteriors of ENC-5, and add them to `mass`."""
    k = len(steps)
    shares = np.empty(k, np.uint32)
    # Costs are not negative, so their bit patterns order as they do, and compare faster.
    costs = np.empty(k, np.float64)
    patterns = costs.view(np.int64)
    for t in range(len(rows)):
        row = rows[t]
        for i in range(k):
            costs[i] = np.floor((row[i] + base[i]) * steps[i]) + penalty[i]
        pattern = patterns[0]
        for i in range(k):
            pattern = min(pattern, patterns[i])
        least = float(np.int64(pattern).view(np.float64))
        total = 0
        for i in range(k):
            gap = costs[i] - least
            share = likelihood(int(np.int32(gap if gap < LARGEST_GAP else LARGEST_GAP)))
            shares[i] = share
            total += share
        reciprocal = ((1 << 61) // total) & 0xFFFFFFFF
        for i in range(k):
            doubled = (int(shares[i]) * reciprocal) >> (60 - POSTERIOR_BITS)
            posterior = float(np.int32((doubled + 1) >> 1))
            row[i] = posterior
            mass[i] += posterior


@kernel
def _wide_sums(powers: Floats, mean: Integers, precision: Integers, rows: Floats) -> None:
    """The sums of ENC-4 for far outliers, less the bits that every shift drops, to fit float64."""
    for t in range(len(rows)):
        for i in range(len(mean)):
            distance = 0
            for j in range(mean.shape[1]):
                deviation = int(powers[t, j]) - int(mean[i, j])
                distance += int(precision[i, j]) * deviation * deviation
            rows[t, i] = (distance >> _ALWAYS_DROPPED) << _ALWAYS_DROPPED


@kernel
def new_workspace(k: int, d: int) -> Workspace:
    return Workspace(
        blank_matrix(GROUP_ROWS, DESCRIPTOR_LENGTH),
        blank_matrix(GROUP_ROWS, rounded_up(d, TILE_COLUMNS)),
        blank_matrix(GROUP_ROWS, 2 * d),
        blank_matrix(GROUP_ROWS, rounded_up(k, TILE_COLUMNS)),
    )


@kernel
def find_posteriors(
    group: NDArray[np.uint8], tables: Prepared, work: Workspace, mass: Floats
) -> None:
    """ENC-2 to ENC-5 for at most GROUP_ROWS descriptors. Their posteriors are added to `mass`."""
    t, (k, d) = len(group), tables.mean.shape
    # The rows that fill up the last tile are multiplied too, and then not used.
    height, wide_d, wide_k = (
        rounded_up(t, TILE_ROWS),
        rounded_up(d, TILE_COLUMNS),
        rounded_up(k, TILE_COLUMNS),
    )
    preprocess(group, tables.root, work.preprocessed)
    # The sums of ENC-3 stay within 2⁴².
    rows = work.preprocessed[:height, :DESCRIPTOR_LENGTH]
    multiply(rows, tables.projection[:, :wide_d], work.sums[:height, :wide_d], False)
    longest = finish_projection(work.sums[:t], tables.projection_steps, tables.offset, work.powers)
    costs, base = work.posteriors, tables.constant
    if longest <= tables.exact_length:
        multiply(
            work.powers[:height, : 2 * d],
            tables.quadratic[:, :wide_k],
            costs[:height, :wide_k],
            False,
        )
    else:
        _wide_sums(work.powers, tables.mean, tables.precision, costs[:t])
        base = np.zeros(k)
    to_posteriors(costs[:t], base, tables.precision_steps, tables.penalty, mass)


@kernel
def sum_gradients(descriptors: NDArray[np.uint8], tables: Prepared) -> Integers:
    """ENC-6, as Σγy − mean · Σγ."""
    k, d = tables.mean.shape
    wide_d, work = rounded_up(d, TILE_COLUMNS), new_workspace(k, d)
    gradients, moments = np.zeros((k, d), np.int64), blank_matrix(k, wide_d)
    for first in range(0, len(descriptors), _EXACT_ROWS):
        mass = np.zeros(k)
        for start in range(first, min(first + _EXACT_ROWS, len(descriptors)), GROUP_ROWS):
            group = descriptors[start : start + GROUP_ROWS]
            find_posteriors(group, tables, work, mass)
            t = len(group)
            multiply(
                work.posteriors[:t, :k].T,
                work.powers[:t, :wide_d],
                moments[:, :wide_d],
                start > first,
            )
        for i in range(k):
            for j in range(d):
                gradients[i, j] += int(moments[i, j] - mass[i] * tables.mean[i, j])
    return gradients


@kernel
def _excess_bits(value: int, width: int) -> int:
    shift = 0
    while (value >> shift) >= (1 << width):
        shift += 1
    return shift


@kernel
def selection_keys(gradients: Integers, factors: Integers) -> Integers:
    """ENC-8: the larger the key, the smaller the error of eq. (9)."""
    k, d = gradients.shape
    magnitudes, flat_factors = np.abs(gradients.ravel()), factors.ravel()
    peak = 0
    for c in range(k * d):
        peak = max(peak, magnitudes[c])
    shift, peak = _excess_bits(peak, 30), 0
    for c in range(k * d):
        magnitudes[c] = (magnitudes[c] >> shift) * flat_factors[c]
        peak = max(peak, magnitudes[c])
    shift = _excess_bits(peak, KEY_BITS)
    sums, squares, rows = np.zeros(k, np.int64), np.zeros(k, np.int64), magnitudes.reshape(k, d)
    for i in range(k):
        total = total_squares = 0
        for j in range(d):
            magnitude = rows[i, j] >> shift
            total += magnitude
            total_squares += magnitude * magnitude
        sums[i], squares[i] = total, total_squares
    # Not `squares.sum()`, whose compiled form imports SciPy whenever it is loaded.
    all_squares = 0
    for square in squares:
        all_squares += int(square)
    norm = isqrt(all_squares)
    for i in range(k):
        sums[i] = 2 * norm * sums[i] - squares[i]
    return sums


@kernel
def candidates(gradients: Integers, order: NDArray[np.intp]) -> NDArray[np.intp]:
    """ENC-10: those of `order` that have a gradient above zero."""
    kept, count = np.empty(len(order), np.intp), 0
    for i in order:
        peak = 0
        for j in range(gradients.shape[1]):
            peak = max(peak, gradients[i, j])
        kept[count] = i
        count += int(peak > 0)
    return kept[:count]
