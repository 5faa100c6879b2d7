"""JPEG files, decoded whole or refused.

libjpeg paints what a file lacks in grey and only warns, and most of its bindings drop the warning.
simplejpeg reports it, so an ordinary file costs one decode. It also has no settings that a host
program could change. We walk the markers ourselves for what no decoder tells: the metadata, and
whether all the scans of a progressive file are there. The walk also drops the harmless flaws that
cameras write, at which a strict decoder would stop.

For speed, a colour file gives its luma alone, and a large one is decoded at a half, a quarter or an
eighth of its size.
"""

import re
import struct
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from rcfc.core.features import MAX_SIDE
from rcfc.errors import InputError
from rcfc.photos.orientation import stated_orientation, upright
from rcfc.photos.samples import DAMAGED, Samples, check_size, from_array, from_inks, to_bytes

# Above the limit of other formats: at an eighth of its size, a 200-megapixel photo is cheap.
MAX_JPEG_PIXELS = 256_000_000

# Markers, from table B.1 of ITU-T T.81.
_END, _SCAN, _APP1, _APP2 = 0xD9, 0xDA, 0xE1, 0xE2
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = {0xC0, 0xC1, 0xC9}, {0xC2, 0xCA}, {0xC3}
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # One that starts a segment, or the end.
_SCAN_END = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Any marker but a restart.
_END_MARKER = b"\xff\xd9"
_COEFFICIENTS = 64
_WHOLE_SPECTRUM = bytes([0, 63, 0])
_ZEROS_KEPT = 2  # The coded data itself may end in a zero or two.

_ROWS_MISSING = f"{DAMAGED} (its last rows are missing)"
# Coded data for any restart interval that a decoder may be waiting for.
_FILLER = b"".join(bytes(range(85, 149)) + bytes([0xFF, 0xD0 + (n % 8)]) for n in range(9))

Decoder = Callable[[bytes], NDArray[Any]]


class _Frame(NamedTuple):
    process: int
    """The marker of the frame header."""
    bits: int
    height: int
    width: int
    components: int


def decode(file: BinaryIO) -> Samples:
    frame, coded, metadata = _split(file.read())

    def labelled(label: bytes) -> list[bytes]:
        return [body[len(label) :] for body in metadata if body.startswith(label)]

    pixels = to_bytes(_pixels(frame, coded), frame.bits)
    if frame.components == 4:
        # Each piece of a profile starts with its number and their count. Inks are stored inverted.
        pieces = sorted(labelled(b"ICC_PROFILE\0"))
        pixels = from_inks(255 - pixels, b"".join(piece[2:] for piece in pieces))
    exif = b"".join(labelled(b"Exif\0\0"))
    xmp = b"".join(labelled(b"http://ns.adobe.com/xap/1.0/\0"))
    return upright(from_array(pixels), stated_orientation(exif, xmp))


def _split(data: bytes) -> tuple[_Frame, bytes, list[bytes]]:
    """Return the frame header, a tidy file up to the end of its last scan, and the metadata.

    The last scan is the one that finishes every coefficient of every component. So a file that was
    cut between two scans is refused, and it does not matter what follows: some phones write no end
    marker, and many add data of their own.
    """
    frame: _Frame | None = None
    kept, metadata = [data[:2]], []
    finished: set[tuple[int, int]] = set()
    stop = 2
    while (found := _MARKER.search(data, stop)) and (marker := found[0][1]) != _END:
        stop = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        start, body = data[found.start() : found.end() + 2], data[found.end() + 2 : stop]
        if marker in {_APP1, _APP2}:
            metadata.append(body)
        elif marker != _SCAN or frame is None:
            frame = _frame(marker, body) if marker in _FRAMES else frame
            kept += start, body
        else:
            if frame.process in _SEQUENTIAL:
                body = body[:-3] + _WHOLE_SPECTRUM  # Some phones leave these fields zero.
            end = _SCAN_END.search(data, stop)
            kept += start, body, data[stop : end.start()] if end else _unpadded(data[stop:])
            finished |= _finished_by(body, frame)
            if len(finished) >= _COEFFICIENTS * frame.components and stop <= len(data):
                return frame, b"".join(kept), metadata
    raise InputError(f"{DAMAGED} (it ends before its last scan)")


