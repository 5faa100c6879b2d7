"""The published pictures, each with the clauses that it aims at and the bug that it looks for.

They need no model, so every vector set has the same ones. Most are small, so that the
specification's own code can run them and all their mutants.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rcfc_conformance.profiles.draws import seeded
from rcfc_conformance.profiles.measures.views import photos
from rcfc_conformance.profiles.picture_encoder import drawing
from rcfc_conformance.profiles.picture_encoder.drawing import PAINTERS, checkerboard, flat
from rcfc_conformance.profiles.picture_encoder.operations import extract_case
from rcfc_conformance.profiles.picture_encoder.samples import Picture, Samples, Tiled, picture_of
from rcfc_conformance.protocol.case import Case

EVERY_CLAUSE = [f"PIC-{number}" for number in (14, *range(4, 14))]
OCTAVE_SIDES = (12, 23, 45, 89, 177, 353)
"""The shortest side of a picture that has one octave, two, and so on."""


def pictures() -> Iterator[Case]:
    small = (_featureless, _shapes, _colours, _textures)
    for group in (*small, _found, _octaves, _reductions, _photos, _large):
        yield from group()


def _case(name: str, numbers: str, looks_for: str, picture: Picture) -> Case:
    return extract_case(name, [f"PIC-{n}" for n in numbers.split()], looks_for, picture)


def _drawn(kind: str, width: int, height: int, seed: int = 0) -> Samples:
    return PAINTERS[kind](seeded("picture", kind, width, height, seed), width, height)


def _in_colour(kind: str, width: int, height: int) -> Samples:
    return drawing.coloured(PAINTERS[kind], seeded("colour", kind, width, height), width, height)


def _featureless() -> Iterator[Case]:
    why = "A crash, or a refusal, where a picture is too small for a blur or an octave."
    for width, height in ((1, 1), (2, 2), (37, 1), (1, 37), (11, 11), (11, 40), (40, 11)):
        yield _case(f"size-{width}x{height}", "1 4 5", why, _drawn("squares", width, height))
    yield _case("colour-1x1", "1 2", why, _in_colour("noise", 1, 1))
    why = "A feature, a division by zero or a refusal where there is no texture."
    for name, grey in (("black", 0), ("grey", 128), ("white", 255)):
        yield _case(f"flat-{name}", "1 6", why, flat(16, 13, grey))
    why = "A reduced side that rounds to 0, or a long side that is held in too few bits."
    for width, height in ((1283, 1), (1, 1283), (70_001, 1), (1, 70_001)):
        strip = Tiled(_drawn("noise", 7, 7), width, height)
        yield _case(f"size-{width}x{height}", "3 1", why, strip)


def _shapes() -> Iterator[Case]:
    why = "A stride, a tail of a row or a halved size that is wrong unless the side is even."
    for width, height in ((13, 17), (31, 29), (32, 32), (33, 15), (47, 53), (65, 14), (14, 67)):
        yield _case(f"size-{width}x{height}", "4 5 6", why, _drawn("squares", width, height))


def _colours() -> Iterator[Case]:
    why = "Channels in another order, other weights, or luma that is rounded another way."
    yield _case("colour-squares", "2", why, _in_colour("squares", 29, 22))
    yield _case("colour-saturated", "2", why, _in_colour("saturated", 21, 19))
    yield _case("colour-of-grey", "2", why, np.dstack([_drawn("squares", 19, 17)] * 3))
    why = "Luma that is exactly between two greys, and is not rounded up."
    halfway = _halfway_colours()
    yield _case("colour-ties", "2", why, halfway[_drawn("squares", 24, 18) % len(halfway)])
    why = "A colour picture that is reduced before it is made grey."
    yield _case("colour-reduced", "2 3", why, _colour_strip())


def _halfway_colours() -> Samples:
    """Some of those whose weighted sum in PIC-2 ends in exactly a half."""
    red, green = np.indices((256, 256)).reshape(2, -1)
    blue = (32_768 - 19_595 * red - 38_470 * green) * pow(7471, -1, 65_536) % 65_536
    colours: Samples = np.column_stack([red, green, blue])[blue < 256][:255].astype(np.uint8)
    return colours


def _colour_strip() -> Samples:
    return drawing.coloured(drawing.textured_ends, seeded("colour strip"), 701, 15)


def _textures() -> Iterator[Case]:
    for side in (1, 4, 6, 7):
        why = "Equal neighbours, equal costs and equal peaks that are taken in another order."
        yield _case(f"checkerboard-{side}", "6 8 11", why, checkerboard(22, 21, side))
    for kind, numbers, why in (
        ("saturated", "4 12 13 14", "A value that overflows at the greatest contrast."),
        ("faint", "6 14", "A wrong threshold, or small sums that lose their precision."),
        ("mirrored", "8 11 6", "Exact ties that are broken another way."),
        ("blobs", "9 7 10", "Samples beyond the border that are repeated, and not left out."),
        ("noise", "7 10", "Weak and crowded extrema."),
    ):
        yield _case(kind, numbers, why, _drawn(kind, 40, 30))
    why = "More than 300 candidates or keypoints, of which others are kept."
    yield _case("crowded", "8 11", why, drawing.squares(seeded("crowded"), 140, 105, 4))


def _octaves() -> Iterator[Case]:
    """Each has a disc that only its last octave, or the one that it just lacks, would find."""
    for count, least in enumerate(OCTAVE_SIDES, 1):
        why = f"An octave too many or too few: octave {count} needs sides of {least}."
        zoom = max(least // 44, 1)
        side = least // zoom + 2
        tile = drawing.disc(side, side, side - 2, side - 1, side * 4 // 7)
        # So faint a disc has no other features, which spares the specification's code much work.
        tile = tile // 21 if count > 2 else tile
        yield _case(f"side-{least - 1}", "5", why, Tiled(tile, least, least - 1, zoom))
        yield _case(f"side-{least}", "5 7 9", why, Tiled(tile, least, least, zoom))


def _reductions() -> Iterator[Case]:
    why = "A reduction that starts at another size, or that is not the exact mean of each area."
    sizes = ((639, 12), (640, 12), (641, 12), (12, 640), (13, 641), (1280, 23), (26, 1367))
    for width, height in sizes:
        picture = drawing.textured_ends(seeded("ends", width, height), width, height)
        yield _case(f"size-{width}x{height}", "3 7 9", why, picture)
    why = "A reduced side of just under 1.5 that is rounded up."
    yield _case("size-1707x4", "3", why, Tiled(_drawn("noise", 7, 4), 1707, 4))
    why = "Some of the pixels of an area, or the last columns of the result, that are skipped."
    tile = 100 + (_drawn("squares", 48, 29) >> 3)
    yield _case("size-12288x230", "3", why, Tiled(tile, 12_288, 230, 8))
    yield _case("size-75x4000", "3", why, Tiled(tile.T, 75, 4000, 4))
    edge = np.pad(_drawn("squares", 12, 12), ((0, 313), (23, 0)), constant_values=128)
    yield _case("size-70x650", "3", why, Tiled(edge, 70, 650, 2))
    why = "The weight of a pixel, which is the product of two overlaps, in too few bits."
    yield _case(
        "size-650x120", "3", why, Tiled(255 - drawing.disc(65, 12, 100, 11, 3), 650, 120, 10)
    )


def _found() -> Iterator[Case]:
    """Pictures that a search found, because no ordinary one reaches an extreme or an exact tie.

    They are data. Those that drive a difference to its extreme solve a linear program, and the rest
    come from hill climbing or were picked from many thousands that were drawn.
    """
    for one in json.loads(Path(__file__).with_name("found.json").read_bytes()):
        picture = picture_of(one["picture"])
        yield extract_case(one["name"], one["clauses"], one["looks_for"], picture)


def _photos() -> Iterator[Case]:
    for name, step in (("parrots", 4), ("temple", 2)):
        yield photo_case(name, photos()[name][::step, ::step])


def photo_case(name: str, samples: Samples) -> Case:
    return extract_case(f"photo-{name}", EVERY_CLAUSE, "Any fault on a real picture.", samples)


def _large() -> Iterator[Case]:
    why = "A buffer that is too small for a camera's picture, or for its candidates."
    yield _case("12-megapixels", "3 1 6 8", why, drawing.densest(seeded("camera"), 4000, 3000))
    why = "A side in 16 signed bits, or the sum over an area in 32, which 16.9 megapixels overflow."
    tile = 255 - drawing.disc(10, 6, 7, 4, 3)
    yield _case("20-megapixels", "3 1", why, Tiled(tile, 33_280, 600, 104))
    why = "Positions down a tall picture that are held in too few bits."
    yield _case("size-240x13440", "3 1", why, Tiled(tile.T, 240, 13_440, 42))
