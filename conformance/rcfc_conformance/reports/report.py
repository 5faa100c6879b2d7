"""The typed report of a run. Its fields are the keys of the JSON in docs/reports.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from rcfc.toolkit import MAX_DESCRIPTORS, counted
from rcfc_conformance.diagnosis import Diagnosis
from rcfc_conformance.diagnosis.clues import Suspect
from rcfc_conformance.drivers.adapter import SELF_TEST, Subject
from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.findings import Finding, level_line, margin_shown, printable
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.laboratory import Laboratory
from rcfc_conformance.protocol.measures import Measurement
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.survivors import ANY_MODEL, MissedGoal, Search, Unseen, unseen
from rcfc_conformance.protocol.terms import (
    CONFORMS,
    EDITION,
    EXIT_STATUS,
    FAIL,
    NOT_RUN,
    PASS,
    RUNS,
    Level,
    Outcome,
    Verdict,
    lowest_level,
)
from rcfc_conformance.reports.audit import (
    ClauseReport,
    ClauseTally,
    Limits,
    Specification,
    held_to,
    runner_versions,
    tested_limits,
)
from rcfc_conformance.runner.planning import Plan
from rcfc_conformance.runner.record import Record
from rcfc_conformance.runner.verdict import Judgement, count_outcomes

if TYPE_CHECKING:
    from rcfc_conformance.diagnosis.live import Shrunk

UNKNOWN = "unknown"
_LONGEST_SHRUNK = 200_000


@dataclass(frozen=True)
class CaseReport:
    id: str
    profile: str
    outcome: Outcome
    level: Level | None
    """The level that the answer reaches, for an operation that has levels."""
    margin: float | None
    known: bool
    """Whether the list of known failures excuses it."""
    clauses: Sequence[str]
    looks_for: str
    messages: Sequence[str]
    findings: Sequence[Finding]
    cause: str | None
    rerun: str | None
    """The command that asks it again alone, if it went wrong."""
    rerun_note: str | None
    """What to know of that command, if the failure depends on earlier requests."""
    result: Result = field(repr=False, compare=False)
    """The request, the right answer and the reply."""

    @property
    def went_wrong(self) -> bool:
        return self.outcome not in (PASS, NOT_RUN)

    def as_json(self) -> dict[str, Any]:
        names = ["id", "profile", "outcome"]
        if self.level:
            names += ["level", "margin"]
        if not self.went_wrong:
            return {name: getattr(self, name) for name in names}
        names += ["known", "clauses", "looks_for", "messages", "cause", "rerun", "rerun_note"]
        findings = [asdict(finding) for finding in self.findings]
        return {name: getattr(self, name) for name in names} | {"findings": findings}


@dataclass(frozen=True)
class CauseReport:
    name: str
    clause: str | None
    text: str
    cases: int = 1

    @classmethod
    def of(cls, cause: Cause | None, cases: int = 1) -> CauseReport:
        if cause:
            return cls(cause.name, cause.clause, cause.text, cases)
        return cls(
            UNKNOWN, None, "The answers fit no known departure well enough to name it.", cases
        )


@dataclass(frozen=True)
class ShrunkReport:
    """The smallest request that was found to fail."""

    id: str
    origin: str
    """The id of the case that it was made from."""
    op: str
    model: str | None
    request: Fields | None
    """None if it is still too large for a report."""
    expected: Fields | None
    messages: Sequence[str]
    folder: str | None = None
    """The vector set that holds it, if the user named a place for one."""
    rerun: str | None = None

    @classmethod
    def of(cls, shrunk: Shrunk) -> ShrunkReport:
        case = shrunk.result.case
        is_small = len(str(case.request)) + len(str(case.expected)) <= _LONGEST_SHRUNK
        request, expected = (case.request, case.expected) if is_small else (None, None)
        model = case.model.name if case.model else None
        return cls(
            case.id,
            shrunk.origin.id,
            case.operation.name,
            model,
            request,
            expected,
            shrunk.result.messages,
        )


@dataclass(frozen=True, kw_only=True)
class Implementation(Subject):
    name: str
    version: str


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    self_test: bool
    reasons: Sequence[str]
    """Why the verdict is not that it conforms."""
    not_judged: Sequence[str]
    """Those of the reasons that name something claimed or asked for, and not judged."""
    scope: str
    notes: Sequence[str]
    level: Level
    level_reached: Level | None
    worst_margin: float | None
    """None where the margins do not apply, as for an encoder that is only interoperable."""
    measurements: Sequence[Measurement]
    """What the interoperable level was judged by, if it was asked for."""
    counts: Mapping[Outcome, int]
    profiles: Mapping[str, Mapping[Outcome, int]]
    suspects: Sequence[Suspect]
    """The clauses in which the fault may lie, the likeliest first."""
    shrunk: ShrunkReport | None
    causes: Sequence[CauseReport]
    clauses: Sequence[ClauseReport]
    survivors: Sequence[Unseen]
    """The mistakes that the published cases are not known to expose, within this scope."""
    unsearched: Mapping[str, Sequence[str]]
    """For each profile, the models in scope for which the set does not say what survives."""
    missed: Sequence[MissedGoal]
    """The hard cases within this scope for which the set has no input."""
    implementation: Implementation
    runner: Mapping[str, str]
    specification: Specification
    lab: Laboratory
    limits: Limits
    vectors: Mapping[str, str]
    models: Mapping[str, Mapping[str, str]]
    """The hash of each section of each model."""
    any_shape: bool
    max_descriptors: int
    limited_to: Sequence[str]
    seed: str
    started: str
    cases: Sequence[CaseReport] = field(repr=False)

    @property
    def conforms(self) -> bool:
        return self.verdict == CONFORMS

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict]

    @property
    def level_lines(self) -> list[str]:
        """The measurements and the level reached, in sentences."""
        if not self.level_reached:
            return []
        reached = level_line(self.level, self.level_reached, self.worst_margin)
        return [*map(str, self.measurements), reached]

    @property
    def survivors_line(self) -> str | None:
        """What a pass leaves open, in a sentence."""
        if not (self.survivors or self.unsearched):
            return None
        parts = []
        if self.survivors:
            clauses = Counter(survivor.clause for survivor in self.survivors).most_common(3)
            parts.append(
                f"{counted(len(self.survivors), 'mutant')} of the specification would pass the "
                f"published cases of some model in scope, most in {', '.join(dict(clauses))}"
            )
        if self.unsearched:
            parts.append(f"none were sought for some models of {', '.join(self.unsearched)}")
        return f"Survivors: {'; '.join(parts)}. The JSON and HTML reports list them."

    @property
    def failures(self) -> list[CaseReport]:
        """The cases that went wrong: the most telling first, and each kind before a repeat."""
        wrong = [case for case in self.cases if case.went_wrong]
        wrong.sort(
            key=lambda case: (
                case.cause == UNKNOWN,
                not any(finding.aspect == "stage" for finding in case.findings),
                -(case.margin or 0),
            )
        )
        seen: Counter[tuple[str, Outcome]] = Counter()
        turns = {}
        for case in wrong:
            kind = case.result.case.operation.name, case.outcome
            seen[kind] += 1
            turns[case.id] = case.known, seen[kind]
        return sorted(wrong, key=lambda case: turns[case.id])

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"verdict": self.verdict, "conforms": self.conforms}
        return (
            document
            | {each.name: getattr(self, each.name) for each in fields(self)}
            | {
                "measurements": [each.as_json() for each in self.measurements],
                "suspects": [asdict(suspect) for suspect in self.suspects],
                "shrunk": self.shrunk and asdict(self.shrunk),
                "causes": [asdict(cause) for cause in self.causes],
                "clauses": [asdict(clause) for clause in self.clauses],
                "survivors": [asdict(survivor) for survivor in self.survivors],
                "missed": [asdict(goal) for goal in self.missed],
                "specification": asdict(self.specification),
                "lab": asdict(self.lab),
                "implementation": asdict(self.implementation),
                "cases": [case.as_json() for case in self.cases],
            }
        )


def build_report(judgement: Judgement, diagnosis: Diagnosis) -> Report:
    record, results, named = judgement.record, judgement.results, diagnosis.causes
    plan, scope = record.plan, record.plan.scope
    graded = [result for result in results if result.case.operation.has_levels]
    causes = Counter(
        named.get(r.case.id) for r in results if r.outcome == FAIL or r.case.id in named
    )
    reached = lowest_level(*(result.level for result in graded)) if graded else None
    margin = max((result.margin for result in graded), default=0.0)
    searches, unsearched = _searches_in_scope(plan)
    return Report(
        verdict=judgement.verdict,
        self_test=record.subject.way == SELF_TEST,
        reasons=judgement.reasons,
        not_judged=judgement.not_judged,
        scope=_describe_scope(plan),
        notes=[*record.notes, *diagnosis.notes],
        level=plan.selection.level,
        level_reached=reached,
        worst_margin=margin_shown(plan.selection.level, reached, margin) if reached else None,
        measurements=judgement.measurements,
        counts=count_outcomes(results),
        profiles={
            name: count_outcomes(r for r in results if r.case.operation.profile == name)
            for name in dict.fromkeys([*scope.profiles, *(c.operation.profile for c in plan.cases)])
        },
        suspects=diagnosis.suspects,
        shrunk=ShrunkReport.of(diagnosis.shrunk) if diagnosis.shrunk else None,
        causes=[CauseReport.of(cause, count) for cause, count in causes.most_common()],
        clauses=_count_clauses(judgement),
        survivors=unseen(searches, scope.max_descriptors),
        unsearched=unsearched,
        missed=[
            goal
            for goal in plan.vectors.missed
            if goal.profile in scope.profiles and any(m.name == goal.model for m in scope.models)
        ],
        implementation=Implementation(
            **asdict(record.subject), name=plan.claim.name, version=plan.claim.version
        ),
        runner=runner_versions(),
        specification=Specification.of(plan.edition, EDITION),
        lab=record.laboratory,
        limits=tested_limits(
            (r.case.operation.name, _quantities(r.case)) for r in results if r.reply
        ),
        vectors={"name": plan.vectors.name, "sha256": plan.vectors.digest},
        models={model.name: dict(model.hashes) for model in scope.models},
        any_shape=scope.any_shape,
        max_descriptors=scope.max_descriptors,
        limited_to=scope.limited_to,
        seed=plan.seed,
        started=record.started,
        cases=[_report_case(result, judgement, diagnosis) for result in results],
    )


def _describe_scope(plan: Plan) -> str:
    scope, profiles = plan.scope, []
    for profile in map(get_profile, scope.profiles):
        terms: list[str] = (
            [plan.selection.level] if any(op.has_levels for op in profile.operations) else []
        )
        served = [model.name for model in scope.models if profile.serves(model)]
        if len(served) < len(scope.models):
            terms.append(f"on {len(served)} of the models, which have its tables")
        measured = [trial.model.name for trial in plan.trials if trial.measure is profile.measure]
        if 0 < len(measured) < len(served):
            terms.append(f"measured on {', '.join(measured)}; syntax and budget on the others")
        terms += [limit.text for limit in profile.limits_among(scope.limited_to)]
        profiles.append(f"{profile.name} ({', '.join(terms)})" if terms else profile.name)
    parts = [
        "profiles " + (", ".join(profiles) or "none"),
        "models " + (", ".join(model.name for model in scope.models) or "none"),
    ]
    if not scope.any_shape:
        parts.append("no other k or d than those models have")
    if scope.max_descriptors < MAX_DESCRIPTORS:
        parts.append(f"up to {scope.max_descriptors:,} descriptors")
    return "; ".join(parts)


def _searches_in_scope(plan: Plan) -> tuple[list[Search], dict[str, list[str]]]:
    """The set's searches for the profiles and models in scope, and the models that have none."""
    recorded = {(search.profile, search.model): search for search in plan.vectors.searches}
    searches, missing = [], dict[str, list[str]]()
    for profile in map(get_profile, plan.scope.profiles):
        # A search does not hold where some of the operations that it relied on are not asked.
        is_whole = not any(limit.omits for limit in profile.limits_among(plan.scope.limited_to))
        standing = recorded.get((profile.name, ANY_MODEL)) if is_whole else None
        for model in filter(profile.serves, plan.scope.models):
            if search := recorded.get((profile.name, model.name), standing):
                searches.append(replace(search, model=model.name))
            else:
                missing.setdefault(profile.name, []).append(model.name)
    return searches, missing


