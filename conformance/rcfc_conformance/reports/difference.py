"""What changed between two reports: what was fixed, what broke, and the scope and the level.

A published case is the same question in both runs, so it is compared by its id. So is a fresh case
if the runs have one seed. Otherwise fresh cases are different questions, and a rare bug comes and
goes among them by chance. They are then compared by operation, and count as a change only when
chance cannot explain them.
"""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from rcfc import InputError
from rcfc.toolkit import PathLike, naming, read_limited
from rcfc_conformance.protocol.terms import (
    EXIT_STATUS,
    FAIL,
    FRESH,
    NOT_RUN,
    OUTCOMES,
    PASS,
    Level,
    Outcome,
    Verdict,
    lowest_level,
    reaches,
)

if TYPE_CHECKING:
    from rcfc_conformance.reports.report import Report

_MAX_REPORT_BYTES = 1 << 30
# How unlikely a shift in the share of failing fresh cases must be to count as a change.
_CHANCE = 1e-4


@dataclass(frozen=True)
class CaseChange:
    id: str
    """A case, or a pattern for the fresh cases of one operation."""
    before: str
    after: str


@dataclass(frozen=True)
class TermChange:
    """A change of the verdict, the level or the scope."""

    what: str
    before: object
    after: object
    worse: bool


@dataclass(frozen=True)
class Difference:
    fixed: Sequence[CaseChange]
    broke: Sequence[CaseChange]
    dropped: Sequence[str]
    """The published cases that the old run asked and the new one did not."""
    added: Sequence[str]
    changes: Sequence[TermChange]

    @property
    def regressed(self) -> bool:
        return bool(self.broke or self.dropped or any(change.worse for change in self.changes))

    def as_json(self) -> dict[str, Any]:
        return {"regressed": self.regressed, **asdict(self)}


@dataclass(frozen=True)
class _Run:
    """What a comparison needs of a report, of this release or an earlier one."""

    verdict: Verdict
    level: Level
    seed: str
    profiles: Sequence[str]
    models: Mapping[str, Mapping[str, str]]
    max_descriptors: int
    limited_to: Sequence[str]
    outcomes: Mapping[str, Outcome]
    """Of the cases that were asked."""
    levels: Mapping[str, Level]
    measured: Mapping[str, str]
    """The outcome of each measurement, by its id."""

    @classmethod
    def of(cls, source: "Report | PathLike") -> Self:
        if hasattr(source, "as_json"):
            return cls._from_json(source.as_json())
        data = read_limited(source, _MAX_REPORT_BYTES, "report")
        with naming(source):
            try:
                return cls._from_json(json.loads(data))
            except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
                raise InputError(f"not the JSON report of a run ({error!r})") from error

    @classmethod
    def _from_json(cls, report: Mapping[str, Any]) -> Self:
        asked = [case for case in report["cases"] if case["outcome"] != NOT_RUN]
        if report["verdict"] not in EXIT_STATUS or any(c["outcome"] not in OUTCOMES for c in asked):
            raise ValueError("an unknown verdict or outcome")
        return cls(
            report["verdict"],
            lowest_level(report["level"]),
            report["seed"],
            list(report["profiles"]),
            {name: dict(sections) for name, sections in report["models"].items()},
            int(report["max_descriptors"]),
            list(map(str, report.get("limited_to", ()))),
            {str(case["id"]): case["outcome"] for case in asked},
            {case["id"]: lowest_level(case["level"]) for case in asked if "level" in case},
            {str(each["id"]): str(each["outcome"]) for each in report.get("measurements", ())},
        )

    def tally(self, operation: str, fresh: bool) -> Counter[bool]:
        """How many of an operation's fresh or published cases passed (True) and did not."""
        start = f"{FRESH if fresh else ''}{operation}/"
        return Counter(o == PASS for name, o in self.outcomes.items() if name.startswith(start))


