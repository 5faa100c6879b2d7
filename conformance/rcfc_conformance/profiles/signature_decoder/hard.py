"""The streams that edition 2 added: every count of words, and lengths at which a counter wraps.

The `residual` profile applies the same streams as residuals.
"""

from collections.abc import Iterator

import numpy as np

from rcfc.toolkit import stream_size
from rcfc_conformance.profiles.draws import Random, between, draw_signature, seeded, with_bits
from rcfc_conformance.profiles.profile import FreshRecipe, Recipe
from rcfc_conformance.profiles.signature_decoder.cases import NamedStream
from rcfc_conformance.profiles.signature_decoder.operations import DECODE
from rcfc_conformance.protocol.case import Case, make_case

LANES = 64
"""The most values that a vector instruction takes at once."""

_WRAPS = "A length, or a count of words, that is compared in too few bits."


def published(recipe: Recipe) -> Iterator[Case]:
    for k, d in shapes_of_models(recipe):
        for name, clauses, why, data in published_streams(recipe.rng("hard decoding", k, d), k, d):
            yield make_case(name, DECODE, clauses.split(), why, (k, d), stream=data)


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    for name, clauses, why, data in fresh_streams(recipe):
        yield make_case(name, DECODE, clauses.split(), why, recipe.model, stream=data)


def shapes_of_models(recipe: Recipe) -> list[tuple[int, int]]:
    """Less the golden set's largest shape, which is no model's and has very long streams."""
    return list(dict.fromkeys((model.k, model.d) for model in recipe.models))


def published_streams(rng: Random, k: int, d: int) -> Iterator[NamedStream]:
    why = "A test for a zero word that looks at only some of its bits."
    for first in range(0, d, k):
        places = [(k - 1 - n, axis) for n, axis in enumerate(range(first, d)[:k])]
        yield f"single-bits-from-{first}", "STR-4 STR-2", why, bytes(with_bits(k, d, *places))
    count = min(k - 1, LANES + 3)
    data = bytes(draw_signature(rng, k, d, count))
    yield "odd-count", "STR-2 STR-3", "Words after the last full vector that are lost.", data
    why = "A test for zero words that skips those after the last full vector."
    yield "reject-late-zero-word", "STR-4", why, data[: -d // 8] + bytes(d // 8)
    yield from _wrapping(rng, k, d, [2**5, 2**8])


def fresh_streams(recipe: FreshRecipe) -> Iterator[NamedStream]:
    k, d, rng = recipe.model.k, recipe.model.d, seeded(recipe.seed, "hard", recipe.model.name)
    why = "Words after the last full vector that are lost, or are left from the stream before."
    for count in tail_counts(rng, k, recipe.first_model):
        yield f"tail-{count}", "STR-2 STR-3", why, bytes(draw_signature(rng, k, d, count))
    yield from _wrapping(rng, k, d, [2**8 * d // 8, 2**13, 2**16])


def tail_counts(rng: Random, k: int, every: bool) -> list[int]:
    """Counts of at most k that leave every remainder in 64 lanes, or a few of those."""
    counts = [n + LANES * between(rng, 0, (k - n) // LANES) for n in range(1, min(k, LANES) + 1)]
    shuffled: list[int] = rng.permutation(np.array(counts)).tolist()
    return shuffled if every else shuffled[:4]


def _wrapping(rng: Random, k: int, d: int, sizes: list[int]) -> Iterator[NamedStream]:
    """Streams that are too long or too short by each of these numbers of bytes."""
    for size in dict.fromkeys(sizes):
        data = bytes(draw_signature(rng, k, d, 2))
        yield f"reject-{size}-more", "STR-3", _WRAPS, data + b"\x5a" * size
        if stream_size(k, k, d) - size >= k // 8:
            data = bytes(draw_signature(rng, k, d, -(-8 * size // d)))
            yield f"reject-{size}-fewer", "STR-3", _WRAPS, data[:-size]
