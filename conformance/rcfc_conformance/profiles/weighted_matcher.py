"""The `weighted-matcher` profile: score two signatures with a model's weight for each distance.

It is the `score` of the `matcher` profile with other terms, so it borrows that profile's pairs, and
adds one for each weight.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from rcfc import Model
from rcfc.toolkit import WEIGHTS
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.profiles.draws import with_bits
from rcfc_conformance.profiles.editions import editions
from rcfc_conformance.profiles.examining import Symptom
from rcfc_conformance.profiles.matcher import cases, hard, hardware
from rcfc_conformance.profiles.matcher.causes import WRONG_COUNTS, other_term
from rcfc_conformance.profiles.matcher.examiner import ScoreExaminer
from rcfc_conformance.profiles.matcher.operations import ScorePair
from rcfc_conformance.profiles.predictions import Predictions, predicted_causes
from rcfc_conformance.profiles.profile import Profile, Recipe
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.judging import Result


class WeightedScore(ScorePair):
    name = "weighted-score"
    profile = "weighted-matcher"
    clause = "MAT-3"
    result_clauses = dict.fromkeys(("query_count", "reference_count"), "MAT-1")
    sections = (WEIGHTS,)


class WeightedScoreExaminer(ScoreExaminer):
    model_clauses = ("MOD-5", "MOD-1")

    def symptom(self, result: Result) -> Symptom:
        text, support = super().symptom(result)
        return Symptom(text, {**support, "MOD-5": 0.6 * support["MAT-3"]})


WEIGHTED_SCORE = WeightedScore()
PREDICTIONS: Predictions = [
    *WRONG_COUNTS,
    (
        Cause("matcher-weights-ignored", "MAT-3", "The score is eq. (10), with no weights."),
        partial(other_term, lambda d, h: d - 2 * h),
    ),
]


def _published(recipe: Recipe) -> Iterator[Case]:
    for model in recipe.models:
        k, d = model.k, model.d
        pairs = list(cases.pairs(recipe.rng("weights", model.name), k, d))
        for distance in range(1, d):
            ones, fewer = (with_bits(k, d, (distance % k, slice(n, None))) for n in (0, distance))
            pairs.append((f"distance-{distance}", "A wrong weight for this distance.", ones, fewer))
        yield from _cases(model, pairs)


def _extremes(recipe: Recipe) -> Iterator[Case]:
    for model in recipe.models:
        rng = recipe.rng("extreme weights", model.name)
        yield from _cases(model, hard.extreme_pairs(rng, model.k, model.d, model.weights))


def _cases(model: Model, pairs: Iterable[cases.Pair]) -> Iterator[Case]:
    clauses = ["MOD-5", "MAT-3"]
    for name, why, query, reference in pairs:
        yield make_case(name, WEIGHTED_SCORE, clauses, why, model, query=query, reference=reference)


PROFILE = Profile(
    WEIGHTED_SCORE.profile,
    (WEIGHTED_SCORE,),
    editions(_published, _extremes),
    editions(partial(cases.fresh_pairs, WEIGHTED_SCORE), partial(hard.fresh_pairs, WEIGHTED_SCORE)),
    {WEIGHTED_SCORE: hard.random_pair},
    lambda results: predicted_causes(results, WEIGHTED_SCORE, PREDICTIONS),
    hardware.write_weighted,
    examiners=(WeightedScoreExaminer(WEIGHTED_SCORE),),
    searched=("MAT", "MOD", "STR"),
)
