"""Photos to SIFT features. Informative: nothing here is bit-exact across machines.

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
    "MAX_FEATURES",
    "MAX_SIDE",
    "PHOTO_SUFFIXES",
    "Photo",
    "extract",
    "read_grey",
    "read_samples",
]

Photo: TypeAlias = "str | os.PathLike[str] | NDArray[Any]"

EXTRACTOR = "opencv-sift"
"""Indexes record this name. It changes whenever `extract` gives other features."""

MAX_SIDE = 640
MAX_FEATURES = 300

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
    import cv2
    import numpy as np
    from PIL import Image

    grey = np.asarray(Image.fromarray(read_samples(photo)).convert("L"))
    scale = min(1.0, MAX_SIDE / max(grey.shape))
    size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)


def extract(photo: Photo) -> Features:
    """Return the at most 300 most relevant SIFT features of a photo, best first.

    `photo` is as for `read_samples`, and keypoints are positions in the picture of `read_grey`.
    A photo without texture gives no features, which is not an error.
    """
    from rcfc.photos import sift

    return sift.describe(read_grey(photo), MAX_FEATURES)
