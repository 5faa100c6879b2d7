"""JUnit XML: a suite for each profile, and one whose only case is the verdict.

A CI server shows a run as green unless some case has a failure or an error. So every verdict that
does not exit with 0 gives the verdict's case one of those.
"""

import io

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.terms import (
    CRASHED,
    DOES_NOT_CONFORM,
    INCOMPLETE,
    NOT_CERTIFIED,
    NOT_RUN,
    TIMED_OUT,
)
from rcfc_conformance.reports.report import CaseReport, Report
from rcfc_conformance.reports.terminal import failure_lines, suspect_lines

_VERDICT_ELEMENTS = {DOES_NOT_CONFORM: Failure, INCOMPLETE: Error, NOT_CERTIFIED: Skipped}
_LONGEST_LINE = 10_000


def render_junit(report: Report) -> bytes:
    cases: dict[str, list[TestCase]] = {name: [] for name in (*report.profiles, "verdict")}
    for case in report.cases:
        cases[case.profile].append(_case(case))
    verdict = TestCase("self-test" if report.self_test else "verdict", "verdict")
    if element := _VERDICT_ELEMENTS.get(report.verdict):
        lines = [" ".join([f"{report.verdict}.", *report.reasons]), *suspect_lines(report.suspects)]
        verdict.result = [_result(element, report.verdict, lines)]
    cases["verdict"].append(verdict)
    suites = {name: TestSuite(name) for name in cases}
    for name in ("verdict", "scope", "seed"):
        suites["verdict"].add_property(name, printable(getattr(report, name), _LONGEST_LINE))
    document = JUnitXml("rcfc-conform")
    for name, suite in suites.items():
        suite.add_testcases(cases[name])
        document.add_testsuite(suite)
    document.update_statistics()
    buffer = io.BytesIO()
    document.write(buffer)
    return buffer.getvalue()


def _case(reported: CaseReport) -> TestCase:
    case = TestCase(printable(reported.id), reported.profile)
    if reported.outcome == NOT_RUN:
        case.result = [_result(Error, NOT_RUN, [NOT_RUN])]
    elif reported.went_wrong:
        broke = reported.outcome in (CRASHED, TIMED_OUT)
        element = Skipped if reported.known else Error if broke else Failure
        case.result = [_result(element, reported.outcome, failure_lines(reported))]
    return case


def _result(element: type[Error], kind: str, lines: list[str]) -> Error:
    """Some servers show only the message attribute, and GitLab only the element's text."""
    lines = [printable(line, _LONGEST_LINE) for line in lines]
    result = element(lines[0], kind)
    result.text = "\n".join(lines)
    return result
