"""The cases that edition 1 gave the `query` profile: each choice of an encoder, on small inputs.

They never change, and nor does the order of their random draws. The package `hard` has the rest.
"""

from collections.abc import Iterator

import numpy as np

from rcfc import Model
from rcfc.toolkit import DESCRIPTOR_LENGTH, FORMS, MAX_SENT, POINTS, TRUSTS, Grid
from rcfc_conformance.profiles.draws import (
    Descriptors,
    Random,
    between,
    draw_signature,
)
from rcfc_conformance.profiles.profile import UNSEEN, FreshRecipe, Recipe
from rcfc_conformance.profiles.query import invalid
from rcfc_conformance.profiles.query.maker import FIXED, SKIPPED, Maker, stream_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

_FRESH_COUNT = 8


def published(recipe: Recipe) -> Iterator[Case]:
    for model in recipe.models:
        yield from cases_for(model, recipe.rng("golden", model.name), recipe.pool)


def cases_for(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    maker = Maker(model, rng, pool)
    small = model.k * model.d <= 64
    yield from _forms(maker)
    yield from _descriptors(maker)
    yield from _positions(maker)
    yield from _coded_residuals(maker)
    for number in range(12 if small else 2):
        why = "Any slip in the arithmetic, on choices that no rate control would make."
        yield from maker.query(f"drawn-{number}", "QRY-5", why, **maker.drawn_choices(number, 8))
    if small:
        why = "A count that needs all of its 11 bits, and long carries in the code."
        rows, cells = maker.rows(23), [between(rng, 0, 4799) for _ in range(MAX_SENT)]
        pair = maker.query("most-sent", "QRY-1", why, rows, MAX_SENT // len(rows), cells=cells)
        # Only the encoder's case states its number of descriptors, which a claim may limit.
        yield pair[0]
    packets = [stream_of(maker.query("", "", "", form=form)[0]) for form in range(len(FORMS))]
    yield from invalid.broken_queries(model, packets)
    yield from invalid.broken_residuals(model, maker.residual("", "", "")[1])


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    model, rng = recipe.model, recipe.rng
    maker = Maker(model, rng, recipe.pool)
    for number in range(_FRESH_COUNT):
        choices = maker.drawn_choices(number, LEAST_CAPACITY if number % 4 == 0 else 20)
        pair = maker.query(str(number), "QRY-5", UNSEEN, **choices)
        yield from pair
        damaged = invalid.damage(rng, stream_of(pair[0]))
        yield invalid.decoding(f"damaged-{number}", "QRY-6", UNSEEN, model, damaged)
        trusts = between(rng, 20, 60), between(rng, 20, 70)
        rows, point = maker.rows(between(rng, 1, 20)), number % len(POINTS)
        yield from maker.residual(str(number), "ARI-4", UNSEEN, rows, point, trusts)


def _forms(maker: Maker) -> Iterator[Case]:
    for form, name in enumerate(FORMS):
        why = f"The {name} form mistaken for another, or made from the sent descriptors alone."
        yield from maker.query(name, "QRY-5", why, form=form)
    for count in (0, 1):
        why = "A limit on corrections that is ignored, or a lossy query that is rejected."
        yield from maker.query(f"corrections-{count}", "QRY-5", why, form=FIXED, corrections=count)
    for point, size in enumerate(POINTS):
        why = "A prediction at the rate of another point."
        rows = maker.rows(2)
        yield from maker.query(f"point-{size}", "QRY-4", why, rows, point=point, cells=[70, 9])
    why = "Faults that need a whole picture: carries, rare symbols and shared cells."
    # Whole pictures are large, so the models of other sizes leave them to the fresh cases.
    count = LEAST_CAPACITY if 64 < maker.model.k * maker.model.d <= 4096 else 60
    cells = [between(maker.rng, 0, 4799) for _ in range(count)]
    level = max(maker.top_level // 9, min(maker.top_level, 20))
    yield from maker.query(
        "picture", "LOC-6", why, maker.rows(len(cells)), cells=cells, level=level
    )


def _descriptors(maker: Maker) -> Iterator[Case]:
    top = maker.top_level
    why = "An empty local part that is not the one byte 0, or a division by a count of 0."
    yield from maker.query("no-descriptors", "LOC-6", why, maker.rows(0), cells=[])
    yield from maker.query("none-sent", "LOC-6", why, cells=[], form=FIXED)
    for level in dict.fromkeys((0, min(1, top), top)):
        why = "A schedule that is read one entry too far or too short."
        yield from maker.query(f"level-{level}", "LOC-3", why, level=level)
    extremes = np.zeros((4, DESCRIPTOR_LENGTH), np.uint8)
    extremes[1] = extremes[2, ::2] = extremes[3, 1::2] = 255
    for level in dict.fromkeys((top // 3, top)):
        why = "Symbols or samples that wrap around where they must be clamped."
        yield from maker.query(
            f"clamps-{level}", "LOC-4", why, extremes, cells=[0] * 4, level=level
        )
    ramps = np.arange(256, dtype=np.uint8).reshape(2, -1)
    why = "A sample that is wrong for some byte."
    yield from maker.query("every-byte", "LOC-2", why, ramps, cells=[1, 0], level=top)
    edges = np.resize(np.array([31, 32, 33, 63, 64, 95, 96, 97], np.uint8), (1, DESCRIPTOR_LENGTH))
    for level in dict.fromkeys((top // 3, 2 * top // 3)):
        why = "A coefficient on the edge of two steps that takes the lower one."
        yield from maker.query(f"edges-{level}", "LOC-3", why, edges, cells=[5], level=level)


def _positions(maker: Maker) -> Iterator[Case]:
    for name, why, grid, cells in (
        ("no-grid", "Positions that are coded though there is no picture.", Grid(), [0, 0, 0]),
        ("no-rows", "A test of only one side for 0.", Grid(640, 0, 8), [0, 0]),
        ("no-columns", "A division by a width of 0.", Grid(0, 480, 8), [0, 0]),
        ("one-cell", "A single cell that is taken for no grid.", Grid(1, 1, 255), [0, 0]),
        ("shared-cell", "A sort that is not stable.", Grid(640, 480, 8), [9, 4, 9, 4]),
        ("partial-cells", "Cells that are counted downward.", Grid(17, 33, 8), [14, 2, 3]),
        ("corners", "The last cell rejected.", Grid(640, 480, 8), [4799, 0, 79, 4720]),
        ("shift-edge", "A shift that is one short at a power of two.", Grid(8, 8, 1), [63, 20]),
        ("below-edge", "A shift that is one too long.", Grid(9, 7, 1), [62, 20]),
        ("largest-grid", "Cells in signed 32 bits.", Grid(65535, 65535, 1), [65535**2 - 1]),
    ):
        yield from maker.query(name, "LOC-5", why, cells=cells, form=SKIPPED, **grid._asdict())


def _coded_residuals(maker: Maker) -> Iterator[Case]:
    model, rng, most = maker.model, maker.rng, TRUSTS - 1
    for trusts in ((0, 0), (most, most), (0, most), (47, 60), (25, 35)):
        why = "A context that is not clamped, or trusts that are swapped."
        yield from maker.residual("trusts-{}-{}".format(*trusts), "ARI-4", why, trusts=trusts)
    why = "A code so short that the reader starts beyond its end."
    yield from maker.residual("no-flips", "ARI-4", why, trusts=(most, most), original="same")
    why = "A range that needs two shifts after one decision."
    yield from maker.residual("all-flips", "ARI-4", why, trusts=(70, 70), original="opposite")
    for name, count in (("no-gaussian", 0), ("every-gaussian", model.k)):
        why = "A signature that is assumed to have the point's number of Gaussians."
        original = draw_signature(rng, model.k, model.d, count)
        yield from maker.residual(name, "ARI-4", why, original=original)
    for name, why, rows in (
        ("no-prediction", "The logarithm of 0, and the rank of a zero word.", maker.rows(0)),
        ("sparse-prediction", "Ranks given to Gaussians that are no candidates.", maker.rows(1)),
        ("tied-keys", "Equal keys in another order.", np.full((1, DESCRIPTOR_LENGTH), 80, "u1")),
    ):
        for point in (0, len(POINTS) - 1):
            yield from maker.residual(f"{name}-{point}", "ARI-3", why, rows, point)
