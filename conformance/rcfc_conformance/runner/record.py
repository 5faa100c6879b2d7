"""A record is everything that a verdict depends on: what was asked, of what, and what came back.

It holds no judgement, so a bundle can save it and any later release can judge it anew.
"""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rcfc_conformance.drivers.adapter import IN_PROCESS, OFFLINE, PER_FILE, SELF_TEST, Subject
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.laboratory import Laboratory
from rcfc_conformance.protocol.messages import Response
from rcfc_conformance.protocol.terms import EXACT
from rcfc_conformance.runner.planning import Plan


@dataclass(eq=False)
class Record:
    plan: Plan
    subject: Subject
    known_failures: Sequence[str] = ()
    vectors_folder: str | None = None
    """As the user named it, for the command that runs a case again."""
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    responses: dict[str, Response] = field(default_factory=dict)
    """By case id. A case that has none was not run."""
    stopped: str | None = None
    """Why the runner left cases unasked, if it did. They are no fault of the implementation."""
    notes: list[str] = field(default_factory=list)
    laboratory: Laboratory = field(default_factory=Laboratory)

    def cases_by_wire_id(self) -> dict[str, Case]:
        return {self.plan.wire_id(case): case for case in self.plan.cases}

    def rerun_command(self, *cases: Case) -> str:
        """The command that asks just these cases again, or with none, the whole run."""
        selection, subject = self.plan.selection, self.subject
        # The options without which a case would not exist, or would be judged otherwise.
        options: dict[str, object] = {"ids": [case.id for case in cases] or list(selection.ids)}
        options["clauses"] = [] if cases else list(selection.clauses)
        options["seed"] = (not cases or any(case.fresh for case in cases)) and self.plan.seed
        options |= {"profiles": list(selection.profiles), "models": list(selection.models)}
        options["max_descriptors"] = selection.max_descriptors
        options["limited_to"] = list(selection.limited_to)
        options["level"] = selection.level != EXACT and selection.level
        options["vectors"] = self.vectors_folder
        options = {name: value for name, value in options.items() if value}
        if subject.way == IN_PROCESS:
            keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
            return f"rcfc_conformance.run({subject.command[0]}, {keywords})"
        words = []
        for name, value in options.items():
            flag = f"--{name.replace('_', '-')}"
            if isinstance(value, list):
                words += [word for item in value for word in (flag.removesuffix("s"), item)]
            else:
                words += [flag, str(value)]
        if subject.way == OFFLINE:
            return command_line(
                ["rcfc-conform", "export", "rerun", "--ticket", "rerun.zip", *words]
            )
        return run_command(subject, words)


def run_command(subject: Subject, options: Sequence[str]) -> str:
    """`rcfc-conform run` with these options, on this subject."""
    words = ["rcfc-conform", "run", *options]
    if subject.way == PER_FILE:
        words += ["--per-file", "--reject-status", str(subject.reject_status)]
    words += ["--self-test"] if subject.way == SELF_TEST else ["--", *subject.command]
    return command_line(words)


def command_line(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
