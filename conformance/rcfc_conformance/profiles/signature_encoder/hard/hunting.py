"""The search for an input on which one given mutant of the encoder writes another stream.

It needs to know nothing of what the mutant does. It runs the mutant's own code to find an input on
which some gradient or key is off, however little, and then uses our fast codec to bring that
gradient to zero or that key to a tie. Each search has a fixed amount of work.
"""

import copy
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from rcfc import Model
from rcfc.toolkit import (
    DESCRIPTOR_LENGTH,
    MAX_DESCRIPTORS,
    Table,
    exact_costs,
    fisher_gradients,
    preprocess,
    rank,
    selection_keys,
)
from rcfc_conformance.profiles.draws import Descriptors, Random, draw_descriptors
from rcfc_conformance.profiles.signature_encoder import following
from rcfc_conformance.profiles.signature_encoder.cases import axis_rows
from rcfc_conformance.profiles.signature_encoder.excuses import NEGLIGIBLE_GAP
from rcfc_conformance.profiles.signature_encoder.hard import cancelling, near_ties
from rcfc_conformance.profiles.signature_encoder.hard.cancelling import Column, Runs
from rcfc_conformance.profiles.signature_encoder.hard.crowd import Crowd, Found
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY
from rcfc_conformance.specification import faults
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.blocks import needed_by
from rcfc_conformance.specification.limits import RunawayError
from rcfc_conformance.specification.mutants import Mutant
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.spans import Span

_FUEL = 1 << 31
_WITNESSES = 10
# How many rows are screened, by the clause of the mutant. It follows the cost of one.
_SCREENED = {"ENC-2": 1200, "ENC-3": 200, "ENC-4": 2400, "ENC-5": 2400}
_BASES = 24
# Closing a gap changes the error too, so it is measured again and the gap closed again.
_TURNS = 4
_TUNINGS = 24
_TUNED_ROWS = 24

_Aim = tuple[near_ties.Pair, int, int]


