"""The test photos, and views of them that are drawn from a seed (LVL-6).

A view shows a photo from another place and in other light, so no implementation can have seen it.
Only integers are drawn and computed, and the photos' samples are held to a hash. So a seed gives
the same pictures on every machine, which lets a saved run be planned again anywhere. For the same
reason nothing here may change once it is released.
"""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rcfc_vectors
from rcfc import InputError, Model
from rcfc.toolkit import kernel, read_samples
from rcfc_conformance.profiles.draws import Random, between, seeded

Samples = NDArray[np.uint8]

PHOTOS = Path(rcfc_vectors.__file__).with_name("pictures")
_SAMPLES_SHA256 = "f29185bb649fedf57bf43420394797847afd0c8c83ecffa12eabf4c34778d7b3"

# Steps in the photo, gains and bends are multiples of 1 / _ONE.
_ONE = 1 << 12
_LEAST_STEP, _MOST_STEP = _ONE * 3 // 4, _ONE * 6 // 5
_SLANT = _ONE // 10
_PERSPECTIVE = _ONE // 12
_LEAST_GAIN, _MOST_GAIN = _ONE * 7 // 10, _ONE * 11 // 10
_BEND = _ONE // 2
_NOISE = 3
# A place between two samples is rounded down to this many phases.
_PHASES = 32
_TAP_SUM = 2 * _PHASES**3


@cache
def photos() -> Mapping[str, Samples]:
    """The grey samples of each test photo, by its name."""
    found = {path.stem: read_samples(path) for path in PHOTOS.glob("*.jpg")}
    found = dict(sorted(found.items()))
    digest = hashlib.sha256(b"".join(samples.tobytes() for samples in found.values()))
    if digest.hexdigest() != _SAMPLES_SHA256:
        raise InputError(
            f"{PHOTOS}: the test pictures are damaged, or are decoded otherwise here, "
            "so this installation cannot measure the interoperable level"
        )
    return found


def view_of_photo(seed: str, purpose: str, number: int) -> tuple[str, Samples]:
    """A photo's name and a view of it. Rising numbers take the photos in turn."""
    name = list(photos())[number % len(photos())]
    return name, draw_view(photos()[name], seeded(seed, "view", purpose, number))


def budget_of_view(seed: str, model: Model, number: int) -> int:
    """Even views take the model's rates in turn, and odd ones any budget between those."""
    rates = (*model.point_bytes.values(), model.reference_bytes)
    if number % 2 == 0:
        return rates[number // 2 % len(rates)]
    return between(seeded(seed, "budget", model.name, number), min(rates), max(rates))


def draw_view(grey: Samples, rng: Random) -> Samples:
    """A picture of the same size: turned, zoomed, slanted, shifted, lit anew and with noise."""
    height, width = grey.shape
    cosine = sine = 0
    while not _LEAST_STEP**2 <= cosine**2 + sine**2 <= _MOST_STEP**2:
        cosine, sine = (between(rng, -_MOST_STEP, _MOST_STEP) for _ in range(2))
    stretch, shear = (between(rng, -_SLANT, _SLANT) for _ in range(2))
    tilt_x, tilt_y = (between(rng, -_PERSPECTIVE, _PERSPECTIVE) for _ in range(2))
    side = max(width, height)
    shift_x, shift_y = (between(rng, -side // 6, side // 6) * _ONE for _ in range(2))
    homography = [
        [(cosine + stretch) * side, (shear - sine) * side, shift_x * side],
        [(shear + sine) * side, (cosine - stretch) * side, shift_y * side],
        [tilt_x, tilt_y, _ONE * side],
    ]
    gains = [between(rng, _LEAST_GAIN, _MOST_GAIN) for _ in range(4)]
    levels = np.arange(256, dtype=np.int64)
    curve = levels * _ONE + between(rng, -_BEND, _BEND) * levels * (255 - levels) // 255
    view = np.empty(grey.shape, np.uint8)
    _warp(grey.copy(), np.array(homography, np.int64), _cubic_taps(), view)
    noise = rng.randint(-_NOISE, _NOISE + 1, grey.shape, np.int8)
    _relight(view, curve, np.array(gains, np.int64), noise)
    return view


def _cubic_taps() -> NDArray[np.int64]:
    """Catmull-Rom's four weights at each phase. Bilinear ones would leave every view blurred."""
    t, n = np.arange(_PHASES, dtype=np.int64), _PHASES
    return np.column_stack(
        [
            -(t**3) + 2 * n * t**2 - n**2 * t,
            3 * t**3 - 5 * n * t**2 + 2 * n**3,
            -3 * t**3 + 4 * n * t**2 + n**2 * t,
            t**3 - n * t**2,
        ]
    )


@kernel
def _mirrored(place: int, size: int) -> int:
    if 0 <= place < size:
        return place
    place %= 2 * size
    return min(place, 2 * size - 1 - place)


@kernel
def _warp(
    grey: Samples, homography: NDArray[np.int64], taps: NDArray[np.int64], view: Samples
) -> None:
    """The homography leads from the view to the photo, in half samples from their centres."""
    height, width = grey.shape
    for y in range(height):
        for x in range(width):
            across, down = 2 * x + 1 - width, 2 * y + 1 - height
            u = homography[0, 0] * across + homography[0, 1] * down + homography[0, 2]
            v = homography[1, 0] * across + homography[1, 1] * down + homography[1, 2]
            w = homography[2, 0] * across + homography[2, 1] * down + homography[2, 2]
            left, phase_x = divmod(((u + (width - 1) * w) * (_PHASES // 2)) // w, _PHASES)
            top, phase_y = divmod(((v + (height - 1) * w) * (_PHASES // 2)) // w, _PHASES)
            total = _TAP_SUM**2 // 2
            for i in range(4):
                row, along = _mirrored(top + i - 1, height), 0
                for j in range(4):
                    along += taps[phase_x, j] * int(grey[row, _mirrored(left + j - 1, width)])
                total += taps[phase_y, i] * along
            view[y, x] = min(max(total // _TAP_SUM**2, 0), 255)


@kernel
def _relight(
    view: Samples, curve: NDArray[np.int64], gains: NDArray[np.int64], noise: NDArray[np.int8]
) -> None:
    """Apply a tone curve, and a gain that runs evenly between those of the four corners."""
    height, width = view.shape
    for y in range(height):
        left = gains[0] + (gains[1] - gains[0]) * y // height
        right = gains[2] + (gains[3] - gains[2]) * y // height
        step = (right - left) * _ONE // width
        for x in range(width):
            lit = curve[view[y, x]] * (left + step * x // _ONE) // _ONE**2
            view[y, x] = min(max(lit + noise[y, x], 0), 255)
