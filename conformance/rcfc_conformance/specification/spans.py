"""Ranges of integers: those that a run has seen at some place, or that a proof allows there."""

import math
from typing import NamedTuple


class Span(NamedTuple):
    """From `low` to `high`, both included. An end that is not known is infinite."""

    low: float
    high: float

    @property
    def is_empty(self) -> bool:
        return self.low > self.high

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    def within(self, other: "Span") -> bool:
        return self.is_empty or (other.low <= self.low and self.high <= other.high)

    def __or__(self, other: "Span") -> "Span":
        return Span(min(self.low, other.low), max(self.high, other.high))

    def __and__(self, other: "Span") -> "Span":
        return Span(max(self.low, other.low), min(self.high, other.high))


EMPTY = Span(math.inf, -math.inf)
ANY = Span(-math.inf, math.inf)


def signed(width: int) -> Span:
    return Span(-(1 << (width - 1)), (1 << (width - 1)) - 1)


def unsigned(width: int) -> Span:
    return Span(0, (1 << width) - 1)


class Gauge:
    """Notes the least and the largest value that pass it."""

    __slots__ = ("high", "low")

    def __init__(self) -> None:
        self.low, self.high = EMPTY

    def note(self, value: int) -> int:
        if value < self.low:
            self.low = value
        if value > self.high:
            self.high = value
        return value

    @property
    def span(self) -> Span:
        return Span(self.low, self.high)
