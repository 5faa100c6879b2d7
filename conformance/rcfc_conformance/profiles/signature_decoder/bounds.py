"""What k and d allow the values of a stream's reader to be, for the analysis of its code (STR)."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from rcfc.toolkit import stream_size
from rcfc_conformance.specification.abstract import BYTE, COUNT, TRUTH, Items, exactly
from rcfc_conformance.specification.faults import STORED, SUM, VALUE
from rcfc_conformance.specification.mutants import Mutant
from rcfc_conformance.specification.proof import CANNOT_ACT
from rcfc_conformance.specification.spans import Span

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis

WRAPS = r" ~ wrap-[su]\d+"
"""The end of the id of a mutant that keeps at least the low 8 bits of a value."""


def excuse(analysis: Analysis, reason: str, *patterns: str) -> None:
    """Set aside the mutants whose whole id one of these regular expressions matches."""
    pattern = re.compile("|".join(patterns))
    analysis.excuse(reason, lambda mutant: bool(pattern.fullmatch(mutant.id)))


def excuse_within(analysis: Analysis, spans: Mapping[str, Span]) -> None:
    """Take a range as known at one site alone, where a lemma would hold for more expressions."""

    def applies(mutant: Mutant) -> bool:
        site = mutant.site
        if site is None or site.id not in spans or site.kind not in (VALUE, STORED, SUM):
            return False
        return not mutant.fires({site: [spans[site.id]]})

    analysis.excuse(CANNOT_ACT, applies)


def any_stream() -> Items:
    return Items(BYTE, COUNT)


def assume_shape(analysis: Analysis, k: int, d: int) -> None:
    analysis.assume(
        {
            # Both lengths have been tested.
            "read_stream: len(bits[:k])": exactly(k),
            "read_stream: len(bits[position:position + d])": exactly(d),
            # Each of the k turns adds at most d.
            "read_stream: position += d": Span(k + d, k + k * d),
            "read_stream: position + d": Span(k + d, k + k * d),
            # k and d are multiples of 8.
            "write_stream/to_bytes/to_number: len(bits)": exactly(8),
        }
    )
    excuse(analysis, "Only the lowest bit is used.", r".*to_bits: byte >> 7 - place" + WRAPS)
    lanes = "|".join(str(n) for n in (4, 8, 16, 32, 64) if math.gcd(k, d) % n == 0)
    excuse(
        analysis,
        "Only a stream of a wrong length has such a tail, and it is rejected all the same.",
        rf"read_stream/to_bits: \[.*\] ~ (tail|stale)-({lanes})",
    )


def read_valid(analysis: Analysis, k: int, d: int) -> Items:
    """Read any valid stream, and give its matrix."""
    assume_shape(analysis, k, d)
    stream = Items(BYTE, Span(k // 8, stream_size(k, k, d)), math.gcd(k, d) // 8)
    analysis.call("read_stream", stream, exactly(k), exactly(d))
    return Items(Items(TRUTH, d), k)


def explore(analysis: Analysis, k: int, d: int) -> None:
    assume_shape(analysis, k, d)
    analysis.call("read_stream", any_stream(), exactly(k), exactly(d))
