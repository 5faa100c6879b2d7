"""Which `encode` cases a vector set holds, and which a run draws afresh.

The makers are in `cases`, `judge_cases` and `hard`. This module only chooses among them.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from rcfc import Model
from rcfc.toolkit import DEFAULT_MODEL, SHIPPED, stream_size
from rcfc_conformance.profiles.draws import Descriptors, Random, between, draw_descriptors, seeded
from rcfc_conformance.profiles.editions import editions
from rcfc_conformance.profiles.profile import FRESH_COUNT, UNSEEN, FreshRecipe, Hunt, Recipe
from rcfc_conformance.profiles.signature_encoder import cases, hard, judge_cases
from rcfc_conformance.profiles.signature_encoder.hard import cancelling, near_ties
from rcfc_conformance.profiles.signature_encoder.hard.crowd import Crowd
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer
    from rcfc_conformance.specification.bench import Bench

_Maker = Callable[[Model, Random, Descriptors], Iterator[Case]]

_EVERY_MAKER: tuple[_Maker, ...] = (
    cases.edges,
    cases.budgets,
    cases.rates,
    cases.long_inputs,
    cases.largest_count,
)
# The golden set's special models get the edges, and beyond those only what they were built for.
_SPECIAL_MAKERS: dict[str, tuple[_Maker, ...]] = {
    "broad-k8d128": (cases.largest_count,),
    "odd-k24d40": (cases.budgets,),
}
_ARITHMETIC = "ENC-6 ENC-2 ENC-3 ENC-4 ENC-5 ENC-7"
_MOST_RANDOM_DESCRIPTORS = 2100


def published(recipe: Recipe) -> Iterator[Case]:
    for number, model in enumerate(recipe.models):
        makers, photos = _EVERY_MAKER, recipe.photos
        if recipe.golden and model.name == DEFAULT_MODEL:
            makers = (*makers, judge_cases.judging)
        elif recipe.golden and model.name in SHIPPED:
            photos = dict(islice(photos.items(), number, number + 1))
        elif recipe.golden:
            makers, photos = (cases.edges, *_SPECIAL_MAKERS.get(model.name, ())), {}
        for maker in makers:
            yield from maker(model, recipe.rng(maker.__name__, model.name), recipe.pool)
        yield from cases.photos(model, photos)
        for goal, case in hard.search(model, recipe.rng("search", model.name), recipe.pool):
            recipe.goals.setdefault((ENCODE.profile, model.name), {})[goal] = case is not None
            if case:
                yield case


def hunter(model: Model, rng: Random, pool: Descriptors, bench: "Bench") -> Hunt:
    from rcfc_conformance.profiles.signature_encoder.hard.hunting import Hunter

    return Hunter(model, rng, pool, bench)


def _first_fresh(recipe: FreshRecipe) -> Iterator[Case]:
    model, rng = recipe.model, recipe.rng
    clauses = [f"ENC-{number}" for number in range(2, 11)]
    for number in range(FRESH_COUNT):
        count = between(rng, 1, LEAST_CAPACITY if number % 2 else 20)
        rows = draw_descriptors(rng, recipe.pool, count)
        least, most = (stream_size(n, model.k, model.d) for n in (2, model.k))
        budget = between(rng, least, most)
        yield make_case(
            str(number), ENCODE, clauses, UNSEEN, model, descriptors=rows, budget=budget
        )
    if recipe.first_model:
        yield _fullest(recipe)


def _fullest(recipe: FreshRecipe) -> Case:
    """As many descriptors as are claimed, of which the first, the last and one between all count.

    The rest are alike and far from every ordinary descriptor, so they drown none of the three.
    """
    model, count = recipe.model, recipe.capacity
    rng = seeded(recipe.seed, "fullest", model.name)
    rows = np.repeat(cases.extreme_rows(model)[:1], count, axis=0)
    rows[[0, between(rng, 1, count - 2), -1]] = draw_descriptors(rng, recipe.pool, 3)
    why = "A buffer or a counter that silently drops descriptors."
    return cases.encode_case(f"count-{count}", "ENC-1 ENC-6", why, model, rows)


def _hard_fresh(recipe: FreshRecipe) -> Iterator[Case]:
    """The shapes that the hunts find, on inputs that nobody has seen."""
    model = recipe.model
    rng = seeded(recipe.seed, "hard", model.name)
    crowd = Crowd.of(
        model, np.vstack([draw_descriptors(rng, recipe.pool, 1024), cases.axis_rows(model)])
    )
    why = "Any error in a term, however small, where many terms cancel to next to nothing."
    for total, gaussian in enumerate(rng.permutation(crowd.heaviest()[:8])[:2].tolist()):
        column = cancelling.Column(gaussian, between(rng, 0, model.d - 1))
        nearest = np.argsort(-crowd.posteriors[:, gaussian], kind="stable")[:16].tolist()
        runs = cancelling.cancel(crowd, cancelling.Runs([], []).then(nearest), column, total)
        yield runs.found(crowd).as_case(f"cancelling-{total}", _ARITHMETIC, why, model)
    why = "A running sum that is too narrow, or a float, where long runs of large terms cancel."
    most = recipe.capacity if recipe.first_model else LEAST_CAPACITY
    height = (1 << 54) * (-1) ** between(rng, 0, 1)
    if (trip := cancelling.hardest_trip(crowd, height, most)) and sum(trip.counts) <= most:
        yield trip.found(crowd).as_case("round-trip", "ENC-6 ENC-7", why, model)
    if recipe.first_model:
        why = "Any error in a key, however small, where two large keys are all but equal."
        found = near_ties.near_tie(model, rng, draw_descriptors(rng, recipe.pool, 24))
        yield found.as_case("near-tie", "ENC-8 ENC-10", why, model)


fresh = editions(_first_fresh, _hard_fresh)


def random_request(drawer: "RequestDrawer") -> Fields:
    return {"descriptors": drawer.descriptors(_MOST_RANDOM_DESCRIPTORS), "budget": drawer.budget()}
