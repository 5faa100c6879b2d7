"""The results of one operation, as the sources of clues take them, and the time that is left."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.examining import Examiner
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.terms import CRASHED, FAIL, PASS, TIMED_OUT

Item = TypeVar("Item")


@dataclass(eq=False)
class Evidence:
    examiner: Examiner
    failures: list[Result] = field(default_factory=list)
    """Crashes and time-outs are among them."""
    passes: list[Result] = field(default_factory=list)
    probes: list[Result] = field(default_factory=list)
    """The results of requests that the diagnosis made itself, right or wrong."""

    @property
    def name(self) -> str:
        return self.examiner.operation.name


def by_operation(results: Sequence[Result]) -> list[Evidence]:
    found: dict[AnyOperation, Evidence] = {}
    for result in results:
        operation = result.case.operation
        if operation not in found:
            found[operation] = Evidence(get_profile(operation.profile).examiner(operation))
        if result.outcome == PASS:
            found[operation].passes.append(result)
        elif result.outcome in (FAIL, CRASHED, TIMED_OUT):
            found[operation].failures.append(result)
    return list(found.values())


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many of the items, from all over."""
    return items[:: (len(items) - 1) // most + 1] if items else items


class Clock:
    """A share of the time for the diagnosis. Whatever searches, asks it before each step."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._end = seconds, time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    @property
    def is_late(self) -> bool:
        """Whether the last quarter has begun."""
        return self.left < self._seconds / 4

    def part(self, share: float) -> "Clock":
        return Clock(share * self.left)
