"""Pixels of any depth and kind become the 8-bit grey or RGB samples that a viewer shows.

Every decoder ends here, so the rules are the same for every format. Samples that are 8-bit grey or
RGB already pass untouched. Deeper ones keep their top eight bits, and what is transparent is laid
on white. Signed samples, and floats outside 0 to 1, are refused: viewers disagree about their
black and white, so any choice of ours would be a guess.

Pillow is imported only where it is used, since most photos need nothing of it.
"""

import contextlib
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcfc.errors import InputError

Samples = NDArray[np.uint8]

MAX_PIXELS = 128_000_000
DAMAGED = "the photo is truncated or damaged"


def check_size(width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise InputError(f"the photo has {width} x {height} pixels; the limit is {limit:,} in all")


def from_array(pixels: NDArray[Any]) -> Samples:
    """Convert grey or RGB pixels, each with or without a last channel of opacity."""
    if not isinstance(pixels, np.ndarray):
        raise InputError(f"a photo is a path or a NumPy array, not {type(pixels).__name__}")
    if pixels.ndim < 2 or pixels.shape[2:] not in {(), (1,), (2,), (3,), (4,)} or not pixels.size:
        raise InputError(
            "a photo's array has the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    samples = np.atleast_3d(to_bytes(pixels))
    if samples.shape[2] in {2, 4}:
        samples = _on_white(samples[:, :, :-1], samples[:, :, -1:])
    return np.ascontiguousarray(samples[:, :, 0] if samples.shape[2] == 1 else samples)


def to_bytes(values: NDArray[Any], bits: int | None = None) -> Samples:
    """Scale samples to 8 bits. Integers fill their type, unless a file states fewer `bits`."""
    kind = values.dtype.kind
    if kind == "u" and (bits or values.itemsize <= 2):
        bits = bits or 8 * values.itemsize
        if bits < 8:
            return np.asarray(values.astype(np.uint16) * 255 // (2**bits - 1), np.uint8)
        return (values >> (bits - 8) if bits > 8 else values).astype(np.uint8, copy=False)
    if kind in "bf" and values.min() >= 0 and values.max() <= 1:
        return np.asarray(np.rint(values * np.float32(255)), np.uint8)
    found = f" from {values.min()} to {values.max()}" if kind in "iuf" else ""
    raise InputError(
        "unsupported samples: they must be uint8, uint16, or floating point from 0 to 1, "
        f"not {values.dtype}{found}"
    )


def from_inks(inks: Samples, profile: bytes | None) -> Samples:
    """Convert CMYK, in which 0 is no ink, to RGB: through its ICC profile if that is usable."""
    from PIL import Image, ImageCms

    image = Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes())
    if profile:
        with contextlib.suppress(OSError, ImageCms.PyCMSError):
            spaces = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *spaces, outputMode="RGB") or image
    return np.array(image.convert("RGB"))


def _on_white(colour: Samples, opacity: Samples) -> Samples:
    darkness = np.multiply(255 - colour, opacity, dtype=np.uint16)
    darkness += 127
    darkness //= 255
    return 255 - darkness.astype(np.uint8)
