"""Samples of any size to a grey picture of at most 640 pixels a side: clauses PIC-1 to PIC-3."""

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import MAX_SIDE
from rcfc.errors import InputError
from rcfc.jit import kernel

Picture = NDArray[np.uint8]

MAX_PIXELS = 1 << 28
_LONGEST_ROW = 1 << 20


def to_grey(samples: Picture) -> Picture:
    """The luma of RGB samples, or grey samples as they are (PIC-1, PIC-2)."""
    if samples.dtype != np.uint8 or samples.ndim < 2 or samples.shape[2:] not in {(), (3,)}:
        raise InputError(
            "samples are uint8 of shape (height, width) or (height, width, 3), "
            f"not {samples.dtype} of shape {samples.shape}"
        )
    height, width = samples.shape[:2]
    if not 1 <= width * height <= MAX_PIXELS:
        raise InputError(f"a picture has 1 to {MAX_PIXELS:,} pixels, not {width} x {height}")
    if samples.ndim == 2:
        return samples
    grey = np.empty((height, width), np.uint8)
    _luma(for_reading(samples).ravel(), grey.ravel())
    return grey


def reduced_size(width: int, height: int) -> tuple[int, int]:
    longer = max(width, height, MAX_SIDE)
    columns, rows = ((side * MAX_SIDE + (longer >> 1)) // longer for side in (width, height))
    return max(columns, 1), max(rows, 1)


def reduce_picture(grey: Picture) -> Picture:
    """Each pixel of the result is the mean of the area that it covers (PIC-3)."""
    shape = reduced_size(grey.shape[1], grey.shape[0])[::-1]
    if shape == grey.shape:
        return grey
    reduced = np.empty(shape, np.uint8)
    if len(reduced) == 1 and grey.shape[1] > _LONGEST_ROW:
        # The kernel's working memory is a row, so a strip is reduced as a column.
        return reduce_picture(grey.T).T
    _average_areas(for_reading(grey), reduced)
    return reduced


def for_reading(picture: Picture) -> Picture:
    """The one type of array that the kernels take, so that Numba compiles each of them once."""
    view = np.ascontiguousarray(picture).view()
    view.flags.writeable = False
    return view


@kernel
def _luma(rgb: Picture, grey: Picture) -> None:
    for n in range(len(grey)):
        red, green, blue = int(rgb[3 * n]), int(rgb[3 * n + 1]), int(rgb[3 * n + 2])
        grey[n] = (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16


@kernel
def _average_areas(grey: Picture, reduced: Picture) -> None:
    height, width = grey.shape
    rows, columns = reduced.shape
    area = width * height
    sums = np.empty(width, np.int64)
    for row in range(rows):
        top, bottom = row * height, (row + 1) * height
        for x in range(width):
            sums[x] = 0
        for y in range(top // rows, (bottom + rows - 1) // rows):
            overlap = min(bottom, (y + 1) * rows) - max(top, y * rows)
            for x in range(width):
                sums[x] += overlap * int(grey[y, x])
        # A pixel of `grey` is `columns` units wide, and one of `reduced` is `width` units.
        column, missing, value = 0, width, area >> 1
        for x in range(width):
            if missing > columns:
                value += columns * sums[x]
                missing -= columns
            else:
                reduced[row, column] = (value + missing * sums[x]) // area
                value = (area >> 1) + (columns - missing) * sums[x]
                missing += width - columns
                column += 1
