"""Between descriptors and the symbols of LOC-3, in both directions.

A decoder can be given any symbols. An encoder can only be given descriptors, so a case that needs
certain symbols must first find descriptors that have them. Every value here is an integer, also
where float64 holds it, so the search finds the same descriptors on every machine.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rcfc import Model
from rcfc.toolkit import (
    DESCRIPTOR_LENGTH,
    POINTS,
    SAMPLES,
    TOTAL,
    Assembler,
    Grid,
    LocalPart,
    LocalTables,
    Table,
    local_codec,
    local_tables,
)
from rcfc_conformance.profiles.draws import Descriptors, Random, draw_descriptors

LARGEST_SAMPLE = 4087
SUM_BITS = 13
"""The fractional bits of the sums of LOC-4."""
_HALF_SHIFT = 10
_SOLVING_STEPS = 24


@dataclass(frozen=True, eq=False)
class Quantisers:
    """Those of one level. Symbols have a row for each axis that is sent, as in LOC-4."""

    model: Model
    level: int

    @property
    def tables(self) -> LocalTables:
        return local_tables(self.model)

    @cached_property
    def axes(self) -> Table:
        return np.flatnonzero(self.tables.grades(self.level))

    @cached_property
    def grades(self) -> Table:
        """Counted from 0, so that they index the model's tables."""
        return self.tables.grades(self.level)[self.axes] - 1

    @cached_property
    def halves(self) -> Table:
        """A column, as are `alphabets` and `firsts`."""
        return self.tables.half_step[self.grades, None] << _HALF_SHIFT

    @cached_property
    def alphabets(self) -> Table:
        return self.tables.alphabet[self.grades, None]

    @cached_property
    def firsts(self) -> Table:
        """With a symbol added, its place in the model's table of frequencies."""
        return self.tables.first_symbols[self.grades, None]

    @cached_property
    def starts(self) -> Table:
        """Where each symbol's share starts, a row for each axis, filled up with the total."""
        starts = np.full((len(self.axes), self.alphabets.max(initial=0) + 1), TOTAL)
        for row, first, size in zip(starts, self.firsts.flat, self.alphabets.flat, strict=True):
            frequencies = self.tables.frequency[first : first + size]
            row[:size] = frequencies.cumsum() - frequencies
        return starts

    def coefficients(self, rows: Descriptors) -> Table:
        return local_codec(self.model).analyse(rows)[self.axes].astype(np.int64)

    def quantise(self, coefficients: Table) -> Table:
        steps = (coefficients + self.alphabets * self.halves) // (2 * self.halves)
        return steps.clip(0, self.alphabets - 1)

    def symbols(self, rows: Descriptors) -> Table:
        return self.quantise(self.coefficients(rows))

    def middles(self, symbols: Table) -> Table:
        """The coefficients that symbols stand for. Those of the first axes may be given alone."""
        axes = slice(len(symbols))
        return (2 * symbols + 1 - self.alphabets[axes]) * self.halves[axes]

    def bits(self, symbols: Table) -> Table:
        """The whole bits that each symbol takes in a code, rounded up."""
        lengths: Table = np.frexp(self.tables.frequency[self.firsts + symbols])[1].astype(np.int64)
        return 17 - lengths

    def sums(self, symbols: Table) -> Table:
        """The sums of LOC-4, a row for each descriptor."""
        values = (self.middles(symbols) >> _HALF_SHIFT).T.astype(np.float64)
        products = values @ self.tables.synthesis[self.axes].astype(np.float64)
        sums: Table = products.astype(np.int64) + (self.tables.centre << SUM_BITS)
        return sums

    def assembler(
        self, symbols: Table, grid: Grid | None = None, cells: Table | None = None, point: int = 0
    ) -> Assembler:
        """The query that holds these symbols, by default with no positions."""
        count = symbols.shape[1]
        every_axis = np.zeros((self.axes.max(initial=-1) + 1, count), np.int64)
        every_axis[self.axes] = symbols
        cells = np.zeros(count, np.int64) if cells is None else cells
        part = LocalPart(grid or Grid(), self.level, cells, every_axis)
        return Assembler(part, self.model, POINTS[point])

    def descriptors_for(self, symbols: Table, crowd: Descriptors) -> Descriptors:
        """Descriptors that have these symbols on the first axes, but for a few that it misses.

        Each starts as the member of the crowd that is nearest on the first axis. Its error is then
        fed back through `synthesis`, which in a trained model undoes `analysis`.
        """
        middles, axes = self.middles(symbols), slice(len(symbols))
        firsts = self.coefficients(crowd)[0]
        order = firsts.argsort(kind="stable")
        borders = (firsts[order[:-1]] + firsts[order[1:]]) // 2
        rows: Descriptors = crowd[order[borders.searchsorted(middles[0])]]
        samples = SAMPLES[self.model.tables.preprocessing][rows]
        # Going half as far again makes up for the samples that are clamped.
        synthesis = self.tables.synthesis[self.axes[axes]] * 1.5 / 2**SUM_BITS
        slack = 3 * self.halves[axes] // 4
        bytes_of, wrong = sample_bytes(self.model), np.arange(len(rows))
        for _ in range(_SOLVING_STEPS):
            errors = middles[:, wrong] - self.coefficients(rows[wrong])[axes]
            outside = (np.abs(errors) >= self.halves[axes]).any(axis=0)
            wrong, errors = wrong[outside], errors[:, outside].clip(-(2**30), 2**30)
            if not len(wrong):
                break
            # Anywhere in the step will do, and its middle may be out of reach.
            errors -= errors.clip(-slack, slack)
            moves = np.floor((errors >> _HALF_SHIFT).T.astype(np.float64) @ synthesis + 0.5)
            samples[wrong] = (samples[wrong] + moves).clip(0, LARGEST_SAMPLE)
            rows[wrong] = bytes_of[samples[wrong].astype(np.intp)]
        return rows


