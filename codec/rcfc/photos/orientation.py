"""Which way up a photo is meant to be seen.

Cameras store the rows as the sensor gave them, and record one of the eight orientations of Exif.
Like a viewer, we do without metadata that cannot be read.
"""

import contextlib
import re
import struct

import numpy as np

from rcfc.photos.samples import Samples

_ORIENTATION_TAG = 274
_ENTRY_BYTES = 12
_LONG = 4


def stated_orientation(exif: bytes, xmp: bytes = b"") -> int:
    """Return the orientation in an Exif block, or else in an XMP packet, or else 1 for upright.

    Pillow's Exif parser is not used because it warns of flaws in tags that we do not need, and a
    warning cannot be silenced without changing the filters of every thread in the host program.
    """
    exif = exif.removeprefix(b"Exif\0\0")
    order = "<" if exif.startswith(b"II") else ">"
    with contextlib.suppress(struct.error):
        (directory,) = struct.unpack_from(f"{order}I", exif, 4)
        (count,) = struct.unpack_from(f"{order}H", exif, directory)
        for entry in range(directory + 2, directory + 2 + count * _ENTRY_BYTES, _ENTRY_BYTES):
            tag, kind = struct.unpack_from(f"{order}HH", exif, entry)
            if tag == _ORIENTATION_TAG:
                value = order + ("I" if kind == _LONG else "H")
                return int(struct.unpack_from(value, exif, entry + 8)[0])
    found = re.search(rb"tiff:Orientation(?:=[\"']|>)(\d)", xmp)
    return int(found[1]) if found else 1


def upright(samples: Samples, orientation: int) -> Samples:
    if orientation == 1:
        return samples
    from PIL import Image, ImageOps

    image = Image.fromarray(samples)
    image.getexif()[_ORIENTATION_TAG] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return np.array(image)
