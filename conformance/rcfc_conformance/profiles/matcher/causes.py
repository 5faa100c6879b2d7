"""The named causes of a matcher's failures: other terms, other counts and other orders."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc.toolkit import shared_distances
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.profiles.matcher.operations import RANK, SCORE
from rcfc_conformance.profiles.predictions import Predictions, as_mutant, predicted_causes
from rcfc_conformance.profiles.signatures import signature_of, signatures_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.terms import FAIL

Bits = NDArray[np.uint8]


def _shared_counts(case: Case) -> Fields:
    shared = len(shared_distances(*signatures_of(case.input, "query", "reference")))
    return {**case.expected, "query_count": shared, "reference_count": shared}


def _swapped_counts(case: Case) -> Fields:
    counts = case.expected["reference_count"], case.expected["query_count"]
    return {**case.expected, "query_count": counts[0], "reference_count": counts[1]}


def other_term(term: Callable[[int, int], int], case: Case) -> Fields:
    distances = shared_distances(*signatures_of(case.input, "query", "reference")).tolist()
    return {**case.expected, "numerator": sum(term(case.shape[1], h) for h in distances)}


def _absent_as_zero(scored: Callable[[Bits, Bits], Bits], case: Case) -> Fields:
    query, reference = (s.matrix for s in signatures_of(case.input, "query", "reference"))
    rows = scored(query, reference).max(axis=1) > 0
    terms = case.shape[1] - 2 * (query ^ reference)[rows].sum(axis=1, dtype=np.int64)
    return {**case.expected, "numerator": int(terms.sum())}


def _by_position(case: Case) -> Fields:
    query, reference = signatures_of(case.input, "query", "reference")
    count = min(len(query), len(reference))
    flips = int((query.bits[:count] ^ reference.bits[:count]).sum())
    return {**case.expected, "numerator": count * case.shape[1] - 2 * flips}


def _ranked_by(merit: Callable[[rcfc.Score, int], tuple[float, int]], case: Case) -> Fields:
    (query,) = signatures_of(case.input, "query")
    references = [signature_of(case.input, text) for text in case.input["references"]]
    merits = [merit(rcfc.score(query, other), place) for place, other in enumerate(references)]
    return {"order": sorted(range(len(merits)), key=merits.__getitem__, reverse=True)}


def _exact_key(score: rcfc.Score) -> float:
    return score.numerator * abs(score.numerator) / max(score.reference_count, 1)


def _textbook(score: rcfc.Score, place: int) -> tuple[float, int]:
    counts = score.query_count * score.reference_count
    return score.numerator / (score.unit * counts**0.5 or 1), -place


_IN_BOTH = "any(ours) and any(theirs)"
_COUNTS = Cause("wrong-counts", "MAT-1", "Each count is that signature's own, shared or not.")
_TERM = Cause("wrong-distance-term", "MAT-1", "A shared Gaussian adds d − 2h.")
_ABSENT = Cause("absent-gaussians-scored", "MAT-1", "Only Gaussians in both signatures add.")
_TIES = Cause("wrong-tie-rule", "MAT-2", "Equal scores go to the earlier reference.")
WRONG_COUNTS: Predictions = [(_COUNTS, _shared_counts), (_COUNTS, _swapped_counts)]
SCORES: Predictions = [
    *WRONG_COUNTS,
    (_TERM, as_mutant("score: range(d, ~d, -2) -> range(d, ~d, -1)")),
    (_TERM, partial(other_term, lambda d, h: h)),
    (_TERM, partial(other_term, lambda d, h: 2 * h - d)),
    (_TERM, partial(other_term, lambda d, h: max(d - 2 * h, 0))),
    (_ABSENT, as_mutant(f"weighted_score: {_IN_BOTH} -> {_IN_BOTH.replace('and', 'or')}")),
    (_ABSENT, partial(_absent_as_zero, lambda query, _: query)),
    (_ABSENT, partial(_absent_as_zero, lambda query, _: np.ones_like(query))),
    (
        Cause("words-paired-by-position", "MAT-1", "Words pair up by Gaussian, not by place."),
        _by_position,
    ),
]
# The specification's `rank` takes quadratic time, so no mutant of it could answer every case.
RANKINGS: Predictions = [
    (_TIES, partial(_ranked_by, lambda score, place: (_exact_key(score), place))),
    (
        Cause("inexact-ranking", "MAT-2", "A floating-point root splits scores that are equal."),
        partial(_ranked_by, _textbook),
    ),
    (
        Cause("ranking-reversed", "MAT-2", "The worst reference comes first."),
        partial(_ranked_by, lambda score, place: (-_exact_key(score), -place)),
    ),
    (
        Cause("ranking-drops-sign", "MAT-2", "Squaring a negative numerator loses its sign."),
        partial(_ranked_by, lambda score, place: (abs(_exact_key(score)), -place)),
    ),
    (
        Cause("ranking-by-numerator", "MAT-2", "The order leaves out the references' counts."),
        partial(_ranked_by, lambda score, place: (score.numerator, -place)),
    ),
]


def name_causes(results: Sequence[Result]) -> dict[str, Cause]:
    # Wrong scores give wrong orders, which then have no cause of their own.
    if any(result.case.operation is SCORE and result.outcome == FAIL for result in results):
        return predicted_causes(results, SCORE, SCORES)
    return predicted_causes(results, RANK, RANKINGS)
