"""The cases that edition 2 added: the ends of a numerator, and long lists with many ties.

Library sorts are stable on short lists by accident, since they sort those by insertion. Hundreds
of references end that, and tens of thousands overflow a position of 16 bits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rcfc import Signature
from rcfc.toolkit import Table, stream_size
from rcfc_conformance.profiles.draws import (
    Random,
    between,
    draw_neighbour,
    draw_signature,
    seeded,
)
from rcfc_conformance.profiles.matcher.cases import Pair, closest_scores, reference_scoring
from rcfc_conformance.profiles.matcher.operations import RANK, SCORE, ScorePair
from rcfc_conformance.profiles.profile import FreshRecipe, Recipe
from rcfc_conformance.profiles.signature_decoder.hard import LANES, shapes_of_models, tail_counts
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer

MOST_REFERENCES = 2**16 + 100
_HUNDREDS = 301
# In all references of one case. As hexadecimal, a fresh one's stay under the 17 MB of a request.
_PUBLISHED_BYTES = 20_000
_FRESH_BYTES = 5_000_000
_TAILS = "Shared Gaussians after the last full vector that are lost, or are left from before."
_TIES = "A sort that is stable only for a few references, or a position that wraps."


def published(recipe: Recipe) -> Iterator[Case]:
    for k, d in shapes_of_models(recipe):
        rng = recipe.rng("hard scores", k, d)
        for name, why, query, reference in extreme_pairs(rng, k, d, range(d, ~d, -2)):
            yield make_case(name, SCORE, ["MAT-1"], why, (k, d), query=query, reference=reference)
        yield many_ties("many-ties", rng, k, d, _HUNDREDS, _PUBLISHED_BYTES)
        yield _whole_range(rng, k, d)


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    k, d, rng = recipe.model.k, recipe.model.d, seeded(recipe.seed, "ties", recipe.model.name)
    yield from fresh_pairs(SCORE, recipe)
    yield _whole_range(rng, k, d)
    counts = [*tail_counts(rng, 128, recipe.first_model), between(rng, _HUNDREDS, 2000)]
    for count in counts + [MOST_REFERENCES] * recipe.first_model:
        yield many_ties(f"ties-{count}", rng, k, d, count)


def fresh_pairs(operation: ScorePair, recipe: FreshRecipe) -> Iterator[Case]:
    model = recipe.model
    rng = seeded(recipe.seed, "hard", operation.name, model.name)
    for count in tail_counts(rng, model.k, recipe.first_model):
        query = draw_signature(rng, model.k, model.d, count)
        reference = Signature.from_matrix(draw_neighbour(rng, query).matrix | query.matrix)
        fields = {"query": query, "reference": reference}
        yield make_case(f"tail-{count}", operation, [operation.clause], _TAILS, model, 1, **fields)


def random_pair(drawer: "RequestDrawer") -> Fields:
    if not drawer.wants_hard_shape():
        return drawer.pair("query", "reference")
    rng, d = drawer.rng(), drawer.d
    distances = (drawer.number(0, d) + rng.randint(-1, 2, drawer.k, np.int64)).clip(0, d)
    return dict(zip(("query", "reference"), _at_distances(rng, d, distances), strict=True))


def random_ranking(drawer: "RequestDrawer") -> Fields:
    if not drawer.wants_hard_shape():
        query = drawer.signature()
        references = [drawer.signature(query) for _ in range(drawer.number(0, 6))]
        return {"query": query, "references": references}
    if count := drawer.bulk(MOST_REFERENCES >> drawer.number(0, 12)):
        return many_ties("", drawer.rng(), drawer.k, drawer.d, count).input
    return _whole_range(drawer.rng(), drawer.k, drawer.d).input


def extreme_pairs(rng: Random, k: int, d: int, weights: Sequence[int]) -> Iterator[Pair]:
    """The least numerator that these weights allow, and odd ones near both ends."""
    why = "A numerator that overflows, saturates or loses its last bit."
    worst, near = int(np.argmin(weights)), np.arange(k) % 5 == 0
    yield "least", why, *_at_distances(rng, d, np.full(k, worst))
    yield "nearly-least", why, *_at_distances(rng, d, np.abs(worst - near))
    yield "nearly-largest", why, *_at_distances(rng, d, near * rng.randint(1, 4, k, np.int64))
    query, reference = _at_distances(rng, d, rng.randint(0, d // 2, k, np.int64))
    shared = reference.matrix
    shared[min(k - 1, LANES + 3) :] = 0
    yield "odd-count", _TAILS, query, Signature.from_matrix(shared)


def _at_distances(rng: Random, d: int, distances: Table) -> tuple[Signature, Signature]:
    """Two signatures with every Gaussian. No distance can leave a word of zeros."""
    matrix = rng.randint(0, 2, (len(distances), d), np.uint8)
    matrix[:, 0], matrix[:, -1] = 0, 1
    flips = np.arange(d) < distances[:, None]
    return Signature.from_matrix(matrix), Signature.from_matrix(matrix ^ flips)


def many_ties(name: str, rng: Random, k: int, d: int, count: int, room: int = _FRESH_BYTES) -> Case:
    """`count` short references, or as many as fit `room` bytes, with few scores among them."""
    query = _full_query(rng, k, d)
    scores = [(0, 0), (2, 1), (4, 4), (-2, 1), (-4, 4), (0, 1), (6, 1), (2, 2), (4, 1), (4, 2)]
    kinds = np.array([bytes(reference_scoring(query, *score)).hex() for score in scores], object)
    picks = rng.randint(0, len(kinds), min(count, room // stream_size(2, k, d)), np.int64)
    case = make_case(name, RANK, ["MAT-2"], _TIES, (k, d), query=query)
    return replace(case, input={**case.input, "references": kinds[picks].tolist()})


def _whole_range(rng: Random, k: int, d: int) -> Case:
    """Scores of both signs and of every size, whose products overflow one width after another."""
    query, closest = _full_query(rng, k, d), closest_scores(k, d)
    scores = [(-numerator, count) for numerator, count in reversed(closest)]
    for count in (k, k // 2, k // 8, 1):
        scores += [(sign * (count * d - 2 * between(rng, 0, count)), count) for sign in (1, -1)]
    # A tie of 2m/√(4c) and 3m/√(9c), where float32 cannot hold the square of 3m.
    if 3 * (m := 2 * (k // 9) * d - 2) > 2**13:
        scores += [(2 * m, 4 * (k // 9)), (3 * m, 9 * (k // 9))] * 2
    best = k * d, k
    references = [reference_scoring(query, *score) for score in [best, *scores, best]]
    why = "Products that overflow or saturate, or close negative scores that are merged."
    return make_case(
        "whole-range", RANK, ["MAT-2"], why, (k, d), query=query, references=references
    )


def _full_query(rng: Random, k: int, d: int) -> Signature:
    return _at_distances(rng, d, np.zeros(k, np.int64))[0]
