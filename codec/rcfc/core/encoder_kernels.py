"""The encoder's loops. Where a value is held in float64 it is an integer under 2⁵³, and exact."""

import math

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.product import TILE
from rcfc.core.product import Floats as Floats
from rcfc.core.tables import COST_BITS, POSTERIOR_BITS, RAW_SHIFT
from rcfc.jit import kernel

Integers = NDArray[np.int64]

EXP2 = (1 << 30, 744163204, 257060658, 57046616, 7278250)
LARGEST_GAP = float(31 << COST_BITS)
KEY_BITS = 21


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
        for t in range(len(rows)):
            for m in range(DESCRIPTOR_LENGTH):
                rows[t, m] = float(descriptors[t, m]) * (1 << RAW_SHIFT)
        return
    # In a loop of their own, so that no row waits for a division.
    factors = np.empty(len(rows))
    for t in range(len(rows)):
        total = np.uint16(0)
        for m in range(DESCRIPTOR_LENGTH):
            total = np.uint16(total + descriptors[t, m])
        factors[t] = isqrt((1 << 56) // max(int(total), 1)) / (1 << 24)
    for t in range(len(rows)):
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
def add_gradients(moments: Floats, mass: Floats, mean: Integers, gradients: Integers) -> None:
    """ENC-6 for one group of rows, as Σγy − mean · Σγ."""
    for first in range(0, len(moments), TILE):
        for i in range(len(mass)):
            for j in range(first, first + TILE):
                gradients[i, j] += int(moments[j, i] - mass[i] * mean[i, j])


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
    norm = isqrt(int(squares.sum()))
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
