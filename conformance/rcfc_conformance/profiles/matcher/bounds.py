"""What one model allows the matcher's values to be, for the analysis of its code (MAT)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rcfc import Model
from rcfc.toolkit import WEIGHTS
from rcfc_conformance.profiles.signature_decoder.bounds import excuse, read_valid
from rcfc_conformance.specification.abstract import Items, Value, exactly
from rcfc_conformance.specification.spans import Span

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis

# As many as fit a request of 17 MB, at three characters for each byte of the least mask.
_MOST_REFERENCES = 1 << 22


def explore_score(analysis: Analysis, model: Model, weighted: bool = False) -> Value:
    matrix = read_valid(analysis, model.k, model.d)
    excuse(
        analysis,
        "The test can only fail more rarely, and a valid stream passes it.",
        r"read_stream: position \+ d( -> position - d| ~ (wrap|clamp)-[su]\d+)",
    )
    if not weighted:
        return analysis.call("score", matrix, matrix, exactly(model.d))
    weights = analysis.load("read_weights", analysis.section(model, WEIGHTS), model.d)
    excuse(analysis, "No distance reaches the extra entry.", r"read_weights: d \+ 1 -> d \+ 2")
    if not any(model.weights[-2:]):
        reason = "The last two weights are both 0."
        excuse(analysis, reason, r"weighted_score: weights\[.* ~ short-\w+")
    return analysis.call("weighted_score", matrix, matrix, weights)


def explore_rank(analysis: Analysis, model: Model) -> None:
    place = "rank: sum((not outscores(entry, scores[earlier]) for earlier in order))"
    analysis.assume({place: Span(0, _MOST_REFERENCES)})
    excuse(
        analysis, "The last reference is earlier than none.", r"rank: scores\[earlier\] ~ short-.*"
    )
    largest = (model.k * model.d) ** 2 * model.k
    if largest.bit_count() == 1:
        bits = largest.bit_length()
        excuse(
            analysis,
            "Only the product of a perfect score saturates, by 1, and no other is as near to it.",
            rf"outscores: a \* abs\(a\) \* max\(b_count, 1\) ~ clamp-(s{bits}|u{bits - 1})",
        )
    analysis.call("rank", Items(explore_score(analysis, model), Span(0, _MOST_REFERENCES)))
