"""The numbers in a binary file of arrays, as they are stored. Nothing is unpickled or converted.

A large file costs little memory: a .npy file is mapped, and vectors are read a block at a time.
Errors leave naming the file to the caller.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.format import open_memmap
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.errors import InputError

Array = NDArray[Any]

# Rows are converted to bytes this many at a time, so that a whole file is never held as floats.
BLOCK_ROWS = 2048
VECS_COMPONENTS = {".bvecs": "u1", ".fvecs": "<f4"}

_DIMENSION = np.dtype("<i4")


def read_npy(path: Path) -> Array:
    with _loading(".npy"):
        array = open_memmap(path, "r")  # type: ignore[no-untyped-call, unused-ignore]
    if path.stat().st_size > array.offset + array.nbytes:
        raise InputError(f"bytes follow its array of shape {array.shape}; save one array per file")
    return np.asarray(array)


def read_npz(
    file: IO[bytes], max_bytes: int, names: Collection[str] | None = None
) -> dict[str, Array]:
    """Return the arrays by their names in lower case: all, or those in `names`, or a sole one."""
    with _loading(".npz"), NpzFile(file, allow_pickle=False) as archive:
        sizes = [member.file_size for member in archive.zip.infolist()] if archive.zip else []
        wanted = {
            name: size
            for name, size in zip(archive.files, sizes, strict=True)
            if names is None or name.lower() in names or len(sizes) == 1
        }
        if sum(wanted.values()) > max_bytes:
            raise InputError(f"unpacks to over {max_bytes:,} bytes, the limit")
        return {name.lower(): np.asarray(archive[name]) for name in wanted}


@contextmanager
def _loading(suffix: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # zipfile, its decompressors and NumPy each have their own types.
        if "Python objects" in str(error) or "allow_pickle" in str(error):
            cause = "holds Python objects, which are never unpickled; save arrays of numbers"
        elif "greater than file size" in str(error):
            cause = "truncated: it is shorter than its header says; copy or save the file again"
        else:
            cause = f"not a readable {suffix} file, or truncated ({error}); save it again"
        raise InputError(getattr(error, "strerror", None) or cause) from error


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