class Hunter:
    """Keeps what the searches for the mutants of one model share."""

    def __init__(self, model: Model, rng: Random, pool: Descriptors, bench: Bench) -> None:
        self.model, self.tables, self.rng, self.pool = model, model.tables, rng, pool
        self.bench = bench

    def __call__(self, mutant: Mutant) -> Iterator[Case]:
        """Cases that are likely to kill the mutant."""
        spec = self.bench.prepared(ENCODE, mutant, _FUEL)
        tables = following.tables_of(spec, self.model)
        if mutant.site and mutant.site.id == following.RUNNING_SUM:
            finds = self._long_sums(mutant)
        elif mutant.block.name in needed_by(["sum_gradients"]):
            finds = chain(self._signs(spec, tables, mutant), self._counts(mutant))
        else:
            finds = chain(self._keys(spec, tables), self._signs(spec, tables, mutant))
        for found in finds:
            yield found.as_case("hunted", mutant.clause, mutant.sentence, self.model)
            self.bench.prepared(ENCODE, mutant, _FUEL)

    @cached_property
    def crowd(self) -> Crowd:
        """First the rows that are special in some way, and then all kinds in turn."""
        drawn = Crowd.draw(self.model, self.rng, self.pool)
        spikes = np.diag(np.resize(np.array([1, 2, 4, 255], np.uint8), DESCRIPTOR_LENGTH))[:4]
        special = [*range(16), *drawn.posteriors[:, -1].argsort(kind="stable")[-2:]]
        special += drawn.posteriors.max(axis=1).argsort(kind="stable")[-3:].tolist()
        # Sums of a few squares have roots that end in many zeros, and so round exact halves.
        sparse = self.rng.randint(0, 16, (400, DESCRIPTOR_LENGTH), np.uint8) ** 2
        sparse *= self.rng.randint(0, 128, sparse.shape) < self.rng.randint(1, 64, (400, 1))
        # Only a small sum has a reciprocal root of more than 24 bits.
        faint = (sparse >> 4) * (self.rng.randint(0, 2, sparse.shape) > 0)
        rest = np.vstack([drawn.rows[16:], sparse, faint, axis_rows(self.model)])
        remote = [*self._rarest, self.model.k - 1]
        reached = [drawn.nearest_row(gaussian) for gaussian in remote]
        rows = np.vstack([spikes, drawn.rows[special], reached, self.rng.permutation(rest)])
        return Crowd.of(self.model, rows)

    @cached_property
    def _rarest(self) -> list[int]:
        """The Gaussians with the largest gains, which ordinary descriptors may never reach."""
        order: list[int] = np.argsort(-self.tables.gain, kind="stable")[:4].tolist()
        return order

    @cached_property
    def costs(self) -> Table:
        return exact_costs(self.crowd.projected.astype(np.int32), self.tables)

    def _signs(self, spec: Program, tables: Any, mutant: Mutant) -> Iterator[Found]:
        crowd = self.crowd
        rows = range(min(_SCREENED.get(mutant.clause, 36), len(crowd.rows)))
        witnesses = (row for row in rows if self._may_move(spec, tables, mutant.clause, row))

        def terms_of(row: int) -> Table:
            return np.array(spec.sum_gradients([crowd.rows[row].tobytes()], tables), object)

        # Only where y falls on both sides of the mean can terms cancel.
        crossed = (crowd.projected.min(axis=0) < self.tables.mean) & (
            self.tables.mean < crowd.projected.max(axis=0)
        )
        tried = 0
        for row in islice(witnesses, 8 * _WITNESSES):
            change = (np.abs(terms_of(row) - crowd.gradients([row])) * crossed).ravel()
            if not change.any():
                continue
            for place in np.argsort(-change, kind="stable")[:2].tolist():
                column = Column(*divmod(place, self.model.d))

                def theirs(runs: Runs, column: Column = column) -> int:
                    return int(sum(terms_of(one)[column] for one in runs.rows))

                if runs := cancelling.straddle(crowd, Runs([row], [1]), column, theirs):
                    yield runs.found(crowd)
            if (tried := tried + 1) == _WITNESSES:
                return

    def _may_move(self, spec: Program, tables: Any, clause: str, row: int) -> bool:
        """Whether the mutant gets its own stage wrong on this row, asked as cheaply as can be."""
        crowd, y = self.crowd, self.crowd.projected[row].tolist()
        if clause in ("ENC-2", "ENC-3"):
            r = preprocess(crowd.rows[[row]], self.tables)[0].astype(np.int64)
            if clause == "ENC-3":
                return bool(spec.project(r.tolist(), tables) != y)
            sums = self.tables.projection @ spec.preprocess(crowd.rows[row].tobytes(), tables)
            shifts = self.tables.projection_shift
            return bool((((sums + (1 << (shifts - 1))) >> shifts) - self.tables.offset != y).any())
        costs = self.costs[row]
        near = np.flatnonzero(costs < costs.min() + NEGLIGIBLE_GAP)
        if clause == "ENC-4":
            rivals = costs.argsort(kind="stable")[:2].tolist()
            split = bool(np.count_nonzero(crowd.posteriors[row]) > 1)
            return split and any(spec.cost(y, i, tables) != costs[i] for i in rivals)
        if clause == "ENC-5":
            # A model of the near Gaussians alone, with no axes and their costs as its penalties.
            small = copy.copy(tables)
            small.k, small.penalty = len(near), costs[near].tolist()
            return bool(spec.posteriors([], small) != crowd.posteriors[row, near].tolist())
        return True

    def _counts(self, mutant: Mutant) -> Iterator[Found]:
        """For a loop over the descriptors: a count just over its widest block."""
        if mutant.site and mutant.site.kind is faults.LOOP:
            yield Found(draw_descriptors(self.rng, self.pool, max(faults.LANES) + 7))

    def _long_sums(self, mutant: Mutant) -> Iterator[Found]:
        fault, crowd = mutant.change, self.crowd
        assert isinstance(fault, faults.Fault)
        reach = next((n for n in range(64) if fault.fires(Span(-(1 << n), 1 << n))), 63)
        limit = 1 << max(reach - 1, 1)
        heights = [limit + limit // 64, -limit - limit // 64, 2 * limit + limit // 64]
        starts = [
            start for height in heights for start in islice(cancelling.climbs(crowd, height), 1)
        ]
        for most in (LEAST_CAPACITY, MAX_DESCRIPTORS):
            trips = (trip for h in heights for trip in cancelling.round_trips(crowd, h, most))
            for column, start in chain(starts, trips):
                terms = crowd.terms(*column)

                def theirs(runs: Runs, terms: Table = terms) -> int:
                    total = 0
                    for term in terms[list(runs.rows)].repeat(runs.counts).tolist():
                        total = fault.step(total, term)
                    return total

                if sum(start.counts) <= most:
                    runs = cancelling.straddle(crowd, start, column, theirs)
                    if runs and sum(runs.counts) <= most:
                        yield runs.found(crowd)

    def _keys(self, spec: Program, tables: Any) -> Iterator[Found]:
        def their_keys(gradients: Table) -> Table:
            return np.array(spec.selection_keys(gradients.tolist(), tables), object)

        tunings = 0
        for rows in self._bases:
            aim: _Aim | None = None
            for turn in range(_TURNS + 1):
                gradients = fisher_gradients(rows, self.tables)
                try:
                    ours, theirs = selection_keys(gradients, self.tables), their_keys(gradients)
                except (ArithmeticError, ValueError, RunawayError):
                    yield Found(rows)
                    break
                if found := near_ties.cut_at_swap(self.model, rows, theirs):
                    yield found
                # An error in the norm comes and goes. If it has gone, move on a little.
                onward = aim and (aim[0], -5 * aim[1], aim[2])
                aim = _likeliest_swap(rank(gradients, self.tables), ours, theirs) or onward
                if not aim or len(rows) < _TUNED_ROWS or tunings == _TUNINGS or turn == _TURNS:
                    break
                pair, error, fixed = aim
                rows = near_ties.close_gap(
                    self.model, self.rng, rows, pair, -error // 2, abs(error) // 2, fixed
                )
                tunings += 1
        yield from self._cuts

    @cached_property
    def _cuts(self) -> list[Found]:
        """For ENC-9 and ENC-10: every Gaussian in use, the last as the best, and near ties."""
        crowd = self.crowd
        unreached = np.flatnonzero(~crowd.posteriors.any(axis=0))[:8].tolist()
        rows = [crowd.nearest_row(gaussian) for gaussian in unreached]
        covered = ~crowd.posteriors.any(axis=0)
        while len(rows) < LEAST_CAPACITY and not covered.all():
            best = np.count_nonzero(crowd.posteriors[:, ~covered], axis=1).argmax()
            rows.append(crowd.rows[best])
            covered |= crowd.posteriors[best] > 0
        ties = [near_ties.near_tie(self.model, self.rng, one) for one in self._bases[-8:-4]]
        return [Found(np.array(rows)), Found(self._bases[1], 1), *ties]

    @cached_property
    def _bases(self) -> list[Descriptors]:
        """Inputs to start from. They depend on no mutant, so the right program meets few."""
        crowd = self.crowd
        owned = crowd.rows[crowd.posteriors.argmax(axis=0)]
        ordinary = draw_descriptors(self.rng, self.pool, _TUNED_ROWS)
        bases = [np.vstack([owned[self._rarest], ordinary]), owned[[-1, -1, -1, 0]]]
        bases += [row[None] for row in ordinary[:6]]
        # A posterior of exactly 1 gives gradients whose low bits are all 0.
        certain = crowd.rows[np.count_nonzero(crowd.posteriors, axis=1) == 1]
        bases += [
            self.rng.permutation(certain)[:_TUNED_ROWS] for _ in range(8 * (len(certain) > 0))
        ]
        bases += [draw_descriptors(self.rng, self.pool, _TUNED_ROWS) for _ in range(_BASES)]
        level = self._level_rows()
        return [*bases, *(level[: max(len(level) - fewer, 1)] for fewer in range(4))]

    def _level_rows(self) -> Descriptors:
        """Rows that make many magnitudes nearly the largest, and so the norm and the keys large."""
        crowd, tables = self.crowd, self.tables
        owners = crowd.posteriors.argmax(axis=1)
        scale = np.sqrt(tables.precision[owners]) * tables.gain[owners, None]
        sizes = np.abs(crowd.projected - tables.mean[owners]) * scale
        sizes *= crowd.posteriors.max(axis=1, keepdims=True)
        peaks = sizes.max(axis=1)
        weights = (sizes / (peaks.max() + 1) * 1024).astype(np.int64).sum(axis=1)
        best, most = crowd.rows[:1], -1
        for ceiling in np.sort(peaks)[len(peaks) // 2 :: len(peaks) // 100]:
            order = np.argsort(-weights * (peaks <= ceiling), kind="stable")
            order = order[peaks[order] <= ceiling]
            firsts = order[np.sort(np.unique(owners[order], return_index=True)[1])]
            rows = crowd.rows[firsts[:LEAST_CAPACITY]]
            if (size := selection_keys(fisher_gradients(rows, tables), tables).max()) > most:
                best, most = rows, size
        return best


def _likeliest_swap(order: Table, ours: Table, theirs: Table) -> _Aim | None:
    """Two neighbours among the large keys, the error in their difference, and which one has it."""
    order = order[:_TUNED_ROWS]
    gaps, errors = -np.diff(ours[order]), (theirs - ours)[order]
    moves = -np.diff(errors)
    if not moves.any():
        return None
    # Closing a gap costs about as much whatever its size, so the size of the error counts most.
    place = max(
        range(len(moves)), key=lambda n: moves[n] ** 4 // (int(gaps[n]) + 1) + (moves[n] != 0)
    )
    worse = place + (abs(errors[place + 1]) > abs(errors[place]))
    return (int(order[place]), int(order[place + 1])), int(moves[place]), int(order[worse])
