"""The answers against which a mutant of the specification is held.

A witness is one result of the implementation. It says how near a mutant comes to that result. The
specification's code is slow, so the witnesses are few, and the cheapest come first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Final

import numpy as np

from rcfc_conformance.diagnosis.evidence import Evidence
from rcfc_conformance.diagnosis.stages import Staged
from rcfc_conformance.profiles.examining import Examiner
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.comparing import byte_difference
from rcfc_conformance.protocol.judging import Result, gives
from rcfc_conformance.protocol.messages import Fields, Reply
from rcfc_conformance.protocol.stages import Values
from rcfc_conformance.protocol.terms import PASS
from rcfc_conformance.specification.bench import Bench, outputs
from rcfc_conformance.specification.limits import OutOfTimeError
from rcfc_conformance.specification.mutants import Mutant

SAME: Final = 1.0
ALIKE: Final = 0.6
"""From here up, two wrong answers are too near to be so by chance."""

_FAILURES, _PASSES = 12, 20
# Later witnesses may cost this many times what the first does, or this many steps.
_DEARER, _CHEAP = 6, 70_000


@dataclass(frozen=True, eq=False)
class Witness:
    examiner: Examiner
    result: Result
    staged: Staged | None = None
    """Given if the mutant is held to the first wrong stage, which shows more than the answer."""

    @property
    def case(self) -> Case:
        return self.result.case

    @cached_property
    def effort(self) -> int:
        """A rejection comes early, and so is cheap."""
        return 0 if self.case.is_invalid else self.examiner.effort(self.case)

    @property
    def failed(self) -> bool:
        return self.result.outcome != PASS

    @property
    def has_content(self) -> bool:
        """Whether a wrong answer can be told from others: all crashes and rejections are alike."""
        reply = self.result.reply
        refused = not reply or reply.refusal(self.case.operation.results)
        return bool(self.staged) or not refused

    def likeness(self, bench: Bench, mutant: Mutant, deadline: float) -> float | None:
        """From 0 to SAME, how near the mutant's wrong answer is. None if its answer is right."""
        if mutant.block.name not in bench.needed(self.case, deadline):
            return None
        bench.program(mutant).remember(self.examiner.remembered)
        if self.staged:
            return _stage_likeness(self.staged, bench, mutant, deadline)
        answer = outputs(bench.answer(self.case, mutant, deadline))
        if answer == outputs(bench.answer(self.case)):
            return None
        return _answer_likeness(self.result, answer) if self.failed else 0


def _answer_likeness(result: Result, answer: Fields) -> float:
    if gives(result, answer):
        return SAME
    case, reply, operation = result.case, result.reply, result.case.operation
    field = next((f.aspect for f in result.findings if f.aspect in operation.results), None)
    field = field or operation.results[0]
    if not reply or case.is_invalid or field not in answer:
        return 0
    right = operation.bit_matrix(case, Reply(case.expected))
    if right is not None and operation.raw_result:
        theirs, mutants = (operation.bit_matrix(case, r) for r in (reply, Reply(answer)))
        return 0 if theirs is None or mutants is None else _overlap(right, theirs, mutants)
    if field not in operation.byte_results:
        return _list_likeness(case.expected[field], reply.fields.get(field), answer[field])
    if not (got := reply.bytes_of(field)):
        return 0
    ours, mutated = bytes.fromhex(case.expected[field]), bytes.fromhex(answer[field])
    if len(ours) == len(got) == len(mutated) and not operation.raw_result:
        return _overlap(*(np.frombuffer(data, np.uint8) for data in (ours, got, mutated)))
    # Two codes that go wrong together stay together for longer than either stays right.
    together = byte_difference(got, mutated)[1] - byte_difference(ours, got)[1]
    return ALIKE if together >= 16 else 0


