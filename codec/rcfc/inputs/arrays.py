"""Descriptors a block of rows at a time, and the .bvecs and .fvecs files that hold them.

Values come as they are stored. Errors leave naming the file to the caller.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.errors import InputError

Array = NDArray[Any]

# Rows are converted to bytes this many at a time, so that a whole file is never held as floats.
BLOCK_ROWS = 2048
VECS_COMPONENTS = {".bvecs": "u1", ".fvecs": "<f4"}

_DIMENSION = np.dtype("<i4")


def vecs_record(suffix: str) -> np.dtype[np.void]:
    """A vector of a .bvecs or .fvecs file: its dimension, then its values."""
    values = ("values", VECS_COMPONENTS[suffix], DESCRIPTOR_LENGTH)
    return np.dtype([("dimension", _DIMENSION), values])


def read_vecs(path: Path, limit: int) -> Iterator[Array]:
    """Yield blocks of the vectors of a .bvecs or .fvecs file."""
    record = vecs_record(path.suffix.lower())
    if path.stat().st_size > limit * record.itemsize:
        raise too_many("its size is", limit)
    first = 0
    with path.open("rb") as file:
        while data := file.read(BLOCK_ROWS * record.itemsize):
            starts = (len(data) - _DIMENSION.itemsize) // record.itemsize + 1
            dimensions: Array = np.ndarray(starts, _DIMENSION, data, strides=record.itemsize)
            for row in np.flatnonzero(dimensions != DESCRIPTOR_LENGTH)[:1]:
                cause = "mixed dimensions, or the wrong suffix" if first + row else "not SIFT"
                raise InputError(
                    f"{cause}: vector {first + row} states dimension {dimensions[row]}; in a "
                    f"{path.suffix} file each is the little-endian 32-bit number "
                    f"{DESCRIPTOR_LENGTH}, then that many {record['values'].base.name} values"
                )
            first += len(data) // record.itemsize
            if missing := -len(data) % record.itemsize:
                amount = "1 byte" if missing == 1 else f"{missing:,} bytes"
                raise InputError(
                    f"truncated: {amount} short of vector {first}; copy or save the file again"
                )
            yield np.frombuffer(data, record)["values"]


def in_blocks(array: Array) -> Iterator[Array]:
    return (array[first : first + BLOCK_ROWS] for first in range(0, len(array), BLOCK_ROWS))


def too_many(subject: str, limit: int) -> InputError:
    return InputError(f"{subject} over the limit of {limit:,} descriptors; keep fewer")
