"""Cases in which ARI-1 carries through many bytes, in the local part and in the coded residual.

A carry of n bytes comes by chance once in 256ⁿ⁻¹ carries, so only steered codes have long ones.
Each maker clears the lengths that it reaches. One that a model's codes are too short for is left.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from rcfc.toolkit import POINTS, TRUSTS, Table
from rcfc_conformance.profiles.query.hard.residuals import HEAD, Draft
from rcfc_conformance.profiles.query.hard.steering import NEVER, UP, Decisions, Lengths, steer
from rcfc_conformance.profiles.query.hard.symbols import Quantisers
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

_CARRIED = "A carry that stops short, or a count of held bytes that is too narrow."
_HELD = "Bytes of 255 that are held back for a carry that never comes, and are then lost."
# Beyond these, too many sets of symbols belong to no descriptor.
_STEERED_AXES = 32
_STEERED_BITS = 64
_ATTEMPTS = 12


def in_local_parts(maker: Maker, name: str, wanted: Lengths, way: int = UP) -> Iterator[Case]:
    """Pairs of cases. A model that resists is tried again with fewer steered axes."""
    crowd, numbers = maker.rows(LEAST_CAPACITY), count()
    for axes in (_STEERED_AXES, _STEERED_AXES // 8, 1):
        sent, bits = _steered_level(maker, axes)
        failures = 0
        while bits and wanted.any() and failures < _ATTEMPTS:
            # Each carry needs a few bytes more, in which the range comes to straddle the point.
            room = 12 * int((np.flatnonzero(wanted) + 8).sum())
            rows = maker.rows(min(room // bits + 1, LEAST_CAPACITY))
            symbols = sent.symbols(rows)[:axes]
            steer(_local_decisions(sent, symbols), 0, wanted.copy(), 0, way)
            rows = sent.descriptors_for(symbols, crowd)
            if not steer(_local_decisions(sent, sent.symbols(rows)), NEVER, wanted, 0, way):
                failures += 1
                continue
            failures = 0
            why = _CARRIED if way == UP else _HELD
            label = f"{name}-{next(numbers)}"
            yield from maker.plain(label, "ARI-1", why, rows, sent.level)


def in_residuals(maker: Maker, name: str, wanted: Lengths, way: int = UP) -> Iterator[Case]:
    """Pairs of cases. Each takes the longest length that it can, and then shorter ones."""
    draft, numbers = _long_draft(maker), count()
    decisions, failures = draft.decisions(_random_signs(draft)), 0
    longest = _room(draft)
    while wanted[:longest].any():
        least = int(np.flatnonzero(wanted[:longest])[-1])
        draft.flips_in(decisions.symbols)[:] = _random_signs(draft)
        steer(decisions, HEAD, wanted.copy(), least, way)
        flips = draft.flips_in(decisions.symbols)
        flips[:] = draft.mended(flips)
        if steer(decisions, NEVER, wanted, least, way):
            why, failures = _CARRIED if way == UP else _HELD, 0
            yield from draft.cases(f"{name}-{next(numbers)}", "ARI-1", why, flips)
        elif (failures := failures + 1) == _ATTEMPTS:
            longest, failures = least, 0


def at_the_end(maker: Maker) -> tuple[Case, Case]:
    """A residual whose last digit carries through nearly all of it."""
    draft, tries = _long_draft(maker), []
    for _ in range(_ATTEMPTS):
        decisions = draft.decisions(_random_signs(draft))
        steer(decisions, HEAD, np.zeros(1, np.bool_), NEVER, UP)
        why = "An ending that does not carry, or a code whose last zeros are left out."
        tries.append(draft.cases("last-carry", "ARI-1", why, draft.flips_in(decisions.symbols)))
    return max(
        tries, key=lambda pair: len(code := pair[0].expected["stream"]) - len(code.rstrip("0"))
    )


def _steered_level(maker: Maker, axes: int) -> tuple[Quantisers, int]:
    """A level at which the first axes hold enough of a descriptor's code, and their bits."""
    rows = maker.rows(16)
    for level in np.arange(1, 65) * maker.top_level // 64:
        sent = Quantisers(maker.model, int(level))
        bits = int(sent.bits(sent.symbols(rows))[:axes].sum()) // len(rows)
        if bits >= _STEERED_BITS:
            break
    return sent, bits


def _local_decisions(sent: Quantisers, symbols: Table) -> Decisions:
    """They share their memory with `symbols`."""
    alphabets = np.arange(len(symbols)).repeat(symbols.shape[1])
    return Decisions(sent.starts, alphabets, symbols.reshape(-1), np.full(symbols.size, -1), 0)


def _long_draft(maker: Maker) -> Draft:
    """With full trust in the mask and none in the signs, each predicted sign takes a bit."""
    return Draft(maker, maker.rows(12), len(POINTS) - 1, (TRUSTS - 1, 0))


def _room(draft: Draft) -> int:
    """No carry is longer than the bytes of all decisions, at two for each mask bit."""
    return draft.guesses.size // 8 + 2 * len(draft.guesses)


def _random_signs(draft: Draft) -> Table:
    flips = draft.maker.rng.randint(0, 2, draft.guesses.shape, np.int64)
    flips[:, 0] = 0
    return flips
