"""Clues from the mutants of the specification that behave as the implementation does.

There are many thousands, and time for some of them. So they are tried in the order of how likely
they are: by what the other clues say of their clause, and by how common their kind of mistake is.
Each meets the witnesses one by one, and is dropped as soon as it has fallen behind. Mutants that
give a failure's very answer are heard first, and those that merely fail it too are heard after.
"""

import ast
import math
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from rcfc.toolkit import counted
from rcfc_conformance.diagnosis.clues import Clue
from rcfc_conformance.diagnosis.evidence import Clock
from rcfc_conformance.diagnosis.witnesses import ALIKE, SAME, Witness
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.limits import OutOfTimeError
from rcfc_conformance.specification.mutants import Mutant
from rcfc_conformance.specification.operators import Slip

# How common a kind of machine fault is in programs. The first pattern that matches its name holds.
_COMMONNESS = (
    (r"wrap-.(32|64)|float|count-|toward-zero|ties|unstable|carry-\d\d?\d?$", 1.0),
    (r"wrap-.16|tail-(4|8|16)$|short-|half-up|half-away|down$|root-|ones", 0.6),
    (r"clamp-.(16|32)|wrap-.(8|48)|tail-|half-even|swapping|c-remainder", 0.25),
    (r"", 0.08),
)
_LEAST_BELIEF = 0.002
_HEAD_START = 0.1
# Fits are logarithms of odds. A mutant is dropped when its misses have cost it this much.
_BEHIND = 4.5
_MISSED_FAILURE, _MISSED_PASS, _OTHER_ANSWER = 2.5, 2.0, 1.2
# Once a mutant fits perfectly, its rivals in other clauses get this long to do the same.
_SECONDS_FOR_RIVALS = 3.0


@dataclass
class Fit:
    """How one mutant did with the witnesses that it met."""

    mutant: Mutant
    same: int = 0
    """The failures at which it gives the very same answer."""
    alike: int = 0
    failed: int = 0
    """The failures that it fails in any way."""
    failures: int = 0
    passed: int = 0
    passes: int = 0
    loss: float = 0.0

    def note(self, witness: Witness, likeness: float | None) -> None:
        if not witness.failed:
            self.passes += 1
            self.passed += likeness is None
            self.loss += 0 if likeness is None else _MISSED_PASS
            return
        self.failures += 1
        if likeness is None:
            self.loss += _MISSED_FAILURE
            return
        self.failed += 1
        self.same += likeness == SAME and witness.has_content
        self.alike += ALIKE <= likeness < SAME
        # The same fault gives other answers again and again, so only the first few count fully.
        others = self.failed - self.same
        self.loss += _OTHER_ANSWER * (1 - likeness) / max(others, 1)

    @property
    def is_perfect(self) -> bool:
        return self.loss == 0

    @property
    def is_proof(self) -> bool:
        return self.is_perfect and self.same > 1

    def __str__(self) -> str:
        text = f"If {self.mutant.sentence}, the specification "
        among = f"of the {counted(self.failures, 'failure')} tried"
        if self.same:
            text += f"gives the very same wrong values in {self.same} {among}"
        else:
            text += f"goes wrong in {self.failed} {among}"
            text += f", in {self.alike} of them with nearly the same values" * bool(self.alike)
        if self.passes:
            text += f", and is right in {self.passed} of {counted(self.passes, 'passing case')}"
        return f"{text}."


@cache
def commonness(mutant: Mutant) -> float:
    if isinstance(change := mutant.change, Slip):
        is_off_by_one = isinstance(change.node, ast.Constant | ast.Compare)
        return 0.6 if is_off_by_one else 0.25
    return next(share for pattern, share in _COMMONNESS if re.match(pattern, change.name))


class Search:
    def __init__(self, witnesses: Sequence[Witness], belief: Mapping[str, float]) -> None:
        self.witnesses, self.belief, self.bench = witnesses, belief, Bench()
        self.best: dict[str, Fit] = {}
        """For each clause, the mutant that met every witness and fits best."""
        self._end = 0.0

    def steps(self, clock: Clock) -> Iterator[None]:
        """Search until the time is up, with a pause after each mutant."""
        self._end = time.monotonic() + clock.left
        with suppress(OutOfTimeError):
            merely_failing = []
            for mutant in self._candidates():
                likeness = self._first_likeness(mutant)
                if likeness is not None and likeness >= ALIKE:
                    self._hear(mutant, likeness)
                elif likeness is not None:
                    merely_failing.append((mutant, likeness))
                yield
                # A quarter of the time is kept for those that merely fail.
                if clock.is_late and merely_failing and not self._has_perfect:
                    break
            for mutant, likeness in sorted(merely_failing, key=lambda entry: -entry[1]):
                if not self._has_perfect:
                    self._hear(mutant, likeness)
                    yield

    @property
    def _has_perfect(self) -> bool:
        return any(fit.is_perfect for fit in self.best.values())

    def _candidates(self) -> Iterator[Mutant]:
        """Each clause gets time by the belief in it, and spends it on its commonest mistakes."""
        case = self.witnesses[0].case
        self.bench.needed(case, self._end)
        mutants = [
            mutant
            for mutant in self.bench.mutants([case])
            if self.belief.get(mutant.clause, 0) >= _LEAST_BELIEF and not mutant.is_informative
        ]
        waiting: dict[str, list[Mutant]] = defaultdict(list)
        for mutant in sorted(self.bench.triggered(case, mutants, self._end), key=commonness):
            waiting[mutant.clause].append(mutant)
        spent = dict.fromkeys(waiting, _HEAD_START)
        while waiting:
            clause = min(
                waiting, key=lambda c: spent[c] / self.belief[c] ** 0.7 / commonness(waiting[c][-1])
            )
            start = time.monotonic()
            yield waiting[clause].pop()
            spent[clause] += time.monotonic() - start
            if not waiting[clause] or (clause in self.best and self.best[clause].is_perfect):
                del waiting[clause]

    def _first_likeness(self, mutant: Mutant) -> float | None:
        if time.monotonic() > self._end:
            raise OutOfTimeError
        return self.witnesses[0].likeness(self.bench, mutant, self._end)

    def _hear(self, mutant: Mutant, first_likeness: float) -> None:
        fit, own = Fit(mutant), self.best.get(mutant.clause)
        leader = min((fit.loss for fit in self.best.values()), default=math.inf)
        allowed = min(own.loss if own else math.inf, leader + _BEHIND / 2, _BEHIND)
        fit.note(self.witnesses[0], first_likeness)
        for witness in self.witnesses[1:]:
            if fit.loss >= allowed:
                return
            fit.note(witness, witness.likeness(self.bench, mutant, self._end))
        if fit.loss < allowed:
            self.best[mutant.clause] = fit
            if fit.is_proof:
                is_settled = self.belief[mutant.clause] > 0.8
                self._end = min(
                    self._end, time.monotonic() + _SECONDS_FOR_RIVALS * (not is_settled)
                )

    def clue(self) -> Clue | None:
        if not self.best:
            return None
        leader = min(self.best.values(), key=lambda fit: fit.loss)
        odds = {
            c: math.exp(-fit.loss) * commonness(fit.mutant) ** 0.3 for c, fit in self.best.items()
        }
        if leader.is_proof:
            floor = 0.003
        elif leader.same:
            floor = 0.03 if leader.is_perfect or leader.same > 1 else 0.2
        else:
            floor = 0.15 if leader.is_perfect or leader.alike else 0.4
        support = {clause: value / max(odds.values()) for clause, value in odds.items()}
        return Clue("", support, floor, texts={c: str(fit) for c, fit in self.best.items()})
