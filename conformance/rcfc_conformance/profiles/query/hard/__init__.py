"""The cases that edition 2 gave the `query` profile: the extremes of every range, for each model.

Ordinary pictures never fill a length field, land on the edge of a step or carry through many bytes.
The modules here build such inputs from any valid model's tables, and this one chooses among them.
Whatever needs at most 300 descriptors is made with at most 300, so that a limited claim meets it
too. The longest cases are fresh ones, which take no room in a vector set.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from rcfc.toolkit import CONTEXTS, FORMS, MAX_SENT, POINTS, TRUSTS, unpack_header
from rcfc_conformance.profiles.draws import Descriptors, between, seeded
from rcfc_conformance.profiles.profile import FreshRecipe, Recipe
from rcfc_conformance.profiles.query.hard import (
    carries,
    contexts,
    lengths,
    positions,
    prediction,
    steps,
    transitions,
)
from rcfc_conformance.profiles.query.hard.steering import DOWN, UP, lengths_of
from rcfc_conformance.profiles.query.hard.symbols import Quantisers, mixed_crowd
from rcfc_conformance.profiles.query.maker import CODED, FULL, Maker, stream_of
from rcfc_conformance.profiles.query.operations import ENCODE_QUERY
from rcfc_conformance.profiles.signature_encoder.cases import extreme_rows
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

LONGEST_CARRY = 320
_PUBLISHED_CARRIES = [1, 2, 3, 4, 5, 9, LONGEST_CARRY]
_LANES = 64
_SMALL = 64
_NEAR_TIES = 8

Goals = dict[str, bool]


def published(recipe: Recipe) -> Iterator[Case]:
    for model in recipe.models:
        goals = recipe.goals.setdefault((ENCODE_QUERY.profile, model.name), {})
        parts = [_carries, _transitions, _steps, _contexts]
        # The other cases are long, and gain nothing from the golden set's smallest models.
        if not recipe.golden or model.k * model.d > _SMALL:
            parts += [_lengths, _positions, _keys]
        for part in parts:
            rng = recipe.rng("hard queries", part.__name__, model.name)
            yield from part(Maker(model, rng, recipe.pool), goals)


def _carries(maker: Maker, goals: Goals) -> Iterator[Case]:
    for part, make, held in (
        ("local", carries.in_local_parts, 9),
        ("coded", carries.in_residuals, 260),
    ):
        for name, way, sizes in (("carries", UP, _PUBLISHED_CARRIES), ("held", DOWN, [held])):
            wanted = lengths_of(sizes)
            # A reader holds nothing back, so one case of each kind is enough for it.
            cases = list(islice(make(maker, name, wanted, way), 6))
            yield from cases[::2] + (cases[-1:] if part == "coded" else [])
            goals[f"{part}-{name}"] = not wanted.any()
    yield carries.at_the_end(maker)[0]


def _transitions(maker: Maker, goals: Goals) -> Iterator[Case]:
    local, coded = set(transitions.GOALS), set(transitions.GOALS)
    yield from transitions.in_local_parts(maker, _crowd(maker, 256), local)
    yield from transitions.in_residuals(maker, coded)
    # Both parts have one coder, and a model's tables may keep one of them from a transition.
    goals.update({name: name not in local & coded for name in transitions.GOALS})
    yield from transitions.borders(maker)
    yield from transitions.sliver(maker)


def _steps(maker: Maker, goals: Goals) -> Iterator[Case]:
    crowd = _crowd(maker, 2048)
    yield from steps.symbols_of_all_grades(maker, crowd, only_ends=True)
    found = list(steps.every_edge(maker, crowd))
    goals["exact-edges"] = bool(found)
    yield from found
    yield from steps.roundings(maker, crowd)
    yield from steps.largest_sums(maker)


def _lengths(maker: Maker, goals: Goals) -> Iterator[Case]:
    size, rows = lengths.FIRST_NEGATIVE, np.vstack([lengths.costly_row(maker) for _ in range(3)])
    writing, reading = lengths.long_local(
        maker, "long-local", rows, LEAST_CAPACITY, lengths.LONGEST
    )
    goals["long-local"] = unpack_header(stream_of(writing)).local_bytes == lengths.LONGEST
    yield from [reading] * goals["long-local"]
    why = "A table of rates that is one entry short."
    yield maker.query("last-point", "QRY-5", why, maker.rows(12), form=FULL, point=len(POINTS) - 1)[
        0
    ]
    pair = lengths.long_global(maker, "long-global", _crowd(maker, 4096), size)
    yield from pair if len(stream_of(pair[0])) == size else pair[1:]
    yield from lengths.every_gaussian(maker)
    yield from lengths.misstated(maker, stream_of(maker.query("", "", "")[0]), [8])


def _positions(maker: Maker, goals: Goals) -> Iterator[Case]:
    yield from positions.extremes(maker)
    yield from positions.crowded(maker, "odd-count", _LANES + 5, 3)
    yield positions.crowded(maker, "crowded", LEAST_CAPACITY, 15)[0]
    yield from positions.beyond_the_grid(maker, [33, 40, 48])


def _contexts(maker: Maker, goals: Goals) -> Iterator[Case]:
    yield from contexts.every_context(maker)
    row = extreme_rows(maker.model)[:1]
    why = "A gradient, a magnitude or the sum of a row that overflows."
    for count in (LEAST_CAPACITY, MAX_SENT):
        yield next(contexts.repeated(maker, f"largest-margins-{count}", why, row, count, CONTEXTS))
    yield from contexts.largest_doubt(maker)
    yield from contexts.logarithm_edges(maker)


def _keys(maker: Maker, goals: Goals) -> Iterator[Case]:
    return prediction.close_keys(maker)


def _crowd(maker: Maker, size: int) -> Descriptors:
    return mixed_crowd(maker.model, maker.rng, maker.pool, size)


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    """Every model gets a draw of each shape. The first also gets every length of carry and tail."""
    maker = Maker(recipe.model, seeded(recipe.seed, "hard queries", recipe.model.name), recipe.pool)
    for shape in SHAPES:
        yield from shape(maker, recipe.capacity)
    yield from prediction.borrowed(maker, recipe.unasked, recipe.capacity)
    if recipe.first_model and any(case.operation is ENCODE for case in recipe.unasked):
        # These are dear, and where the encoder is tested its own cases have the same.
        own = Maker(maker.model, seeded(recipe.seed, "near ties"), recipe.pool)
        yield from prediction.near_ties(own, _NEAR_TIES)
    if recipe.first_model:
        for make in (carries.in_local_parts, carries.in_residuals):
            yield from list(make(maker, "every-carry", lengths_of(range(1, LONGEST_CARRY + 1))))[
                ::2
            ]
        for count in range(1, _LANES + 1):
            yield from _tail(maker, f"tail-{count}", count)
        yield from steps.symbols_of_all_grades(maker, _crowd(maker, 1024), only_ends=False)
        yield _fullest(maker, recipe.capacity)


def _some_carries(
    make: Callable[..., Iterator[Case]], maker: Maker, capacity: int
) -> Iterator[Case]:
    for name, way in (("carries", UP), ("held", DOWN)):
        sizes = [between(maker.rng, 1, most) for most in (8, 64, LONGEST_CARRY)]
        yield from make(maker, name, lengths_of(sizes), way)


def _some_edges(maker: Maker, capacity: int) -> Iterator[Case]:
    sent = Quantisers(maker.model, between(maker.rng, min(maker.top_level, 1), maker.top_level))
    grades = maker.rng.permutation(np.unique(sent.grades))[:3].tolist()
    rows = steps.edges(maker, sent, grades, _crowd(maker, 128))
    yield steps.edge_case(maker, "exact-edges", rows, sent.level)


def _longest_local(maker: Maker, capacity: int) -> Iterator[Case]:
    most, row = min(capacity, MAX_SENT), lengths.costly_row(maker)
    pair = lengths.long_local(maker, "longest-local", row, most, lengths.LONGEST)
    yield from pair
    yield from lengths.misstated(maker, stream_of(pair[0]), [16])


def _long_local(maker: Maker, capacity: int) -> Iterator[Case]:
    most, least = min(capacity, 600), lengths.FIRST_NEGATIVE
    for name, size in (
        ("half-full-local", least),
        ("long-local", between(maker.rng, least, lengths.LONGEST)),
    ):
        yield from lengths.long_local(maker, name, _crowd(maker, most), most, size)


def _longest_global(maker: Maker, capacity: int) -> Iterator[Case]:
    yield from lengths.long_global(maker, "longest-global", _crowd(maker, 512), lengths.LONGEST)


def _most_sent(maker: Maker, capacity: int) -> Iterator[Case]:
    most = min(capacity, MAX_SENT)
    yield from positions.crowded(maker, "most-sent", most, most)
    yield from positions.beyond_the_grid(maker, [between(maker.rng, 32, 47)])


def _some_tail(maker: Maker, capacity: int) -> Iterator[Case]:
    yield from _tail(maker, "tail", between(maker.rng, 1, 2 * _LANES))


def _tail(maker: Maker, name: str, count: int) -> tuple[Case, Case]:
    """Over 64 counts in a row, the axes, the shifts and the trusts take all their values too."""
    rng, schedule = maker.rng, Quantisers(maker.model, 0).tables.schedule
    # The levels from which each further axis is sent.
    levels = [
        0,
        *np.sort(np.unique(schedule, return_index=True)[1] + 1).tolist(),
        len(schedule) + 1,
    ]
    axes = (-count % _LANES + _LANES * between(rng, 0, 1)) % (len(levels) - 1)
    grid = positions.grid_with_shift(rng, -count % positions.SHIFTS, count)
    trusts = rng.permutation([count % _LANES, count % _LANES + TRUSTS // 2]).tolist()
    return maker.query(
        name,
        "LOC-6",
        "The last descriptors or axes, which do not fill a vector, lost or left from before.",
        maker.rows(count + between(rng, 0, 3)),
        1,
        form=CODED if count <= _LANES else between(rng, 0, len(FORMS) - 1),
        point=between(rng, 0, len(POINTS) - 1),
        level=between(rng, levels[axes], levels[axes + 1] - 1),
        cells=rng.randint(0, grid.cells, count, np.int64),
        mask_trust=trusts[0],
        sign_trust=trusts[1],
        **grid._asdict(),
    )


def _fullest(maker: Maker, capacity: int) -> Case:
    rows = np.repeat(extreme_rows(maker.model)[:1], capacity, axis=0)
    rows[[0, between(maker.rng, 1, capacity - 2), -1]] = maker.rows(3)
    why = "Descriptors that are not sent, and are dropped from the original too."
    return maker.query(f"count-{capacity}", "QRY-5", why, rows, form=FULL, point=len(POINTS) - 1)[0]


SHAPES: tuple[Callable[[Maker, int], Iterator[Case]], ...] = (
    _some_tail,
    _some_edges,
    partial(_some_carries, carries.in_local_parts),
    partial(_some_carries, carries.in_residuals),
    _long_local,
    _longest_local,
    _longest_global,
    _most_sent,
)
"""Each draws a few cases of one hard shape, within a capacity. Fuzzing draws on them too."""