def diff(old: "Report | PathLike", new: "Report | PathLike") -> Difference:
    """Compare two reports, each given as `run` returns it or as a file of its JSON."""
    before, after = _Run.of(old), _Run.of(new)
    same_seed = before.seed == after.seed
    old_ids, new_ids = (
        [name for name in run.outcomes if same_seed or not name.startswith(FRESH)]
        for run in (before, after)
    )
    fixed, broke = [], []
    for name in new_ids:
        was, now = before.outcomes.get(name, NOT_RUN), after.outcomes[name]
        if now == PASS and was not in (PASS, NOT_RUN):
            fixed.append(CaseChange(name, was, now))
        elif now != PASS and was in (PASS, NOT_RUN):
            broke.append(CaseChange(name, was, now))
    for operation in () if same_seed else _fresh_operations(after):
        shares = [_share(run.tally(operation, fresh=True)) for run in (before, after)]
        change = CaseChange(f"{FRESH}{operation}/*", *shares)
        if _fails_more(after, before, operation):
            broke.append(change)
        elif _fails_more(before, after, operation):
            fixed.append(change)
    # The pictures differ with the seed, but they are so many that the question is the same.
    for name, outcome in after.measured.items():
        change = CaseChange(name, before.measured.get(name, NOT_RUN), outcome)
        if change.after == PASS and change.before == FAIL:
            fixed.append(change)
        elif change.after != PASS and change.before in (PASS, NOT_RUN):
            broke.append(change)
    shared = [name for name in new_ids if name in before.levels and name in after.levels]
    return Difference(
        fixed,
        broke,
        [name for name in old_ids if name not in after.outcomes and not name.startswith(FRESH)],
        [name for name in new_ids if name not in before.outcomes and not name.startswith(FRESH)],
        [change for change in _terms(before, after, shared) if change.before != change.after],
    )


def _terms(before: _Run, after: _Run, graded: Sequence[str]) -> Iterator[TermChange]:
    """`graded` are the cases that have a level in both runs."""
    old, new = before.verdict, after.verdict
    yield TermChange("verdict", old, new, bool(EXIT_STATUS[new] and not EXIT_STATUS[old]))
    lowered = not reaches(after.level, before.level)
    yield TermChange("level required", before.level, after.level, lowered)
    if graded:
        was, now = (lowest_level(*(run.levels[name] for name in graded)) for run in (before, after))
        yield TermChange("level reached", was, now, not reaches(now, was))
    lost = any(name not in after.profiles for name in before.profiles)
    yield TermChange("profiles", before.profiles, after.profiles, lost)
    lost = any(name not in after.models for name in before.models)
    yield TermChange("models", list(before.models), list(after.models), lost)
    for name in (name for name in before.models if name in after.models):
        old_hashes, new_hashes = before.models[name], after.models[name]
        for section, digest in old_hashes.items():
            yield TermChange(f"section {section} of {name}", digest, new_hashes.get(section), True)
    old_most, new_most = before.max_descriptors, after.max_descriptors
    yield TermChange("descriptors", old_most, new_most, new_most < old_most)
    narrowed = not set(after.limited_to) <= set(before.limited_to)
    yield TermChange("limited to", before.limited_to, after.limited_to, narrowed)
    old_fresh, new_fresh = _fresh_operations(before), _fresh_operations(after)
    yield TermChange("fresh cases of", old_fresh, new_fresh, not set(old_fresh) <= set(new_fresh))


def _fresh_operations(run: _Run) -> list[str]:
    return sorted({name.split("/")[1] for name in run.outcomes if name.startswith(FRESH)})


def _share(tally: Counter[bool]) -> str:
    return f"{tally[False]} of {tally.total()} went wrong"


def _fails_more(run: _Run, other: _Run, operation: str) -> bool:
    """Whether the operation's fresh cases went worse in `run` than chance explains."""
    ours, theirs = run.tally(operation, fresh=True), other.tally(operation, fresh=True)
    if not ours[False]:
        return False
    if not theirs[False] and not other.tally(operation, fresh=False)[False]:
        return True
    # Fisher's exact test: how often so many of all the failures would fall to this run.
    failures = ours[False] + theirs[False]
    ways = sum(
        math.comb(ours.total(), count) * math.comb(theirs.total(), failures - count)
        for count in range(ours[False], failures + 1)
    )
    return ways / math.comb(ours.total() + theirs.total(), failures) < _CHANCE
