"""Square grids of samples around a keypoint, turned to any angle: clause PIC-9."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcfc.core.extractor.lanes import (
    LANES,
    Lanes,
    high_product,
    load,
    load_pairs,
    narrow,
    part,
    store,
)
from rcfc.core.extractor.pyramid import Layout, Samples

TURN = 256
_QUARTER_WAVE = (
    0, 25, 50, 75, 100, 125, 150, 175, 200, 224, 249, 273, 297, 321, 345, 369, 392, 415, 438,
    460, 483, 505, 526, 548, 569, 590, 610, 630, 650, 669, 688, 706, 724, 742, 759, 775, 792,
    807, 822, 837, 851, 865, 878, 891, 903, 915, 926, 936, 946, 955, 964, 972, 980, 987, 993,
    999, 1004, 1009, 1013, 1016, 1019, 1021, 1023, 1024, 1024,
)  # fmt: skip
_HALF_WAVE = np.array(_QUARTER_WAVE + _QUARTER_WAVE[-2:0:-1], np.int32)
SINES = np.concatenate([_HALF_WAVE, -_HALF_WAVE])
COSINES = np.roll(SINES, -TURN // 4)


def grid(radius: int, stride: int) -> NDArray[np.int32]:
    """The columns, then the rows, of a patch's samples, counted from its centre.

    The rows of the patch lie `stride` apart, and spare places fill up the last lanes.
    """
    size = (2 * radius + 1) * stride
    rows, columns = np.divmod(np.arange(size + -size % LANES, dtype=np.int32), stride)
    return np.array(np.minimum([columns, rows], 2 * radius) - radius, np.int32)


@part
def sample_patch(
    samples: Samples,
    layout: Layout,
    number: int,
    octave: int,
    keypoint: Any,
    angle: int,
    places: NDArray[np.int32],
    patch: Samples,
) -> None:
    """Fill `patch` at the `places` of a grid, from a picture that has the size of `octave`.

    A sample outside the picture is −1.
    """
    start, width, height, stride = layout[number]
    cosine = (3 * keypoint["sigma"] * int(COSINES[angle])) >> (7 + octave)
    sine = (3 * keypoint["sigma"] * int(SINES[angle])) >> (7 + octave)
    centre_x, centre_y = keypoint["x"] << (10 - octave), keypoint["y"] << (10 - octave)
    count = places.shape[1]
    for n in range(0, count, LANES):
        u, v = load(places, n), load(places, count + n)
        x, y = u * cosine - v * sine + centre_x, u * sine + v * cosine + centre_y
        column, row = x >> 15, y >> 15
        outside = (x | y | (-column + (width - 2)) | (-row + (height - 2))) >> 31
        corner = ((row * stride + column) & ~outside) + start
        across, down = narrow(x) & 0x7FFF, narrow(y) & 0x7FFF
        top, bottom = load_pairs(samples, corner), load_pairs(samples, corner + stride)
        top = _between(narrow(top), narrow(top >> 16), across)
        bottom = _between(narrow(bottom), narrow(bottom >> 16), across)
        store(patch, n, _between(top, bottom, down) | narrow(outside))


@part
def _between(first: Lanes, second: Lanes, fraction: Lanes) -> Lanes:
    return first + high_product((second - first) << 1, fraction)
