"""The formats that Pillow decodes for us: WebP, GIF, BMP, JPEG 2000 and PNM.

Pillow's settings belong to the host program, so we neither change them nor depend on them. Each
format's class is called directly, because `Image.open` applies the host's limit on pixels and warns
well below ours. A cut file is refused even if the host has set `LOAD_TRUNCATED_IMAGES`.
"""

import struct
from typing import BinaryIO

import numpy as np
from PIL import (
    BmpImagePlugin,
    GifImagePlugin,
    Image,
    ImageFile,
    Jpeg2KImagePlugin,
    PpmImagePlugin,
    WebPImagePlugin,
)

from rcfc.errors import InputError
from rcfc.photos.orientation import stated_orientation, upright
from rcfc.photos.samples import DAMAGED, Samples, check_size, from_array, from_inks


def decode_webp(file: BinaryIO) -> Samples:
    header = file.read(30)
    if header[12:16] == b"VP8X":  # Pillow would set aside the canvas before we see its size.
        check_size(*(1 + int.from_bytes(header[at : at + 3], "little") for at in (24, 27)))
    file.seek(0)
    image = WebPImagePlugin.WebPImageFile(file)
    orientation = stated_orientation(image.info.get("exif", b""), image.info.get("xmp", b""))
    return upright(_load(image), orientation)


def decode_gif(file: BinaryIO) -> Samples:
    check_size(*struct.unpack_from("<HH", file.read(10), 6))
    file.seek(0)
    return _load(GifImagePlugin.GifImageFile(file))


def decode_bmp(file: BinaryIO) -> Samples:
    try:
        image = BmpImagePlugin.BmpImageFile(file)
    except OSError as error:
        if not str(error).startswith("Unsupported "):
            raise
        raise InputError(str(error).replace("Unsupported", "unsupported")) from error
    return _load(image)


def decode_pnm(file: BinaryIO) -> Samples:
    return _load(PpmImagePlugin.PpmImageFile(file))


def decode_jpeg2000(file: BinaryIO) -> Samples:
    data = file.read()
    # In the size segment (ITU-T T.800, A.5.1), the top bit of a component's depth is its sign.
    if data[data.index(b"\xff\x4f\xff\x51") + 42] & 0x80:
        raise InputError("unsupported samples: they are signed")
    # OpenJPEG reads the file itself, so a cut is found by the missing end of the last tile's data.
    if b"\xff\xd9" not in data.rpartition(b"\xff\x90\x00\x0a")[2]:
        raise InputError(DAMAGED)
    file.seek(0)
    return _load(Jpeg2KImagePlugin.Jpeg2KImageFile(file))


def decode_tiff(file: BinaryIO) -> Samples:
    """Decode the first page with libtiff, and turn it upright."""
    from PIL import TiffImagePlugin

    return _load(TiffImagePlugin.TiffImageFile(file))


def from_image(image: Image.Image) -> Samples:
    if image.mode == "CMYK":
        return from_inks(np.asarray(image), image.info.get("icc_profile"))
    if image.mode == "I":  # How Pillow holds a PGM file of more than 8 bits.
        return from_array(np.asarray(image).astype(np.uint16))
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in {"L", "LA", "La"} else "RGBA")
    elif image.mode in {"P", "YCbCr"}:
        image = image.convert("RGB")
    return from_array(np.array(image))


def _load(image: ImageFile.ImageFile) -> Samples:
    def read_more(count: int) -> bytes:
        if image.fp and (data := image.fp.read(count)):
            return data
        raise InputError(DAMAGED)

    check_size(*image.size)
    # Pillow reads through this hook, and only while its decoder needs more.
    image.load_read = read_more  # type: ignore[attr-defined]
    try:
        image.load()
    finally:
        del image.load_read  # type: ignore[attr-defined]
    return from_image(image)
