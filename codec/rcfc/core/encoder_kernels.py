"""The encoder's loops. Where a value is held in float64 it is an integer under 2⁵³, and exact."""

import math

import numpy as np
from numpy.typing import NDArray

from rcfc.core.tables import DEVIATION_BITS, PENALTY_BITS, POSTERIOR_BITS, RAW_SHIFT
from rcfc.jit import kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ROOTS = np.array([math.isqrt(value << 32) for value in range(256)], np.float64)

DEVIATION_LIMIT = float((1 << 23) - 1)
COST_BITS = 2 * DEVIATION_BITS + 1
CUTOFF = 17
LOG2_E = 24204406
EXP2 = (1 << 30, 744163204, 257060658, 57046616, 7278250)
KEY_BITS = 21

# The cost, in nats, below which no deviation of a Gaussian is saturated.
_UNSATURATED = 2.0**17 - 1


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
    for t in range(len(descriptors)):
        descriptor, row = descriptors[t], rows[t]
        if not root:
            for m in range(len(row)):
                row[m] = float(descriptor[m]) * (1 << RAW_SHIFT)
            continue
        total = 0
        for m in range(len(row)):
            total += int(descriptor[m])
            row[m] = ROOTS[descriptor[m]]
        factor = isqrt((1 << 56) // max(total, 1)) / (1 << 24)
        for m in range(len(row)):
            row[m] = np.floor(row[m] * factor + 0.5)


@kernel
def finish_projection(
    rows: Floats, steps: Floats, offset: Floats, powers: NDArray[np.float32]
) -> None:
    """Round the sums of ENC-3 in place, and give the screen its terms y², y and 1."""
    d = len(steps)
    for t in range(len(rows)):
        row, squares, values = rows[t], powers[t, :d], powers[t, d:]
        for j in range(d):
            row[j] = np.floor(row[j] * steps[j] + 0.5) - offset[j]
        for j in range(d):
            squares[j] = row[j] * row[j]
            values[j] = row[j]
        values[d] = 1


@kernel
def screen(
    estimates: NDArray[np.float32], y: Floats, envelope: Floats, candidates: NDArray[np.uint32]
) -> int:
    """List the Gaussians that could lie within the cut-off of ENC-5, and count them.

    `estimates` are costs in nats, from a float32 product. `size` bounds the magnitudes of the
    terms of any of them. In any order of summation the product is off by less than
    (2d + 8) · 2⁻²⁴ · size, and the rounding of ENC-4 moves a cost by less than 2⁻¹⁵ · (size + d).
    With d ≤ 128 both stay under `slack`, so no Gaussian with a posterior is left out.
    """
    size = envelope[2, 0]
    for j in range(len(y)):
        size += envelope[0, j] * (abs(y[j]) + envelope[1, j]) ** 2
    slack = (size + 128) * 2.0**-14
    least = estimates[0]
    for i in range(len(estimates)):
        least = least if least < estimates[i] else estimates[i]
    limit = float(least) + CUTOFF + 2 * slack
    if limit >= _UNSATURATED:
        # Saturation lowers the costs of far Gaussians below their estimates.
        limit = 1e300
    count = np.uint64(0)
    for i in range(len(estimates)):
        candidates[count] = i
        count += np.uint64(float(estimates[i]) <= limit)
    return int(count)


@kernel
def likelihood(gap: int) -> int:
    """e^−gap with 30 fractional bits (ENC-5)."""
    exponent = (min(gap, CUTOFF << COST_BITS) * LOG2_E) >> COST_BITS
    fraction = exponent & 0xFFFFFF
    value = EXP2[3] - (EXP2[4] * fraction >> 24)
    value = EXP2[2] - (value * fraction >> 24)
    value = EXP2[1] - (value * fraction >> 24)
    value = EXP2[0] - (value * fraction >> 24)
    return value >> (exponent >> 24) if gap < CUTOFF << COST_BITS else 0


@kernel
def accumulate(
    projected: Floats,
    estimates: NDArray[np.float32],
    envelope: Floats,
    means: Floats,
    scales: Floats,
    penalty: Integers,
    gradients: Integers,
    posteriors: NDArray[np.int32],
) -> None:
    """ENC-4 to ENC-6: add to `gradients`, and fill `posteriors` unless it is empty."""
    k, d = means.shape
    candidates = np.empty(k, np.uint32)
    deviations = np.empty((k, d), np.int32)
    costs = np.empty(k, np.int64)
    shares = np.empty(k, np.int32)
    for t in range(len(projected)):
        count = screen(estimates[t], projected[t], envelope, candidates)
        least = 1 << 62
        for c in range(count):
            i = candidates[c]
            distance = 0.0
            for j in range(d):
                z = np.floor((projected[t, j] - means[i, j]) * scales[i, j] + 0.5)
                z = z if z < DEVIATION_LIMIT else DEVIATION_LIMIT
                z = z if z > -DEVIATION_LIMIT else -DEVIATION_LIMIT
                deviations[c, j] = np.int32(z)
                distance += z * z
            costs[c] = int(distance) + (penalty[i] << (COST_BITS - PENALTY_BITS))
            least = min(least, costs[c])
        total = 0
        for c in range(count):
            costs[c] = likelihood(costs[c] - least)
            total += costs[c]
        reciprocal = (1 << 62) // total
        for c in range(count):
            shares[c] = (costs[c] * reciprocal + (1 << 61 - POSTERIOR_BITS)) >> 62 - POSTERIOR_BITS
        for c in range(count):
            i, share = candidates[c], np.int64(shares[c])
            for j in range(d):
                gradients[i, j] += share * np.int64(deviations[c, j])
        if len(posteriors):
            for c in range(count):
                posteriors[t, candidates[c]] = shares[c]


@kernel
def _excess_bits(value: int, width: int) -> int:
    shift = 0
    while value >> shift >= 1 << width:
        shift += 1
    return shift


@kernel
def selection_keys(gradients: Integers, gain: Integers) -> Integers:
    """ENC-8: the larger the key, the smaller the error of eq. (9)."""
    k, d = gradients.shape
    peaks = np.zeros(k, np.int64)
    for i in range(k):
        peak = 0
        for j in range(d):
            peak = max(peak, abs(gradients[i, j]))
        peaks[i] = peak
    first = _excess_bits(peaks.max(), 30)
    for i in range(k):
        peaks[i] = (peaks[i] >> first) * gain[i]
    second = _excess_bits(peaks.max(), KEY_BITS)
    sums, squares = np.zeros(k, np.int64), np.zeros(k, np.int64)
    for i in range(k):
        total = total_squares = 0
        for j in range(d):
            magnitude = (abs(gradients[i, j]) >> first) * gain[i] >> second
            total += magnitude
            total_squares += magnitude * magnitude
        sums[i], squares[i] = total, total_squares
    norm = isqrt(squares.sum())
    for i in range(k):
        sums[i] = 2 * norm * sums[i] - squares[i]
    return sums
