"""Image files and pixel arrays to a small grey picture, as a viewer would show it.

A file is decoded whole or refused: its size is checked before any pixel is read, and damage
raises InputError. Orientation is applied, and what is transparent is laid on white.
"""

from __future__ import annotations

import contextlib
import io
import os
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from rcfc.errors import InputError

Grey = NDArray[np.uint8]

MAX_PIXELS = 128_000_000
# JPEG is decoded at down to an eighth of its size, so a 200-megapixel phone photo is cheap.
MAX_JPEG_PIXELS = 256_000_000

# Pillow knows many more, some of which start another program (EPS).
_FORMATS = ("PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF", "JPEG2000", "PPM")
_JPEG_START = b"\xff\xd8\xff"
_JPEG_END = b"\xff\xd9"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def from_file(path: str | os.PathLike[str], side: int) -> Grey:
    """Decode an image file to a grey picture of at most `side` pixels a side."""
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings():
            # Pillow warns of odd metadata, and of sizes that are within our limit.
            warnings.filterwarnings("ignore", module=r"PIL\.")
            return _decode(file, side)
    except UnidentifiedImageError:
        cause = "not a photo in a known format (JPEG, PNG, WebP, TIFF, AVIF, HEIC...), or damaged"
    except Image.DecompressionBombError:
        cause = f"the photo has more than the limit of {MAX_PIXELS:,} pixels"
    except MemoryError:
        cause = "not enough memory to decode the photo"
    except InputError as error:
        cause = str(error)
    except Exception as error:  # The decoders report damage with a dozen unrelated types.
        # Not the decoder's words: for a cut AVIF they blame a missing codec.
        cause = getattr(error, "strerror", None) or "the photo is truncated or damaged"
    raise InputError(f"{os.fspath(path)}: {cause}")


def from_array(pixels: NDArray[Any], side: int) -> Grey:
    """Convert grey, RGB or RGBA pixels to a grey picture of at most `side` pixels a side."""
    if not isinstance(pixels, np.ndarray):
        raise InputError(f"a photo is a path or a NumPy array, not {type(pixels).__name__}")
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[:, :, 0]
    if pixels.ndim < 2 or pixels.shape[2:] not in {(), (2,), (3,), (4,)} or not pixels.size:
        raise InputError(
            "a photo's array has the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {pixels.shape}"
        )
    height, width = pixels.shape[:2]
    _check_size(width, height, MAX_PIXELS)
    return _resize(_to_grey(Image.fromarray(_to_bytes(pixels))), _fit(width, height, side))


def _fit(width: int, height: int, side: int) -> tuple[int, int]:
    scale = min(1.0, side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _resize(grey: Grey, size: tuple[int, int]) -> Grey:
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)


def _check_size(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise InputError(f"the photo has {width} x {height} pixels; the limit is {limit:,} in all")


def _identify(file: BinaryIO) -> Image.Image:
    """Read the header, and no pixels yet."""
    start = file.read(12)
    file.seek(0)
    if start.startswith(_JPEG_START):
        # Image.open would apply Pillow's own limit, which counts the pixels at full size.
        return JpegImagePlugin.JpegImageFile(file)
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if start[4:8] != b"ftyp":
            raise
    from pillow_heif import HeifImageFile

    file.seek(0)
    heif: Image.Image = HeifImageFile(file)
    return heif


def _decode(file: BinaryIO, side: int) -> Grey:
    image = _identify(file)
    if image.format == "JPEG":
        _check_size(*image.size, MAX_JPEG_PIXELS)
        size = _fit(*image.size, side)
        image.draft("L", size)
        image.load()
        if _ends_early(image, file, size):
            raise InputError("the photo is truncated or damaged (its last rows are missing)")
    else:
        _check_size(*image.size, MAX_PIXELS)
        image.load()  # Turns a TIFF upright, which may swap its width and height.
        size = _fit(*image.size, side)
    grey = _resize(_to_grey(image), size)
    with contextlib.suppress(Exception):  # Like a viewer, do without metadata that is unreadable.
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        if turn is not None:
            return np.array(Image.fromarray(grey).transpose(turn))
    return grey


def _ends_early(jpeg: Image.Image, file: BinaryIO, size: tuple[int, int]) -> bool:
    """Whether a JPEG was cut short and given an end marker, as recovery tools do.

    The decoder then paints the rest mid-grey without a word. Only in such a file do more bytes
    before the marker change the picture.
    """
    corner = np.asarray(jpeg.getpixel((jpeg.width - 1, jpeg.height - 1)))
    if not np.isin(corner, (127, 128)).all():
        return False
    file.seek(0)
    data = file.read()
    if not data.endswith(_JPEG_END):
        return False
    longer = JpegImagePlugin.JpegImageFile(io.BytesIO(data[:-2] + bytes(256) + _JPEG_END))
    longer.draft("L", size)
    return longer.tobytes() != jpeg.tobytes()


def _to_grey(image: Image.Image) -> Grey:
    if image.mode.startswith(("I", "F")):
        return _deep_to_grey(image)
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        image = _print_to_screen(image)
    if image.has_transparency_data:
        layer = image if image.mode in {"LA", "RGBA"} else image.convert("RGBA")
        image = Image.new("L", image.size, 255)
        image.paste(layer.convert("L"), mask=layer.getchannel("A"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _deep_to_grey(image: Image.Image) -> Grey:
    """Scale grey samples of more than 8 bits, which Pillow's own conversion would clip."""
    samples = np.asarray(image)
    if image.mode == "I" and image.format == "PPM":
        samples = samples.astype(np.uint16)  # How Pillow holds a 16-bit PGM.
    grey = _to_bytes(samples)
    if "transparency" in image.info:
        grey[samples == image.info["transparency"]] = 255
    return grey


def _print_to_screen(image: Image.Image) -> Image.Image:
    """Convert inks to sRGB through the embedded profile, if that is usable."""
    from PIL import ImageCms

    try:
        inks = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        screen = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    except (OSError, ImageCms.PyCMSError):
        return image


def _to_bytes(samples: NDArray[Any]) -> Grey:
    kind, width = samples.dtype.kind, samples.dtype.itemsize
    if kind == "u" and width <= 2:
        return samples if width == 1 else (samples >> 8).astype(np.uint8)
    if kind in "bf" and samples.min() >= 0 and samples.max() <= 1:
        return np.asarray(np.rint(samples * np.float32(255)), np.uint8)
    found = f" from {samples.min()} to {samples.max()}" if kind in "iuf" else ""
    raise InputError(
        f"pixels must be uint8, uint16, or floating point from 0 to 1, not {samples.dtype}{found}"
    )
