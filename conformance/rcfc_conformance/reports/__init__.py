"""A judgement as data, from which the terminal summary, JUnit XML and the HTML page are drawn."""

import os
import platform
import shlex
import subprocess
from collections import Counter

import rcfc
from rcfc.core.features import MAX_DESCRIPTORS
from rcfc_conformance.case import FRESH
from rcfc_conformance.clauses import TITLES
from rcfc_conformance.diagnosis import Cause
from rcfc_conformance.findings import printable
from rcfc_conformance.judging import Result
from rcfc_conformance.operations import Message
from rcfc_conformance.record import Record
from rcfc_conformance.terms import CONFORMS, ENCODER, FAIL, NOT_RUN, PASS
from rcfc_conformance.verdict import Judgement, count_outcomes

SELF_TEST = "self-test"
UNKNOWN = "unknown"


def build_report(judgement: Judgement) -> Message:
    """The JSON report, as docs/conformance.md describes it."""
    record, results = judgement.record, judgement.results
    named = judgement.causes
    causes = Counter(
        named.get(r.case.id) for r in results if r.outcome == FAIL or r.case.id in named
    )
    return {
        "verdict": judgement.verdict,
        "conforms": judgement.verdict == CONFORMS,
        "self_test": record.subject.get("way") == SELF_TEST,
        "reasons": judgement.reasons,
        "scope": _scope(record),
        "notes": record.notes,
        "level": record.level,
        "level_reached": judgement.level_reached,
        "worst_margin": judgement.worst_margin,
        "counts": count_outcomes(results),
        "profiles": {
            profile: count_outcomes([r for r in results if r.case.operation.profile == profile])
            for profile in record.profiles
        },
        "causes": [describe_cause(cause) | {"cases": n} for cause, n in causes.most_common()],
        "clauses": _clauses(results),
        "implementation": {"name": record.claim.name, "version": record.claim.version}
        | record.subject,
        "runner": {"version": rcfc.__version__, "python": platform.python_version()},
        "vectors": record.vectors,
        "models": {model.name: model.hashes for model in record.models},
        "max_descriptors": record.max_descriptors,
        "seed": record.seed,
        "started": record.started,
        "cases": [_case(judgement, result) for result in results],
    }


def describe_cause(cause: Cause | None) -> Message:
    text = "The answers fit no known departure well enough to name it."
    return cause._asdict() if cause else {"name": UNKNOWN, "clause": None, "text": text}


def command_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _scope(record: Record) -> str:
    profiles = [f"{p} ({record.level})" if p == ENCODER else p for p in record.profiles]
    parts = [
        "profiles " + (", ".join(profiles) or "none"),
        "models " + (", ".join(model.name for model in record.models) or "none"),
    ]
    if not record.any_shape:
        parts.append("their k and d only")
    if record.max_descriptors < MAX_DESCRIPTORS:
        parts.append(f"up to {record.max_descriptors:,} descriptors")
    return "; ".join(parts)


def _clauses(results: list[Result]) -> list[Message]:
    covering = Counter(clause for r in results for clause in r.case.clauses)
    passing = Counter(clause for r in results if r.outcome == PASS for clause in r.case.clauses)
    cited = Counter(
        clause for r in results if r.outcome == FAIL for clause in {f.clause for f in r.findings}
    )
    return [
        {"id": c, "title": title, "cases": covering[c], "passed": passing[c], "cited": cited[c]}
        for c, title in TITLES.items()
        if covering[c] or cited[c]
    ]


def _case(judgement: Judgement, result: Result) -> Message:
    case, record = result.case, judgement.record
    entry: Message = {"id": case.id, "profile": case.operation.profile, "outcome": result.outcome}
    if case.op == "encode":
        entry |= {"level": result.level, "margin": result.margin}
    if result.outcome in (PASS, NOT_RUN):
        return entry
    cause = judgement.causes.get(case.id)
    before, after = record.rerun
    seed = ["--seed", record.seed] if case.fresh else []
    return entry | {
        "known": case.id in judgement.known,
        "clauses": case.clauses,
        "looks_for": printable(case.looks_for),
        "messages": [str(finding) for finding in result.findings] or [result.note],
        "findings": [finding._asdict() for finding in result.findings],
        "cause": describe_cause(cause)["name"],
        "rerun": command_line([*before, "--id", case.id, *seed, *after]),
    }


def failures(report: Message) -> list[Message]:
    """The cases that went wrong, the most telling first, and one of each kind before any second."""
    wrong = [entry for entry in report["cases"] if "rerun" in entry]
    wrong.sort(
        key=lambda entry: (
            entry["cause"] == UNKNOWN,
            not entry["messages"][0].startswith("stage"),
            -entry.get("margin", 0),
        )
    )
    seen: Counter[tuple[str, str]] = Counter()
    turns = {}
    for entry in wrong:
        kind = entry["id"].removeprefix(FRESH).split("/")[0], entry["outcome"]
        seen[kind] += 1
        turns[entry["id"]] = entry["known"], seen[kind]
    return sorted(wrong, key=lambda entry: turns[entry["id"]])
