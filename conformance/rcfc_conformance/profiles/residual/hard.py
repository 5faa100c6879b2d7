"""The residuals that edition 2 added: many ties, every merit, and limits at which a count wraps."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rcfc import Signature
from rcfc.toolkit import Table, stream_size
from rcfc_conformance.profiles.draws import Random, between, draw_signature, seeded, some_signature
from rcfc_conformance.profiles.profile import FreshRecipe, Recipe
from rcfc_conformance.profiles.residual.operations import APPLY_RESIDUAL, MAKE_RESIDUAL
from rcfc_conformance.profiles.signature_decoder import hard as streams
from rcfc_conformance.profiles.signature_decoder.cases import NamedStream
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer

# More rows than a byte can count, and few enough to keep the files small.
_MANY = 300
_TIES = "A sort that is stable only for a few rows, or an index or a count that wraps."


def published(recipe: Recipe) -> Iterator[Case]:
    for k, d in streams.shapes_of_models(recipe):
        rng, many = recipe.rng("hard residuals", k, d), min(k - 1, _MANY)
        why, room = "A limit that saturates below the number of rows.", stream_size(k, k, d)
        yield making("every-row", why, rng, (k, d), np.ones(k, np.int64), k, room)
        yield making("all-tied", _TIES, rng, (k, d), np.ones(many, np.int64), many - 3)
        merits = rng.randint(1, 4, many, np.int64)
        yield making("many-ties", _TIES, rng, (k, d), merits, many // 2)
        why = "A count of flipped bits that is wrong for some byte or some part of a word."
        for cut in (1, d // 2, d - 1):
            merits = np.repeat([cut, cut + 1], min(k, 16) // 2)
            yield making(f"cut-above-{cut}", why, rng, (k, d), merits, len(merits) // 2)
        why, few = "A limit that is kept in too few bits.", np.arange(1, 5)
        for bits in (7, 8, 15, 16, 24):
            yield making(f"corrections-of-{bits + 1}-bits", why, rng, (k, d), few, 2**bits + 1)
        for bits in (13, 15, 16, 28, 29):
            budget = 2**bits + stream_size(1, k, d)
            yield making(f"budget-of-{bits + 1}-bits", why, rng, (k, d), few, budget=budget)
        for bits in (8, 16):
            budget = stream_size(2**bits + 1, k, d)
            yield making(f"capacity-of-{bits + 1}-bits", why, rng, (k, d), few, budget=budget)
        for stream in streams.published_streams(rng, k, d):
            yield _applying(stream, some_signature(rng, k, d))


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    k, d = recipe.model.k, recipe.model.d
    rng = seeded(recipe.seed, "hard residuals", recipe.model.name)
    for count in streams.tail_counts(rng, k, recipe.first_model):
        yield tied(f"tail-{count}", rng, (k, d), count)
    for stream in streams.fresh_streams(recipe):
        yield _applying(stream, draw_signature(rng, k, d))


def random_making(drawer: "RequestDrawer") -> Fields:
    if drawer.wants_hard_shape():
        return tied("", drawer.rng(), (drawer.k, drawer.d), drawer.number(0, drawer.k)).input
    limits = {"corrections": drawer.limit(0, drawer.k), "budget": drawer.budget()}
    return {**drawer.pair("original", "predicted"), **limits}


def tied(name: str, rng: Random, shape: tuple[int, int], count: int) -> Case:
    """`count` rows differ, by one of two numbers of bits, and the cut falls anywhere among them."""
    merits = between(rng, 1, shape[1] - 1) + rng.randint(0, 2, count, np.int64)
    predicted = draw_signature(rng, *shape)
    return making(name, _TIES, rng, shape, merits, between(rng, 0, count), predicted=predicted)


def making(
    name: str,
    why: str,
    rng: Random,
    shape: tuple[int, int],
    merits: Table,
    corrections: int = NO_LIMIT,
    budget: int = NO_LIMIT,
    predicted: Signature | None = None,
) -> Case:
    """Some rows differ, by these numbers of bits. By default the prediction is nearly empty."""
    k, d = shape
    predicted = draw_signature(rng, k, d, 2) if predicted is None else predicted
    places = rng.randint(0, 2**30, (len(merits), d), np.int64).argsort(axis=1, kind="stable")
    matrix = predicted.matrix
    matrix[rng.permutation(k)[: len(merits)]] ^= places < merits[:, None]
    fields = {"original": Signature.from_matrix(matrix), "predicted": predicted}
    limits = {"corrections": corrections, "budget": budget}
    return make_case(name, MAKE_RESIDUAL, ["RES-2", "RES-1"], why, shape, 1, **fields, **limits)


def _applying(stream: NamedStream, predicted: Signature) -> Case:
    name, clauses, why, data = stream
    fields, shape = {"predicted": predicted, "residual": data}, (predicted.k, predicted.d)
    return make_case(name, APPLY_RESIDUAL, ["RES-3", *clauses.split()], why, shape, 1, **fields)
