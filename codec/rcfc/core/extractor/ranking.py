"""The choice and order of the keypoints, and their angles: clauses PIC-8, PIC-10 and PIC-11.

A cost says how unlikely a keypoint is to be found again in another view of the same thing. It is a
weighted sum of terms, which are kept apart so that `rcfc.training.ranking` can fit the weights.
"""

import numpy as np
from numpy.typing import NDArray

from rcfc.core.extractor.detection import Records, vertex
from rcfc.core.extractor.lanes import LANES, bit_length, larger, load, part, smaller, spread, store
from rcfc.core.extractor.patches import COSINES, SINES, TURN, grid, sample_patch
from rcfc.core.extractor.pyramid import BASE, Layout, Pyramid, Samples, level_number
from rcfc.core.features import MAX_FEATURES
from rcfc.jit import kernel

Integers = NDArray[np.int64]

KEYPOINT = np.dtype(
    [(name, np.int64) for name in ("octave", "level", "x", "y", "sigma", "angle", "cost")]
)
CANDIDATE_WEIGHTS = {
    "strength": -11,
    "sharpness": -4,
    "roundness": -17,
    "coarseness": 16,
    "fineness": 43,
    "off centre": 52,
    "outdone": 40,
}
ANGLE_WEIGHTS = {"several": 14, "shortfall": 125}

_RADIUS = 5
_SIDE = 2 * _RADIUS + 1
_GRID = grid(_RADIUS, _SIDE)
# The histogram has a bin in each lane.
_BIN = TURN // LANES
# The two directions whose lesser projection is a gradient's vote for a bin.
_FLANKS = np.array(
    [np.roll(wave, turn)[::_BIN] for turn in (48, -48) for wave in (COSINES, SINES)], np.int32
)
# The places of the patch that vote, and their weights.
_WINDOW = np.array(
    [
        (place, (_RADIUS**2 - u * u - v * v) ** 2)
        for place, (u, v) in enumerate(_GRID.T.tolist())
        if u * u + v * v < _RADIUS**2
    ],
    np.uint16,
)


def rank_candidates(candidates: Records, pyramid: Pyramid) -> tuple[Records, Integers]:
    """The best candidates and their costs, best first (PIC-8)."""
    costs = candidate_terms(candidates, pyramid) @ np.array(list(CANDIDATE_WEIGHTS.values()))
    best = _cheapest(costs)
    return candidates.take(best), costs[best]


def rank_keypoints(ranked: Records, costs: Integers, histograms: NDArray[np.int32]) -> Records:
    """A keypoint for each peak of each candidate's histogram: the best, best first (PIC-11)."""
    owners, angles, terms = find_angles(histograms)
    costs = costs[owners] + terms @ np.array(list(ANGLE_WEIGHTS.values()))
    best = _cheapest(costs)
    keypoints, chosen = np.empty(len(best), KEYPOINT), ranked.take(owners[best])
    for name in "octave", "level", "x", "y", "sigma":
        keypoints[name] = chosen[name]
    keypoints["angle"], keypoints["cost"] = angles[best], costs[best]
    return keypoints


def candidate_terms(candidates: Records, pyramid: Pyramid) -> Integers:
    """For each candidate, the terms that CANDIDATE_WEIGHTS names, in Q8."""
    terms = np.empty((len(candidates), len(CANDIDATE_WEIGHTS)), np.int64)
    _, width, height, _ = pyramid.layout[BASE].tolist()
    _fill_terms(candidates, width, height, terms)
    return terms


def angle_histograms(candidates: Records, pyramid: Pyramid) -> NDArray[np.int32]:
    """For each candidate, how much of the gradient around it has each of 32 directions (PIC-10)."""
    histograms = np.empty((len(candidates), LANES), np.int32)
    _vote(*pyramid, candidates, histograms)
    return histograms


def find_angles(histograms: NDArray[np.int32]) -> tuple[Integers, Integers, Integers]:
    """For each peak: the number of its histogram, its angle, and the terms of ANGLE_WEIGHTS."""
    peaks = np.empty((histograms.size // 2, 4), np.int64)
    peaks = peaks[: _fill_peaks(histograms, peaks)]
    return peaks[:, 0], peaks[:, 1], peaks[:, 2:]


def _cheapest(costs: Integers) -> Integers:
    """The places of the MAX_FEATURES lowest costs, in rising order. Ties go to the earlier."""
    keys = (costs << 32) | np.arange(len(costs))
    if len(keys) > MAX_FEATURES:
        keys = np.partition(keys, MAX_FEATURES)[:MAX_FEATURES]
    return np.sort(keys) & 0xFFFFFFFF


@kernel
def _fill_terms(candidates: Records, width: int, height: int, terms: Integers) -> None:
    for n in range(len(candidates)):
        candidate = candidates[n]
        across = abs(16 * candidate["x"] - 256 * (width - 1)) // width
        down = abs(16 * candidate["y"] - 256 * (height - 1)) // height
        inverse = (1 << 19) // candidate["sigma"]
        terms[n, 0] = _rough_log(candidate["strength"])
        terms[n, 1] = _rough_log(candidate["sharpness"])
        terms[n, 2] = candidate["roundness"]
        terms[n, 3] = _rough_log(candidate["sigma"])
        terms[n, 4] = (inverse * inverse) >> 8
        terms[n, 5] = (across * across + down * down) >> 8
        terms[n, 6] = candidate["outdone"] << 8


@part
def _rough_log(value: int) -> int:
    whole = bit_length(value) - 1
    return (whole << 8) + ((value << 8) >> whole)


@kernel
def _vote(
    samples: Samples, layout: Layout, candidates: Records, histograms: NDArray[np.int32]
) -> None:
    patch = np.empty(_GRID.shape[1], np.int16)
    for n in range(len(candidates)):
        candidate = candidates[n]
        octave = candidate["octave"]
        number = level_number(octave, candidate["level"] - 1)
        sample_patch(samples, layout, number, octave, candidate, 0, _GRID, patch)
        votes = spread(0)
        for m in range(len(_WINDOW)):
            place, weight = int(_WINDOW[m, 0]), int(_WINDOW[m, 1])
            left, right = int(patch[place - 1]), int(patch[place + 1])
            top, bottom = int(patch[place - _SIDE]), int(patch[place + _SIDE])
            if (left | right | top | bottom) >= 0:
                gx, gy = ((right - left) * weight) >> 10, ((bottom - top) * weight) >> 10
                one = load(_FLANKS, 0) * gx + load(_FLANKS, LANES) * gy
                other = load(_FLANKS, 2 * LANES) * gx + load(_FLANKS, 3 * LANES) * gy
                votes += larger(smaller(one, other), 0)
        store(histograms, n * LANES, votes)


@kernel
def _fill_peaks(histograms: NDArray[np.int32], peaks: Integers) -> int:
    count = 0
    for n in range(len(histograms)):
        first, highest = count, 0
        for b in range(LANES):
            highest = max(highest, int(histograms[n, b]))
        for b in range(LANES):
            value = int(histograms[n, b])
            if 5 * value < 4 * highest:
                continue
            before, after = int(histograms[n, b - 1]), int(histograms[n, (b + 1) % LANES])
            if before < value >= after:
                peaks[count, 0] = n
                peaks[count, 1] = (_BIN * b + ((vertex(before, value, after) + 2) >> 2)) % TURN
                peaks[count, 3] = ((highest - value) << 8) // highest
                count += 1
        for peak in range(first, count):
            peaks[peak, 2] = 256 * (count - first > 1)
    return count
