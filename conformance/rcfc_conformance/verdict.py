"""From a record to a verdict. Nothing else decides whether an implementation conforms."""

from collections import Counter
from dataclasses import dataclass

from rcfc.streams.report import counted
from rcfc_conformance.diagnosis import Cause, diagnose
from rcfc_conformance.judging import Result, judge
from rcfc_conformance.planning import matches
from rcfc_conformance.record import Record
from rcfc_conformance.terms import (
    CONFORMS,
    DOES_NOT_CONFORM,
    ENCODER,
    EXACT,
    FAIL,
    NOT_CERTIFIED,
    NOT_RUN,
    OUTCOMES,
    PASS,
    lowest_level,
)

_PAST = {FAIL: "failed"}


@dataclass(frozen=True, eq=False)
class Judgement:
    record: Record
    results: list[Result]
    verdict: str
    reasons: list[str]
    """Why the verdict is not that it conforms."""
    known: set[str]
    """The ids of the failures that the list of known ones excuses."""
    causes: dict[str, Cause]
    """By case id, where the cause is known."""

    @property
    def encoder_results(self) -> list[Result]:
        return [r for r in self.results if r.case.operation.profile == ENCODER]

    @property
    def level_reached(self) -> str | None:
        levels = [result.level for result in self.encoder_results]
        return lowest_level(EXACT, *levels) if levels else None

    @property
    def worst_margin(self) -> float | None:
        return max((result.margin for result in self.encoder_results), default=None)


def judge_record(record: Record) -> Judgement:
    results = [judge(case, record.responses.get(case.id), record.level) for case in record.cases]
    known, faults = _excuse(results, record.known_failures)
    counts = count_outcomes([result for result in results if result.case.id not in known])
    faults += [
        f"{counted(n, 'case')} {_PAST.get(o, o)}." for o, n in counts.items() if n and o != PASS
    ]
    if not results:
        faults.append("Nothing was tested.")
    elif not record.limitations:
        tested = {(r.case.operation.profile, r.case.fresh) for r in results}
        faults += [
            f"Nothing was tested of {profile}, or only published or only fresh cases."
            for profile in record.profiles
            if not {(profile, True), (profile, False)} <= tested
        ]
    limitations = record.limitations + [f"{counted(len(known), 'known failure')}."] * bool(known)
    verdict = DOES_NOT_CONFORM if faults else NOT_CERTIFIED if limitations else CONFORMS
    return Judgement(record, results, verdict, faults + limitations, known, diagnose(results))


def count_outcomes(results: list[Result]) -> dict[str, int]:
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _excuse(results: list[Result], patterns: list[str]) -> tuple[set[str], list[str]]:
    """The failures that the patterns list, and a complaint for each pattern that only passes."""
    by_id = {result.case.id.lower(): result for result in results}
    known, complaints = set(), []
    for pattern in patterns:
        exact = by_id.get(pattern)
        listed = [exact] if exact else [r for r in results if matches(r.case.id, pattern)]
        known |= {r.case.id for r in listed if r.outcome not in (PASS, NOT_RUN)}
        # Fresh cases differ from run to run, so passing once does not show that they are mended.
        if all(r.outcome == PASS for r in listed) and not all(r.case.fresh for r in listed):
            complaints.append(f"{pattern} is listed as a known failure, but passes.")
    return known, complaints
