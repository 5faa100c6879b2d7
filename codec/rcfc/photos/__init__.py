"""Photos to features: a file is decoded to samples, and the normative extractor takes those.

Decoding is informative, and a lossy file may give other samples with another decoder. From the
samples on, every bit is specified.

Importing this package is cheap; a decoder loads when the first photo of its format is read.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from rcfc.core.features import Features

__all__ = [
    "EXTRACTOR",
    "PHOTO_SUFFIXES",
    "Photo",
    "extract",
    "read_grey",
    "read_samples",
]

Photo: TypeAlias = "str | os.PathLike[str] | NDArray[Any]"

EXTRACTOR = "rcfc-pic-1"
"""Indexes record this name. It changes whenever `extract` gives other features."""

# Lower case. They only pick files out of a folder: a file's content decides how it is decoded.
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic"}
    | {".heif", ".hif", ".bmp", ".gif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"}
)


def read_samples(photo: Photo) -> NDArray[np.uint8]:
    """Return the upright 8-bit samples of a photo: grey (height, width) or RGB (height, width, 3).

    `photo` is a path, or an array of shape (height, width) or (height, width, channels) in grey,
    RGB or RGBA order. Its type is uint8, uint16, bool, or floating point from 0 to 1.
    The picture has its full size, except that a JPEG gives its luma and may be scaled down, never
    to less than 640 pixels on the longer side.
    Raises InputError for anything that is not a whole picture within the pixel limit.
    """
    from rcfc.photos import formats, samples

    if isinstance(photo, str | os.PathLike):
        return formats.from_file(photo)
    return samples.from_array(photo)


def read_grey(photo: Photo) -> NDArray[np.uint8]:
    """Return the reduced picture: the samples of `read_samples`, grey and at most 640 a side."""
    samples = read_samples(photo)
    from rcfc.core import extractor

    # A copy, since samples that need no change may be the caller's own, or read-only.
    return extractor.reduce_picture(extractor.to_grey(samples)).copy()


def extract(photo: Photo) -> Features:
    """Return the at most 300 features of a photo, best first, exactly as specified (PIC).

    `photo` is as for `read_samples`, and keypoints are positions in the picture of `read_grey`.
    A photo without texture gives no features, which is not an error.
    """
    samples = read_samples(photo)
    from rcfc.core import extractor
    from rcfc.photos import first_use  # noqa: F401 (the import is what matters)

    return extractor.extract(samples)
