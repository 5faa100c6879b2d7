"""The other forms in which programs store SIFT, and the way from each to ours.

Ours is Lowe's and OpenCV's: bytes of length about 512, with no square root taken, and with the
eight bins of a cell running anticlockwise. Another form encodes without an error and then matches
poorly, which is why it is recognised or converted here.
"""

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH, UNIT_LENGTH_SCALE, is_unit_length
from rcfc.errors import InputError
from rcfc.inputs.arrays import Array

BIN_ORDERS = ("opencv", "vlfeat")

# VLFeat's bins run clockwise, so its bin b of each cell is our bin −b modulo 8.
_FROM_VLFEAT = np.arange(DESCRIPTOR_LENGTH).reshape(-1, 8)[:, -np.arange(8)].ravel()


def from_vlfeat_order(descriptors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.take(descriptors, _FROM_VLFEAT, axis=1)


def from_rootsift(descriptors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Square the values, and scale each descriptor back to its usual length."""
    squares = descriptors.astype(np.float64) ** 2
    lengths = np.linalg.norm(squares, axis=1, keepdims=True)
    return _to_bytes(squares / np.maximum(lengths, 1))


def from_unit_length(values: Array, first_row: int) -> Array:
    if values.dtype.kind not in "uif" or not np.isfinite(values).all() or (values < 0).any():
        return values  # For as_descriptors to say what is wrong.
    lengths = np.linalg.norm(values.astype(np.float64), axis=1)
    for row in np.flatnonzero((lengths != 0) & ~is_unit_length(lengths))[:1]:
        raise InputError(
            f"descriptor {first_row + row} has length {lengths[row]:.3g}, so it is not unit-length"
        )
    return _to_bytes(values.astype(np.float64))


def _to_bytes(unit_length: Array) -> NDArray[np.uint8]:
    return np.asarray(np.minimum(np.floor(unit_length * UNIT_LENGTH_SCALE + 0.5), 255), np.uint8)
