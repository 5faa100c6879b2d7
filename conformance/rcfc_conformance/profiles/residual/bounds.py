"""What k and d allow a residual's values to be, for the analysis of its code (RES)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rcfc_conformance.profiles.signature_decoder.bounds import any_stream, excuse, read_valid
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.specification.abstract import exactly
from rcfc_conformance.specification.spans import Span

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis


def explore_making(analysis: Analysis, k: int, d: int) -> None:
    matrix = read_valid(analysis, k, d)
    limits = Span(0, NO_LIMIT), Span(k // 8, NO_LIMIT)
    analysis.call("make_residual", matrix, matrix, exactly(d), *limits)
    excuse(
        analysis,
        "Every merit of a candidate is from 1 to d, so wrapping keeps their order.",
        r"keep_best: -merits\[i\] ~ wrap-u\d+",
    )
    if d == 8:
        reason = "Every budget is a whole number of words."
        excuse(analysis, reason, r"capacity: \(8 \* budget - k\) // d ~ (up|half-\w+)")
    # Each value, with the least that leaves room for all k rows.
    for value, enough in (
        ("budget", (k + k * d) // 8),
        (r"8 \* budget", k + k * d),
        (r"8 \* budget - k", k * d),
        (r"\(8 \* budget - k\) // d", k),
    ):
        widths = [
            f"{kind}{bits}"
            for bits in range(8, 40, 8)
            for kind in "su"
            if 2 ** (bits - (kind == "s")) > enough
        ]
        excuse(
            analysis,
            "It changes only a capacity that exceeds k, into another such.",
            rf"capacity: {value} ~ (clamp-({'|'.join(widths)})|float32|divide-float32)",
        )


def assume_applying(analysis: Analysis, k: int) -> None:
    analysis.assume({"apply_residual: len(read_stream(data, len(predicted), d))": exactly(k)})


def explore_applying(analysis: Analysis, k: int, d: int) -> None:
    assume_applying(analysis, k)
    analysis.call("apply_residual", read_valid(analysis, k, d), any_stream(), exactly(d))
