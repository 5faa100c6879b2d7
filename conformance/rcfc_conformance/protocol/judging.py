"""Judging gives one case its outcome. Every way in, and every command, comes through here.

What all operations share is settled here: lost replies, refusals and rejections. Whether a result
is right is the operation's own business. Intermediate values that were asked for must be right
wherever the result must be exact. Elsewhere they only help to explain a failure.
"""

from dataclasses import dataclass

from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.comparing import same_value
from rcfc_conformance.protocol.findings import Finding, printable
from rcfc_conformance.protocol.messages import Fields, Lost, Reply, Response
from rcfc_conformance.protocol.stages import stage_findings
from rcfc_conformance.protocol.terms import (
    CRASHED,
    EDITION,
    EXACT,
    FAIL,
    INTEROPERABLE,
    NO_LEVEL,
    NOT_RUN,
    PASS,
    UNSUPPORTED,
    Level,
    Outcome,
    lowest_level,
    reaches,
)

_DEPARTS = Finding("result", "LVL-6", "unlike ours, which this level allows", INTEROPERABLE)


@dataclass(frozen=True, eq=False)
class Result:
    case: Case
    outcome: Outcome
    reply: Reply | None = None
    findings: tuple[Finding, ...] = ()
    """A stream that passes below the exact level has findings too."""
    level: Level = NO_LEVEL
    note: str = ""
    """What became of a case that has no result to find fault with."""

    @property
    def margin(self) -> float:
        """The largest share of a margin that the answer uses. From 1 on it is beyond it."""
        return max((finding.margin or 0.0 for finding in self.findings), default=0.0)

    @property
    def fails_in_stages_only(self) -> bool:
        return {finding.aspect for finding in self.findings} == {"stage"}

    @property
    def messages(self) -> list[str]:
        return [str(finding) for finding in self.findings] or [self.note or self.outcome]


def judge(case: Case, response: Response | None, level: Level, edition: int = EDITION) -> Result:
    """`level` is what an operation that has levels must reach. All others must be exact.

    To pass at the interoperable level is only to leave it open: see `measures`.
    """
    if response is None:
        return Result(case, NOT_RUN)
    if isinstance(response, Lost):
        return Result(case, response.outcome, note=response.note)
    refusal = response.refusal(case.operation.results)
    said = printable(response.fields[refusal]) if refusal else ""
    if refusal in ("error", "unsupported"):
        outcome: Outcome = CRASHED if refusal == "error" else UNSUPPORTED
        return Result(case, outcome, response, note=f"it said: {said}")
    findings: tuple[Finding, ...]
    if case.is_invalid:
        findings = () if refusal else (_accepted(case),)
    elif refusal:
        findings = (Finding("rejection", case.operation.clause, f"rejected valid input: {said}"),)
    else:
        findings = tuple(case.operation.assess(case, response, level))
        if edition == 1:
            findings = tuple(case.operation.regrade_for_edition_1(case, response, findings))
        elif level == INTEROPERABLE and any(each.level == level for each in findings):
            # How far it is from ours is the measure's business, and no fault to list.
            findings = (*(each for each in findings if each.level == NO_LEVEL), _DEPARTS)
    failed = not reaches(_level_of(findings), level)
    exact = level == EXACT or not case.operation.has_levels
    if failed or exact:
        reported = response.any_stages if failed else response.stages
        findings = (*stage_findings(case, reported, exact, failed), *findings)
    reached = _level_of(findings)
    return Result(case, PASS if reaches(reached, level) else FAIL, response, findings, reached)


def gives(result: Result, answer: Fields) -> bool:
    """Whether the implementation answered just so. All rejections are alike, as are all crashes."""
    reply, operation = result.reply, result.case.operation
    if not reply or result.outcome not in (PASS, FAIL):
        return "error" in answer
    if reply.refusal(operation.results) or "rejected" in answer:
        return bool(reply.refusal(operation.results)) and "rejected" in answer
    return "error" not in answer and all(
        reply.bytes_of(field) == bytes.fromhex(value)
        if field in operation.byte_results
        else same_value(reply.fields.get(field), value)
        for field, value in answer.items()
    )


def _level_of(findings: tuple[Finding, ...]) -> Level:
    return lowest_level(EXACT, *(finding.level for finding in findings))


def _accepted(case: Case) -> Finding:
    rejection = case.expected
    text = f"accepted an invalid stream ({rejection['rejected']})"
    return Finding("rejection", rejection["clause"], text, bit_offset=rejection["bit_offset"])
