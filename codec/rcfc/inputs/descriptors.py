"""Descriptor files, read and written by their suffix."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from rcfc import photos
from rcfc.core.features import (
    DESCRIPTOR_LENGTH,
    MAX_DESCRIPTORS,
    Features,
    as_descriptors,
    is_unit_length,
)
from rcfc.errors import InputError, naming
from rcfc.files import PathLike, replacing
from rcfc.inputs import arrays
from rcfc.inputs.arrays import Array
from rcfc.inputs.numbers import read_numbers

TEXT_SUFFIXES = {".csv": ",", ".tsv": "\t", ".txt": " "}
_VECS_COMPONENTS = {".bvecs": "u1", ".fvecs": "<f4"}
_READERS: dict[str, Callable[[Path, int], Array]] = {
    ".npy": arrays.read_npy,
    **{s: partial(arrays.read_vecs, component=type_) for s, type_ in _VECS_COMPONENTS.items()},
    **dict.fromkeys(TEXT_SUFFIXES, read_numbers),
}
DESCRIPTOR_SUFFIXES = (".npz", *_READERS)

# Lowe's scale for a unit-length descriptor, which OpenCV and VLFeat use too.
_UNIT = 512


def is_descriptor_file(path: PathLike) -> bool:
    return Path(path).suffix.lower() in DESCRIPTOR_SUFFIXES


def read_features(
    path: PathLike, limit: int = MAX_DESCRIPTORS, unit_length: bool = False
) -> Features:
    """Read a descriptor file, or extract from a photo, which any other suffix is taken to be.

    Without stored keypoints, those are all zero and the size is (0, 0). With `unit_length`, the
    file must hold unit-length floats, and each becomes min(255, ⌊512 v + ½⌋).
    """
    if not is_descriptor_file(path):
        if unit_length:
            raise InputError(f"{path}: only a descriptor file can hold unit-length floats")
        return photos.extract(path)
    with naming(path):
        stored = _read_arrays(Path(path), limit)
        values = stored["descriptors"]
        descriptors = as_descriptors(_scale_up(values) if unit_length else values, limit)
        return Features(descriptors, *_places(stored, len(descriptors)))


def read_descriptors(path: PathLike, limit: int = MAX_DESCRIPTORS) -> NDArray[np.uint8]:
    """The t × 128 bytes of a descriptor file or a photo."""
    return read_features(path, limit).descriptors


def write_features(path: PathLike, features: Features) -> None:
    """Write a descriptor file. Only .npz keeps the keypoints."""
    suffix = Path(path).suffix.lower()
    if suffix not in DESCRIPTOR_SUFFIXES:
        raise InputError(f"{path}: the suffix must be one of {', '.join(DESCRIPTOR_SUFFIXES)}")
    with replacing(path) as file:
        _write(file, suffix, features)


def _write(file: BinaryIO, suffix: str, features: Features) -> None:
    descriptors = features.descriptors
    if suffix == ".npz":
        np.savez(file, descriptors=descriptors, keypoints=features.keypoints, size=features.size)
    elif suffix == ".npy":
        np.save(file, descriptors)
    elif suffix in TEXT_SUFFIXES:
        np.savetxt(file, descriptors, "%d", TEXT_SUFFIXES[suffix])
    else:
        records = np.empty(len(descriptors), arrays.vecs_record(_VECS_COMPONENTS[suffix]))
        records["dimension"], records["values"] = DESCRIPTOR_LENGTH, descriptors
        file.write(records.tobytes())


def _read_arrays(path: Path, limit: int) -> dict[str, Array]:
    try:
        if path.suffix.lower() == ".npz":
            return arrays.read_npz(path, limit)
        return {"descriptors": _READERS[path.suffix.lower()](path, limit)}
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error


def _scale_up(values: Array) -> Array:
    if values.ndim != 2 or values.shape[1] != DESCRIPTOR_LENGTH or not np.isfinite(values).all():
        return values  # For as_descriptors to say what is wrong.
    if (values < 0).any():
        raise InputError("holds negative values, which SIFT does not have")
    for row in np.flatnonzero(values.any(axis=1)):
        if not is_unit_length(values[row : row + 1]):
            length = np.linalg.norm(values[row].astype(np.float64))
            raise InputError(f"descriptor {row} has length {length:.3g}, so it is not unit-length")
    scaled: Array = np.minimum(np.floor(values.astype(np.float64) * _UNIT + 0.5), 255)
    return scaled


def _places(stored: dict[str, Array], count: int) -> tuple[NDArray[np.float32], tuple[int, int]]:
    keypoints = np.zeros((count, 4), np.float32)
    given, size = stored.get("keypoints"), stored.get("size")
    if given is None:
        return keypoints, (0, 0)
    if given.shape not in {(count, 2), (count, 4)} or not np.isfinite(given).all():
        raise InputError(
            f"keypoints must be {count} finite rows of x, y or of x, y, size, angle; "
            f"these have shape {given.shape}"
        )
    if size is None or size.shape != (2,) or not all(0 <= n < 1 << 31 and n % 1 == 0 for n in size):
        raise InputError("keypoints need an array named size: the picture's width and height")
    keypoints[:, : given.shape[1]] = given
    return keypoints, (int(size[0]), int(size[1]))
