"""Clues from the mutants of the specification that behave as the implementation does.

There are many thousands, and time for some of them. So they are tried in the order of how likely
they are: by what the other clues say of their clause, and by how common their kind of mistake is.
Each meets the witnesses one by one, and is set aside at its first miss. If none fits them all,
those that came furthest are heard to the end, since a mutant that is merely near is evidence too.
"""

import ast
import math
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from rcfc.toolkit import counted
from rcfc_conformance.diagnosis.clues import Clue
from rcfc_conformance.diagnosis.evidence import Clock
from rcfc_conformance.diagnosis.witnesses import ALIKE, SAME, Witness
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.faults import STORED
from rcfc_conformance.specification.limits import OutOfTimeError
from rcfc_conformance.specification.mutants import Mutant
from rcfc_conformance.specification.operators import Slip
from rcfc_conformance.specification.sites import all_sites

# How common a kind of machine fault is in programs. The first pattern that matches its name holds.
_COMMONNESS = (
    (r"wrap-.(32|64)|float|count-|toward-zero|ties|unstable|carry-\d\d?\d?$", 1.0),
    (r"wrap-.16|tail-(4|8|16)$|short-|half-up|half-away|down$|root-|ones", 0.6),
    (r"clamp-.(16|32)|wrap-.(8|48)|tail-|half-even|swapping|c-remainder", 0.25),
    (r"", 0.08),
)
_LEAST_BELIEF = 0.002
_HEAD_START = 0.1
# A table that is misread acts like the same mistake where it is used, and is far the likelier.
_MISREADING = 40
_OTHER_TYPE = r"wrap-.(8|16|32)"
# Fits are logarithms of odds. A mutant is dropped when its misses have cost it this much.
_BEHIND, _FOR_A_WITNESS = 4.5, 0.4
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
    met: set[Witness] = field(default_factory=set)

    def note(self, witness: Witness, likeness: float | None) -> None:
        self.met.add(witness)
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

    @property
    def odds(self) -> float:
        is_misreading = misreads_a_field(self.mutant) and self.is_proof
        prior = _MISREADING if is_misreading else commonness(self.mutant) ** 0.3
        return float(math.exp(-self.loss) * prior)

    def __str__(self) -> str:
        text = f"If {self.mutant.sentence}, the specification "
        among = f"of the {counted(self.failures, 'failure')} tried"
        if self.is_perfect and self.same:
            text += f"gives the very same wrong answer in {self.failures} {among}"
        else:
            text = f"The nearest mutant fits only in part. {text}" if self.loss else text
            text += f"goes wrong in {self.failed} {among}"
            if near := self.same + self.alike:
                text += f", in {near} of them in the same or nearly the same way"
        if self.passes:
            text += f", and is right in {self.passed} of {counted(self.passes, 'passing case')}"
        return f"{text}."


def misreads_a_field(mutant: Mutant) -> bool:
    """Whether it keeps a table of the model in another integer type."""
    if isinstance(mutant.change, Slip):
        return isinstance(mutant.change.value, bool) and "signed" in mutant.change.before
    is_stored = bool(mutant.site and mutant.site.kind is STORED)
    return is_stored and bool(re.match(_OTHER_TYPE, mutant.change.name))


def _reader_of_field(mutant: Mutant) -> str | None:
    """If a mutant takes a value of the model in another type, the clause that reads that value."""
    found = re.search(rf": (?:\w+\.)*(\w+)(?:\[\w+\])*(?: #\d+)? ~ {_OTHER_TYPE}", mutant.id)
    if not found:
        return None
    fields = (site for site in all_sites() if site.kind is STORED)
    return next((site.block.clause for site in fields if f".{found[1]}`" in site.subject), None)


@cache
def commonness(mutant: Mutant) -> float:
    if misreads_a_field(mutant):
        return 1.5
    if isinstance(change := mutant.change, Slip):
        is_off_by_one = isinstance(change.node, ast.Constant | ast.Compare)
        return 0.6 if is_off_by_one else 0.25
    return next(share for pattern, share in _COMMONNESS if re.match(pattern, change.name))


