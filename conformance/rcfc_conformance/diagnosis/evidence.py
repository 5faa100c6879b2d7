"""Causes, and the weighing of hypotheses against answers.

A hypothesis is a function of one answer. It returns about how many bits of that answer it predicts
and the specification does not, 0 if the answer cannot tell, or CONTRADICTED.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from rcfc.core.signature import Signature
from rcfc_conformance.levels import Assessment, Reference
from rcfc_conformance.terms import TOLERANT, reaches

Answer = TypeVar("Answer")

CONTRADICTED = -1
ENOUGH_BITS = 24
# A floating-point encoder may meet a hypothesis's own ties and near-zeros the other way.
_CONTRADICTIONS_ALLOWED = 0.05
_FAILURES_EXPLAINED = 1 / 3


class Cause(NamedTuple):
    name: str
    clause: str
    text: str


Hypothesis = tuple[Cause, Callable[[Answer], int]]


@dataclass(frozen=True, eq=False)
class Encoding:
    """An encoder's answer."""

    reference: Reference
    data: bytes

    @cached_property
    def assessment(self) -> Assessment:
        return self.reference.assess(self.data)

    @cached_property
    def faults(self) -> set[str]:
        """The aspects that are beyond the margins."""
        return {f.aspect for f in self.assessment.findings if not reaches(f.level, TOLERANT)}

    @cached_property
    def signature(self) -> Signature | None:
        return self.read(self.data)

    def read(self, data: bytes) -> Signature | None:
        return read_leniently(data, self.reference.model.k, self.reference.model.d)


def read_leniently(data: bytes, k: int, d: int) -> Signature | None:
    """Read a stream whose length fits its mask, zero words and all."""
    fits = 8 * len(data) == k + d * int.from_bytes(data[: k // 8]).bit_count()
    return Signature.unpack(data, k, d) if fits else None


def best_hypothesis(
    hypotheses: Sequence[Hypothesis[Answer]], failures: Sequence[Answer], controls: Sequence[Answer]
) -> Hypothesis[Answer] | None:
    """The one that explains the failures and agrees with the other answers, if one stands out."""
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
    evidence, hypothesis = max(leaders, key=lambda leader: leader[0])
    return hypothesis if evidence >= ENOUGH_BITS else None


def _weigh(test: Callable[[Answer], int], answers: Sequence[Answer]) -> list[int] | None:
    """The evidence of each answer, or None as soon as too many contradict."""
    weights, allowed = [], int(_CONTRADICTIONS_ALLOWED * len(answers))
    for answer in answers:
        weights.append(test(answer))
        allowed -= weights[-1] == CONTRADICTED
        if allowed < 0:
            return None
    return weights
