"""Pictures that are drawn with integers alone, so that a seed gives the same samples everywhere.

Each function takes a generator, a width and a height, and gives a grey picture of one kind.
"""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from rcfc_conformance.profiles.draws import Random, between
from rcfc_conformance.profiles.picture_encoder.samples import Samples, Tiled

Painter = Callable[[Random, int, int], Samples]


def noise(rng: Random, width: int, height: int) -> Samples:
    return rng.randint(0, 256, (height, width), np.int64).astype(np.uint8)


def flat(width: int, height: int, grey: int) -> Samples:
    return np.full((height, width), grey, np.uint8)


def checkerboard(width: int, height: int, side: int) -> Samples:
    return Tiled(np.array([[0, 255], [255, 0]], np.uint8), width, height, side).samples


def disc(width: int, height: int, x: int, y: int, diameter: int) -> Samples:
    """White on black. `x` and `y` are in half pixels, so it may lie between two."""
    across, down = 2 * np.arange(width) - x, 2 * np.arange(height)[:, None] - y
    return _as_samples(255 * (across**2 + down**2 <= diameter**2))


def textured_ends(rng: Random, width: int, height: int) -> Samples:
    """A long picture whose features are few, and have the least and the greatest positions."""
    picture, end = squares(rng, width, height), 2 * min(width, height)
    (picture if height > width else picture.T)[end:-end] = 128
    return picture


def densest(rng: Random, width: int, height: int) -> Tiled:
    """Nearly as many candidates as fit, with the best of them in the later octaves."""
    board = checkerboard(32, 32, 1) // 255 * (128 + (noise(rng, 32, 32) >> 1))
    x, y = between(rng, 0, 28), between(rng, 0, 28)
    board[y : y + 4, x : x + 4] = 255
    return Tiled(board, width, height, 5 * max(width, height, 640) // 640)


def squares(rng: Random, width: int, height: int, side: int | None = None) -> Samples:
    """Squares of random greys. Small ones give the most features that a picture can hold."""
    side = side or between(rng, 3, 7)
    return Tiled(noise(rng, width // side + 1, height // side + 1), width, height, side).samples


def saturated(rng: Random, width: int, height: int) -> Samples:
    """Black and white squares, which give the largest differences and gradients."""
    return _as_samples(255 * (squares(rng, width, height) >> 7))


def faint(rng: Random, width: int, height: int) -> Samples:
    """Squares of so little contrast that their extrema lie around the threshold."""
    return _as_samples(between(rng, 0, 224) + (squares(rng, width, height) >> between(rng, 3, 4)))


def blobs(rng: Random, width: int, height: int) -> Samples:
    """Ellipses of every size that the picture has an octave for, some cut by its border."""
    picture = flat(width, height, between(rng, 0, 255))
    largest = max(min(width, height) // 3, 2)
    for number in range(min(4 + width * height // 150, 60)):
        radius = between(rng, 2, max(largest >> (number // 6), 4))
        x, y = between(rng, 0, width - 1), between(rng, 0, height - 1)
        across, down = np.arange(width) - x, np.arange(height)[:, None] - y
        slanted = 4 * across + between(rng, -3, 3) * down
        inside = slanted**2 + (between(rng, 3, 6) * down) ** 2 <= (4 * radius) ** 2
        picture[inside] = between(rng, 0, 255)
    return picture


def clouds(rng: Random, width: int, height: int) -> Samples:
    """Detail at every scale and in every direction, as a photo has."""
    total = np.zeros((height, width), np.int64)
    steps = [step for step in (3, 7, 13, 29, 59, 127) if step == 3 or 2 * step < min(width, height)]
    for step in steps:
        knots = noise(rng, width // step + 2, height // step + 2).astype(np.int64) - 128
        total += _interpolated(_interpolated(knots, step, height).T, step, width).T // step**2
    return _as_samples(128 + 3 * total // (len(steps) + 2))


def mirrored(rng: Random, width: int, height: int) -> Samples:
    """The same to the left and right and above and below, so that values and costs tie exactly."""
    quarter = squares(rng, (width + 1) // 2, (height + 1) // 2)
    rows, columns = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in (height, width))
    return quarter[rows][:, columns]


def coloured(paint: Painter, rng: Random, width: int, height: int) -> Samples:
    return np.dstack([paint(rng, width, height) for _ in range(3)])


PAINTERS: Mapping[str, Painter] = {
    paint.__name__: paint for paint in (squares, clouds, blobs, saturated, mirrored, faint, noise)
}


def _interpolated(knots: NDArray[np.int64], step: int, count: int) -> NDArray[np.int64]:
    """`count` rows that run straight from each row of knots to the next, times `step`."""
    before, part = np.divmod(np.arange(count), step)
    rise = knots[before + 1] - knots[before]
    rows: NDArray[np.int64] = knots[before] * step + rise * part[:, None]
    return rows


def _as_samples(values: NDArray[np.integer]) -> Samples:
    return values.clip(0, 255).astype(np.uint8)
