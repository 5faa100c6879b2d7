"""What an auditor asks of any report: which text it follows, and what it did and did not test.

`run`, `judge` and `check` all give these, in the same form. A clause has passed only if it was
exercised and every case that exercises it passed, so a clause that a level does not hold an
encoder to is reported as not tested, and never as passed.
"""

from __future__ import annotations

import hashlib
import platform
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Final, Literal

import rcfc
from rcfc_conformance.protocol.terms import EXACT, FAIL, NOT_RUN, PASS, TOLERANT, Level, Outcome
from rcfc_conformance.specification.text import pages, titles

if TYPE_CHECKING:
    from rcfc_conformance.protocol.measures import Measurement

ClauseStatus = Literal["passed", "failed", "not tested"]
Limits = Mapping[str, Mapping[str, tuple[int, int]]]
"""For each kind of request, the least and the greatest value that was tested of each quantity."""

SYNTAX: Final = ("STR-1", "STR-2", "STR-3", "STR-4")
_MARGINS = ("LVL-2", "LVL-3", "LVL-4")


@dataclass(frozen=True)
class Specification:
    version: int
    sha256: str | None
    """Of the text that this release ships, if that is the version in question."""

    @classmethod
    def of(cls, version: int, current: int) -> Specification:
        text = "".join(pages()[name] for name in sorted(pages()))
        return cls(
            version, hashlib.sha256(text.encode()).hexdigest() if version == current else None
        )


@dataclass(frozen=True)
class ClauseReport:
    id: str
    title: str
    status: ClauseStatus
    cases: int
    passed: int
    cited: int
    """The failures that have a finding under this clause."""


def runner_versions() -> dict[str, str]:
    return {"version": rcfc.__version__, "python": platform.python_version()}


@cache
def clauses_on(prefixes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(clause for clause in titles() if clause.startswith(prefixes))


def held_to(clauses: Sequence[str], level: Level, edition: int) -> Sequence[str]:
    """The clauses that an encoder's case tests at a level, of those that it exercises."""
    clauses = [clause for clause in clauses if not clause.startswith("LVL")]
    if level == EXACT:
        return (*clauses, "LVL-1")
    if level == TOLERANT:
        return (*clauses, "LVL-1", *_MARGINS)
    if edition == 1:
        return (*SYNTAX, "ENC-9", "LVL-1", "LVL-2", "LVL-3", "LVL-5")
    return (*SYNTAX, "ENC-9", "LVL-1", "LVL-6")


class ClauseTally:
    def __init__(self) -> None:
        self._outcomes: dict[str, Counter[Outcome]] = defaultdict(Counter)
        self._cited: Counter[str] = Counter()

    def add(
        self, clauses: Iterable[str], outcome: Outcome, cited: Iterable[str] = (), times: int = 1
    ) -> None:
        """Count a case. `cited` are the clauses of its findings."""
        for clause in set(clauses):
            self._outcomes[clause][outcome] += times
        for clause in set(cited) if outcome == FAIL else ():
            self._cited[clause] += times

    def add_measurements(self, measurements: Iterable[Measurement]) -> None:
        """The clause of a measure is met by its measurements, and not by their cases one by one."""
        for each in measurements:
            outcome: Outcome = NOT_RUN if each.outcome == "undecided" else each.outcome
            self.add([each.clause, "LVL-9"], outcome, [each.clause])

    def reports(self) -> list[ClauseReport]:
        """Every clause of the specification, in its order."""
        return [self._report(clause, title) for clause, title in titles().items()]

    def _report(self, clause: str, title: str) -> ClauseReport:
        outcomes, cited = self._outcomes[clause], self._cited[clause]
        status: ClauseStatus = "passed"
        if cited or outcomes.total() > outcomes[PASS] + outcomes[NOT_RUN]:
            status = "failed"
        elif outcomes[NOT_RUN] or not outcomes[PASS]:
            status = "not tested"
        return ClauseReport(clause, title, status, outcomes.total(), outcomes[PASS], cited)


def tested_limits(requests: Iterable[tuple[str, Mapping[str, object]]]) -> Limits:
    """From the kind of each request, and its quantities. Those that are no numbers are left out."""
    values: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for kind, quantities in requests:
        for name, value in quantities.items():
            if isinstance(value, int):
                values[kind][name].add(value)
    return {
        kind: {name: (min(seen), max(seen)) for name, seen in quantities.items()}
        for kind, quantities in values.items()
    }
