"""The local-descriptor codec: positions and descriptors to the local part and back (LOC)."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.core.encoder_kernels import Floats, Integers
from rcfc.core.model import Model
from rcfc.core.query import arithmetic
from rcfc.core.query import local_kernels as kernels
from rcfc.core.query.local_tables import TOTAL, LocalTables, local_tables
from rcfc.errors import Fault

BAD_POSITION = Fault("bad-position", "LOC-5")

SAMPLES = {
    "none": np.arange(256.0) * 16,
    "root": np.array([math.isqrt(value << 16) for value in range(256)], np.float64),
}
"""The sample that stands for each byte, by the model's preprocessing (LOC-2)."""


class Grid(NamedTuple):
    """Square cells over a picture, numbered row by row (LOC-5). It has none if a side is 0."""

    width: int = 0
    height: int = 0
    cell: int = 1

    @property
    def columns(self) -> int:
        return -(-self.width // self.cell)

    @property
    def rows(self) -> int:
        return -(-self.height // self.cell)

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    def gap_bits(self, count: int) -> int:
        return (self.cells // (2 * max(count, 1))).bit_length()

    def intervals(self, cells: Integers) -> Integers:
        """The intervals of cells in rising order."""
        if not self.cells or not len(cells):
            return np.empty((0, 2), np.int64)
        return kernels.position_intervals(cells, self.gap_bits(len(cells)))


class LocalPart(NamedTuple):
    """All that the local part holds."""

    grid: Grid
    level: int
    cells: Integers
    """One for each descriptor, rising."""
    symbols: Integers
    """One row for each axis, up to the last that is sent, and one column for each descriptor."""


class LocalCodec:
    """A model's tables as the kernels and BLAS take them. All sums stay under 2⁵³ (LOC-4)."""

    def __init__(self, tables: LocalTables, preprocessing: str) -> None:
        self.tables = tables
        self._preprocessing = preprocessing
        self._centre = tables.centre.astype(np.float64)
        self._analysis = tables.analysis.astype(np.float64)
        self._synthesis = tables.synthesis.astype(np.float64)
        first, sizes = tables.first_symbols, tables.frequency
        ends = sizes.cumsum()
        points = np.arange(0, ends[-1], 1 << kernels.GUIDE_SHIFT).reshape(len(first), -1)
        guide = (np.searchsorted(ends, points, "right") - first[:, None]).astype(np.uint16)
        lengths = arithmetic.code_lengths(sizes)
        self._quantisers = kernels.Quantisers(
            tables.half_step, tables.alphabet, first, (ends - sizes) % TOTAL, sizes, lengths, guide
        )
        entropies = np.add.reduceat(sizes * lengths, first) // TOTAL
        steps = np.diff(entropies, prepend=0).clip(min=0)
        gains = np.empty(tables.top_level, np.int64)
        for axis, grade in enumerate(tables.grades(tables.top_level)):
            gains[tables.schedule == axis] = steps[:grade]
        self._typical_lengths = gains.cumsum()

    def analyse(self, descriptors: NDArray[np.uint8]) -> Floats:
        """The coefficients of LOC-2, one row for each axis."""
        # One array type for the kernel, or Numba compiles it again for read-only input.
        view = descriptors.view()
        view.flags.writeable = False
        samples = kernels.to_samples(view, SAMPLES[self._preprocessing], self._centre)
        return self._analysis @ samples.T

    def fit_level(self, coefficients: Floats, count: int, room: int) -> int:
        """A high level at which `count` descriptors take at most `room` cost units, or else 0."""
        if not count:
            return 0
        guess = int(self._typical_lengths.searchsorted(room // count))
        schedule = self.tables.schedule
        return kernels.fit_level(coefficients, count, schedule, guess, room, self._quantisers)

    def quantise(self, coefficients: Floats, cells: Integers, grid: Grid, level: int) -> LocalPart:
        """Sort the first descriptors, one for each of `cells`, and quantise them (LOC-3)."""
        order = cells.argsort(kind="stable")
        grades = self.tables.grades(level)
        symbols = kernels.to_symbols(coefficients, order, grades, self._quantisers)
        return LocalPart(grid, level, cells[order], symbols)

    def reconstruct(self, part: LocalPart) -> NDArray[np.uint8]:
        """LOC-4."""
        values = kernels.to_values(part.symbols, self.tables.grades(part.level), self._quantisers)
        sums = values.T @ self._synthesis[: len(values)]
        return kernels.to_descriptors(sums, self._centre, self._preprocessing == "root")

    def intervals(self, part: LocalPart) -> Integers:
        """The start and the frequency of each decision of the local part."""
        positions, grades = part.grid.intervals(part.cells), self.tables.grades(part.level)
        return kernels.all_intervals(positions, part.symbols, grades, self._quantisers)

    def write(self, part: LocalPart) -> bytes:
        return arithmetic.write_code(self.intervals(part))

    def read(self, data: bytes, grid: Grid, level: int, count: int) -> LocalPart:
        grades = self.tables.grades(level)
        cells, symbols = np.zeros(count, np.int64), np.zeros((len(grades), count), np.int64)
        code, shift = arithmetic.padded(data), grid.gap_bits(count)
        fault = kernels.read_local(
            code, grid.cells, shift, grades, self._quantisers, cells, symbols
        )
        if fault == kernels.BAD_POSITION:
            raise BAD_POSITION.at(0, f"a position is beyond the grid's {grid.cells} cells")
        if fault == kernels.BAD_CODE:
            raise arithmetic.bad_code("local descriptors")
        return LocalPart(grid, level, cells, symbols)


_codec = lru_cache(maxsize=16)(LocalCodec)


def local_codec(model: Model) -> LocalCodec:
    return _codec(local_tables(model), model.tables.preprocessing)
