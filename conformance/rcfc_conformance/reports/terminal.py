"""The summary on standard output. The verdict comes last, where the eye lands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rcfc.toolkit import counted, table
from rcfc_conformance.protocol.terms import OUTCOMES

if TYPE_CHECKING:
    from rcfc_conformance.diagnosis.clues import Suspect
    from rcfc_conformance.reports.report import CaseReport, Report

_FAILURES_SHOWN = 5
_SUSPECTS_SHOWN = 3


def summary_lines(report: Report, every_failure: bool = False) -> Iterator[str]:
    subject = report.implementation
    yield f"{subject.name} {subject.version}".strip() + f" ({subject.way})"
    yield f"Vector set: {report.vectors['name']}. Seed of the fresh cases: {report.seed}."
    yield ""
    wrong = [case for case in report.failures if every_failure or not case.known]
    shown = wrong if every_failure else wrong[:_FAILURES_SHOWN]
    for case in shown:
        yield f"{case.outcome.upper()} {case.id}{' (known)' if case.known else ''}"
        yield from (f"  {line}" for line in failure_lines(case))
        yield ""
    if len(wrong) > len(shown):
        yield f"… and {len(wrong) - len(shown):,} more: --verbose, --json or --html lists them."
        yield ""

    totals = [*report.profiles.items(), ("all", report.counts)]
    rows = [[name, *(counts[outcome] for outcome in OUTCOMES)] for name, counts in totals]
    yield from table([["", *OUTCOMES], *rows], "<" + ">" * len(OUTCOMES))
    yield ""
    yield from suspect_lines(report.suspects)
    yield from shrunk_lines(report)
    for cause in report.causes:
        clause = f" [{cause.clause}]" if cause.clause else ""
        yield f"Cause of {counted(cause.cases, 'failure')}: {cause.name}{clause}. {cause.text}"
    yield from report.level_lines
    yield from report.notes
    # A measure says nothing of method, so mutants that would pass are beside the point there.
    if report.survivors_line and not (report.failures or report.measurements):
        yield report.survivors_line
    yield f"Scope: {report.scope}."
    if report.self_test:
        yield "This is a self-test: our codec against our vectors. It says nothing of any other."
    label = "Self-test verdict" if report.self_test else "Verdict"
    yield " ".join([f"{label}: {report.verdict}.", *report.reasons])


def failure_lines(case: CaseReport) -> list[str]:
    """What is wrong with a case, as the terminal, JUnit and pytest all say it."""
    lines = [*case.messages, f"the case looks for: {case.looks_for}"]
    note = f"  # {case.rerun_note}" if case.rerun_note else ""
    return [*lines, f"cause: {case.cause}", f"rerun: {case.rerun}{note}"]


def suspect_lines(suspects: Sequence[Suspect]) -> Iterator[str]:
    """The first suspect with all its evidence, and the others with their best."""
    for place, suspect in enumerate(suspects[:_SUSPECTS_SHOWN], 1):
        yield f"Suspect {place}: {suspect.clause} {suspect.title} ({suspect.strength} evidence)"
        yield from (f"  {line}" for line in suspect.evidence[: None if place == 1 else 1])


def shrunk_lines(report: Report) -> Iterator[str]:
    if shrunk := report.shrunk:
        yield f"Shrunk from {shrunk.origin} to {shrunk.id}: {shrunk.messages[0]}"
        if shrunk.folder:
            yield f"  It is saved in {shrunk.folder}. rerun: {shrunk.rerun}"
        else:
            yield "  --save-case FOLDER saves such a case, and --json shows it."
