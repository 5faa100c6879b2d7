"""The 128 bytes of each keypoint: clauses PIC-12 to PIC-14.

One row of lanes holds one row of a keypoint's patch.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rcfc.core.extractor.detection import Records
from rcfc.core.extractor.lanes import (
    LANES,
    aligned,
    bit_length,
    larger,
    load,
    part,
    smaller,
    spread,
    store,
    total,
    wide,
)
from rcfc.core.extractor.patches import grid, sample_patch
from rcfc.core.extractor.pyramid import BASE, Layout, Pyramid, Samples, level_number
from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.jit import kernel

_RADIUS = 14
_GRID = grid(_RADIUS, LANES)
_GRADIENTS = 2 * _RADIUS
_CELLS = 4
_BINS = 8

_OUTER = (7, 10, 15, 21, 25, 28, 28, 23, 18, 11, 5)
_INNER = (2, 4, 8, 15, 22, 30, 38, 41, 34, 26, 19, 11, 3)
# For each cell of a row or column: its first gradient, and the weights from there on.
_SPANS = (
    (0, _OUTER),
    (4, _INNER),
    (_GRADIENTS - 4 - len(_INNER), _INNER[::-1]),
    (_GRADIENTS - len(_OUTER), _OUTER[::-1]),
)
_RANGES = np.array([(first, first + len(weights)) for first, weights in _SPANS])
_WEIGHTS = np.array(
    [np.pad(weights, (first, LANES - first - len(weights))) for first, weights in _SPANS], np.int32
)
# A diagonal bin holds one coordinate of its part of the gradient, whose length is √2 times that.
_GAINS = np.resize(np.array([128, 181], np.int32), LANES)


def describe(keypoints: Records, pyramid: Pyramid) -> NDArray[np.uint8]:
    descriptors = np.empty((len(keypoints), DESCRIPTOR_LENGTH), np.int32)
    _describe(*pyramid, keypoints, descriptors)
    return descriptors.astype(np.uint8)


@kernel
def _describe(
    samples: Samples, layout: Layout, keypoints: Records, descriptors: NDArray[np.int32]
) -> None:
    patch = aligned(np.empty(_GRID.shape[1] + 2 * LANES, np.int16))
    bins = aligned(np.empty((_GRADIENTS * _BINS + 1) * LANES, np.int16))
    for n in range(len(keypoints)):
        keypoint = keypoints[n]
        octave = max(keypoint["octave"] - 1, 0)
        number = level_number(octave, keypoint["level"]) if keypoint["octave"] else BASE
        sample_patch(samples, layout, number, octave, keypoint, keypoint["angle"], _GRID, patch)
        _split_gradients(patch, bins)
        _pool(bins, descriptors[n])
        _normalise(descriptors[n])


@part
def _split_gradients(patch: Samples, bins: Samples) -> None:
    """PIC-12."""
    for row in range(_GRADIENTS):
        a, b = load(patch, row * LANES), load(patch, row * LANES + 1)
        c, d = load(patch, (row + 1) * LANES), load(patch, (row + 1) * LANES + 1)
        inside = ~((a | b | c | d) >> 15)
        along, up = (b - a + d - c) & inside, (a - c + b - d) & inside
        for quarter in range(4):
            first = (row * _BINS + 2 * quarter) * LANES
            store(bins, first, larger(along - larger(up, -up), 0))
            store(bins, first + LANES, larger(smaller(along, up), 0))
            along, up = up, -along


@part
def _pool(bins: Samples, sums: NDArray[np.int32]) -> None:
    """PIC-13. The weights of the lanes past the last gradient are 0."""
    for cell_row in range(_CELLS):
        for b in range(_BINS):
            columns = spread(0)
            for row in range(_RANGES[cell_row, 0], _RANGES[cell_row, 1]):
                columns += wide(load(bins, (row * _BINS + b) * LANES)) * _WEIGHTS[cell_row, row]
            for cell in range(_CELLS):
                weighted = columns * load(_WEIGHTS, cell * LANES)
                sums[(cell_row * _CELLS + cell) * _BINS + b] = total(weighted)


@part
def _normalise(values: NDArray[np.int32]) -> None:
    """PIC-14."""
    for n in range(0, DESCRIPTOR_LENGTH, LANES):
        store(values, n, (load(values, n) >> 8) * load(_GAINS, 0))
    largest = 0
    for n in range(DESCRIPTOR_LENGTH):
        largest = max(largest, int(values[n]))
    shift = max(bit_length(largest) - 12, 0)
    for n in range(0, DESCRIPTOR_LENGTH, LANES):
        store(values, n, load(values, n) >> shift)
    ceiling = _length(values) >> 2
    for n in range(0, DESCRIPTOR_LENGTH, LANES):
        store(values, n, smaller(load(values, n), ceiling))
    factor = (1 << 25) // (_length(values) + 1)
    for n in range(0, DESCRIPTOR_LENGTH, LANES):
        store(values, n, smaller((load(values, n) * factor + (1 << 15)) >> 16, 255))


@part
def _length(values: NDArray[np.int32]) -> int:
    squares = spread(0)
    for n in range(0, DESCRIPTOR_LENGTH, LANES):
        squares += load(values, n) * load(values, n)
    # Under 2⁵², the correctly rounded root of an integer never reaches the next integer.
    return int(math.sqrt(total(squares)))
