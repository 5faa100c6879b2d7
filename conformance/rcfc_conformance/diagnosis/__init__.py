"""Saying why cases failed. Diagnosis reads finished results, and cannot change a verdict.

It is a search among explanations, and it meets whatever a broken implementation answers. So nothing
that goes wrong in it may reach the caller: it ends with a note, and the verdict stands.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.terms import FAIL, PASS

REPLAYS = Cause(
    "replays-published-answers", "LVL-1", "Every published case passes and the fresh ones do not."
)


@dataclass(frozen=True)
class Diagnosis:
    causes: Mapping[str, Cause] = field(default_factory=dict)
    """By case id, where the cause is known."""
    notes: Sequence[str] = ()


def diagnose(results: Sequence[Result]) -> Diagnosis:
    try:
        return Diagnosis(_causes(results))
    except KeyboardInterrupt:
        return Diagnosis(notes=["The diagnosis was interrupted. The verdict stands."])
    except Exception as error:
        cause = printable(f"{type(error).__name__}: {error}")
        return Diagnosis(notes=[f"Our diagnosis broke down ({cause}). The verdict stands."])


def _causes(results: Sequence[Result]) -> dict[str, Cause]:
    if _replays(results):
        return {result.case.id: REPLAYS for result in results if result.outcome != PASS}
    causes: dict[str, Cause] = {}
    for name in sorted({r.case.operation.profile for r in results if r.outcome == FAIL}):
        causes |= get_profile(name).causes([r for r in results if r.case.operation.profile == name])
    return causes


def _replays(results: Sequence[Result]) -> bool:
    fresh = [r.outcome == PASS for r in results if r.case.fresh and not r.case.is_invalid]
    published = [r.outcome == PASS for r in results if not r.case.fresh]
    answered = all(result.reply is not None for result in results)
    return answered and len(published) > 10 and all(published) and sum(fresh) < len(fresh) / 4
