"""JUnit XML: a suite for each profile or for the streams, and one for the verdict.

A CI server shows a run as green unless some case has a failure or an error. So every verdict that
does not exit with 0 gives the verdict's case one of those. What an auditor needs besides the cases
is in the properties of the verdict's suite.
"""

from __future__ import annotations

import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.terms import CRASHED, FAIL, NOT_RUN, PASS, TIMED_OUT
from rcfc_conformance.reports.check_report import CheckReport
from rcfc_conformance.reports.terminal import failure_lines, suspect_lines

if TYPE_CHECKING:
    from rcfc_conformance.reports.report import Report

_VERDICT = "verdict"
_BY_EXIT_STATUS = {0: Skipped, 1: Failure, 2: Error}
_LONGEST_LINE = 10_000


def render_junit(report: Report | CheckReport) -> bytes:
    cases: dict[str, list[TestCase]] = defaultdict(list)
    for case in _streams(report) if isinstance(report, CheckReport) else _cases(report):
        cases[case.classname].append(case)
    for each in report.measurements:
        element = None if each.outcome == PASS else Failure if each.outcome == FAIL else Error
        if element and report.exit_status == 0:
            # It is a known failure, or a filter left it too few pictures.
            element = Skipped
        cases[each.profile].append(_case(each.id, each.profile, element, each.outcome, [str(each)]))
    lines = [" ".join([f"{report.verdict}.", *report.reasons]), *suspect_lines(report.suspects)]
    element = None if report.conforms else _BY_EXIT_STATUS[report.exit_status]
    is_self_test = not isinstance(report, CheckReport) and report.self_test
    name = "self-test" if is_self_test else _VERDICT
    cases[_VERDICT].append(_case(name, _VERDICT, element, report.verdict, lines))

    document = JUnitXml("rcfc-conform")
    for title, members in cases.items():
        suite = TestSuite(title)
        for key, value in _properties(report) if title == _VERDICT else ():
            suite.add_property(key, printable(value, _LONGEST_LINE))
        suite.add_testcases(members)
        document.add_testsuite(suite)
    document.update_statistics()
    buffer = io.BytesIO()
    document.write(buffer)
    return buffer.getvalue()


def _cases(report: Report) -> Iterator[TestCase]:
    for case in report.cases:
        if case.went_wrong:
            broke = case.outcome in (CRASHED, TIMED_OUT)
            element = Skipped if case.known else Error if broke else Failure
            yield _case(case.id, case.profile, element, case.outcome, failure_lines(case))
        else:
            element = Error if case.outcome == NOT_RUN else None
            yield _case(case.id, case.profile, element, NOT_RUN, [NOT_RUN])


def _streams(report: CheckReport) -> Iterator[TestCase]:
    for stream in report.streams:
        element = {FAIL: Failure, NOT_RUN: Error}.get(stream.outcome)
        yield _case(stream.file, "streams", element, stream.verdict, stream.messages)


def _properties(report: Report | CheckReport) -> Iterator[tuple[str, object]]:
    yield from ((name, getattr(report, name)) for name in ("verdict", "scope", "started"))
    if not isinstance(report, CheckReport):
        yield "seed", report.seed
        yield from _lacking(report)
    yield "specification", report.specification.version
    yield from report.lab.given().items()
    yield from ((f"limits of {kind}", json.dumps(each)) for kind, each in report.limits.items())
    yield from ((f"clause {clause.id}", clause.status) for clause in report.clauses)


def _lacking(report: Report) -> Iterator[tuple[str, object]]:
    for missed in report.missed:
        yield f"missed {missed.profile}/{missed.model}/{missed.goal}", "the set has no such case"
    for profile, models in report.unsearched.items():
        yield f"unsearched {profile}", ", ".join(models)
    for survivor in report.survivors:
        models = ", ".join(survivor.models)
        yield f"survivor {survivor.profile}/{survivor.id}", f"{survivor.sentence} ({models})"


def _case(
    name: str, suite: str, element: type[Error] | None, kind: str, lines: Sequence[str]
) -> TestCase:
    """With no `element` it has passed. Some servers show only the message, and GitLab the text."""
    case = TestCase(printable(name, _LONGEST_LINE), suite)
    if element:
        lines = [printable(line, _LONGEST_LINE) for line in lines or [kind]]
        result = element(lines[0], kind)
        result.text = "\n".join(lines)
        case.result = [result]
    return case
