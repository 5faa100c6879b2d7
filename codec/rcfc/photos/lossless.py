"""Whether a picture file holds the samples themselves, at which the specification begins (PIC-1).

From such a file every decoder takes the same samples. Any other leaves a decoder some choice: how
to decompress, to cut deeper samples, to fill what is transparent, or whether to turn the picture.
The answer errs toward no, since a wrong yes would let a right encoder be failed.
"""

import re
from pathlib import Path

import numpy as np

from rcfc.files import PathLike
from rcfc.photos import png

_GAP = rb"(?:\s|#[^\r\n]*+)++"
_NETPBM_OF_BYTES = re.compile(rb"P[2356]" + (_GAP + rb"\d+") * 2 + _GAP + rb"255\s")


def holds_samples(path: PathLike) -> bool:
    """For a file that `read_samples` can read."""
    data = Path(path).read_bytes()
    if not data.startswith(b"\x89PNG"):
        return bool(_NETPBM_OF_BYTES.match(data))
    pixels, orientation = png.stored_pixels(data)
    is_opaque = pixels.shape[2:] in ((), (3,)) or pixels[..., -1].min() == 255
    return bool(pixels.dtype == np.uint8 and is_opaque and orientation == 1)
