"""The named causes of a run's failures, as docs/diagnosis.md lists them."""

from collections.abc import Sequence

from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.terms import FAIL, PASS

REPLAYS = Cause(
    "replays-published-answers", "LVL-1", "Every published case passes and the fresh ones do not."
)


def name_causes(results: Sequence[Result]) -> dict[str, Cause]:
    """By case id, where the cause is known."""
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
