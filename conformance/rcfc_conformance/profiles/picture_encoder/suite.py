"""Which cases a vector set holds, which a run draws afresh, and what fuzzing asks.

The extractor is the same for every model. So its own pictures are asked once, and each model adds
only a few streams, which show that the features reach the encoder whole.
"""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from rcfc import Model
from rcfc.toolkit import DEFAULT_MODEL, stream_size
from rcfc_conformance.profiles.draws import Random, between, seeded
from rcfc_conformance.profiles.measures.views import view_of_photo
from rcfc_conformance.profiles.picture_encoder import cases, drawing
from rcfc_conformance.profiles.picture_encoder.drawing import PAINTERS
from rcfc_conformance.profiles.picture_encoder.limits import GREY
from rcfc_conformance.profiles.picture_encoder.measure_vectors import measuring
from rcfc_conformance.profiles.picture_encoder.operations import extract_case, stream_case
from rcfc_conformance.profiles.picture_encoder.samples import Picture, Tiled, picture_fields
from rcfc_conformance.profiles.profile import UNSEEN, FreshRecipe, Recipe
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer

_MOST_TILE_SIDE = 100
_MOST_RANDOM_SIDE = 1400


def published(recipe: Recipe) -> Iterator[Case]:
    yield from cases.pictures()
    for name, samples in recipe.pictures.items():
        yield cases.photo_case(name, samples)
    for model in recipe.models:
        yield from _streams(model)
        if recipe.golden and model.name == DEFAULT_MODEL:
            yield from measuring(model, recipe.rng("measuring"), recipe.pool)


def _streams(model: Model) -> Iterator[Case]:
    blank, textured = drawing.flat(16, 12, 128), drawing.squares(seeded("stream"), 31, 24, 4)
    why = "A picture with no features must give the empty signature."
    yield stream_case("stream-blank", blank, model, model.reference_bytes, why)
    why = "Features that do not reach the encoder whole, or a budget that does not."
    budgets = {"least": model.k // 8, "short": stream_size(3, model.k, model.d) - 1}
    for name, budget in (budgets | {"no-limit": NO_LIMIT}).items():
        yield stream_case(f"stream-{name}", textured, model, budget, why)


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    model, rng = recipe.model, recipe.rng
    for number, budget in enumerate((model.reference_bytes, _some_budget(rng, model))):
        clouds = drawing.clouds(rng, between(rng, 60, 200), between(rng, 60, 200))
        yield stream_case(f"stream-{number}", clouds, model, budget, UNSEEN)
    if recipe.first_model:
        for name, picture in _fresh_pictures(recipe.seed):
            yield extract_case(name, cases.EVERY_CLAUSE, UNSEEN, picture)


def _some_budget(rng: Random, model: Model) -> int:
    return between(rng, *(stream_size(count, model.k, model.d) for count in (2, model.k)))


def _fresh_pictures(seed: str) -> Iterator[tuple[str, Picture]]:
    """The hard shapes of the published pictures, each at a size and with a content of its own."""
    rng = seeded(seed, "pictures")
    for kind, paint in PAINTERS.items():
        yield kind, paint(rng, between(rng, 12, 100), between(rng, 12, 100))
    sides = between(rng, 30, 100), between(rng, 30, 100)
    yield "colour", drawing.coloured(drawing.clouds, rng, *sides)
    least = cases.OCTAVE_SIDES[between(rng, 0, len(cases.OCTAVE_SIDES) - 1)]
    for name, side in (("under", least - 1), ("at", least)):
        yield f"{name}-an-octave", drawing.blobs(rng, side + between(rng, 0, 9), side)
    yield "row", drawing.noise(rng, between(rng, 1, 2000), 1)
    yield "wide", drawing.squares(rng, between(rng, 641, 700), between(rng, 13, 30))
    yield (
        "tall",
        drawing.coloured(drawing.squares, rng, between(rng, 20, 40), between(rng, 641, 999)),
    )
    side = between(rng, 640, 767)
    yield "densest", drawing.densest(rng, side, side)
    views = [view_of_photo(seed, "exact", between(rng, 0, 999))[1] for _ in range(2)]
    yield "photo", views[0]
    sides = between(rng, 1000, 1500), between(rng, 1000, 1500)
    yield "photo-reduced", Tiled(views[1][::2, ::2], *sides, 4)


def random_picture(drawer: "RequestDrawer") -> Fields:
    """The simplest is small and grey. Only a tile is drawn, so a large picture stays cheap."""
    paint = list(PAINTERS.values())[drawer.number(0, len(PAINTERS) - 1)]
    if GREY.name not in drawer.scope.limited_to and drawer.number(0, 1):
        paint = partial(drawing.coloured, paint)
    # Small numbers are drawn most often, and would seldom give a picture with features.
    least = 1 if drawer.number(0, 7) == 7 else cases.OCTAVE_SIDES[0]
    sides = drawer.number(least, _MOST_TILE_SIDE), drawer.number(least, _MOST_TILE_SIDE)
    tile = paint(seeded(drawer.number(0, 2**32 - 1)), *sides)
    if drawer.number(0, 3) < 3:
        return picture_fields(tile)
    sides = drawer.number(1, _MOST_RANDOM_SIDE), drawer.number(1, _MOST_RANDOM_SIDE)
    return picture_fields(Tiled(tile, *sides, drawer.number(1, 16)))


def random_stream_request(drawer: "RequestDrawer") -> Fields:
    return {**random_picture(drawer), "budget": drawer.budget()}
