"""TIFF files: the first picture at full resolution, of any depth and photometric kind.

tifffile gives the samples exactly as they are stored, with the tags that say what they mean, and
this module applies those tags. Most camera raw files are TIFF files too, with a small preview in
front. They are refused, because their picture exists only once it has been developed.
"""

import logging
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from rcfc.errors import InputError
from rcfc.photos.formats import CAMERA_RAW
from rcfc.photos.orientation import upright
from rcfc.photos.samples import DAMAGED, Samples, check_size, from_array, from_inks, to_bytes

# Without a handler, Python prints tifffile's remarks on odd tags. A host's handlers still get them.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_PAGES_SEARCHED = 16
_MAX_CHANNELS = 8
_COLOUR_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}


def decode(file: BinaryIO) -> Samples:
    with tifffile.TiffFile(file) as tiff:
        page = _main_page(tiff)
        _check_readable(page, tiff.filehandle.size)
        if _needs_libtiff(page):
            from rcfc.photos import pillow_formats

            file.seek(0)
            return pillow_formats.decode_tiff(file)
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        values = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        return upright(_shown(page, values), int(page.tags.valueof("Orientation", 1)))


def _main_page(tiff: tifffile.TiffFile) -> TiffPage:
    pages = [page.aspage() for page in islice(tiff.pages, _PAGES_SEARCHED)]
    pages[1:1] = [page.aspage() for page in islice(pages[0].pages or (), _PAGES_SEARCHED)]
    mosaics = {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW}
    if any(page.is_dng or page.photometric in mosaics for page in pages):
        raise InputError(CAMERA_RAW)
    for page in pages:
        if not page.is_reduced and not page.is_mask:
            return page
    # Some programs mark their only picture as reduced. A cut file points on to a page it lacks.
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if len(pages) > 1 or "SubIFDs" in pages[0].tags or any(tiff.filehandle.read(4)):
        raise InputError("the file holds only a preview, and no picture that can be read")
    return pages[0]


def _check_readable(page: TiffPage, file_size: int) -> None:
    check_size(page.imagewidth, page.imagelength)
    check_size(page.tilewidth, page.tilelength)
    colours = _COLOUR_CHANNELS.get(page.photometric)
    kind = getattr(page.photometric, "name", page.photometric)
    if colours is None:
        raise InputError(f"unsupported TIFF: its photometric interpretation is {kind}")
    if not colours <= page.samplesperpixel <= _MAX_CHANNELS or page.imagedepth > 1:
        raise InputError(f"unsupported TIFF: it has {kind} samples of shape {page.shape}")
    if page.dtype is None:
        raise InputError(f"unsupported TIFF: its samples have {page.bitspersample} bits")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise InputError(f"unsupported TIFF: its compression is {name}")
    # tifffile paints the strips that a file lacks in black.
    strips = zip(page.dataoffsets, page.databytecounts, strict=True)
    if max(offset + count for offset, count in strips) > file_size:
        raise InputError(DAMAGED)


def _needs_libtiff(page: TiffPage) -> bool:
    """tifffile converts YCbCr only inside JPEG, and does not read all of the old JPEG scheme."""
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG:
        return True
    return page.compression == COMPRESSION.OJPEG


def _shown(page: TiffPage, values: NDArray[Any]) -> Samples:
    count = _COLOUR_CHANNELS[page.photometric]
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # The entries have 16 bits, but some old programs fill only the lower 8.
        palette = to_bytes(page.colormap.T, 16 if page.colormap.max() > 255 else 8)
        colour = palette[values[:, :, 0].astype(np.uint16, copy=False)]
    else:
        colour = _to_bytes(page, values[:, :, :count])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = 255 - colour
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        colour = from_inks(colour, page.iccprofile)
    elif page.photometric in {PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB}:
        colour = colour[:, :, :1]  # The lightness.
    # OpenCV writes RGBA without saying what the fourth sample is.
    unnamed = EXTRASAMPLE.UNASSALPHA if values.shape[2] == count + 1 else EXTRASAMPLE.UNSPECIFIED
    extra = page.extrasamples[0] if page.extrasamples else unnamed
    if extra == EXTRASAMPLE.UNSPECIFIED:
        return from_array(colour)
    opacity = _to_bytes(page, values[:, :, count : count + 1])
    if extra == EXTRASAMPLE.ASSOCALPHA:  # The colour is multiplied by the opacity already.
        return from_array(np.minimum(colour, opacity) + (255 - opacity))
    return from_array(np.dstack([colour, opacity]))


def _to_bytes(page: TiffPage, values: NDArray[Any]) -> Samples:
    # tifffile widens samples of unequal depths, such as 5-6-5, to fill their type.
    bits = page.bitspersample
    if values.dtype.kind == "u" and values.itemsize > 2 and values.max() < 1 << 24:
        bits = 0  # Counts from an instrument, which would all be black on the full scale.
    return to_bytes(values, bits if isinstance(bits, int) else None)
