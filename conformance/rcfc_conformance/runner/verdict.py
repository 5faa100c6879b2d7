"""From a record to a verdict. Nothing else decides whether an implementation conforms.

Three kinds of reason stand against a pass, and the gravest gives the verdict. A failure is the
implementation's. Something not judged is nobody's, but leaves the run incomplete. A limitation is
the user's own choice, and only keeps the run from certifying.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from rcfc.toolkit import counted
from rcfc_conformance.profiles import get_profile
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.measures import UNDECIDED, Measurement, shown_level
from rcfc_conformance.protocol.terms import (
    CONFORMS,
    DOES_NOT_CONFORM,
    FAIL,
    FRESH,
    INCOMPLETE,
    INTEROPERABLE,
    NOT_CERTIFIED,
    NOT_RUN,
    OUTCOMES,
    PASS,
    Outcome,
    Verdict,
)
from rcfc_conformance.runner.planning import Plan, matching
from rcfc_conformance.runner.record import Record


@dataclass(frozen=True, eq=False)
class Judgement:
    record: Record
    results: Sequence[Result]
    known: set[str]
    """The ids of the failures that the list of known ones excuses."""
    failures: Sequence[str]
    not_judged: Sequence[str]
    limitations: Sequence[str]
    measurements: Sequence[Measurement] = ()

    @property
    def verdict(self) -> Verdict:
        if self.failures:
            return DOES_NOT_CONFORM
        if self.not_judged:
            return INCOMPLETE
        return NOT_CERTIFIED if self.limitations else CONFORMS

    @property
    def reasons(self) -> list[str]:
        return [*self.failures, *self.not_judged, *self.limitations]


def judge_record(record: Record) -> Judgement:
    plan = record.plan
    level = plan.selection.level
    judged = {c: judge(c, record.responses.get(c.id), level, plan.edition) for c in plan.cases}
    measurements = [trial.take([judged[case] for case in trial.cases]) for trial in plan.trials]
    results = [_settle(result, measurements, plan.edition) for result in judged.values()]
    outcomes: dict[str, str] = {result.case.id: result.outcome for result in results}
    outcomes |= {each.id: each.outcome for each in measurements if each.outcome != UNDECIDED}
    known, failures = _excuse(outcomes, record.known_failures)
    counts = count_outcomes(result for result in results if result.case.id not in known)
    not_judged = unplanned(plan)
    if record.stopped and counts[NOT_RUN]:
        not_judged.append(
            f"{record.stopped} It left {counted(counts.pop(NOT_RUN), 'case')} unasked."
        )
    for outcome, count in counts.items():
        if count and outcome != PASS:
            failures.append(f"{counted(count, 'case')} {'failed' if outcome == FAIL else outcome}.")
    for each in measurements:
        if each.outcome == FAIL and each.id not in known:
            failures.append(f"The {each.measure} with model {each.model} misses its pass mark.")
        # Cases that were filtered out or not run stand against a pass already.
        elif each.outcome == UNDECIDED and each.pictures >= each.enough_pictures:
            not_judged.append(f"The {each.measure} with model {each.model} cannot be measured.")
    limitations = plan.limitations
    if known:
        limitations.append(f"{counted(len(known), 'known failure')}.")
    failures += shortfalls(plan)
    return Judgement(record, results, known, failures, not_judged, limitations, measurements)


def _settle(result: Result, measurements: Sequence[Measurement], edition: int) -> Result:
    """The result with the level that the run as a whole has shown."""
    if edition == 1 or result.level != INTEROPERABLE:
        return result
    own = [each for each in measurements if each.profile == result.case.operation.profile]
    return replace(result, level=shown_level(result.level, own))


def unplanned(plan: Plan) -> list[str]:
    """What was claimed or asked for, and has no case."""
    return (
        [*plan.scope.not_judged] if plan.cases else ["Nothing was tested.", *plan.scope.not_judged]
    )


def shortfalls(plan: Plan) -> list[str]:
    """Where the claim itself is less than the user requires."""
    claimed, required = plan.claim.max_descriptors, plan.scope.max_descriptors
    found = []
    if claimed < required:
        found.append(f"It claims {claimed:,} descriptors, and {required:,} are required.")
    for profile in map(get_profile, plan.selection.profiles):
        allowed = {name.lower() for name in plan.selection.limited_to}
        if profile.measure and plan.selection.level == INTEROPERABLE:
            allowed.update(profile.measure.limits)
        found += [
            f"It is limited to {limit.name}, and the whole of {profile.name} is required."
            for limit in profile.limits_among(plan.scope.limited_to)
            if limit.name not in allowed
        ]
    return found


def count_outcomes(results: Iterable[Result]) -> dict[Outcome, int]:
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _excuse(outcomes: Mapping[str, str], patterns: Sequence[str]) -> tuple[set[str], list[str]]:
    """The failures that the patterns list, and a complaint for each pattern that only passes."""
    by_id = {name.lower(): name for name in outcomes}
    known, complaints = set(), []
    for pattern in patterns:
        listed = [by_id[case_id] for case_id in matching(pattern, by_id)]
        known |= {name for name in listed if outcomes[name] not in (PASS, NOT_RUN)}
        # Fresh cases differ from run to run, so passing once does not show that they are mended.
        all_fresh = all(name.startswith(FRESH) for name in listed)
        if all(outcomes[name] == PASS for name in listed) and not all_fresh:
            complaints.append(f"{pattern} is listed as a known failure, but passes.")
    return known, complaints