def _frame(marker: int, header: bytes) -> _Frame:
    frame = _Frame(marker, *struct.unpack_from(">BHHB", header))
    check_size(frame.width, frame.height, MAX_JPEG_PIXELS)
    if marker not in _SEQUENTIAL | _PROGRESSIVE | _LOSSLESS:
        raise InputError("unsupported JPEG: it is hierarchical, or lossless with arithmetic coding")
    if not frame.height:
        raise InputError("unsupported JPEG: its header leaves the height open")
    if frame.components not in {1, 3, 4}:
        raise InputError(f"unsupported JPEG: it has {frame.components} components")
    return frame


def _finished_by(scan_header: bytes, frame: _Frame) -> set[tuple[int, int]]:
    """The components and coefficients of which a scan sends the lowest bit (T.81, B.2.3)."""
    progressive = frame.process in _PROGRESSIVE
    first, last, approximation = scan_header[-3:] if progressive else _WHOLE_SPECTRUM
    if approximation & 15:
        return set()
    return set(product(scan_header[1:-3:2], range(first, last + 1)))


def _pixels(frame: _Frame, coded: bytes) -> NDArray[Any]:
    if frame.bits != 8 or frame.process in _LOSSLESS:
        return _unless_cut(_rare_decoder(frame), coded)
    longer_side = max(frame.width, frame.height)
    divisor = next((n for n in (8, 4, 2) if longer_side // n >= MAX_SIDE), 1)
    decoder = partial(_scaled, frame, divisor)
    try:
        return decoder(coded + _END_MARKER, strict=True)
    except ValueError as error:
        complaint = str(error).lower()
    if "premature end" in complaint or "instead of rst" in complaint:
        raise InputError(_ROWS_MISSING)
    if "extraneous bytes" in complaint:  # Cameras do write some after a scan.
        return _unless_cut(partial(decoder, strict=False), _unpadded(coded))
    if "corrupt" in complaint:
        raise InputError(f"{DAMAGED} (its coded data is corrupt)")
    return _unless_cut(_rare_decoder(frame), coded)


def _unpadded(coded: bytes) -> bytes:
    """Drop the zeros that stand for the unwritten rest of a file, and would decode as a pattern."""
    return coded[: len(coded.rstrip(b"\0")) + _ZEROS_KEPT]


def _scaled(frame: _Frame, divisor: int, data: bytes, strict: bool) -> NDArray[Any]:
    pixels: NDArray[Any] = simplejpeg.decode_jpeg(
        data,
        colorspace="CMYK" if frame.components == 4 else "GRAY",
        min_height=-(-frame.height // divisor),
        min_width=-(-frame.width // divisor),
        strict=strict,
    )
    # A last row or column that is partly the encoder's padding would stretch the picture.
    return pixels[: max(1, frame.height // divisor), : max(1, frame.width // divisor)]


def _rare_decoder(frame: _Frame) -> Decoder:
    """A decoder for what simplejpeg lacks: 12 bits, lossless coding and odd headers."""
    from imagecodecs import jpeg8_decode

    check_size(frame.width, frame.height)
    return partial(jpeg8_decode, outcolorspace="CMYK" if frame.components == 4 else None)


def _unless_cut(decoder: Decoder, coded: bytes) -> NDArray[Any]:
    """Decode with a decoder that tells of no cut: only a cut file changes when data is added."""
    pixels = decoder(coded + _END_MARKER)
    if not np.array_equal(pixels, decoder(coded + _FILLER + _END_MARKER)):
        raise InputError(_ROWS_MISSING)
    return pixels
