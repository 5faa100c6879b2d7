"""Photos to SIFT features. Informative: nothing here is bit-exact across machines.

Importing this package is cheap; OpenCV and Pillow load when the first photo is read.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from rcfc.core.features import Features

__all__ = ["MAX_FEATURES", "MAX_SIDE", "PHOTO_SUFFIXES", "Photo", "extract", "read_grey"]

Photo: TypeAlias = "str | os.PathLike[str] | NDArray[Any]"

MAX_SIDE = 640
MAX_FEATURES = 300

# Lower case. They only pick files out of a folder: a file's content decides how it is decoded.
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic"}
    | {".heif", ".hif", ".bmp", ".gif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"}
)


def read_grey(photo: Photo) -> NDArray[np.uint8]:
    """Return the reduced picture: upright, grey and at most 640 pixels a side.

    `photo` is a path, or an array of shape (height, width) or (height, width, channels) in grey,
    RGB or RGBA order. Its type is uint8, uint16, bool, or floating point from 0 to 1.
    Raises InputError for anything that is not a whole picture within the pixel limit.
    """
    from rcfc.photos import pictures

    if isinstance(photo, str | os.PathLike):
        return pictures.from_file(photo, MAX_SIDE)
    return pictures.from_array(photo, MAX_SIDE)


def extract(photo: Photo) -> Features:
    """Return the at most 300 most relevant SIFT features of a photo, best first.

    `photo` is as for `read_grey`, and keypoints are positions in the picture which that returns.
    A photo without texture gives no features, which is not an error.
    """
    from rcfc.photos import sift

    return sift.describe(read_grey(photo), MAX_FEATURES)