def _list_likeness(right: object, first: object, second: object) -> float:
    """The share of the wrong entries that two arrays have in common, wherever they stand."""
    if not (isinstance(right, list) and isinstance(first, list) and isinstance(second, list)):
        return 0
    ones, others = ({*map(str, entries)} ^ {*map(str, right)} for entries in (first, second))
    return 0.9 * len(ones & others) / max(len(ones | others), 1)


def _stage_likeness(staged: Staged, bench: Bench, mutant: Mutant, end: float) -> float | None:
    stage = staged.first_wrong
    assert stage
    assert stage.theirs is not None
    try:
        values = bench.run(
            staged.result.case, lambda spec: staged.compute(spec, stage.name), mutant, end
        )
    except OutOfTimeError:
        raise
    except Exception:
        return 0
    if np.array_equal(values, stage.ours):
        return None
    if np.array_equal(values, stage.theirs):
        return SAME
    comparable = values.shape == stage.ours.shape == stage.theirs.shape
    return _overlap(stage.ours, stage.theirs, values) if comparable else 0


def _overlap(right: Values, first: Values, second: Values) -> float:
    """The share of the wrong places at which two arrays are wrong alike. Never quite SAME."""
    either = (first != right) | (second != right)
    return 0.9 * float((either & (first == second)).sum() / max(either.sum(), 1))


def choose_witnesses(everything: Sequence[Evidence], staged: Sequence[Witness]) -> list[Witness]:
    """Failures and passes of all operations that fail. The first is the cheapest failure."""
    failures, passes = [], []
    for evidence in (evidence for evidence in everything if evidence.failures):
        results = [*evidence.probes, *evidence.failures, *evidence.passes]
        results = [result for result in results if evidence.examiner.can_follow(result.case)]
        valid = [r for r in results if r.outcome != PASS or not r.case.is_invalid]
        # A stream within the margins is neither the right answer nor a wrong one.
        clear = [r for r in valid if _answer_failed(r) or (r.outcome == PASS and not r.findings)]
        found = [Witness(evidence.examiner, result) for result in clear]
        failures.append(_cheapest([w for w in found if w.failed]))
        shapes = {result.case.shape for result in evidence.failures}
        passes.append(_cheapest([w for w in found if not w.failed and w.case.shape in shapes]))
    failing = _cheapest(staged)[: _FAILURES // 3] + _in_turn(failures)
    if not failing:
        return []
    most = max(_DEARER * failing[0].effort, _CHEAP)
    failing = [w for w in failing if w.effort <= most][:_FAILURES]
    passing = [w for w in _in_turn(passes) if w.effort <= most]
    passing = passing[: _PASSES // 4] + passing[_PASSES // 4 :: len(passing) // _PASSES + 1]
    return [failing[0], *sorted([*failing[1:], *passing[:_PASSES]], key=_cost)]


def ordinary_pass(evidence: Evidence) -> Case | None:
    """A small case of ordinary input that passes, if most such cases do."""
    passes, failures = (
        [result.case for result in results if result.case.fresh and not result.case.is_invalid]
        for results in (evidence.passes, evidence.failures)
    )
    case = min(passes, key=evidence.examiner.effort, default=None)
    is_fit = case and len(passes) > len(failures) and evidence.examiner.effort(case) <= 2 * _CHEAP
    return case if is_fit else None


def _answer_failed(result: Result) -> bool:
    return result.outcome != PASS and not result.fails_in_stages_only


def _cheapest(witnesses: Sequence[Witness]) -> list[Witness]:
    return sorted(witnesses, key=_cost)


def _cost(witness: Witness) -> int:
    """A bare rejection tells less, so it comes first only if it is much cheaper."""
    return witness.effort * (1 if witness.has_content else 3)


def _in_turn(groups: Sequence[list[Witness]]) -> list[Witness]:
    ordered = sorted(filter(None, groups), key=lambda group: _cost(group[0]))
    return [witness for turn in zip_longest(*ordered) for witness in turn if witness]
