"""JPEG files, decoded whole or refused.

libjpeg paints what a file lacks in grey and only warns, and most of its bindings drop the warning.
simplejpeg reports it, so an ordinary file costs one decode. It also has no settings that a host
program could change. We walk the markers ourselves for what no decoder tells: the metadata, and
whether all the scans of a progressive file are there.

For speed, a colour file gives its luma alone, and a large one is decoded at a half, a quarter or an
eighth of its size.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from rcfc.errors import InputError
from rcfc.photos import MAX_SIDE
from rcfc.photos.orientation import stated_orientation, upright
from rcfc.photos.samples import DAMAGED, Samples, check_size, from_array, from_inks, to_bytes

# Above the limit of other formats: at an eighth of its size, a 200-megapixel photo is cheap.
MAX_JPEG_PIXELS = 256_000_000

# Markers, from table B.1 of ITU-T T.81.
_END, _SCAN, _APP1, _APP2 = 0xD9, 0xDA, 0xE1, 0xE2
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = {0xC0, 0xC1, 0xC9}, {0xC2, 0xCA}, {0xC3}
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # Not the restart markers inside a scan.
_END_MARKER = b"\xff\xd9"

_ROWS_MISSING = f"{DAMAGED} (its last rows are missing)"
# Coded data for any restart interval that a decoder may be waiting for.
_FILLER = b"".join(bytes(64) + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8)) + bytes(64)

Decoder = Callable[[bytes], NDArray[Any]]


@dataclass(frozen=True)
class _Layout:
    process: int
    """The marker of the frame header."""
    bits: int
    height: int
    width: int
    components: int
    segments: dict[int, list[bytes]]
    end: int
    """Where the coded data ends."""

    def metadata(self, marker: int, label: bytes) -> list[bytes]:
        return [body[len(label) :] for body in self.segments[marker] if body.startswith(label)]


def decode(file: BinaryIO) -> Samples:
    data = file.read()
    layout = _read_layout(data)
    _check_scans(layout)
    pixels = to_bytes(_pixels(data[: layout.end], layout), layout.bits)
    if layout.components == 4:
        # Each piece of a profile starts with its number and their count. Inks are stored inverted.
        pieces = sorted(layout.metadata(_APP2, b"ICC_PROFILE\0"))
        pixels = from_inks(255 - pixels, b"".join(piece[2:] for piece in pieces))
    exif = b"".join(layout.metadata(_APP1, b"Exif\0\0"))
    xmp = b"".join(layout.metadata(_APP1, b"http://ns.adobe.com/xap/1.0/\0"))
    return upright(from_array(pixels), stated_orientation(exif, xmp))


def _read_layout(data: bytes) -> _Layout:
    segments: dict[int, list[bytes]] = defaultdict(list)
    position = 2
    while (found := _MARKER.search(data, position)) and found[0][1] != _END:
        position = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        segments[found[0][1]].append(data[found.end() + 2 : position])
    # Some phones write no end marker. Zeros in its place are the unwritten rest of a cut file.
    end = found.start() if found else len(data.rstrip(b"\0")) + data.endswith(b"\0")
    frames = [marker for marker in segments if marker in _FRAMES]
    if not frames:
        raise InputError(f"{DAMAGED} (it has no frame header)")
    bits, height, width, components = struct.unpack_from(">BHHB", segments[frames[0]][0])
    check_size(width, height, MAX_JPEG_PIXELS)
    if frames[0] not in _SEQUENTIAL | _PROGRESSIVE | _LOSSLESS:
        raise InputError("unsupported JPEG: it is hierarchical, or lossless with arithmetic coding")
    if not height:
        raise InputError("unsupported JPEG: its header leaves the height open")
    if components not in {1, 3, 4}:
        raise InputError(f"unsupported JPEG: it has {components} components")
    return _Layout(frames[0], bits, height, width, components, segments, end)


def _check_scans(layout: _Layout) -> None:
    """Refuse a file that was cut between two scans, which libjpeg takes for a whole one."""
    finished: set[tuple[int, int]] = set()
    for header in layout.segments[_SCAN]:
        first, last, approximation = header[-3:] if layout.process in _PROGRESSIVE else (0, 63, 0)
        if (approximation & 15) == 0:
            finished.update((c, k) for c in header[1:-3:2] for k in range(first, last + 1))
    if len(finished) < 64 * layout.components:
        raise InputError(f"{DAMAGED} (its last scans are missing)")


def _pixels(coded: bytes, layout: _Layout) -> NDArray[Any]:
    if layout.bits != 8 or layout.process in _LOSSLESS:
        return _unless_cut(_rare_decoder(layout), coded)
    longer_side = max(layout.width, layout.height)
    divisor = next((n for n in (8, 4, 2) if longer_side // n >= MAX_SIDE), 1)
    decoder = partial(_scaled, layout, divisor)
    try:
        return decoder(coded + _END_MARKER, strict=True)
    except ValueError as error:
        complaint = str(error).lower()
    if "premature end" in complaint or "instead of rst" in complaint:
        raise InputError(_ROWS_MISSING)
    if "corrupt" in complaint and "extraneous bytes" not in complaint:
        raise InputError(f"{DAMAGED} (its coded data is corrupt)")
    if "subsampling" in complaint:
        return _unless_cut(_rare_decoder(layout), coded)
    # What is left are flaws that cameras really write and viewers pass over, such as stray bytes.
    return _unless_cut(partial(decoder, strict=False), coded)


def _scaled(layout: _Layout, divisor: int, data: bytes, strict: bool) -> NDArray[Any]:
    pixels: NDArray[Any] = simplejpeg.decode_jpeg(
        data,
        colorspace="CMYK" if layout.components == 4 else "GRAY",
        min_height=-(-layout.height // divisor),
        min_width=-(-layout.width // divisor),
        strict=strict,
    )
    # A last row or column that is partly the encoder's padding would stretch the picture.
    return pixels[: max(1, layout.height // divisor), : max(1, layout.width // divisor)]


def _rare_decoder(layout: _Layout) -> Decoder:
    """A decoder for what simplejpeg lacks: 12 bits, lossless coding and odd sampling factors."""
    from imagecodecs import jpeg8_decode

    check_size(layout.width, layout.height)
    return partial(jpeg8_decode, outcolorspace="CMYK" if layout.components == 4 else None)


def _unless_cut(decoder: Decoder, coded: bytes) -> NDArray[Any]:
    """Decode with a decoder that tells of no cut: only a cut file changes when data is added."""
    pixels = decoder(coded + _END_MARKER)
    if not np.array_equal(pixels, decoder(coded + _FILLER + _END_MARKER)):
        raise InputError(_ROWS_MISSING)
    return pixels
