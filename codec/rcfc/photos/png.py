"""PNG files, decoded by libpng.

libpng is given only the chunks that make the picture. So no profile or text, however large or
flawed, can stop a picture from being read, and the samples are those of the file, with no gamma
applied. An animation gives its default picture.
"""

import logging
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import imagecodecs
from numpy.typing import NDArray

from rcfc.errors import InputError
from rcfc.photos.orientation import stated_orientation, upright
from rcfc.photos.samples import DAMAGED, Samples, check_size, from_array

# Without a handler, Python prints libpng's remark on each interlaced file.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())

_SIGNATURE_BYTES = 8
_PICTURE_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
_XMP_LABEL = b"XML:com.adobe.xmp\0"


def decode(file: BinaryIO) -> Samples:
    pixels, orientation = stored_pixels(file.read())
    return upright(from_array(pixels), orientation)


def stored_pixels(data: bytes) -> tuple[NDArray[Any], int]:
    """The pixels at their own depth and with any opacity, and the orientation that is stated."""
    picture, exif, xmp = [data[:_SIGNATURE_BYTES]], b"", b""
    for name, chunk in _chunks(data):
        body = chunk[8:-4]
        if name in _PICTURE_CHUNKS:
            picture.append(chunk)
        if name == b"IHDR":
            check_size(*struct.unpack_from(">II", body))
        elif name == b"eXIf":
            exif = body
        elif name == b"iTXt" and body.startswith(_XMP_LABEL):
            xmp = body
        elif name == b"CgBI":
            raise InputError("unsupported PNG: it is Apple's variant for iOS apps (CgBI)")
    return imagecodecs.png_decode(b"".join(picture)), stated_orientation(exif, xmp)


def encode_png(samples: Samples) -> bytes:
    return bytes(imagecodecs.png_encode(samples))


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the name of each chunk, and the whole of it: length, name, body and checksum."""
    start, name = _SIGNATURE_BYTES, b""
    while name != b"IEND" and start + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        if not name.isalpha():
            raise InputError(DAMAGED)
        yield name, data[start : start + length + 12]
        start += length + 12
