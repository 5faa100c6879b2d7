"""Inputs whose terms cancel in one gradient, so that the least error in it flips a sign.

The terms may be those of a few telling descriptors, or long runs that take the running sum as far
as the model allows and back again. What is added at the end is small, so a sum that was too wide
for its register has done its harm by then.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rcfc.toolkit import Table
from rcfc_conformance.profiles.signature_encoder.hard.crowd import Crowd, Found
from rcfc_conformance.profiles.signature_encoder.hard.signs import nearest_pair

_STEPS = 5


class Column(NamedTuple):
    gaussian: int
    axis: int


class Runs(NamedTuple):
    """Rows of a crowd, each some times in a row."""

    rows: Sequence[int]
    counts: Sequence[int]

    def then(self, rows: Sequence[int]) -> "Runs":
        return Runs([*self.rows, *rows], [*self.counts, *[1] * len(rows)])

    def total(self, crowd: Crowd, column: Column) -> int:
        return int(crowd.terms(*column)[list(self.rows)] @ self.counts)

    def found(self, crowd: Crowd) -> Found:
        return Found(crowd.rows[list(self.rows)], None, self.counts)


def straddle(
    crowd: Crowd, start: Runs, column: Column, theirs: Callable[[Runs], int]
) -> Runs | None:
    """Add rows until the right sum and a wrong encoder's lie on either side of zero."""
    terms, runs = crowd.terms(*column), start
    for _ in range(_STEPS):
        ours, wrong = runs.total(crowd, column), theirs(runs)
        if (ours > 0) != (wrong > 0):
            return runs
        if ours == wrong:
            break
        # The wrong encoder is slow to ask, and its error hardly changes from one step to the next.
        runs = cancel(crowd, runs, column, (1 + ours - wrong) >> 1, abs(ours - wrong) // 4)
        if runs.total(crowd, column) == ours or not terms.any():
            break
    return None


def cancel(crowd: Crowd, runs: Runs, column: Column, target: int, slack: int = 0) -> Runs:
    """Add rows that bring the sum to within `slack` of the target, or as near as they can."""
    terms = crowd.terms(*column)
    for _ in range(_STEPS):
        wanted = target - runs.total(crowd, column)
        pair = nearest_pair(terms, wanted)
        if abs(wanted) <= slack or abs(wanted - terms[pair].sum()) >= abs(wanted):
            break
        runs = runs.then(pair)
    return runs


def climbs(crowd: Crowd, height: int) -> Iterator[tuple[Column, Runs]]:
    """Runs that take a sum above `height`, or below it if it is negative, the shortest first."""
    for column, up, _ in _steepest(crowd, 1 if height > 0 else -1, both_ways=False):
        yield column, Runs([up], [height // int(crowd.terms(*column)[up]) + 1])


def round_trips(crowd: Crowd, height: int, most: int) -> Iterator[tuple[Column, Runs]]:
    """Runs that go out to `height`, or as far as `most` rows allow, and come back near to zero.

    At the far end come rows whose terms have low bits, for a float to lose.
    """
    for column, up, down in _steepest(crowd, 1 if height > 0 else -1, both_ways=True):
        terms = crowd.terms(*column)
        rise, fall = abs(int(terms[up])), abs(int(terms[down]))
        odd = np.flatnonzero((terms & 1) * (np.abs(terms) < fall // 8))[:7].tolist()
        out = min(abs(height) // rise + 1, (most - len(odd) - 4 * _STEPS) * fall // (rise + fall))
        runs = Runs([up], [max(out, 1)]).then(odd)
        back = max(abs(runs.total(crowd, column)) // fall, 1)
        yield column, Runs([*runs.rows, down], [*runs.counts, back])


def hardest_trip(crowd: Crowd, height: int, most: int) -> Runs | None:
    """A round trip after which a float64 has the wrong sign, or else one that ends near zero."""
    nearest = None
    for column, start in round_trips(crowd, height, most):
        if runs := straddle(crowd, start, column, partial(_in_float64, crowd.terms(*column))):
            return runs
        nearest = nearest or cancel(crowd, start, column, 0)
    return nearest


def _in_float64(terms: Table, runs: Runs) -> int:
    return int(np.cumsum(terms[list(runs.rows)].repeat(runs.counts), dtype=np.float64)[-1])


def _steepest(crowd: Crowd, sign: int, both_ways: bool) -> Iterator[tuple[Column, int, int]]:
    """A few columns, each with its rows of the largest term of this sign and of the other."""
    owners = crowd.posteriors.argmax(axis=1)
    terms = crowd.posteriors.max(axis=1, keepdims=True) * (
        crowd.projected - crowd.tables.mean[owners]
    )
    rises, falls = np.zeros((2, *crowd.tables.mean.shape), np.int64)
    np.maximum.at(rises, owners, sign * terms)
    np.maximum.at(falls, owners, -sign * terms)
    speeds = (rises >> 16) * (falls >> 16) // ((rises + falls >> 16) + 1) if both_ways else rises
    for place in np.argsort(-speeds.ravel(), kind="stable")[:3].tolist():
        if speeds.flat[place]:
            column = Column(*divmod(place, crowd.model.d))
            signed = sign * crowd.terms(*column)
            yield column, int(signed.argmax()), int(signed.argmin())
