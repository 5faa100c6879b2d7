"""The features in a descriptor file or a photo.

The suffix says how a descriptor file is read, and any other file is taken for a photo. Values are
never rounded or wrapped unless the caller asks. Two things are done so that another program's SIFT
cannot match poorly in silence: a file in VLFeat's own layout is put in our order of bins, and
RootSIFT is refused, because a model would take its square root a second time.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rcfc import photos
from rcfc.core.features import (
    DESCRIPTOR_LENGTH,
    MAX_DESCRIPTORS,
    Features,
    as_descriptors,
    check_rows_shape,
)
from rcfc.core.rootsift import is_rootsift, refuse_rootsift
from rcfc.errors import InputError, naming
from rcfc.files import PathLike
from rcfc.inputs import arrays, forms, sift_tools
from rcfc.inputs.arrays import Array
from rcfc.inputs.numbers import read_numbers, starts_numbers
from rcfc.inputs.sift_tools import KEYPOINT_LENGTH
from rcfc.inputs.text import open_table
from rcfc.numpy_files import read_npy, read_npz

if TYPE_CHECKING:
    from rcfc.core.model import Model

TABLE_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " "}
TEXT_SUFFIXES = (*TABLE_SEPARATORS, ".key", ".sift")
DESCRIPTOR_SUFFIXES = (".npz", ".npy", *arrays.VECS_COMPONENTS, *TEXT_SUFFIXES)

# The most that a row may take. numpy.savetxt takes 25 characters for a number.
_TEXT_ROW_BYTES = 32 * DESCRIPTOR_LENGTH
_ARRAY_ROW_BYTES = 8 * (KEYPOINT_LENGTH + DESCRIPTOR_LENGTH)
_HEADER_BYTES = 1 << 20


@dataclass(frozen=True)
class Conversion:
    features: Features
    bin_order: str
    """The order of bins that the file was taken to have."""
    rootsift: bool
    """Whether the file was taken to hold RootSIFT."""


def is_descriptor_file(path: PathLike) -> bool:
    return Path(path).suffix.lower() in DESCRIPTOR_SUFFIXES


def read_features(
    path: PathLike,
    limit: int = MAX_DESCRIPTORS,
    unit_length: bool = False,
    *,
    model: "Model | None" = None,
) -> Features:
    """Read a descriptor file, or extract from a photo.

    Without stored keypoints, those are all zero and the size is (0, 0). With `unit_length`, the
    file must hold unit-length floats, and each becomes min(255, ⌊512 v + ½⌋). RootSIFT is refused,
    unless it is for a `model` that takes no square root itself.
    """
    features = convert_features(path, limit, unit_length, rootsift=False).features
    if is_descriptor_file(path) and (model is None or model.tables.preprocessing == "root"):
        with naming(path):
            refuse_rootsift(features.descriptors)
    return features


def read_descriptors(
    path: PathLike, limit: int = MAX_DESCRIPTORS, *, model: "Model | None" = None
) -> NDArray[np.uint8]:
    """The t × 128 bytes of `read_features`."""
    return read_features(path, limit, model=model).descriptors


def read_any_descriptors(path: PathLike, limit: int = MAX_DESCRIPTORS) -> NDArray[np.uint8]:
    """The same with RootSIFT let through, for judging an encoder, which must take any bytes."""
    return convert_features(path, limit, rootsift=False).features.descriptors


def convert_features(
    path: PathLike,
    limit: int = MAX_DESCRIPTORS,
    unit_length: bool = False,
    *,
    rootsift: bool | None = None,
    bin_order: str | None = None,
) -> Conversion:
    """Read features of any form, and turn them into ours.

    `rootsift` and `bin_order` say what the file holds. Left as None, the first is recognised from
    the values and the second follows from the file's layout.
    """
    if bin_order not in (None, *forms.BIN_ORDERS):
        raise InputError(f"the order of bins is {' or '.join(forms.BIN_ORDERS)}, not {bin_order!r}")
    if not is_descriptor_file(path):
        if unit_length or rootsift or bin_order == "vlfeat":
            raise InputError(f"{path}: only a descriptor file can hold another form of SIFT")
        return Conversion(photos.extract(path), "opencv", rootsift=False)
    with naming(path):
        try:
            features, usual_order = _read(Path(path), limit, unit_length)
        except OSError as error:
            raise InputError(error.strerror or str(error)) from error
    bin_order = bin_order or usual_order
    rootsift = is_rootsift(features.descriptors) if rootsift is None else rootsift
    for block in arrays.in_blocks(features.descriptors):
        if rootsift:
            block[:] = forms.from_rootsift(block)
        if bin_order == "vlfeat":
            block[:] = forms.from_vlfeat_order(block)
    return Conversion(features, bin_order, rootsift)


def with_size(features: Features, size: tuple[int, int]) -> Features:
    """State the size of the picture, which the text files of SIFT programs leave out."""
    if not any(features.size):
        raise InputError("has no keypoints, so a picture's size means nothing")
    if (features.keypoints[:, :2] > size).any():
        raise InputError(f"has keypoints outside a picture of {size[0]} x {size[1]} pixels")
    return replace(features, size=size)


def _read(path: Path, limit: int, unit_length: bool) -> tuple[Features, str]:
    """Return the features as they are stored, and the order of bins that the layout implies."""
    suffix = path.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        return _read_text(path, limit, unit_length)
    if suffix in arrays.VECS_COMPONENTS:
        return _placed(_gathered(arrays.read_vecs(path, limit), limit, unit_length)), "opencv"
    stored = _read_npz(path, limit) if suffix == ".npz" else {"descriptors": read_npy(path)}
    values = stored["descriptors"]
    if any(array.dtype.kind not in "uif" for array in stored.values()):
        raise InputError("holds values that are not numbers; save arrays of integers or floats")
    check_rows_shape(values.shape, limit)
    descriptors = _gathered(arrays.in_blocks(values), limit, unit_length)
    return _placed(descriptors, stored.get("keypoints"), stored.get("size")), "opencv"


def _read_npz(path: Path, limit: int) -> dict[str, Array]:
    with path.open("rb") as file:
        names = ("descriptors", "keypoints", "size")
        stored = read_npz(file, _HEADER_BYTES + limit * _ARRAY_ROW_BYTES, names)
    if len(stored) == 1 and not stored.keys() & {"keypoints", "size"}:
        return {"descriptors": stored.popitem()[1]}
    if "descriptors" not in stored:
        raise InputError("no array is named descriptors")
    return stored


def _read_text(path: Path, limit: int, unit_length: bool) -> tuple[Features, str]:
    suffix, max_bytes = path.suffix.lower(), _HEADER_BYTES + limit * _TEXT_ROW_BYTES
    if suffix not in TABLE_SEPARATORS:
        sift_tools.refuse_binary(path)
    with open_table(path, starts_numbers, "row of numbers", max_bytes) as table:
        if table is None:
            return _placed(_gathered([], limit, unit_length)), "opencv"
        if suffix in TABLE_SEPARATORS and not sift_tools.states_count(table.first):
            return _placed(_gathered(read_numbers(table), limit, unit_length)), "opencv"
        tool, blocks = sift_tools.read_records(table, suffix)
        places = [np.empty((0, KEYPOINT_LENGTH))]

        def without_keypoints(block: Array) -> Array:
            places.append(block[:, :KEYPOINT_LENGTH].copy())
            return block[:, KEYPOINT_LENGTH:]

        descriptors = _gathered(map(without_keypoints, blocks), limit, unit_length)
    stored = np.concatenate(places)
    if not (np.abs(stored) < 1 << 30).all():
        raise InputError("its keypoints must be finite, and within a picture")
    tool = sift_tools.settled(tool, stored)
    keypoints = tool.our_keypoints(stored)
    # These files do not state the picture's size, so it is the least that holds the keypoints.
    size = np.ceil(keypoints[:, :2].max(axis=0, initial=0)) + 1
    return _placed(descriptors, keypoints, size), tool.bin_order


def _gathered(blocks: Iterable[Array], limit: int, unit_length: bool) -> NDArray[np.uint8]:
    # A bytearray grows in place, where joining the blocks at the end would take twice the memory.
    data = bytearray()
    for block in blocks:
        first_row = len(data) // DESCRIPTOR_LENGTH
        if first_row + len(block) > limit:
            raise arrays.too_many("its rows are", limit)
        values = forms.from_unit_length(block, first_row) if unit_length else block
        data += as_descriptors(values, first_row=first_row).data
    return np.frombuffer(data, np.uint8).reshape(-1, DESCRIPTOR_LENGTH)


def _placed(
    descriptors: NDArray[np.uint8], given: Array | None = None, size: Array | None = None
) -> Features:
    count = len(descriptors)
    keypoints = np.zeros((count, KEYPOINT_LENGTH), np.float32)
    if given is None:
        return Features(descriptors, keypoints, (0, 0))
    if given.shape not in {(count, 2), (count, 4)} or not np.isfinite(given).all():
        raise InputError(
            f"keypoints must be {count} finite rows of x, y or of x, y, size, angle; "
            f"these have shape {given.shape}"
        )
    if size is None or size.shape != (2,) or not all(0 <= n < 1 << 31 and n % 1 == 0 for n in size):
        raise InputError("keypoints need an array named size: the picture's width and height")
    keypoints[:, : given.shape[1]] = given
    return Features(descriptors, keypoints, (int(size[0]), int(size[1])))
