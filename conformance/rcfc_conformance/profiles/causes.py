"""Named causes of failure, and the weighing of hypotheses against answers.

One answer can fit a departure by chance, so a cause is named for an operation as a whole: it must
explain the failures, agree with the answers that passed, and do better than every other.

A hypothesis is a function of one answer. It returns about how many bits of that answer it predicts
and the specification does not, 0 if the answer cannot tell, or CONTRADICTED.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import NamedTuple, TypeVar

from rcfc_conformance.specification.limits import OutOfTimeError

Answer = TypeVar("Answer")

CONTRADICTED = -1
ENOUGH_BITS = 24
# A floating-point encoder may meet a hypothesis's own ties and near-zeros the other way.
_CONTRADICTIONS_ALLOWED = 0.05
_FAILURES_EXPLAINED = 1 / 3
# Hypotheses are weighed on this many answers of each kind, which bounds the time.
_SAMPLE = 80
_deadline = ContextVar("deadline", default=math.inf)


class Cause(NamedTuple):
    name: str
    clause: str
    text: str


WITHIN_MARGINS = Cause(
    "within-margins",
    "LVL-2",
    "Every difference in these streams is within the margins, as rounding, ties and floating "
    "point leave them. In an integer encoder that is a fault. Only one that computes in floating "
    "point is judged at the tolerant level instead.",
)
Hypothesis = tuple[Cause, Callable[[Answer], int]]


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Leave the block quietly once hypotheses have been weighed in it for so long."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        with suppress(OutOfTimeError):
            yield
    finally:
        _deadline.reset(token)


def _in_time(test: Callable[[Answer], int], answer: Answer) -> int:
    if time.monotonic() > _deadline.get():
        raise OutOfTimeError
    return test(answer)


def best_hypothesis(
    hypotheses: Sequence[Hypothesis[Answer]], failures: Sequence[Answer], controls: Sequence[Answer]
) -> Hypothesis[Answer] | None:
    """The one that explains the failures and agrees with the other answers, if one stands out."""
    failures, controls = (some[:: len(some) // _SAMPLE + 1] for some in (failures, controls))
    standings = []
    for hypothesis in hypotheses:
        weights = _weigh(hypothesis[1], failures) or []
        explained = sum(bits > 0 for bits in weights)
        if not explained or explained < _FAILURES_EXPLAINED * len(failures):
            continue
        if (others := _weigh(hypothesis[1], controls)) is None:
            continue
        weights += others
        evidence = sum(bits for bits in weights if bits > 0)
        standings.append((explained - weights.count(CONTRADICTED), evidence, hypothesis))
    # A rival that fits as well prevents a name, however little evidence it has of its own.
    best = max((standing for standing, *_ in standings), default=0)
    leaders = [(bits, hypothesis) for standing, bits, hypothesis in standings if standing == best]
    if len({cause for _, (cause, _) in leaders}) != 1:
        return None
    evidence, (cause, test) = max(leaders, key=lambda leader: leader[0])
    return (cause, partial(_in_time, test)) if evidence >= ENOUGH_BITS else None


def _weigh(test: Callable[[Answer], int], answers: Sequence[Answer]) -> list[int] | None:
    """The evidence of each answer, or None as soon as too many contradict."""
    weights, allowed = [], int(_CONTRADICTIONS_ALLOWED * len(answers))
    for answer in answers:
        weights.append(_in_time(test, answer))
        allowed -= weights[-1] == CONTRADICTED
        if allowed < 0:
            return None
    return weights
