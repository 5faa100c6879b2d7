"""JUnit XML: a suite for each profile, and one whose only case is the verdict."""

import io

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from rcfc_conformance.findings import printable
from rcfc_conformance.operations import Message
from rcfc_conformance.terms import CRASHED, DOES_NOT_CONFORM, NOT_CERTIFIED, NOT_RUN, TIMED_OUT


def render_junit(report: Message) -> bytes:
    suites = {profile: TestSuite(profile) for profile in (*report["profiles"], "verdict")}
    cases: dict[str, list[TestCase]] = {name: [] for name in suites}
    for entry in report["cases"]:
        cases[entry["profile"]].append(_case(entry))
    verdict = TestCase("self-test" if report["self_test"] else "verdict", "verdict")
    if kind := {DOES_NOT_CONFORM: Failure, NOT_CERTIFIED: Skipped}.get(report["verdict"]):
        verdict.result = [kind(" ".join([f"{report['verdict']}.", *report["reasons"]]))]
    cases["verdict"].append(verdict)
    for name in ("verdict", "scope", "seed"):
        suites["verdict"].add_property(name, report[name])
    document = JUnitXml("rcfc-conform")
    for name, suite in suites.items():
        suite.add_testcases(cases[name])
        document.add_testsuite(suite)
    document.update_statistics()
    buffer = io.BytesIO()
    document.write(buffer)
    return buffer.getvalue()


def _case(entry: Message) -> TestCase:
    case = TestCase(entry["id"], entry["profile"])
    if entry["outcome"] == NOT_RUN:
        case.result = [Error(NOT_RUN, NOT_RUN)]
    elif "rerun" in entry:
        broke = entry["outcome"] in (CRASHED, TIMED_OUT)
        kind = Skipped if entry["known"] else Error if broke else Failure
        result = kind(entry["messages"][0], entry["outcome"])
        rerun = printable(entry["rerun"], 10_000)
        result.text = "\n".join([*entry["messages"], f"cause: {entry['cause']}", rerun])
        case.result = [result]
    return case
