"""A picture inside a request, in a stored case, and as a file.

A request always holds every sample, so an adapter has one way to read a picture. A stored case may
hold only a `tile`, which is magnified and repeated to fill the picture. That keeps a picture of
many megapixels small in vector files and bundles.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rcfc.toolkit import MAX_PIXELS, encode_png, to_grey
from rcfc_conformance.protocol.messages import Fields, Hex

Samples = NDArray[np.uint8]
"""Of shape (height, width) for grey, or (height, width, 3) for red, green and blue."""


@dataclass(frozen=True, eq=False)
class Tiled:
    """A picture in which each pixel of `tile` is a square of `zoom` pixels, repeated to fill it."""

    tile: Samples
    width: int
    height: int
    zoom: int = 1

    @property
    def samples(self) -> Samples:
        if self.width * self.height > MAX_PIXELS:
            raise ValueError(f"a picture has at most {MAX_PIXELS:,} pixels")
        rows = np.arange(self.height) // self.zoom % self.tile.shape[0]
        columns = np.arange(self.width) // self.zoom % self.tile.shape[1]
        filled: Samples = self.tile.take(columns, axis=1).take(rows, axis=0)
        return filled


Picture = Samples | Tiled


def picture_fields(picture: Picture) -> dict[str, object]:
    """The fields with which a case stores a picture."""
    if isinstance(picture, Tiled):
        rows, columns = picture.tile.shape[:2]
        tile = {"width": columns, "height": rows, "zoom": picture.zoom}
        whole = {"width": picture.width, "height": picture.height, "tile": tile}
        return picture_fields(picture.tile) | whole
    height, width, channels = np.atleast_3d(picture).shape
    return {"width": width, "height": height, "channels": channels, "samples": _as_hex(picture)}


def picture_of(fields: Fields) -> Picture:
    held = fields.get("tile", fields)
    shape = (held["height"], held["width"], *([3] if fields["channels"] == 3 else []))
    samples = np.frombuffer(bytes.fromhex(fields["samples"]), np.uint8).reshape(shape)
    if held is fields:
        return samples
    return Tiled(samples, fields["width"], fields["height"], held["zoom"])


def samples_of(fields: Fields) -> Samples:
    """The whole picture of a request or of a stored case."""
    picture = picture_of(fields)
    return picture.samples if isinstance(picture, Tiled) else picture


def without_tile(stored: Fields) -> Fields:
    if "tile" not in stored:
        return stored
    request = {name: value for name, value in stored.items() if name != "tile"}
    return request | {"samples": _as_hex(samples_of(stored))}


def _as_hex(samples: Samples) -> Hex:
    return samples.tobytes().hex()


def _as_pgm(request: Fields) -> bytes:
    return _as_netpbm("P5", to_grey(samples_of(request)))


def _as_ppm(request: Fields) -> bytes:
    """Three equal channels give that same grey (PIC-2), so the answer does not change."""
    samples = np.atleast_3d(samples_of(request))
    return _as_netpbm("P6", np.broadcast_to(samples, (*samples.shape[:2], 3)))


def _as_netpbm(magic: str, samples: Samples) -> bytes:
    return f"{magic}\n{samples.shape[1]} {samples.shape[0]}\n255\n".encode() + samples.tobytes()


PICTURE_FORMS: Mapping[str, Callable[[Fields], bytes]] = {
    "png": lambda request: encode_png(samples_of(request)),
    "pgm": _as_pgm,
    "ppm": _as_ppm,
}
