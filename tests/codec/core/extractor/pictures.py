"""Small pictures that reach the extractor's borders and ties, made from integers alone."""

import numpy as np


def noise(height, width, *channels, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, *channels), np.uint8)


def tiles(height, width, side, seed=0):
    """Squares of random greys."""
    y, x = np.mgrid[:height, :width]
    return noise(height, width, seed=seed)[y // side, x // side]


def checkerboard(height, width, side):
    y, x = np.mgrid[:height, :width]
    return ((x // side + y // side) % 2 * 255).astype(np.uint8)


def discs(height, width, *circles, ground=0):
    """Each circle is x, y, a radius and a grey."""
    y, x = np.mgrid[:height, :width]
    picture = np.full((height, width), ground, np.uint8)
    for centre_x, centre_y, radius, grey in circles:
        picture[(x - centre_x) ** 2 + (y - centre_y) ** 2 <= radius**2] = grey
    return picture


SMALL = {
    "one pixel": noise(1, 1),
    "one row": noise(1, 700, 3),
    "one column": noise(1283, 1),
    "too low for an octave": tiles(11, 40, 4),
    "one octave": tiles(12, 22, 4, seed=3),
    "two octaves": tiles(23, 23, 5),
    "colour": tiles(31, 37, 4)[:, :, None] ^ (noise(31, 37, 3) >> 2),
    "a lane and a pixel": tiles(29, 33, 3),
    "a run of lanes": tiles(24, 64, 5),
    "a run and two pixels": tiles(24, 66, 6),
    "three octaves": discs(48, 64, (30, 22, 11, 200), (55, 8, 5, 90), (2, 45, 3, 255)),
    "ties": checkerboard(24, 24, 6),
    "saturated": discs(24, 30, (8, 9, 3, 0), (20, 14, 4, 0), ground=255),
    "faint": 100 + (tiles(30, 30, 5) >> 4),
    "white": np.full((16, 16), 255, np.uint8),
    "reduced": np.pad(tiles(14, 50, 5), ((0, 0), (651, 0))),
}
