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
from rcfc_conformance.profiles.profile import FRESH_COUNT, UNSEEN, FreshRecipe, Recipe
from rcfc_conformance.profiles.signature_encoder import cases, hard, judge_cases
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer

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
            recipe.goals.setdefault(model.name, {})[goal] = case is not None
            if case:
                yield case


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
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


def random_request(drawer: "RequestDrawer") -> Fields:
    return {"descriptors": drawer.descriptors(_MOST_RANDOM_DESCRIPTORS), "budget": drawer.budget()}
