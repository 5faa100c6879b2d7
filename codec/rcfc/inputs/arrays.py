"""The numbers in a binary descriptor file, as they are stored. Nothing is unpickled or converted.

Each reader refuses more than `limit` rows before it allocates them. Errors leave naming the file
to the caller.
"""

import math
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.errors import InputError

Array = NDArray[Any]

_DIMENSION = np.dtype("<i4")


def read_npy(path: Path, limit: int) -> Array:
    with path.open("rb") as file:
        return _read_npy(file, limit)


def read_npz(path: Path, limit: int) -> dict[str, Array]:
    """The arrays `descriptors`, `keypoints` and `size` that it has. A sole array is the first."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.removesuffix(".npy").lower(): name for name in archive.namelist()}
            if len(members) == 1:
                members = {"descriptors": archive.namelist()[0]}
            if "descriptors" not in members:
                raise InputError(f"no array is named descriptors, among: {', '.join(members)}")
            arrays = {}
            for name in members.keys() & {"descriptors", "keypoints", "size"}:
                with archive.open(members[name]) as file:
                    arrays[name] = _read_npy(file, limit)
            return arrays
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"not a .npz file, or truncated ({error}); save it again") from error


def _read_npy(file: IO[bytes], limit: int) -> Array:
    try:
        short = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if short else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
        if min(shape, default=0) < 0:
            raise ValueError
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise InputError("not a .npy file, or its header is cut; save it with numpy.save") from None
    if dtype.hasobject:
        raise InputError(
            "holds pickled Python objects, which are never loaded; save one array of numbers, "
            f"with {DESCRIPTOR_LENGTH} in every row"
        )
    if dtype.kind not in "uif":
        raise InputError(f"holds {dtype}; save an array of integers or floats")
    if math.prod(shape) > limit * DESCRIPTOR_LENGTH:
        raise too_many(f"an array of shape {shape} is", limit)
    size = math.prod(shape) * dtype.itemsize
    data = file.read(size)
    if len(data) < size:
        raise _truncated(size - len(data), f"an array of shape {shape}")
    if file.read(1):
        raise InputError(f"bytes follow its array of shape {shape}; save one array per file")
    return np.frombuffer(data, dtype).reshape(shape, order="F" if by_column else "C")


def vecs_record(component: str) -> np.dtype[np.void]:
    """A vector of a .bvecs or .fvecs file: its dimension, then its values."""
    return np.dtype([("dimension", _DIMENSION), ("values", component, DESCRIPTOR_LENGTH)])


def read_vecs(path: Path, limit: int, component: str) -> Array:
    record = vecs_record(component)
    if path.stat().st_size > limit * record.itemsize:
        raise too_many("its size is", limit)
    data = path.read_bytes()
    starts = max(0, (len(data) - _DIMENSION.itemsize) // record.itemsize + 1)
    dimensions: Array = np.ndarray(starts, _DIMENSION, data, strides=record.itemsize)
    for row in np.flatnonzero(dimensions != DESCRIPTOR_LENGTH)[:1]:
        cause = "mixed dimensions, or the wrong suffix" if row else "not SIFT in this format"
        raise InputError(
            f"{cause}: vector {row} states dimension {dimensions[row]}; in a {path.suffix} file "
            f"each is the little-endian 32-bit number {DESCRIPTOR_LENGTH}, then that many "
            f"{np.dtype(component).name} values"
        )
    if missing := -len(data) % record.itemsize:
        raise _truncated(missing, f"vector {len(data) // record.itemsize}")
    return np.frombuffer(data, record)["values"]


def too_many(subject: str, limit: int) -> InputError:
    return InputError(f"{subject} over the limit of {limit:,} descriptors; keep fewer")


def _truncated(missing: int, whole: str) -> InputError:
    amount = "1 byte" if missing == 1 else f"{missing:,} bytes"
    return InputError(f"truncated: {amount} short of {whole}; copy or save the file again")
