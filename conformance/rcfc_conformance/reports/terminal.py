"""The summary on standard output. The verdict comes last, where the eye lands."""

from collections.abc import Iterator

from rcfc.streams.report import counted
from rcfc_conformance.findings import level_line
from rcfc_conformance.operations import Message
from rcfc_conformance.reports import failures
from rcfc_conformance.terms import OUTCOMES

_FAILURES_SHOWN = 5


def render_text(report: Message, every_failure: bool = False) -> str:
    return "\n".join(_lines(report, every_failure))


def _lines(report: Message, every_failure: bool) -> Iterator[str]:
    subject = report["implementation"]
    yield f"{subject['name']} {subject['version']}".strip() + f" ({subject['way']})"
    yield f"vectors {report['vectors']['name']}, seed {report['seed']}\n"
    wrong = [entry for entry in failures(report) if every_failure or not entry["known"]]
    shown = wrong if every_failure else wrong[:_FAILURES_SHOWN]
    for entry in shown:
        yield f"{entry['outcome'].upper()} {entry['id']}" + " (known)" * entry["known"]
        yield from (f"  {message}" for message in entry["messages"])
        yield f"  cause: {entry['cause']}"
        yield f"  rerun: {entry['rerun']}\n"
    if len(wrong) > len(shown):
        yield f"… and {len(wrong) - len(shown):,} more: --verbose, --json or --html lists them.\n"

    yield f"{'':18}" + "".join(f"{outcome:>13}" for outcome in OUTCOMES)
    for name, counts in (*report["profiles"].items(), ("all", report["counts"])):
        yield f"{name:18}" + "".join(f"{counts[outcome]:>13}" for outcome in OUTCOMES)
    yield ""
    yield from map(cause_line, report["causes"])
    if report["level_reached"]:
        yield level_line(report["level_reached"], report["worst_margin"])
    yield from report["notes"]
    yield f"Scope: {report['scope']}."
    if report["self_test"]:
        yield "This is a self-test: our codec against our vectors. It says nothing of any other."
    label = "Self-test verdict" if report["self_test"] else "Verdict"
    yield " ".join([f"{label}: {report['verdict']}.", *report["reasons"]])


def cause_line(cause: Message) -> str:
    clause = f" [{cause['clause']}]" if cause["clause"] else ""
    return (
        f"Cause of {counted(cause['cases'], 'failure')}: {cause['name']}{clause}. {cause['text']}"
    )
