"""HEIF files: HEIC and AVIF, cropped and turned as their properties say.

The format states a crop, a rotation and a mirroring as properties of the picture, to be applied in
that order, and viewers ignore the orientation in its Exif block (ISO/IEC 23008-12, clause 6.5).
libheif does all that for HEIC. Its wheels cannot decode AV1, and Pillow, which can, leaves out the
crop. So the crop of an AVIF is read here.
"""

import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

import numpy as np

from rcfc.errors import InputError
from rcfc.photos.orientation import stated_orientation, upright
from rcfc.photos.samples import DAMAGED, Samples, check_size

# The body of a "full box" starts with a version and three bytes of flags.
_FULL_BOX = 4


def decode_heic(file: BinaryIO) -> Samples:
    import pillow_heif

    picture = pillow_heif.open_heif(file)
    check_size(*picture.size)
    try:
        image = picture.to_pillow()
    except RuntimeError as error:
        if "plugin" not in str(error).lower():
            raise
        raise InputError("unsupported HEIF: its picture is coded in neither HEVC nor AV1") from None
    from rcfc.photos.pillow_formats import from_image

    return from_image(image)


def decode_avif(file: BinaryIO) -> Samples:
    from PIL.AvifImagePlugin import AvifImageFile

    from rcfc.photos.pillow_formats import from_image

    crop = _primary_properties(file.read()).get(b"clap")
    file.seek(0)
    image = AvifImageFile(file)
    check_size(*image.size)
    samples = from_image(image)
    if crop:
        samples = _cropped(samples, crop)
    # Pillow reports the rotation and the mirroring as an Exif orientation.
    return upright(samples, stated_orientation(image.info.get("exif", b"")))


def _cropped(samples: Samples, clean_aperture: bytes) -> Samples:
    """The box holds four fractions: width, height, and how far right and down the centre moves."""
    terms = struct.unpack(">IIIIiIiI", clean_aperture)
    width, height, right, down = map(Fraction, terms[::2], terms[1::2])
    left = (samples.shape[1] - width) / 2 + right
    top = (samples.shape[0] - height) / 2 + down
    kept = samples[int(top) : int(top + height), int(left) : int(left + width)]
    if min(left, top) < 0 or not kept.size or kept.shape[:2] != (int(height), int(width)):
        raise InputError(f"{DAMAGED} (its crop lies outside the picture)")
    return np.ascontiguousarray(kept)


def _primary_properties(data: bytes) -> dict[bytes, bytes]:
    """The body of each property of the file's main picture, by name."""
    meta = dict(_boxes(dict(_boxes(data)).get(b"meta", b"")[_FULL_BOX:]))
    if b"pitm" not in meta:
        return {}  # An animation need not have a main picture.
    primary = int.from_bytes(meta[b"pitm"][_FULL_BOX:])
    boxes = dict(_boxes(meta[b"iprp"]))
    properties, table = list(_boxes(boxes[b"ipco"])), boxes[b"ipma"]
    item_bytes = 4 if table[0] else 2
    # The top bit of an index says whether the property is essential. Indices count from 1.
    index_type, mask = (">u2", 0x7FFF) if table[3] & 1 else (">u1", 0x7F)
    position = _FULL_BOX + 4
    while position < len(table):
        item = int.from_bytes(table[position : position + item_bytes])
        position += item_bytes + 1
        indices = np.frombuffer(table, index_type, table[position - 1], position) & mask
        if item == primary:
            return dict(properties[index - 1] for index in indices if index)
        position += indices.nbytes
    return {}


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while start + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, start)
        body = start + 8
        if size == 1:  # The size follows, in 64 bits.
            size, body = int.from_bytes(data[body : body + 8]), body + 8
        start = start + size if size else len(data)
        yield name, data[body:start]
