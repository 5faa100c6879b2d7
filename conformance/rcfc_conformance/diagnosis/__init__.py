"""Saying why cases failed. Diagnosis reads finished results, and cannot change a verdict.

It needs no list of known bugs. Five sources give clues, which `clues` adds up to a ranking of the
clauses. They are asked from the cheapest to the dearest, within one limit of time:

- `answers` reads each wrong answer, with the help of its profile's examiner;
- `patterns` finds what the failures share, and which operations pass;
- `live` asks the implementation again, to expose state and to shrink a failure;
- `stages` follows the intermediate values, if the adapter reports them;
- `mutants` looks for a change to the specification's code that behaves in the same way.

Some well-known departures also have a name, their *cause*, which is one more clue.

Diagnosis meets whatever a broken implementation answers. So nothing that goes wrong in it may reach
the caller: it ends with a note and with what it has found so far, and the verdict stands.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rcfc_conformance.diagnosis.clues import Suspect
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.progress import Progress, no_progress
from rcfc_conformance.protocol.terms import CRASHED, FAIL, PASS, TIMED_OUT

if TYPE_CHECKING:
    from rcfc_conformance.diagnosis.live import Isolation, Shrunk
    from rcfc_conformance.drivers.adapter import Adapter
    from rcfc_conformance.runner.planning import Plan

SECONDS = 17.0
"""For the searches. The step that is under way when they end must fit into the rest of 20."""


@dataclass(frozen=True)
class Diagnosis:
    causes: Mapping[str, Cause] = field(default_factory=dict)
    """By case id, where the cause is known."""
    suspects: Sequence[Suspect] = ()
    shrunk: Shrunk | None = None
    isolation: Isolation | None = None
    notes: Sequence[str] = ()


def diagnose(
    results: Sequence[Result],
    live: tuple[Adapter, Plan] | None = None,
    progress: Progress = no_progress,
) -> Diagnosis:
    """`live` is the adapter that gave these results and its plan, if it can still be asked."""
    wrong = [result for result in results if result.outcome in (FAIL, CRASHED, TIMED_OUT)]
    if not wrong:
        return Diagnosis()
    if not any(result.outcome in (PASS, FAIL) for result in results):
        note = "It answered no case at all, so no clause is suspected. Of the first"
        return Diagnosis(notes=[f"{note}, {wrong[0].case.id}: {wrong[0].note}"])
    # A run that passes should not wait for the specification's code to load.
    from rcfc_conformance.diagnosis.inquiry import Inquiry
    from rcfc_conformance.diagnosis.live import Live

    inquiry = Inquiry(results, Live(*live) if live else None, SECONDS)
    inquiry.conduct(progress)
    return Diagnosis(
        inquiry.causes, inquiry.suspects(), inquiry.shrunk, inquiry.isolation, inquiry.notes
    )
