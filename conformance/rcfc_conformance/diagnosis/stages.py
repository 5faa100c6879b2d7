"""Clues from the intermediate values that an adapter reports.

The first wrong stage nearly settles the clause. Each later stage is then recomputed by the
specification's code from the adapter's own stages before it. One that comes out as reported only
passes the error on. One that does not has a fault of its own.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from rcfc.toolkit import counted
from rcfc_conformance.diagnosis.clues import Clue
from rcfc_conformance.diagnosis.differences import kind_of_difference
from rcfc_conformance.diagnosis.evidence import Clock, Evidence
from rcfc_conformance.profiles.examining import Examiner, each
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.stages import Comparison, Values, compare_stages
from rcfc_conformance.specification.limits import RunawayError
from rcfc_conformance.specification.program import Program

_MOST_READ = 16
_MOST_EFFORT = 300_000
_FLOOR = 0.002


@dataclass(frozen=True, eq=False)
class Staged:
    """A failure with the stages that were reported for it."""

    examiner: Examiner
    result: Result
    stages: Sequence[Comparison]

    @cached_property
    def first_wrong(self) -> Comparison | None:
        return next((stage for stage in self.stages if not stage.agrees), None)

    @property
    def is_in_integers(self) -> bool:
        return all(
            stage.theirs is not None and stage.theirs.dtype.kind != "f" for stage in self.stages
        )

    @property
    def can_be_recomputed(self) -> bool:
        stage = self.first_wrong
        return bool(stage and self.is_in_integers and stage.name in self.examiner.restaged)

    def compute(self, spec: Program, name: str, given: Sequence[Comparison] = ()) -> Values:
        """A stage by the code of `spec`, from the request, or from the `given` reported stages."""
        case = self.result.case
        reported = {stage.name: stage.theirs for stage in given if stage.theirs is not None}

        @cache
        def earlier(name: str) -> object:
            if name in reported:
                return reported[name].tolist()
            if name in self.examiner.restaged:
                return self.examiner.restage(spec, case, name, earlier)
            return self._right[name].tolist()

        return np.array(self.examiner.restage(spec, case, name, earlier))

    @cached_property
    def _right(self) -> Mapping[str, Values]:
        case = self.result.case
        return case.operation.stage_values(case.request, case.model)


def staged_failures(evidence: Evidence, clock: Clock) -> list[Staged]:
    """The smallest failures that have stages."""
    wrong = [result for result in evidence.probes if result.findings] + evidence.failures
    reported = [result for result in wrong if result.reply and result.reply.any_stages]
    reported.sort(key=lambda result: evidence.examiner.effort(result.case))
    found: list[Staged] = []
    for result in reported[:_MOST_READ]:
        if found and not clock.left:
            break
        assert result.reply
        stages = list(compare_stages(result.case, result.reply.any_stages))
        if any(map(_is_real, stages)):
            stages = list(compare_stages(result.case, result.reply.any_stages, exact=False))
        if stages:
            found.append(Staged(evidence.examiner, result, stages))
    return found


def _is_real(stage: Comparison) -> bool:
    """Whether it comes from floating point, and so is not meant to be exact."""
    values = stage.theirs
    return (
        values is not None and values.dtype.kind == "f" and bool((np.rint(values) != values).any())
    )


def stage_clues(failures: Sequence[Staged], clock: Clock) -> Iterator[Clue]:
    groups: dict[tuple[str, str], list[Staged]] = defaultdict(list)
    for failure in failures:
        case, stage = failure.result.case, failure.first_wrong
        groups[
            (stage.name, case.operation.stage_clause(case, stage)) if stage else ("", "")
        ].append(failure)
    for (name, clause), group in groups.items():
        examiner, reported = group[0].examiner, [stage.name for stage in group[0].stages]
        operation, weight = examiner.operation, math.sqrt(len(group) / len(failures))
        among = counted(len(failures), "failure")
        start = f"In {len(group)} of {among} of `{operation.name}` with stages"
        if not name:
            cleared = {operation.stages[name] for name in reported} - set(examiner.unstaged)
            support = (
                each(examiner.clauses) | each(examiner.model_clauses, 0.2) | each(cleared, 0.02)
            )
            yield Clue(
                f"{start}, every stage up to `{reported[-1]}` is right.", support, weight=weight
            )
            continue
        text = f"{start}, `{name}` is the first that is wrong"
        wrong = (failure.first_wrong for failure in group)
        kinds = [kind_of_difference(stage) for stage in wrong if stage and stage.ours.size < 50_000]
        if kind := max(kinds, key=kinds.count, default=None):
            text += f": it {kind}"
        following, own = _later_stages(group[0], clock)
        if following:
            text += (
                f". Recomputed from it, the later stages are as reported ({', '.join(following)})"
            )
        # Code that serves two stages can show its fault in either, and it belongs to the first.
        before = list(operation.stages)[: list(operation.stages).index(name)]
        support = each((own for stage, own in groups if stage in before), 0.4)
        support |= {**examiner.stage_support(name, reported), clause: 1}
        yield Clue(f"{text}.", support, _FLOOR, weight)
        for stage in own:
            text = f"`{stage.name}` of `{operation.name}` does not follow from the stages before it"
            kind = kind_of_difference(stage)
            text += f", so it has a fault of its own{f': it {kind}' if kind else ''}."
            # A misread table would explain both stages at once.
            support = each((operation.stages[stage.name], clause), 0.3) | each(
                examiner.model_clauses[:1]
            )
            yield Clue(text, support, _FLOOR, weight / 2)


def _later_stages(failure: Staged, clock: Clock) -> tuple[list[str], list[Comparison]]:
    """Those that follow from the adapter's own stages before them, and those that do not."""
    following: list[str] = []
    own: list[Comparison] = []
    stages, spec = failure.stages, Program()
    if not failure.is_in_integers or failure.examiner.effort(failure.result.case) > _MOST_EFFORT:
        return following, own
    for place, stage in enumerate(stages):
        before = stages[:place]
        is_later = not all(earlier.agrees for earlier in before)
        if not (is_later and stage.name in failure.examiner.restaged and clock.left):
            continue
        # The adapter's values can be outside what the specification's code is defined for.
        with suppress(ArithmeticError, LookupError, TypeError, ValueError, RunawayError):
            again = replace(stage, ours=failure.compute(spec, stage.name, before))
            if again.agrees:
                following.append(f"`{stage.name}`")
            elif again.ours.dtype.kind == "i" and _follows_directly(failure, place):
                own.append(again)
    return following, own


def _follows_directly(failure: Staged, place: int) -> bool:
    """Whether every stage before this one was reported, so that no error can hide between them."""
    names = list(failure.examiner.operation.stages)
    return names.index(failure.stages[place].name) == place
