"""Pairs of signatures to make a residual between, and residuals to apply, for any k and d."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rcfc import Signature
from rcfc.toolkit import stream_size
from rcfc_conformance.profiles.draws import (
    FEW_WORDS,
    Random,
    between,
    draw_neighbour,
    draw_signature,
    some_neighbour,
    some_signature,
    with_bits,
)
from rcfc_conformance.profiles.profile import FRESH_COUNT, UNSEEN, FreshRecipe, Recipe
from rcfc_conformance.profiles.residual.operations import APPLY_RESIDUAL, MAKE_RESIDUAL
from rcfc_conformance.profiles.signature_decoder.cases import fresh_stream, invalid_streams
from rcfc_conformance.profiles.signatures import NO_LIMIT, WRAPS
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer


def published(recipe: Recipe) -> Iterator[Case]:
    for k, d in recipe.shapes:
        yield from _making(recipe.rng("making_residuals", k, d), k, d)
        yield from _applying(recipe.rng("applying_residuals", k, d), k, d)


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    model, rng = recipe.model, recipe.rng
    for number in range(FRESH_COUNT):
        original = draw_signature(rng, model.k, model.d)
        predicted = draw_neighbour(rng, original)
        yield make_case(
            str(number),
            MAKE_RESIDUAL,
            ["RES-1", "RES-2"],
            UNSEEN,
            model,
            original=original,
            predicted=predicted,
            corrections=between(rng, 1, model.k),
            budget=between(rng, model.k // 8, stream_size(model.k, model.k, model.d)),
        )
        fields = {"predicted": predicted, "residual": fresh_stream(rng, model, number)}
        yield make_case(str(number), APPLY_RESIDUAL, ["RES-3"], UNSEEN, model, 1, **fields)


def random_applying(drawer: "RequestDrawer") -> Fields:
    fields = drawer.pair("predicted", "residual")
    return {**fields, "residual": drawer.damaged(bytes(fields["residual"]))}


def _making(rng: Random, k: int, d: int) -> Iterator[Case]:
    def case(
        name: str,
        why: str,
        pair: tuple[Signature, Signature],
        corrections: int = NO_LIMIT,
        budget: int = NO_LIMIT,
    ) -> Case:
        fields = {"original": pair[0], "predicted": pair[1]}
        limits = {"corrections": corrections, "budget": budget}
        clauses = ["RES-1", "RES-2"]
        return make_case(name, MAKE_RESIDUAL, clauses, why, (k, d), 1, **fields, **limits)

    original, empty = some_signature(rng, k, d), with_bits(k, d)
    near = original, some_neighbour(rng, original)
    far = original, some_signature(rng, k, d)
    two, three = (stream_size(count, k, d) for count in (2, 3))
    yield case("lossless", "Words that replace the prediction's, in place of an XOR.", near)
    yield case("equal", "Zero words that fill up the count.", (original, original), 3)
    yield case("from-empty", "Gaussians that the prediction lacks are skipped.", (original, empty))
    yield case("to-empty", "Gaussians that the original lacks are skipped.", (empty, original))
    yield case("no-corrections", "A count of 0 taken as no limit.", far, 0)
    yield case("one-correction", "A wrong worst row.", far, 1)
    yield case(
        "some-corrections", "Rows chosen by index, or by their value.", near, min(k // 2, 9) - 1
    )
    yield case("bare-mask", "A budget that leaves the mask out.", far, budget=k // 8)
    yield case("byte-short", "A count that is rounded up.", far, budget=three - 1)
    yield case("low-bits-small", "Limits kept in too few bits.", far, WRAPS, WRAPS + k // 8)
    yield case("budget-smaller", "A budget that is ignored beside a count.", far, 3, two)
    yield case("count-smaller", "A count that is ignored beside a budget.", far, 2, three)
    ties = with_bits(k, d, *((i * k // 8, slice(i % 3, i % 3 + 2 + (i == 6))) for i in range(8)))
    yield case("ties", "Ties that go to the higher index, or an unstable sort.", (ties, empty), 4)
    widest = with_bits(k, d, (0, slice(1, None)), (1, 0), (k - 1, slice(None)))
    yield case("all-flipped", "A count of d flips that wraps to 0.", (widest, empty), 1)


def _applying(rng: Random, k: int, d: int) -> Iterator[Case]:
    def case(name: str, clauses: str, why: str, before: Signature, residual: object) -> Case:
        fields = {"predicted": before, "residual": residual}
        return make_case(name, APPLY_RESIDUAL, clauses.split(), why, (k, d), 1, **fields)

    predicted, empty = some_signature(rng, k, d), with_bits(k, d)
    others = draw_signature(rng, k, d, min(k, 2 * FEW_WORDS)).matrix
    others[predicted.gaussians] = 0
    for name, why, before, residual in (
        ("ordinary", "Words that replace or OR.", predicted, some_neighbour(rng, predicted)),
        ("no-corrections", "An empty residual that is rejected.", predicted, empty),
        ("to-empty-prediction", "Corrections of absent Gaussians are lost.", empty, predicted),
        ("switches-off", "A mask bit that stays on over a zero word.", predicted, predicted),
        (
            "switches-on",
            "A result cut to the prediction's size.",
            predicted,
            Signature.from_matrix(others),
        ),
    ):
        yield case(name, "RES-1 RES-3", why, before, residual)
    for name, clauses, why, data in invalid_streams(rng, k, d):
        yield case(f"reject-{name}", f"RES-3 {clauses}", why, predicted, data)
