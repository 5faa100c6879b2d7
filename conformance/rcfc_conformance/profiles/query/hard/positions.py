"""Cases for the positions: the largest grids, cells, gaps and shifts, and many ties (LOC-5)."""

from collections.abc import Iterator
from math import isqrt

import numpy as np

from rcfc.toolkit import WIDTHS, Grid, write_code
from rcfc_conformance.profiles.draws import Random, between
from rcfc_conformance.profiles.query import invalid
from rcfc_conformance.profiles.query.maker import SKIPPED, Maker, stream_of
from rcfc_conformance.protocol.case import Case

SIDE = 2**WIDTHS.width - 1
LARGEST = Grid(SIDE, SIDE, 1)
SHIFTS = 32


def extremes(maker: Maker) -> Iterator[Case]:
    last, coarse = LARGEST.cells - 1, Grid(SIDE, SIDE, 255)
    for name, why, grid, cells in (
        ("widest-cells", "A side plus a cell in 16 bits.", coarse, [coarse.cells - 1, 256, 257]),
        ("last-pixel", "A side that is rounded down.", Grid(SIDE, SIDE, 2), [2**30 - 1, 2**15]),
        ("one-row", "A column in signed 16 bits.", Grid(SIDE, 1, 1), [SIDE - 1, 2**15, 255, 256]),
        ("one-column", "A row in signed 16 bits.", Grid(1, SIDE, 1), [SIDE - 1, 2**15]),
        (
            "ends-of-rows",
            "A row from an inexact division.",
            LARGEST,
            [last - SIDE, last - SIDE + 1],
        ),
        ("far-apart", "Cells that are sorted as signed.", LARGEST, [last, 1, 2**31, 2**31 - 1, 0]),
        ("close-cells", "Cells that are sorted as floats.", LARGEST, [last, last - 2, last - 1]),
        ("all-low-bits", "Low bits of a gap that are lost.", LARGEST, [2**31 - 1]),
        ("no-low-bits", "A gap of just one unit.", LARGEST, [2**31]),
        (
            "under-2-30",
            "A shift from an inexact logarithm.",
            Grid(2**15 - 1, 2**15 + 1, 1),
            [2**29],
        ),
        ("at-2-30", "A shift from an inexact logarithm.", Grid(2**15, 2**15, 1), [2**30 - 1]),
        ("shift-16", "Low bits that are read in one decision.", Grid(512, 256, 1), [2**17 - 1, 9]),
        ("shift-17", "Low bits that are kept in 16.", Grid(512, 256, 1), [2**17 - 1]),
    ):
        rows, level = maker.rows(len(cells)), maker.top_level // 32
        choices = {"form": SKIPPED, "point": 0, "level": level, "cells": cells, **grid._asdict()}
        yield from maker.query(name, "LOC-5", why, rows, 1, **choices)
    why = "A range of just 2^24 that is shifted, which shows only where the code ends there."
    choices = {"form": SKIPPED, "level": 0, "cells": [77], **Grid(128, 1, 1)._asdict()}
    yield from maker.query("eight-bits", "ARI-1", why, maker.pool[:1], 1, **choices)


def crowded(maker: Maker, name: str, count: int, stored: int) -> tuple[Case, Case]:
    """Many descriptors in a few cells, in no order, after the longest run of ones there can be."""
    why = "A sort that is stable only for a few, or a count of descriptors or of ones that wraps."
    grid = Grid(2 * count - 1, 1, 1)
    cells = grid.cells - 1 - maker.rng.randint(0, min(4, count), count, np.int64)
    level = max(maker.top_level // 64, min(maker.top_level, 8))
    choices = {"level": level, "cells": cells, **grid._asdict()}
    return maker.query(name, "LOC-6", why, maker.rows(stored), -(-count // stored), **choices)


def grid_with_shift(rng: Random, shift: int, count: int) -> Grid:
    """A grid in which `count` descriptors have this shift, or the largest that they can."""
    cells = min(((3 * count) << shift) // 2, LARGEST.cells)
    columns = between(rng, -(-cells // SIDE), min(isqrt(cells) + 1, cells, SIDE))
    sides = rng.permutation([columns, cells // columns]).tolist()
    cell = between(rng, 1, min(SIDE // max(sides), 2**WIDTHS.cell - 1))
    width, height = (side * cell - between(rng, 0, cell - 1) for side in sides)
    return Grid(width, height, cell)


def beyond_the_grid(maker: Maker, powers: list[int]) -> Iterator[Case]:
    """Invalid queries whose last cell would be in the grid, but for one of these powers of two."""
    bare = stream_of(maker.plain("", "", "", maker.rows(0), 0)[0])
    lists = {"just": [LARGEST.cells], "by-a-carry": [2**30 - 1, 2**32 + 5]}
    for name, cells in (lists | {f"by-bit-{power}": [2**power + 5] for power in powers}).items():
        code = write_code(LARGEST.intervals(np.array(cells)))
        stream = invalid.edited(bare, code, descriptor_count=len(cells), **LARGEST._asdict())
        why = "A cell that wraps around before it is tested."
        yield invalid.decoding(f"beyond-grid-{name}", "LOC-5", why, maker.model, stream)
