"""A finding is one thing that is wrong with an answer, with its clause and its place.

Findings are data, because the JSON report gives their fields. Their text form is the line that the
terminal, JUnit and the HTML page all show.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rcfc import StreamError
from rcfc.toolkit import counted
from rcfc_conformance.protocol.terms import INTEROPERABLE, NO_LEVEL, TOLERANT, Level, reaches


@dataclass(frozen=True)
class Finding:
    aspect: str
    """For an encoder: syntax, budget, signs, selection or stage. Otherwise a field of the reply."""
    clause: str
    text: str
    level: Level = NO_LEVEL
    """The best level that allows this."""
    margin: float | None = None
    gaussian: int | None = None
    axis: int | None = None
    bit_offset: int | None = None

    def __str__(self) -> str:
        place = "" if self.bit_offset is None else f", bit {self.bit_offset}"
        used = "" if self.margin is None else f", {margin_text(self.margin)}× the margin"
        return f"{self.aspect}: {self.text} [{self.clause}{place}{used}]"


def syntax_finding(error: StreamError) -> Finding:
    text = f"the stream is invalid: {error.detail} ({error.code})"
    return Finding("syntax", error.clause, text, bit_offset=error.bit_offset)


def check_budget(data: bytes, budget: int) -> Finding | None:
    if len(data) <= budget:
        return None
    text = f"the stream has {len(data)} bytes, over its budget of {budget}"
    return Finding("budget", "ENC-9", text, bit_offset=8 * budget)


def margin_text(margin: float) -> str:
    return f"{margin:,.0f}" if margin >= 100 else f"{margin:.3g}"


def level_line(required: Level, reached: Level, margin: float | None) -> str:
    """Margins are those of the tolerant level, so they are named only where they decide."""
    line = f"Encoder level reached: {reached}"
    if margin and (reached == TOLERANT or (reached == NO_LEVEL and margin >= 1)):
        line += f"; worst margin used: {margin_text(margin)} of 1"
    if reached == NO_LEVEL and required != INTEROPERABLE:
        line += ". The interoperable level is measured only when it is the one asked for"
    return f"{line}."


def margin_shown(required: Level, reached: Level, margin: float) -> float | None:
    """An encoder that need only be interoperable is not held to the margins."""
    return None if required == INTEROPERABLE and not reaches(reached, TOLERANT) else margin


def first_difference(expected: Sequence[int], got: Sequence[int]) -> tuple[str, int]:
    """Describe how two different sets of Gaussians differ, and give the first that does."""
    missing, extra = sorted(set(expected) - set(got)), sorted(set(got) - set(expected))
    parts = [
        f"{counted(len(indices), 'Gaussian')} {what} "
        f"({', '.join(map(str, indices[:5]))}{', …' if len(indices) > 5 else ''})"
        for indices, what in ((missing, "missing"), (extra, "extra"))
        if indices
    ]
    return " and ".join(parts), min(missing + extra)


def printable(text: object, limit: int = 300) -> str:
    """An implementation's words, cut short and safe for a terminal and for XML."""
    whole = str(text)
    if len(whole) <= limit and whole.isprintable():
        return whole
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in whole[:limit])
    return f"{shown}…" if len(whole) > limit else shown
