"""The `score` and `rank` operations.

A score is answered as its three integers, so that no square root can blur the comparison.
"""

from typing import TypedDict

import rcfc
from rcfc import Model
from rcfc.toolkit import WEIGHTS
from rcfc_conformance.profiles.matcher import bounds
from rcfc_conformance.profiles.signatures import signature_of, signatures_of, spec_matrix
from rcfc_conformance.protocol.messages import Fields, Hex, Request
from rcfc_conformance.protocol.operation import Operation
from rcfc_conformance.specification.analysis import Analysis
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.proof import Domain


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
    remembered = ("read_stream",)

    def compute(self, request: ScoreRequest, model: Model | None) -> ScoreAnswer:
        query, reference = signatures_of(request, "query", "reference")
        score = rcfc.score(query, reference, model.weights if model else None)
        return {
            "numerator": score.numerator,
            "query_count": score.query_count,
            "reference_count": score.reference_count,
        }

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_score(analysis, domain.model, weighted=bool(self.sections))

    def follow(self, spec: Program, request: ScoreRequest, model: Model | None) -> Fields:
        pair = [spec_matrix(spec, request, request[field]) for field in ("query", "reference")]
        if model:
            weights = spec.load("read_weights", spec.section(model, WEIGHTS), request["d"])
            score = spec.weighted_score(*pair, weights)
        else:
            score = spec.score(*pair, request["d"])
        return dict(zip(self.results, score, strict=True))


class Rank(Operation[RankRequest]):
    name = "rank"
    profile = "matcher"
    clause = "MAT-2"
    files = ("query",)
    results = ("order",)
    remembered = ("read_stream", "score")

    def compute(self, request: RankRequest, model: Model | None) -> RankAnswer:
        query = signature_of(request, request["query"])
        texts = request["references"]
        # Exact comparisons are slow, and the longest lists have few different references.
        scores = {text: rcfc.score(query, signature_of(request, text)) for text in set(texts)}
        places = {score: n for n, score in enumerate(sorted(scores.values(), reverse=True))}
        keys = {text: places[score] for text, score in scores.items()}
        return {"order": sorted(range(len(texts)), key=lambda n: keys[texts[n]])}

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_rank(analysis, domain.model)

    def follow(self, spec: Program, request: RankRequest, model: Model | None) -> RankAnswer:
        query = spec_matrix(spec, request, request["query"])
        references = (spec_matrix(spec, request, text) for text in request["references"])
        return {"order": spec.rank([spec.score(query, one, request["d"]) for one in references])}


SCORE, RANK = ScorePair(), Rank()