def _count_clauses(judgement: Judgement) -> list[ClauseReport]:
    plan, tally = judgement.record.plan, ClauseTally()
    for result in judgement.results:
        clauses: Sequence[str] = result.case.clauses
        if result.case.operation.has_levels:
            clauses = held_to(clauses, plan.selection.level, plan.edition)
        tally.add(clauses, result.outcome, (finding.clause for finding in result.findings))
    tally.add_measurements(judgement.measurements)
    return tally.reports()


def _quantities(case: Case) -> Mapping[str, object]:
    """The numbers of a request, and the lengths of its arrays."""
    sizes = {name: len(value) for name, value in case.input.items() if isinstance(value, list)}
    sizes.pop(RUNS, None)
    if "descriptors" in case.input:
        sizes["descriptors"] = case.descriptor_count
    return {**case.input, **sizes}


def _rerun(case: Case, record: Record, diagnosis: Diagnosis) -> tuple[str, str | None]:
    isolation = diagnosis.isolation
    if not (isolation and isolation.passing) or case.id in isolation.failing:
        return record.rerun_command(case), None
    if case.id not in isolation.passing:
        note = "this may pass: other failures pass alone, as they depend on earlier requests"
        return record.rerun_command(case), note
    note = "alone in a new process the case passes, so earlier requests leave state behind; "
    if before := isolation.passing[case.id]:
        return record.rerun_command(before, case), f"{note}this asks the one before it too"
    return record.rerun_command(), f"{note}this repeats the whole run"


def _report_case(result: Result, judgement: Judgement, diagnosis: Diagnosis) -> CaseReport:
    case, went_wrong = result.case, result.outcome not in (PASS, NOT_RUN)
    margin = margin_shown(judgement.record.plan.selection.level, result.level, result.margin)
    rerun, rerun_note = _rerun(case, judgement.record, diagnosis) if went_wrong else (None, None)
    return CaseReport(
        id=case.id,
        profile=case.operation.profile,
        outcome=result.outcome,
        level=result.level if case.operation.has_levels else None,
        margin=margin if case.operation.has_levels else None,
        known=case.id in judgement.known,
        clauses=case.clauses,
        looks_for=printable(case.looks_for),
        messages=result.messages if went_wrong else (),
        findings=result.findings,
        cause=CauseReport.of(diagnosis.causes.get(case.id)).name if went_wrong else None,
        rerun=rerun,
        rerun_note=rerun_note,
        result=result,
    )
