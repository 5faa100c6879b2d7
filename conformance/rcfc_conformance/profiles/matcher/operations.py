"""The `score` and `rank` operations.

A score is answered as its three integers, so that no square root can blur the comparison.
"""

from typing import TypedDict

import rcfc
from rcfc import Model
from rcfc_conformance.profiles.signatures import signature_of, signatures_of
from rcfc_conformance.protocol.messages import Hex, Request
from rcfc_conformance.protocol.operation import Operation


class ScoreRequest(Request):
    query: Hex
    reference: Hex


class ScoreAnswer(TypedDict):
    numerator: int
    query_count: int
    reference_count: int


class RankRequest(Request):
    query: Hex
    references: list[Hex]


class RankAnswer(TypedDict):
    order: list[int]


class ScorePair(Operation[ScoreRequest]):
    name = "score"
    profile = "matcher"
    clause = "MAT-1"
    files = ("query", "reference")
    results = ("numerator", "query_count", "reference_count")

    def compute(self, request: ScoreRequest, model: Model | None) -> ScoreAnswer:
        query, reference = signatures_of(request, "query", "reference")
        score = rcfc.score(query, reference, model.weights if model else None)
        return {
            "numerator": score.numerator,
            "query_count": score.query_count,
            "reference_count": score.reference_count,
        }


class Rank(Operation[RankRequest]):
    name = "rank"
    profile = "matcher"
    clause = "MAT-2"
    files = ("query",)
    results = ("order",)

    def compute(self, request: RankRequest, model: Model | None) -> RankAnswer:
        query = signature_of(request, request["query"])
        scores = [rcfc.score(query, signature_of(request, text)) for text in request["references"]]
        return {"order": sorted(range(len(scores)), key=scores.__getitem__, reverse=True)}


SCORE, RANK = ScorePair(), Rank()
