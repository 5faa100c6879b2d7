"""Descriptor files, written in the format that their suffix names.

A descriptor file may be the only copy of someone's features, and nothing in it says who wrote it.
So one with other content is replaced only when the caller asks.
"""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH, Features
from rcfc.errors import InputError
from rcfc.files import PathLike
from rcfc.inputs.arrays import VECS_COMPONENTS, in_blocks, vecs_record
from rcfc.inputs.descriptors import TABLE_SEPARATORS
from rcfc.outputs import Kind, check_output, creating

WRITTEN_SUFFIXES = (".npz", ".npy", *VECS_COMPONENTS, *TABLE_SEPARATORS)

# NumPy's two formats, vectors of dimension 128, or text with a long row of numbers.
_DESCRIPTOR_FILE = Kind.starting(
    "a descriptor file",
    rb"\x93NUMPY|PK\x03\x04.{26}[\w/]+\.npy|\x80\0\0\0|[^\0]*?(\d[-+.\deE]*+[\s,;|]++){100}",
)


def check_descriptor_output(path: PathLike) -> None:
    """Refuse now a name that `write_features` would refuse whatever the features are."""
    if Path(path).suffix.lower() not in WRITTEN_SUFFIXES:
        raise InputError(f"{path}: the suffix must be one of {', '.join(WRITTEN_SUFFIXES)}")
    check_output(path, _DESCRIPTOR_FILE)


def write_features(path: PathLike, features: Features, force: bool = False) -> None:
    """Write a descriptor file. Only .npz keeps the keypoints."""
    check_descriptor_output(path)
    suffix = Path(path).suffix.lower()
    with creating(path, force=force) as file:
        if suffix == ".npz":
            arrays = {"keypoints": features.keypoints, "size": np.array(features.size)}
            np.savez(file, descriptors=features.descriptors, **arrays)  # type: ignore[arg-type]
        else:
            write_descriptors(file, suffix, features.descriptors)


def write_descriptors(file: BinaryIO, suffix: str, descriptors: NDArray[np.uint8]) -> None:
    """Write bare descriptors to an open file, in any of the formats but .npz."""
    if suffix == ".npy":
        np.save(file, descriptors)
    elif suffix in TABLE_SEPARATORS:
        np.savetxt(file, descriptors, "%d", TABLE_SEPARATORS[suffix])
    else:
        for block in in_blocks(descriptors):
            records = np.empty(len(block), vecs_record(suffix))
            records["dimension"], records["values"] = DESCRIPTOR_LENGTH, block
            file.write(records.tobytes())
