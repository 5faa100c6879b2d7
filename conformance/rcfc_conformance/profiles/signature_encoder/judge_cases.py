"""The `judge` cases: streams on each side of each rule of spec/levels.md.

Each is built for a level from the clause alone, without asking our judge. A case near a margin
keeps far enough from it that the last bits of floating point cannot matter.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc import Model
from rcfc.toolkit import pack, stream_size
from rcfc_conformance.profiles.draws import Descriptors, Random, draw_descriptors
from rcfc_conformance.profiles.signature_encoder.margins import compute_margins, selection_merits
from rcfc_conformance.profiles.signature_encoder.operations import JUDGE
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.terms import EXACT, INTEROPERABLE, NO_LEVEL, TOLERANT

_INSIDE, _OUTSIDE = (0.8, 0.98), (1.02, 1.25)

_Example = tuple[str, str, str, str, int, bytes]
"""A name, clauses, the bug looked for, the level, the room and the stream."""


def judging(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    """The first example of each kind in a run of small inputs."""
    seen = set()
    for attempt in range(60):
        rows = draw_descriptors(rng, pool, (8, 1, 4)[attempt % 3])
        for name, clauses, why, level, room, stream in _streams(rows, model):
            if name not in seen:
                seen.add(name)
                budget = stream_size(room, model.k, model.d)
                fields = {"descriptors": rows, "budget": budget, "stream": stream}
                case = make_case(name, JUDGE, clauses.split(), why, model, 1, **fields)
                yield replace(case, known_answer={"level": level})


def _streams(rows: Descriptors, model: Model) -> Iterator[_Example]:
    margins, keys = compute_margins(rows, model), rcfc.trace(rows, model).keys
    signs, certain = margins.u > 0, margins.certain
    order = np.argsort(-keys, kind="stable")
    order = order[signs[order].any(axis=1)]
    merits, slack = selection_merits(margins.g, margins.h)

    def keeping(gaussians: NDArray[np.intp], bits: NDArray[np.bool_] = signs) -> bytes:
        return pack(bits & np.isin(np.arange(model.k), gaussians)[:, None])

    if len(order) < 4 or not certain[order[:4]].all():
        return
    exact = keeping(order[:3])
    yield "exact", "LVL-1", "A judge that refuses the right stream.", EXACT, 3, exact
    yield "invalid", "LVL-1", "A judge that skips the syntax.", NO_LEVEL, 3, exact[:-1]
    yield "over-budget", "LVL-1", "A judge that skips the budget.", NO_LEVEL, 2, exact
    why = "A judge that passes a stream with nothing to check."
    yield "empty", "LVL-5", why, NO_LEVEL, 3, keeping(order[:0])
    why = "A judge that takes unused room for a matter of rounding."
    yield "room-unused", "LVL-4 LVL-5", why, INTEROPERABLE, 4, exact

    if (certain & (margins.mass > 0.51)).sum() >= 4:
        why = "A judge that asks for more than half of the room."
        yield "half-full", "LVL-5", why, INTEROPERABLE, 4, keeping(order[:2])
        why = "A judge that rounds half of the room down."
        yield "under-half-full", "LVL-5", why, NO_LEVEL, 3, keeping(order[:1])
    if not certain[order].all():
        why = "A judge that insists on nearly empty Gaussians."
        stream = keeping(order[certain[order]])
        yield "nearly-empty-left-out", "LVL-3 LVL-4", why, TOLERANT, model.k, stream

    # Flips that cannot empty a word, and each cut with its two neighbours exchanged.
    flips = np.where(signs.sum(axis=1, keepdims=True) > 1, np.abs(margins.u) / margins.tau, 0)
    swaps = np.zeros(len(order))
    for room in range(1, min(len(order), 64)):
        kept, left = np.delete(order[: room + 1], room - 1), np.delete(order[room - 1 :], 1)
        if certain[kept].all() and len(left := left[certain[left]]):
            lead = merits[left, None] - merits[kept]
            swaps[room] = (lead / (slack[left, None] + slack[kept])).max()
    for side, (low, high), why, sign_level, swap_level in (
        ("inside", _INSIDE, "A margin that is too narrow.", TOLERANT, TOLERANT),
        ("outside", _OUTSIDE, "A margin that is too wide.", NO_LEVEL, INTEROPERABLE),
    ):
        for place in np.argwhere((low < flips) & (flips < high) & certain[:, None])[:1]:
            flipped = signs.copy()
            flipped[tuple(place)] ^= True
            stream = keeping(order, flipped)
            yield f"sign-{side}-margin", "LVL-3 LVL-2 MOD-6", why, sign_level, model.k, stream
        for room in np.flatnonzero((low < swaps) & (swaps < high))[:1].tolist():
            stream = keeping(np.delete(order[: room + 1], room - 1))
            yield f"swap-{side}-margin", "LVL-4 LVL-2 MOD-6", why, swap_level, room, stream