class Search:
    def __init__(self, witnesses: Sequence[Witness], belief: Mapping[str, float]) -> None:
        self.belief, self.bench = belief, Bench()
        self.best: dict[str, Fit] = {}
        """For each clause, the mutant that met every witness and fits best."""
        self._first, *self._others = witnesses
        self._end = 0.0
        for witness in witnesses:
            self.bench.right.remember(witness.examiner.remembered)

    def steps(self, clock: Clock, ordinary_pass: Case | None = None) -> Iterator[None]:
        """Search until the time is up, with a pause after each mutant.

        `ordinary_pass` is a case of the first witness's kind that the implementation gets right.
        """
        self._end = time.monotonic() + clock.left
        with suppress(OutOfTimeError):
            flawed = []
            for mutant in self._candidates(ordinary_pass):
                fit = Fit(mutant)
                self._put(fit, self._first)
                if fit.failed and not self._hear(fit, 0):
                    flawed.append(fit)
                yield
                # The last quarter of the time is for the mutants that are only near.
                if clock.is_late and flawed and not self.best:
                    break
            flawed.sort(key=lambda fit: fit.loss - _FOR_A_WITNESS * len(fit.met))
            for fit in [] if self.best else flawed:
                own = self.best.get(fit.mutant.clause)
                leader = min((fit.loss for fit in self.best.values()), default=_BEHIND)
                self._hear(fit, min(own.loss if own else _BEHIND, leader + _BEHIND / 2))
                yield

    def _candidates(self, ordinary_pass: Case | None) -> Iterator[Mutant]:
        """Each clause gets time by the belief in it, and spends it on its commonest mistakes."""
        self.bench.needed(self._first.case, self._end)
        mutants = [
            mutant
            for mutant in self.bench.mutants([self._first.case])
            if self.belief.get(mutant.clause, 0) >= _LEAST_BELIEF and not mutant.is_informative
        ]
        mutants = self.bench.triggered(self._first.case, mutants, self._end)
        priors = {mutant: commonness(mutant) for mutant in mutants}
        if ordinary_pass:
            # An overflow that happens in a case which passes is seldom the fault.
            overflows = [m for m in mutants if re.search(r"~ (wrap|clamp)-", m.id)]
            for mutant in self.bench.triggered(ordinary_pass, overflows, self._end):
                priors[mutant] /= 10
        waiting: dict[str, list[Mutant]] = defaultdict(list)
        for mutant in sorted(priors, key=priors.__getitem__):
            waiting[mutant.clause].append(mutant)
        spent = dict.fromkeys(waiting, _HEAD_START)
        while waiting:
            clause = min(
                waiting,
                key=lambda c: spent[c] / self.belief[c] ** 0.5 / priors[waiting[c][-1]] ** 1.5,
            )
            start = time.monotonic()
            yield waiting[clause].pop()
            spent[clause] += time.monotonic() - start
            if not waiting[clause] or clause in self.best:
                del waiting[clause]

    def _put(self, fit: Fit, witness: Witness) -> None:
        if time.monotonic() > self._end:
            raise OutOfTimeError
        fit.note(witness, witness.likeness(self.bench, fit.mutant, self._end))

    def _hear(self, fit: Fit, allowed: float) -> bool:
        """Put the other witnesses to a mutant. False if it loses more than is allowed."""
        for witness in [witness for witness in self._others if witness not in fit.met]:
            if fit.loss > allowed:
                return False
            self._put(fit, witness)
            if fit.loss > allowed:
                # A witness that stops one mutant tends to stop the next.
                self._others.remove(witness)
                self._others.insert(0, witness)
        if fit.loss > allowed:
            return False
        self.best[fit.mutant.clause] = fit
        if fit.is_proof:
            seconds = _SECONDS_FOR_RIVALS / (2 if self.belief[fit.mutant.clause] > 0.8 else 1)
            self._end = min(self._end, time.monotonic() + seconds)
        return True

    def clue(self) -> Clue | None:
        if not self.best:
            return None
        leader = min(self.best.values(), key=lambda fit: fit.loss)
        odds = {clause: fit.odds for clause, fit in self.best.items()}
        texts = {clause: str(fit) for clause, fit in self.best.items()}
        reader = _reader_of_field(leader.mutant) or ""
        if reader in self._first.examiner.model_clauses and leader.same and reader not in odds:
            odds[reader] = _MISREADING * leader.odds
            texts[reader] = f"{leader} That value is a field of the model, which may be misread."
        if leader.is_proof:
            floor = 0.003
        elif leader.same:
            floor = 0.03 if leader.is_perfect or leader.same > 1 else 0.2
        else:
            floor = 0.15 if leader.is_perfect or leader.alike else 0.4
        support = {clause: value / max(odds.values()) for clause, value in odds.items()}
        floor *= min(1 / max(odds.values()), 1)
        return Clue("", support, floor, texts=texts)
