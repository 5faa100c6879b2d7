"""Cases for every symbol, edge and rounding of the quantisers and the reconstruction (LOC).

Levels are many, but each only picks quantisers from a short table. So a few levels that between
them use every grade stand for all.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from rcfc import Model
from rcfc.toolkit import Table, local_tables
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.query.hard.symbols import (
    LARGEST_SAMPLE,
    SUM_BITS,
    Quantisers,
    cover,
    sample_bytes,
    samples_of,
)
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

_MOST_ROWS = 32
_MOVES = np.arange(-12, 13)
_ROUNDING_ROUNDS = 24
_KINDS = 12


def every_grade(model: Model) -> list[Quantisers]:
    """Levels that use all grades between them, each on many axes."""
    tables = local_tables(model)
    missing = np.arange(len(tables.half_step) + 1) > 0
    grades = np.zeros((tables.top_level + 1, len(tables.analysis)), np.int64)
    grades[np.arange(tables.top_level) + 1, tables.schedule] = 1
    return [
        Quantisers(model, level) for level in cover(grades.cumsum(axis=0), missing, len(missing))
    ]


def symbols_of_all_grades(maker: Maker, crowd: Descriptors, only_ends: bool) -> Iterator[Case]:
    """Each symbol, or the first and the last, is read. A few rows write as many as they can."""
    why = "A wrong step, alphabet or frequency for one grade or one symbol."
    tables = local_tables(maker.model)
    unwritten = np.full(len(tables.frequency), not only_ends)
    unwritten[tables.first_symbols] = unwritten[tables.first_symbols - 1] = True
    unread = unwritten.copy()
    for sent in every_grade(maker.model):
        rows = crowd[cover((sent.firsts + sent.symbols(crowd)).T, unwritten, _MOST_ROWS)]
        if len(rows):
            yield maker.plain(f"symbols-{sent.level}", "LOC-3", why, rows, sent.level)[0]
        if (symbols := _dealt(sent, unread)).size:
            yield _reading(maker, f"symbols-{sent.level}", "LOC-6", why, sent, symbols)


def _dealt(sent: Quantisers, missing: NDArray[np.bool_]) -> Table:
    """The missing symbols of each grade, dealt out among its axes, and then no longer missing."""
    symbols = (sent.alphabets // 2).repeat(LEAST_CAPACITY, axis=1)
    count = 0
    for grade in np.unique(sent.grades):
        axes = np.flatnonzero(sent.grades == grade)
        flags = missing[sent.firsts[axes[0], 0] :][: sent.alphabets[axes[0], 0]]
        dealt = np.flatnonzero(flags)[: len(axes) * LEAST_CAPACITY]
        columns, turns = np.divmod(np.arange(len(dealt)), len(axes))
        symbols[axes[turns], columns], flags[dealt] = dealt, False
        count = max(count, columns.max(initial=-1) + 1)
    return symbols[:, :count]


def edges(
    maker: Maker, sent: Quantisers, grades: list[int], crowd: Descriptors, last: bool = False
) -> Descriptors:
    """For each grade, coefficients on an edge and just below one, on both sides of zero.

    With `last`, the edge is the highest of all.
    """
    coefficients, found = sent.coefficients(crowd), [crowd[:0]]
    steps = (coefficients + (sent.alphabets + 1) * sent.halves) // (2 * sent.halves)
    steps = steps.clip(sent.alphabets - 1 if last else 1, sent.alphabets - 1)
    nearest = (2 * steps - sent.alphabets) * sent.halves
    for grade, side, below in product(grades, (1,) if last else (-1, 1), (0, 1)):
        axes = np.flatnonzero(sent.grades == grade)
        distances = np.abs(coefficients[axes] - nearest[axes]) + 2**40 * (side * nearest[axes] < 0)
        for _ in range(3):
            place = np.unravel_index(distances.argmin(), distances.shape)
            axis, row, distances[place] = axes[place[0]], place[1], 2**50
            change = int(nearest[axis, row] - below - coefficients[axis, row])
            weights = sent.tables.analysis[sent.axes[axis]]
            if len(moved := _moved(maker.model, crowd[row], weights, change)):
                found.append(moved)
                break
    return np.vstack(found)


def edge_case(maker: Maker, name: str, rows: Descriptors, level: int) -> Case:
    why = "A coefficient on the edge of two steps, or just below it, that takes the wrong one."
    return maker.plain(name, "LOC-3", why, rows, level)[0]


def every_edge(maker: Maker, crowd: Descriptors) -> Iterator[Case]:
    done: set[int] = set()
    for sent in every_grade(maker.model):
        grades = sorted(set(sent.grades.tolist()) - done)
        done.update(grades)
        # Floats lose the last bit of a large dividend, and of a sum that is large on its way.
        large = sent.grades[(2 * sent.halves * (sent.alphabets - 1) >= 2**24)[:, 0]]
        rows = np.vstack(
            [
                edges(maker, sent, grades, crowd[:512]),
                edges(maker, sent, sorted(set(large.tolist()) & set(grades))[:2], crowd, last=True),
                edges(maker, sent, [int(sent.grades.min())], _cancelling(maker, sent)),
            ]
        )
        if len(rows):
            yield edge_case(maker, f"exact-edges-{sent.level}", rows, sent.level)


def _cancelling(maker: Maker, sent: Quantisers) -> Descriptors:
    """Rows whose first components drive a coefficient far up, and whose last ones bring it back."""
    weights = sent.tables.analysis[sent.axes[sent.grades == sent.grades.min()]]
    weights = weights[maker.rng.randint(0, len(weights), 256, np.int64)]
    is_first = np.arange(weights.shape[1]) < maker.rng.randint(56, 72, (256, 1), np.int64)
    heights = maker.rng.randint(200, 256, weights.shape, np.int64)
    rows: Descriptors = (heights * ((weights > 0) == is_first)).astype(np.uint8)
    return rows


def _moved(model: Model, row: Descriptors, weights: Table, change: int) -> Descriptors:
    """The row with two bytes changed so that a coefficient moves by just `change`, or no row."""
    samples, choices = samples_of(model), (row[:, None] + _MOVES).clip(0, 255)
    changes = weights[:, None] * (samples[choices] - samples[row, None])
    first, second = changes[0::2].ravel(), changes[1::2].ravel()
    _, firsts, seconds = np.intersect1d(first, change - second, return_indices=True)
    moved = row[None].copy()
    for parity, places in enumerate((firsts[:1], seconds[:1])):
        component, move = np.divmod(places, len(_MOVES))
        moved[0, 2 * component + parity] = choices[2 * component + parity, move]
    return moved[: len(firsts)]


def roundings(maker: Maker, crowd: Descriptors) -> Iterator[Case]:
    """Samples on both sides of each step between two bytes, and sums that end in exactly a half."""
    sent, bytes_of = Quantisers(maker.model, maker.top_level), sample_bytes(maker.model)
    if not sent.level:
        return
    rises = np.append(False, np.diff(bytes_of) > 0)
    symbols, half = sent.symbols(crowd), 1 << (SUM_BITS - 1)
    samples = ((sent.sums(symbols) + half) >> SUM_BITS).clip(0, LARGEST_SAMPLE)
    chosen = cover(samples, rises | np.roll(rises, -1), _MOST_ROWS)
    why = "A sample that gives the wrong byte."
    yield _reading(maker, "byte-edges", "LOC-4", why, sent, symbols[:, chosen])

    # Kinds: on a half or just below, with an even or an odd sample, which is under the centre,
    # over it, or so large that float32 cannot hold the sum.
    missing, halves = np.arange(_KINDS + 1) < _KINDS, [symbols[:, :0]]
    for _ in range(_ROUNDING_ROUNDS):
        varied = (symbols + maker.rng.randint(-1, 2, (len(symbols), 1), np.int64)).clip(
            0, sent.alphabets - 1
        )
        sums = sent.sums(varied) + half + 1
        rows, components = np.nonzero(sums & (2**SUM_BITS - 1) < 2)
        sums = sums[rows, components]
        upper = (sums >> SUM_BITS).clip(0, LARGEST_SAMPLE)
        size = np.where(sums > 2**24, 2, upper > sent.tables.centre[components])
        kinds = np.where(rises[upper], 4 * size + 2 * (upper & 1) + (sums & 1), _KINDS)
        halves.append(varied[:, rows[cover(kinds[:, None], missing, _KINDS)]])
        if not missing.any():
            break
    why = "A sum of exactly a half, or just under, that is rounded the wrong way."
    yield _reading(maker, "halves", "LOC-4", why, sent, np.hstack(halves))


def largest_sums(maker: Maker) -> Iterator[Case]:
    """The largest and the least that a coefficient, a symbol's value and a sum can be."""
    sent, tables = Quantisers(maker.model, maker.top_level), local_tables(maker.model)
    if not sent.level:
        return
    analysis = tables.analysis[sent.axes]
    rows = (255 * np.vstack([analysis > 0, analysis < 0])).astype(np.uint8)
    coefficients = sent.coefficients(rows)
    rows = rows[[coefficients.max(axis=0).argmax(), coefficients.min(axis=0).argmin()]]
    why = "A coefficient, or its distance from the lowest step, that overflows."
    yield from maker.plain("largest-coefficients", "LOC-2", why, rows, sent.level)
    why = "A sum that overflows, or a sample that wraps before its clamp."
    for one in {one.level: one for one in (sent, *every_grade(maker.model))}.values():
        rising = tables.synthesis[one.axes] > 0
        symbols = np.hstack([rising, ~rising]) * (one.alphabets - 1)
        sums = one.sums(symbols)
        chosen = [sums.max(axis=1).argmax(), sums.min(axis=1).argmin()]
        yield _reading(maker, f"largest-sums-{one.level}", "LOC-4", why, one, symbols[:, chosen])


def _reading(
    maker: Maker, name: str, clause: str, why: str, sent: Quantisers, symbols: Table
) -> Case:
    return maker.reading(name, clause, why, sent.assembler(symbols).packet("skipped", b""))
