"""Local features, and the check that descriptors are normative input (ENC-1).

Any 128 bytes are a descriptor. Whatever else is given is refused and never wrapped or rounded,
because two encoders would not do that alike. Each refusal says what the values seem to be.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcfc.errors import InputError

DESCRIPTOR_LENGTH = 128
MAX_DESCRIPTORS = 65_535
MAX_FEATURES = 300
"""The most features that the extractor gives for a picture (PIC-11)."""
MAX_SIDE = 640
"""The longest side of the reduced picture, in which keypoints lie (PIC-3)."""
# Lowe's scale for a unit-length descriptor, which OpenCV and VLFeat use too.
UNIT_LENGTH_SCALE = 512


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


def as_descriptors(
    values: ArrayLike, limit: int = MAX_DESCRIPTORS, first_row: int = 0
) -> NDArray[np.uint8]:
    """Return `values` as t × 128 bytes. Errors number the rows from `first_row`."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(
            f"descriptors have mixed dimensions; each needs {DESCRIPTOR_LENGTH} values"
        ) from error
    if array.dtype.kind not in "uif":
        raise InputError(f"descriptors must be an array of numbers, not of {array.dtype}")
    check_rows_shape(array.shape, limit)
    array = array.reshape(-1, DESCRIPTOR_LENGTH)
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    with np.errstate(invalid="ignore"):
        descriptors = array.astype(np.uint8, order="C")
    changed = descriptors != array
    if changed.any():
        # A negative value is the gravest flaw, since no conversion mends it.
        row, column = np.argwhere(array < 0 if (array < 0).any() else changed)[0]
        value = array[row, column]
        raise InputError(
            f"descriptor {first_row + row} has {value:g} in component {column}; "
            + _value_remedy(array, value)
        )
    return descriptors


def check_rows_shape(shape: tuple[int, ...], limit: int = MAX_DESCRIPTORS) -> None:
    if shape != (0,) and shape[1:] != (DESCRIPTOR_LENGTH,):
        raise InputError(
            f"descriptors have shape {shape}, not (t, {DESCRIPTOR_LENGTH}); {_shape_remedy(shape)}"
        )
    if shape[0] > limit:
        raise InputError(
            f"{shape[0]:,} rows are over the limit of {limit:,} descriptors; keep fewer"
        )


def is_unit_length(lengths: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of these lengths are 1, but for the rounding of the components."""
    return np.asarray(np.abs(lengths - 1) < 0.02)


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
    if array.dtype == np.int8:
        return "if these are SIFT bytes stored as signed, view the array as uint8"
    if value < 0:
        return (
            "SIFT has no negative values, and values outside 0 to 255 cannot be encoded: "
            "give SIFT itself, not a learned, whitened or projected descriptor"
        )
    lengths = np.linalg.norm(array[:1024].astype(np.float64), axis=1)
    if lengths.any() and is_unit_length(lengths[lengths != 0]).all():
        return _UNIT_LENGTH
    if value > 255:
        return "values outside 0 to 255 are not SIFT bytes: scale or clip them first"
    return "values must be whole numbers: round them as your encoder does"
