"""One thing that is wrong with an answer, and where."""

from collections.abc import Sequence
from typing import NamedTuple

from rcfc.streams.report import counted
from rcfc_conformance.terms import NO_LEVEL, TOLERANT, reaches


class Finding(NamedTuple):
    aspect: str
    """For an encoder: syntax, budget, signs, selection or stage. Otherwise a field of the reply."""
    clause: str
    text: str
    level: str = NO_LEVEL
    """The best level that allows this."""
    margin: float | None = None
    gaussian: int | None = None
    axis: int | None = None
    bit_offset: int | None = None

    def __str__(self) -> str:
        place = "" if self.bit_offset is None else f", bit {self.bit_offset}"
        used = "" if self.margin is None else f", {margin_text(self.margin)}× the margin"
        return f"{self.aspect}: {self.text} [{self.clause}{place}{used}]"


def check_budget(data: bytes, budget: int) -> Finding | None:
    if len(data) <= budget:
        return None
    text = f"the stream has {len(data)} bytes, over its budget of {budget}"
    return Finding("budget", "ENC-9", text, bit_offset=8 * budget)


def margin_text(margin: float) -> str:
    return f"{margin:,.0f}" if margin >= 100 else f"{margin:.3g}"


def level_line(level: str, margin: float) -> str:
    if margin < 1 and not reaches(level, TOLERANT):
        return f"Encoder level reached: {level}, for a fault that no margin covers."
    return f"Encoder level reached: {level}; worst margin used: {margin_text(margin)} of 1."


def first_difference(expected: Sequence[int], got: Sequence[int]) -> tuple[str, int]:
    """Describe how two different sets of Gaussians differ, and give the first that does."""
    missing, extra = sorted(set(expected) - set(got)), sorted(set(got) - set(expected))
    parts = [
        f"{counted(len(indices), 'Gaussian')} {what} "
        f"({', '.join(map(str, indices[:5]))}{', …' * (len(indices) > 5)})"
        for indices, what in ((missing, "missing"), (extra, "extra"))
        if indices
    ]
    return " and ".join(parts), min(missing + extra)


def printable(text: object, limit: int = 300) -> str:
    """An implementation's words, cut short and safe for a terminal and for XML."""
    whole = str(text)
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in whole[:limit])
    return shown + "…" * (len(whole) > limit)
