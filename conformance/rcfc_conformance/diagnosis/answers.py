"""Clues from the answers themselves: what is wrong with them, and what became of lost ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rcfc.toolkit import counted
from rcfc_conformance.diagnosis.clues import Clue
from rcfc_conformance.diagnosis.evidence import Clock, Evidence, spread
from rcfc_conformance.profiles.examining import Examiner, Symptom, each
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.terms import FAIL, TIMED_OUT

_Reading = tuple[Symptom, Result]
_FAILURES_READ, _ENOUGH_PROBES = 40, 10


def symptom_clues(evidence: Evidence, clock: Clock) -> Iterator[Clue]:
    read = _read(evidence.examiner, evidence.failures, clock)
    among = counted(len(read), "failure")
    if len(read) < len(evidence.failures):
        among = f"a sample of {among}"
    return _grouped(read, f"{among} of `{evidence.name}`", name_a_case=True)


def probe_clues(evidence: Evidence, clock: Clock) -> Iterator[Clue]:
    read = _read(evidence.examiner, [r for r in evidence.probes if r.outcome == FAIL], clock)
    among = f"{counted(len(read), 'wrong answer')} to smaller `{evidence.name}` requests"
    # The few failures that shrinking leaves are borderline ones, which are easily misread.
    share = math.sqrt(min(len(read) / _ENOUGH_PROBES, 1))
    for clue in _grouped(read, among, name_a_case=False):
        yield replace(clue, weight=share * clue.weight)
    if cleared := evidence.examiner.cleared_by(evidence.probes):
        yield Clue(*cleared, clears=True)


def _read(examiner: Examiner, failures: Sequence[Result], clock: Clock) -> list[_Reading]:
    """The symptoms of a sample of the failures, the cheapest first."""
    sample = spread([r for r in failures if not r.fails_in_stages_only], _FAILURES_READ)
    read: list[_Reading] = []
    for result in sorted(sample, key=lambda r: 0 if r.case.is_invalid else examiner.effort(r.case)):
        if clock.left or not read:
            read.append((_symptom(examiner, result), result))
    return read


def _grouped(failures: Sequence[_Reading], among: str, name_a_case: bool) -> Iterator[Clue]:
    """One clue for each kind of symptom. Repeats of it add little, since they have one cause."""
    groups: dict[str, list[_Reading]] = defaultdict(list)
    for symptom, result in failures:
        groups[symptom.text].append((symptom, result))
    for text, group in groups.items():
        clauses = dict.fromkeys(clause for symptom, _ in group for clause in symptom.support)
        support = {
            clause: math.prod(max(s.support.get(clause, 0), Clue.floor) for s, _ in group)
            ** (1 / len(group))
            for clause in clauses
        }
        example = f" (as in {group[0][1].case.id})" * name_a_case
        weight = math.sqrt(len(group) / len(failures))
        yield Clue(f"In {len(group)} of {among}, {text}{example}.", support, weight=weight)


def _symptom(examiner: Examiner, result: Result) -> Symptom:
    case, aspects = result.case, {finding.aspect for finding in result.findings}
    if result.outcome != FAIL:
        what = "it does not answer in time" if result.outcome == TIMED_OUT else "it crashes"
        if not case.is_invalid:
            return Symptom(what, each(examiner.clauses))
        support = each(examiner.clauses, 0.2) | {case.expected["clause"]: 1}
        return Symptom(f"{what} on a stream with the error `{case.expected['rejected']}`", support)
    if case.is_invalid:
        support = each(examiner.clauses, 0.04) | each(case.clauses, 0.1)
        text = f"it accepts a stream with the error `{case.expected['rejected']}`"
        return Symptom(text, support | {case.expected["clause"]: 1})
    if "rejection" in aspects:
        return Symptom("it rejects a valid request", examiner.rejecting(case))
    return examiner.symptom(result)


def rejection_clues(everything: Sequence[Evidence]) -> Iterator[Clue]:
    """The words of a wrong rejection, read by what the implementation rightly uses them for."""
    meanings: dict[str, set[str]] = defaultdict(set)
    for result in (result for evidence in everything for result in evidence.passes):
        if result.case.is_invalid:
            meanings[_rejection(result)].add(result.case.expected["clause"])
    wrongly = {
        _rejection(result)
        for evidence in everything
        for result in evidence.failures
        if any(finding.aspect == "rejection" for finding in result.findings)
        and not result.case.is_invalid
    }
    # A decoder that has lost its way gives up at all kinds of checks, so only one word is a sign.
    if (
        len(wrongly) == 1
        and len(meanings) > 1
        and (clauses := meanings.get(words := wrongly.pop()))
    ):
        text = (
            f'It rejects valid input with "{words}", which is what it says of streams that break '
            f"{' or '.join(sorted(clauses))}."
        )
        yield Clue(text, each(sorted(clauses)), floor=0.4)


def _rejection(result: Result) -> str:
    return printable(result.reply.fields.get("rejected") if result.reply else "", 80)
