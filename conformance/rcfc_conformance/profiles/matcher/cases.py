"""Pairs of signatures to score, and lists of references to rank, for any k and d.

The `weighted-matcher` profile scores the same pairs.
"""

from collections.abc import Iterator

import numpy as np

from rcfc import Signature
from rcfc_conformance.profiles.draws import (
    Random,
    draw_neighbour,
    draw_signature,
    some_neighbour,
    some_signature,
    with_bits,
)
from rcfc_conformance.profiles.matcher.operations import RANK, SCORE, ScorePair
from rcfc_conformance.profiles.profile import FRESH_COUNT, UNSEEN, FreshRecipe, Recipe
from rcfc_conformance.protocol.case import Case, make_case

Pair = tuple[str, str, Signature, Signature]


def published(recipe: Recipe) -> Iterator[Case]:
    for k, d in recipe.shapes:
        for name, why, query, reference in pairs(recipe.rng("scores", k, d), k, d):
            yield make_case(name, SCORE, ["MAT-1"], why, (k, d), query=query, reference=reference)
        yield from _rankings(recipe.rng("rankings", k, d), k, d)


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    model, rng = recipe.model, recipe.rng
    yield from fresh_pairs(SCORE, recipe)
    for number in range(FRESH_COUNT // 3):
        first = draw_signature(rng, model.k, model.d, model.k // 2)
        references = [draw_signature(rng, model.k, model.d) for _ in range(8)]
        references += [references[0], draw_neighbour(rng, first)]
        yield make_case(
            str(number), RANK, ["MAT-2"], UNSEEN, model, query=first, references=references
        )


def fresh_pairs(operation: ScorePair, recipe: FreshRecipe) -> Iterator[Case]:
    model, clauses = recipe.model, [operation.clause]
    for number in range(FRESH_COUNT):
        first = draw_signature(recipe.rng, model.k, model.d)
        second = draw_neighbour(recipe.rng, first)
        yield make_case(
            str(number), operation, clauses, UNSEEN, model, query=first, reference=second
        )


def pairs(rng: Random, k: int, d: int) -> Iterator[Pair]:
    first, empty = some_signature(rng, k, d), with_bits(k, d)
    second = some_neighbour(rng, first)
    yield "ordinary", "Words paired by their position, not by their Gaussian.", first, second
    yield "swapped", "Counts that are exchanged, or a score that is not symmetric.", second, first
    one = with_bits(k, d, (int(first.gaussians[-1]), 0))
    yield "different-rates", "Counts of the shared Gaussians only.", one, first
    yield "empty-query", "A division by zero, or a count forced to 1.", empty, first
    yield "empty-reference", "A division by zero, or a count forced to 1.", first, empty
    yield "both-empty", "A division of zero by zero.", empty, empty
    left, right = (with_bits(k, d, (i, 0), (k - 1 - i, slice(2, 5))) for i in (0, 1))
    yield "nothing-shared", "Absent Gaussians compared as words of zeros.", left, right
    left, right = (with_bits(k, d, (0, axes), (k - 1, axes)) for axes in (slice(3), slice(3, None)))
    yield "opposite", "A negative numerator that is clipped or unsigned.", left, right
    full = draw_signature(rng, k, d, k)
    yield "largest", "A numerator or a count that overflows.", full, full


def _rankings(rng: Random, k: int, d: int) -> Iterator[Case]:
    def case(name: str, why: str, query: Signature, references: list[Signature]) -> Case:
        return make_case(name, RANK, ["MAT-2"], why, (k, d), query=query, references=references)

    first, empty = some_signature(rng, k, d), with_bits(k, d)
    near = [some_neighbour(rng, first) for _ in range(5)]
    yield case(
        "ordinary", "An order by the numerator alone, or worst first.", first, [*near, first]
    )
    yield case("no-references", "A crash on an empty list.", first, [])
    yield case("empty-query", "Scores of 0/0 that disturb the order.", empty, [*near[:2], empty])
    yield case("repeats", "An unstable sort, or ties to the later reference.", first, near[:2] * 10)

    matrix = draw_signature(rng, k, d, k).matrix
    matrix[:, -1] = 1
    query = Signature.from_matrix(matrix)

    def scoring(*scores: tuple[int, int]) -> list[Signature]:
        return [reference_scoring(query, numerator, count) for numerator, count in scores]

    why = "Squares that lose their sign, or an empty reference that is not ranked as 0."
    signed = (-4, 1), (0, 0), (-2, 1), (2, 2), (0, 1), (-4, 5), (0, 0), (2, 1), (-2, 2), (2, 3)
    yield case("negative-and-empty", why, query, scoring(*signed))
    # n/√c equals mn/√(m²c). With one between two copies of the other, any split moves it.
    ties = [
        score
        for times, count in ((2, 2), (3, 1), (3, 2), (3, 3), (3, 5), (5, 2), (5, 3), (7, 2))
        if times**2 * count <= k
        for n in (2 * times + 2 * count - 2, -2 * count)
        for score in ((n, count), (times * n, times**2 * count), (n, count))
    ]
    yield case("true-ties", "Equal scores that a square root splits.", query, scoring(*ties))
    why = "Close scores that float32 or a tolerance merges, or products that overflow 32 bits."
    yield case("closest-scores", why, query, scoring(*closest_scores(k, d)))


def reference_scoring(query: Signature, numerator: int, count: int) -> Signature:
    """A reference with this even numerator, for a query whose every word ends in 1."""
    flips = (count * query.d - numerator) // 2
    distances = (flips + np.arange(count)) // max(count, 1)
    matrix = query.matrix
    matrix[:count] ^= np.arange(query.d) < distances[:, None]
    matrix[count:] = 0
    return Signature.from_matrix(matrix)


def closest_scores(k: int, d: int) -> list[tuple[int, int]]:
    """Two large scores that differ as little as any, as (numerator, count), the lower first."""
    counts, flips = np.mgrid[max(k // 2, k - 64) : k + 1, : min(k * d // 8, 2048)].reshape(2, -1)
    numerators = counts * d - 2 * flips
    squares = (numerators**2 << 26) // counts
    order = np.argsort(squares, kind="stable")
    gaps = np.diff(squares[order])
    place = np.where(gaps > 0, gaps, gaps.max()).argmin()
    return [(int(numerators[n]), int(counts[n])) for n in order[place : place + 2]]
