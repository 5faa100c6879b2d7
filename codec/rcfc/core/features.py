"""Local features, and the check that descriptors are normative input (ENC-1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcfc.errors import InputError

DESCRIPTOR_LENGTH = 128
MAX_DESCRIPTORS = 65_535


@dataclass(frozen=True, eq=False)
class Features:
    """The features of one picture, best first."""

    descriptors: NDArray[np.uint8]
    """Shape (t, 128)."""
    keypoints: NDArray[np.float32]
    """Shape (t, 4): x, y and size in pixels, and angle in degrees."""
    size: tuple[int, int]
    """Width and height of the picture that the keypoints refer to."""

    def __len__(self) -> int:
        return len(self.descriptors)


def as_descriptors(values: ArrayLike, limit: int = MAX_DESCRIPTORS) -> NDArray[np.uint8]:
    """Return `values` as t × 128 bytes. Nothing is wrapped or rounded."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(
            f"descriptors have mixed dimensions; each needs {DESCRIPTOR_LENGTH} values"
        ) from error
    if array.dtype.kind not in "uif":
        raise InputError(f"descriptors must be an array of numbers, not of {array.dtype}")
    if array.shape == (0,):
        array = array.reshape(0, DESCRIPTOR_LENGTH)
    if array.ndim != 2 or array.shape[1] != DESCRIPTOR_LENGTH:
        raise InputError(
            f"descriptors have shape {array.shape}, not (t, {DESCRIPTOR_LENGTH}); "
            + _shape_remedy(array.shape)
        )
    if len(array) > limit:
        raise InputError(f"{len(array):,} descriptors are over the limit of {limit:,}; keep fewer")
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    with np.errstate(invalid="ignore"):
        descriptors = array.astype(np.uint8, order="C")
    changed = descriptors != array
    if changed.any():
        row, column = np.argwhere(changed)[0]
        value = array[row, column]
        raise InputError(
            f"descriptor {row} has {value:g} in component {column}; {_value_remedy(array, value)}"
        )
    return descriptors


def is_unit_length(array: NDArray[np.generic]) -> bool:
    """Whether the rows that are not all zero, of which there is one at least, have length 1."""
    lengths = np.linalg.norm(array[:1024].astype(np.float64), axis=1)
    lengths = lengths[lengths != 0]
    return len(lengths) > 0 and bool(np.all(np.abs(lengths - 1) < 0.02))


_UNIT_LENGTH = (
    "these are unit-length floats, and the codec takes bytes: "
    "convert them with `rcfc convert --unit-length`"
)


def _shape_remedy(shape: tuple[int, ...]) -> str:
    if len(shape) == 2 and shape[0] == DESCRIPTOR_LENGTH:
        return "the array looks transposed: store one descriptor per row"
    if len(shape) == 1 and shape[0] % DESCRIPTOR_LENGTH == 0:
        return "the array is flat: reshape it to one descriptor per row"
    return "give one SIFT descriptor per row, with no other columns"


def _value_remedy(array: NDArray[np.generic], value: float) -> str:
    if not np.isfinite(value):
        return "remove the descriptors that hold NaN or infinity"
    if is_unit_length(array):
        return _UNIT_LENGTH
    if array.dtype == np.int8:
        return "if these are SIFT bytes stored as signed, view the array as uint8"
    if not 0 <= value <= 255:
        return "values outside 0 to 255 are not SIFT bytes: scale or clip them first"
    return "values must be whole numbers: round them as your encoder does"
