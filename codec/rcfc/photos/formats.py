"""Which decoder reads an image file.

The first bytes decide, never the name. A decoder is imported when its first file arrives, so a
folder of JPEG files loads nothing else. Whatever goes wrong becomes an InputError that names the
file, and that tells a kind of file which we do not read from a damaged one.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO

from rcfc.errors import InputError
from rcfc.photos.samples import DAMAGED, Samples

MAX_FILE_BYTES = 2 << 30
CAMERA_RAW = (
    "unsupported: a camera raw file, which holds sensor data and at most a preview; "
    "develop it to JPEG, PNG or TIFF first"
)

_SIGNATURE_BYTES = 64
_ANOTHER = "save the picture as JPEG, PNG or TIFF"
# These come first, since some of them also look like TIFF or HEIF.
_REFUSALS = {
    rb"II\*\0....(CR\x02|IIII)|II(RO|RS|U\0|\x1a\0)|MMOR": CAMERA_RAW,
    rb"FUJIFILM|FOVb|\0MRM|....ftypcrx": CAMERA_RAW,
    rb"\xff\x0a|\0\0\0\x0cJXL ": f"unsupported format JPEG XL; {_ANOTHER}",
    rb"\xff\xd8\xff\xf7": f"unsupported format JPEG-LS; {_ANOTHER}",
    rb"II\xbc": f"unsupported format JPEG XR; {_ANOTHER}",
    rb"8BPS": f"unsupported format PSD; {_ANOTHER}",
    rb"v/1\x01": f"unsupported format OpenEXR; {_ANOTHER}",
    rb"P[7F]\s": f"unsupported format PAM or colour PFM; {_ANOTHER}",
    rb"....ftyp(isom|mp4|qt  |3gp|M4V)(?!.*(avif|mif1))": "a video, not a photo",
}
_DECODERS = {
    rb"\xff\xd8": "jpeg:decode",
    rb"\x89PNG\r\n\x1a\n": "png:decode",
    rb"II[*+]\0|MM\0[*+]": "tiff:decode",
    rb"....ftyp(....)*avi[fs]": "heif:decode_avif",
    rb"....ftyp": "heif:decode_heic",
    rb"RIFF....WEBP": "pillow_formats:decode_webp",
    rb"GIF8[79]a": "pillow_formats:decode_gif",
    rb"BM.{13}\0\0\0": "pillow_formats:decode_bmp",
    rb"P[1-6f]\s": "pillow_formats:decode_pnm",
    rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ": "pillow_formats:decode_jpeg2000",
}


def from_file(path: str | os.PathLike[str]) -> Samples:
    try:
        with Path(path).open("rb") as file:
            decode = _decoder(file.read(_SIGNATURE_BYTES))
            if file.seek(0, os.SEEK_END) > MAX_FILE_BYTES:
                raise InputError(f"larger than {MAX_FILE_BYTES:,} bytes, the limit for a photo")
            file.seek(0)
            return decode(file)
    except ImportError:
        raise  # A broken installation is no fault of the photo.
    except Exception as error:  # The decoders report damage with a dozen unrelated types.
        raise InputError(f"{os.fspath(path)}: {_cause(error)}") from error


def _decoder(start: bytes) -> Callable[[BinaryIO], Samples]:
    for signature, cause in _REFUSALS.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(cause)
    for signature, name in _DECODERS.items():
        if re.match(signature, start, re.DOTALL):
            decoder: Callable[[BinaryIO], Samples] = resolve_name(f"rcfc.photos.{name}")
            return decoder
    raise InputError(
        "not a photo in a known format (JPEG, PNG, WebP, TIFF, AVIF, HEIC...), or damaged"
    )


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "not enough memory to decode the photo"
    if isinstance(error, NotImplementedError):
        return f"unsupported: {error}"
    if type(error).__name__ == "DecompressionBombError":  # By name, so as not to import Pillow.
        return f"the photo is over Pillow's limit: {error}"
    # Not the decoder's words: for a cut AVIF they blame a missing codec.
    return getattr(error, "strerror", None) or DAMAGED
