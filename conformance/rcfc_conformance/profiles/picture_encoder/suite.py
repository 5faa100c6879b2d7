"""Which cases a vector set holds, which a run draws afresh, and what fuzzing asks.

The extractor is the same for every model. So its own pictures are asked once, and each model adds
only a few streams, which show that the features reach the encoder whole.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rcfc import Model
from rcfc.toolkit import stream_size
from rcfc_conformance.profiles.draws import Random, between, seeded
from rcfc_conformance.profiles.picture_encoder import cases, drawing
from rcfc_conformance.profiles.picture_encoder.drawing import PAINTERS
from rcfc_conformance.profiles.picture_encoder.limits import GREY
from rcfc_conformance.profiles.picture_encoder.operations import extract_case, stream_case
from rcfc_conformance.profiles.picture_encoder.samples import Picture, picture_fields
from rcfc_conformance.profiles.profile import UNSEEN, FreshRecipe, Recipe
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer

_EVERY_CLAUSE = [f"PIC-{number}" for number in range(4, 15)]


def published(recipe: Recipe) -> Iterator[Case]:
    yield from cases.pictures()
    for model in recipe.models:
        yield from _streams(model)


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
        for name, picture in _fresh_pictures(seeded(recipe.seed, "pictures")):
            yield extract_case(name, _EVERY_CLAUSE, UNSEEN, picture)


def _some_budget(rng: Random, model: Model) -> int:
    return between(rng, *(stream_size(count, model.k, model.d) for count in (2, model.k)))


def _fresh_pictures(rng: Random) -> Iterator[tuple[str, Picture]]:
    for kind, paint in PAINTERS.items():
        yield kind, paint(rng, between(rng, 12, 100), between(rng, 12, 100))


def random_picture(drawer: "RequestDrawer") -> Fields:
    paint = list(PAINTERS.values())[drawer.number(0, len(PAINTERS) - 1)]
    width, height = drawer.number(1, 100), drawer.number(1, 100)
    rng = seeded(drawer.number(0, 2**32 - 1))
    if GREY.name not in drawer.scope.limited_to and drawer.number(0, 3) == 3:
        return picture_fields(drawing.coloured(paint, rng, width, height))
    return picture_fields(paint(rng, width, height))


def random_stream_request(drawer: "RequestDrawer") -> Fields:
    return {**random_picture(drawer), "budget": drawer.budget()}