def sample_bytes(model: Model) -> Descriptors:
    """The byte that each sample gives (LOC-4)."""
    samples = np.arange(LARGEST_SAMPLE + 1)
    is_root = model.tables.preprocessing == "root"
    return ((samples**2 + 2**15) >> 16 if is_root else (samples + 8) >> 4).astype(np.uint8)


def samples_of(model: Model) -> Table:
    """The sample that each byte gives (LOC-2)."""
    return SAMPLES[model.tables.preprocessing].astype(np.int64)


def mixed_crowd(model: Model, rng: Random, pool: Descriptors, size: int) -> Descriptors:
    """Real descriptors, flat ones, and real ones pushed along an axis or by noise, near and far."""
    analysis = local_tables(model).analysis
    along = np.sign(analysis[rng.randint(0, len(analysis), size, np.int64)])
    noise = rng.randint(-1, 2, along.shape, np.int64)
    directions = np.where(rng.randint(0, 2, (size, 1), np.int64), along, noise)
    distances = rng.randint(-255, 256, (size, 1), np.int64) >> rng.randint(
        0, 6, (size, 1), np.int64
    )
    pushed = draw_descriptors(rng, pool, size) + directions * distances
    flat = np.arange(0, 256, 5).repeat(DESCRIPTOR_LENGTH).reshape(-1, DESCRIPTOR_LENGTH)
    return np.vstack([pushed.clip(0, 255), flat]).astype(np.uint8)


def cover(goals: Table, missing: NDArray[np.bool_], most: int) -> list[int]:
    """At most `most` rows of `goals`, each the one that holds most of those still `missing`.

    The entries of `goals` index `missing`, in which those that are reached are cleared.
    """
    chosen: list[int] = []
    while len(chosen) < most and (gains := missing[goals].sum(axis=1)).any():
        chosen.append(int(gains.argmax()))
        missing[goals[chosen[-1]]] = False
    return chosen
