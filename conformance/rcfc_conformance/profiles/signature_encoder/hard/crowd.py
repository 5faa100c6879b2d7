"""The descriptors that a search picks from, with what each adds to the gradients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

import rcfc
from rcfc import Model
from rcfc.toolkit import DESCRIPTOR_LENGTH, SignatureTables, Table, preprocess
from rcfc_conformance.profiles.draws import Descriptors, Random, draw_descriptors
from rcfc_conformance.profiles.signature_encoder.cases import encode_case
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY, RUNS

_SIZE = 2048
# One sum of ENC-3 in 2^projection_shift ends in exactly a half, so that takes many more rows.
_HALF_ROUNDS = 128
_HALVES = 8


class Found(NamedTuple):
    rows: Descriptors
    room: int | None = None
    """The number of Gaussians that the budget admits. None is all."""
    runs: Sequence[int] = ()
    """If given, how many times in a row each descriptor comes."""

    def as_case(self, name: str, clauses: str, looks_for: str, model: Model) -> Case:
        """Only an input that is too long to write out keeps its runs."""
        if sum(self.runs) <= LEAST_CAPACITY:
            rows = self.rows.repeat(self.runs or 1, axis=0)
            return encode_case(name, clauses, looks_for, model, rows, self.room)
        case = encode_case(name, clauses, looks_for, model, self.rows, self.room)
        return replace(case, input={**case.input, RUNS: list(self.runs)})


Goal = tuple[str, str, str, Found | None]
"""A name, clauses, the bug looked for, and what the search found."""


@dataclass(frozen=True, eq=False)
class Crowd:
    model: Model
    rows: Descriptors
    projected: Table
    posteriors: Table

    @classmethod
    def draw(cls, model: Model, rng: Random, pool: Descriptors) -> Self:
        real = draw_descriptors(rng, pool, _SIZE)
        # Flat rows tie on a symmetric model, and noise reaches Gaussians that the pool does not.
        flat = np.arange(0, 256, 15, dtype=np.uint8).repeat(DESCRIPTOR_LENGTH)
        noise = rng.randint(0, 256, (_SIZE // 16, DESCRIPTOR_LENGTH), np.uint8)
        halves = _ending_in_halves(model.tables, rng, real)
        rows = np.vstack([halves, real, flat.reshape(-1, DESCRIPTOR_LENGTH), noise])
        return cls.of(model, rows)

    @classmethod
    def of(cls, model: Model, rows: Descriptors) -> Self:
        trace = rcfc.trace(rows, model)
        return cls(model, rows, trace.projected.astype(np.int64), trace.posteriors.astype(np.int64))

    @property
    def tables(self) -> SignatureTables:
        return self.model.tables

    def terms(self, gaussian: int, axis: int) -> Table:
        """What each row adds to one gradient."""
        deviations = self.projected[:, axis] - self.tables.mean[gaussian, axis]
        terms: Table = self.posteriors[:, gaussian] * deviations
        return terms

    def gradients(self, chosen: list[int] | slice) -> Table:
        return sum_gradients(self.projected[chosen], self.posteriors[chosen], self.tables)

    def nearest_row(self, gaussian: int) -> Descriptors:
        """A descriptor near a Gaussian's mean, even one that no row of the crowd reaches."""
        tables = self.tables
        precision, mean = tables.precision[gaussian], tables.mean[gaussian]
        start = self.rows[((self.projected - mean) ** 2 @ precision).argmin()]
        return descend(tables, start, gaussian, lambda deviations: deviations**2 @ precision)

    def heaviest(self) -> list[int]:
        """The Gaussians, by falling sum of posteriors."""
        order: list[int] = np.argsort(-self.posteriors.sum(axis=0), kind="stable").tolist()
        return order


def sum_gradients(projected: Table, posteriors: Table, tables: SignatureTables) -> Table:
    gradients: Table = posteriors.T @ projected - posteriors.sum(axis=0)[:, None] * tables.mean
    return gradients


def projection_sums(rows: Descriptors, tables: SignatureTables) -> Table:
    """The sums of ENC-3 before their shift, which float64 holds exactly."""
    return (preprocess(rows, tables) @ tables.projection.T).astype(np.int64)


def descend(
    tables: SignatureTables,
    row: Descriptors,
    gaussian: int,
    excess_of: Callable[[Table], Table],
    is_done: Callable[[Table], object] = lambda _: False,
) -> Descriptors:
    """Change one component at a time, to lessen some measure of y − μ."""
    moves = np.vstack([size * np.eye(len(row), dtype=np.int64) for size in (-16, -2, 2, 16)])
    origin, least = tables.offset + tables.mean[gaussian], None
    for _ in range(500):
        rows = (row + moves).clip(0, 255).astype(np.uint8)
        deviations = (projection_sums(rows, tables) >> tables.projection_shift) - origin
        excess = excess_of(deviations)
        best = excess.argmin()
        if least is not None and excess[best] >= least:
            break
        row, least = rows[best], excess[best]
        if is_done(deviations[best]):
            break
    return row


def _ending_in_halves(tables: SignatureTables, rng: Random, rows: Descriptors) -> Descriptors:
    """Variations of the rows for which ENC-3 rounds an exact half."""
    found = rows[:0]
    units = 1 << tables.projection_shift
    for _ in range(_HALF_ROUNDS):
        varied = rows ^ rng.randint(0, 4, DESCRIPTOR_LENGTH, np.uint8)
        sums = projection_sums(varied, tables)
        found = np.vstack([found, varied[(sums & (units - 1) == units >> 1).any(axis=1)]])
        if len(found) >= _HALVES:
            break
    return found[: 2 * _HALVES]
