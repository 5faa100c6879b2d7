"""Asking the implementation again, after the run: alone, and about smaller requests.

These requests go to processes of their own, and their answers never reach the verdict. A failure
that passes alone depends on state that earlier requests left. One that fails alone is shrunk, by
taking any simpler request that still fails until there is none.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from rcfc.toolkit import counted
from rcfc_conformance.diagnosis.clues import Clue
from rcfc_conformance.diagnosis.evidence import Clock, Evidence, spread
from rcfc_conformance.drivers import Driver
from rcfc_conformance.drivers.adapter import IN_PROCESS, PER_FILE, Adapter
from rcfc_conformance.profiles.examining import each
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.messages import Fields, Reply
from rcfc_conformance.protocol.terms import FRESH, PASS, TIMED_OUT
from rcfc_conformance.runner.planning import Plan
from rcfc_conformance.runner.stage_sample import can_report_stages

# Starting a process, or any one answer, may take this share of the time that is left.
_PATIENCE = 0.3
_TRIED_ALONE = 3
_STEPS_KEPT = 24


@dataclass(frozen=True)
class Shrunk:
    result: Result
    """Of the smallest request that still failed."""
    origin: Case


@dataclass
class Isolation:
    """What became of failures that were asked alone in a new process, by case id."""

    failing: set[str] = field(default_factory=set)
    passing: dict[str, Case | None] = field(default_factory=dict)
    """Each with the case after which it fails again, if the one before it in the run is enough."""


@dataclass(frozen=True)
class Live:
    """An implementation that can still be asked."""

    adapter: Adapter
    plan: Plan

    @contextmanager
    def connect(self, clock: Clock) -> Iterator["Questioner"]:
        patient = replace(self.adapter, timeout=min(self.adapter.timeout, _PATIENCE * clock.left))
        with patient.connect(1, self.plan.selection.profiles, list(self.plan.vectors.models)) as (
            driver,
        ):
            yield Questioner(driver, self.plan, self.adapter.way not in (IN_PROCESS, PER_FILE))


@dataclass(frozen=True)
class Questioner:
    driver: Driver
    plan: Plan
    keeps_a_process: bool

    def ask(self, case: Case, stages: bool = False) -> Result:
        wire_id = self.plan.wire_id(case)
        response = self.driver.ask(case, wire_id)
        if (
            stages
            and self.plan.claim.stages
            and isinstance(response, Reply)
            and can_report_stages(case)
        ):
            again = self.driver.ask(case, wire_id, stages=True)
            if isinstance(again, Reply):
                response = replace(response, stages=again.fields.get("stages"))
        return judge(case, response, self.plan.selection.level)

    def ask_anew(self, *cases: Case, stages: bool) -> Result:
        """The result of the last of these cases, in a process that has had no others."""
        self.driver.close()
        return [self.ask(case, stages and case is cases[-1]) for case in cases][-1]

    def isolate(self, failures: Sequence[Result], clock: Clock) -> Isolation:
        """Try a few failures alone, and as many as time allows if any of those passes."""
        found = Isolation()
        answered = [result for result in failures if result.outcome != TIMED_OUT]
        sample = spread(answered, _TRIED_ALONE)
        for number, result in enumerate(dict.fromkeys([*sample, *answered])):
            if not (self.keeps_a_process and clock.left) or (
                number >= len(sample) and not found.passing
            ):
                break
            case, stages = result.case, result.fails_in_stages_only
            if self.ask_anew(case, stages=stages).outcome != PASS:
                found.failing.add(case.id)
                continue
            before = self.plan.cases[: self.plan.cases.index(case)][-1:]
            fails_after = before and self.ask_anew(*before, case, stages=stages).outcome != PASS
            found.passing[case.id] = before[0] if fails_after else None
        return found

    def shrink(self, evidence: Evidence, clock: Clock) -> Shrunk | None:
        """Shrink the smallest failure of a valid request. Each step is kept as evidence."""
        start = _smallest_failure(evidence)
        if start is None or not clock.left:
            return None
        stages = start.fails_in_stages_only
        smallest, seen, steps = (
            self.ask(_derived(start.case, start.case.request), stages),
            set(),
            [],
        )
        if smallest.outcome != start.outcome:
            return None
        candidates = evidence.examiner.simpler(smallest.case)
        while clock.left and (request := next(candidates, None)):
            case = _derived(start.case, request)
            if case.id not in seen and not case.is_invalid:
                seen.add(case.id)
                steps.append(self.ask(case, stages))
                if steps[-1].outcome == start.outcome:
                    smallest = steps[-1]
                    candidates = evidence.examiner.simpler(case)
        with_stages = self.ask(smallest.case, stages=True) if clock.left else smallest
        if with_stages.outcome == start.outcome:
            smallest = with_stages
        evidence.probes += [
            smallest,
            *(step for step in steps[-_STEPS_KEPT:] if step.case is not smallest.case),
        ]
        return Shrunk(smallest, start.case)

    def probe(self, evidence: Evidence, clock: Clock) -> None:
        """Add the answers to small requests that the examiner makes from an ordinary failure."""
        failures = [result.case for result in evidence.failures if not result.case.is_invalid]
        if not failures:
            return
        origin = min(failures, key=lambda case: (not case.fresh, not case.descriptor_count))
        for request in evidence.examiner.probes(origin, self.plan.vectors.pool):
            if clock.left:
                evidence.probes.append(self.ask(_derived(origin, request)))


def state_clue(isolation: Isolation, everything: Sequence[Evidence]) -> Clue:
    tried = len(isolation.passing) + len(isolation.failing)
    text = (
        f"Of {counted(tried, 'failure')} that were asked again, each alone in a new process, "
        f"{len(isolation.passing)} passed. So something is left over from earlier requests, "
        "such as a buffer or a sum that is not cleared, or the answers vary by chance."
    )
    support: dict[str, float] = {}
    for examiner in (evidence.examiner for evidence in everything if evidence.failures):
        support = each(examiner.clauses, 0.25) | support | each(examiner.stateful)
    return Clue(text, support, floor=0.2)


def _smallest_failure(evidence: Evidence) -> Result | None:
    valid = [r for r in evidence.failures if r.outcome != TIMED_OUT and not r.case.is_invalid]
    return min(
        valid,
        key=lambda r: (r.fails_in_stages_only, evidence.examiner.effort(r.case)),
        default=None,
    )


def _derived(origin: Case, request: Fields) -> Case:
    digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
    subject = origin.id.removeprefix(FRESH).split("/")[1]
    return replace(
        origin,
        id=f"{origin.operation.name}/{subject}/shrunk-{digest[:8]}",
        looks_for=f"What made {origin.id} fail.",
        input=request,
        repeat=1,
        known_answer=None,
    )
