"""Cases that take the arithmetic coder through each of its transitions and endings (ARI-1, ARI-2).

Some come once in a million decisions. So many short codes are tried side by side, and one is kept
for each transition that no earlier one made.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.toolkit import CONTEXTS, POINTS, TOTAL, TRUSTS, Table, local_codec, write_code
from rcfc_conformance.profiles.draws import Descriptors, between
from rcfc_conformance.profiles.query import invalid
from rcfc_conformance.profiles.query.hard.residuals import HEAD, Draft
from rcfc_conformance.profiles.query.hard.symbols import Quantisers
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.protocol.case import Case

_CODES = 1 << 12
_LOCAL_ROUNDS = 1000
_CODED_ROUNDS = 40
_SYMBOLS = 12


class _Step(NamedTuple):
    """Many codes after one decision each."""

    width: Table
    """Before it is shifted."""
    digit: Table
    """The first that leaves, or -1."""
    low: Table
    """After it is shifted."""

    @property
    def last_digit(self) -> Table:
        return -(-self.low >> 24)


_Test = Callable[[_Step], NDArray[np.bool_]]

# By name: what the coder may get wrong, and the test for it.
TRANSITIONS: dict[str, tuple[str, _Test]] = {
    "digit-511": ("A byte of 255 that comes with a carry.", lambda s: s.digit == 511),
    "least-width": ("A range of only 256.", lambda s: s.width == 256),
    "one-shift-edge": ("A range of 2^16, which is shifted once.", lambda s: s.width == 2**16),
    "two-shifts-edge": ("A range just under 2^16.", lambda s: s.width >> 9 == 2**7 - 1),
    "no-shift-edge": ("A range just under 2^24.", lambda s: s.width >> 16 == 2**8 - 1),
    "two-shifts-carry": ("A carry with two digits.", lambda s: (s.width < 2**16) & (s.digit > 255)),
    "digit-256": ("A carry with a byte of 0.", lambda s: s.digit == 256),
    "digit-255": ("A byte of 255 with no carry.", lambda s: s.digit == 255),
}
ENDINGS: dict[str, tuple[str, _Test]] = {
    "ends-barely-above": (
        "A last digit that is rounded up by too few of the bits below it, as in float32.",
        lambda s: np.ceil(s.low.astype(np.float32) / 2**24) < s.last_digit,
    ),
    "ends-exactly": ("A last digit that needs no rounding.", lambda s: s.low % 2**24 == 0),
    "ends-in-0": ("A last digit of 0.", lambda s: s.last_digit == 0),
    "ends-in-255": ("A last digit of 255.", lambda s: s.last_digit == 255),
    "ends-in-256": ("A last digit that its rounding makes carry.", lambda s: s.last_digit == 256),
    "ends-in-carry": ("A last digit that carries.", lambda s: s.last_digit > 256),
    "ends-unshifted": ("A last decision with no shift.", lambda s: s.width >= 2**24),
    "ends-shifted": ("A last decision with a shift.", lambda s: s.width >> 16 == 1),
    "ends-shifted-twice": ("A last decision with two shifts.", lambda s: s.width < 2**16),
}
GOALS = TRANSITIONS | ENDINGS


def in_local_parts(maker: Maker, crowd: Descriptors, missing: set[str]) -> Iterator[Case]:
    """One axis is sent, so that each symbol comes from a descriptor of its own."""
    schedule = Quantisers(maker.model, 0).tables.schedule
    levels = int(np.append(schedule != schedule[:1], True).argmax())
    for number in range(_LOCAL_ROUNDS if levels else 0):
        sent = Quantisers(maker.model, levels - number % levels)
        symbols, owners = np.unique(sent.symbols(crowd)[0], return_index=True)
        shape = between(maker.rng, 2, _SYMBOLS), _CODES
        picks = maker.rng.randint(0, len(symbols), shape, np.int64)
        for name, code in _first_codes([sent.starts[0]] * len(picks), symbols[picks], missing):
            rows = crowd[owners[picks[:, code]]]
            why = GOALS[name][0]
            yield from maker.plain(name, "ARI-1", why, rows, sent.level)
        if not missing:
            return


def in_residuals(maker: Maker, missing: set[str]) -> Iterator[Case]:
    """One of the last Gaussians is present, and only its signs differ between the codes."""
    rng, k, d = maker.rng, maker.model.k, maker.model.d
    for number in range(_CODED_ROUNDS):
        rows, gaussian = maker.rows(2), k - 1 - (number // 4 % 8 if number % 4 == 1 else 0)
        doubt = int(Draft(maker, rows, 0, (0, 0)).prediction.beliefs[1][gaussian, -1])
        # With no trust in the mask, the range is still a power of two at the first sign.
        mask_trust = 0 if number % 2 else between(rng, 0, CONTEXTS)
        sign_trust = min(doubt + between(rng, CONTEXTS // 2, CONTEXTS), TRUSTS - 1)
        draft = Draft(maker, rows, number % len(POINTS), (mask_trust, sign_trust))
        flips = draft.guesses
        flips[gaussian, 0] ^= 1
        decisions = draft.decisions(flips)
        signs = HEAD + gaussian * (1 + d) + 1 + np.arange(d)
        places = np.union1d(np.r_[:HEAD, HEAD : len(decisions.symbols) : 1 + d], signs)
        rarity = rng.randint(1, 16, _CODES, np.int64)
        words = (rng.randint(0, 16, (d, _CODES), np.int64) < rarity).astype(np.int64)
        words = words[:, (words != draft.guesses[gaussian, 1:, None]).any(axis=0)]
        symbols = [words[p - signs[0]] if p in signs else decisions.symbols[[p]] for p in places]
        starts = decisions.starts[decisions.alphabets[places]]
        for name, code in _first_codes(list(starts), symbols, missing):
            flips[gaussian, 1:] = words[:, code]
            yield from draft.cases(name, "ARI-1", GOALS[name][0], flips)
        if not missing:
            return


def _first_codes(
    starts: Sequence[Table], symbols: Sequence[Table] | Table, missing: set[str]
) -> Iterator[tuple[str, int]]:
    """A code for each missing goal that any reaches. A symbol that all share is given once."""
    codes = max(map(len, symbols))
    reached = {name: np.zeros(codes, np.bool_) for name in GOALS if name in missing}
    low, width = np.zeros(1, np.int64), np.full(1, 1 << 32)
    for alphabet, symbol in zip(starts, symbols, strict=True):
        unit = width >> 16
        low, width = low + unit * alphabet[symbol], unit * np.diff(alphabet)[symbol]
        shift = 8 * (width < 2**24) + 8 * (width < 2**16)
        digit = np.where(shift, low >> 24, -1)
        low = np.where(shift, (low << shift) % 2**32, low)
        step, width = _Step(width, digit, low), width << shift
        for name in reached.keys() & TRANSITIONS.keys() if len(low) == codes else ():
            reached[name] |= TRANSITIONS[name][1](step)
    for name in reached.keys() & ENDINGS.keys():
        reached[name] |= ENDINGS[name][1](step)
    for name, by_code in reached.items():
        if name in missing and by_code.any():
            code = int(np.where(by_code, np.sum(list(reached.values()), axis=0), 0).argmax())
            missing -= {other for other in reached if reached[other][code]}
            yield name, code


def borders(maker: Maker) -> Iterator[Case]:
    """Codes that lie on the border of two shares, or as near below it as a code can.

    A run of first symbols keeps a code at the bottom of the share before, and one of last symbols
    at its top. A reader that divides inexactly, or compares the wrong way, takes the neighbour.
    """
    why = "A value on the border of two symbols' shares that is given to the wrong one."
    sent = Quantisers(maker.model, maker.top_level)
    symbols = np.repeat(sent.symbols(maker.rows(1)), 8, axis=1)
    symbols[:, 1:] = np.arange(len(symbols))[:, None] % 2 * (sent.alphabets - 1)
    yield maker.reading("borders", "ARI-2", why, sent.assembler(symbols).packet("skipped", b""))
    draft = Draft(maker, maker.rows(3), 0, (30, 30))
    places = np.arange(draft.guesses.size).reshape(draft.guesses.shape)
    flips = ((places % 101 == 0) ^ (places > 16 * maker.model.d)).astype(np.int64)
    flips[:, 0] = draft.guesses[:, 0] ^ (np.arange(len(flips)) < 32)
    yield from draft.cases("borders", "ARI-2", why, flips)


def sliver(maker: Maker) -> Iterator[Case]:
    """A code that would be valid if its last alphabet had one more symbol, of frequency 1."""
    sent = Quantisers(maker.model, maker.top_level)
    assembler = sent.assembler(sent.symbols(maker.rows(1)))
    intervals = local_codec(maker.model).intervals(assembler.local)
    intervals[-1:] = TOTAL, 1
    stream = invalid.edited(assembler.packet("skipped", b""), write_code(intervals))
    why = "A search for a symbol that runs beyond its table."
    yield invalid.decoding("sliver-as-symbol", "ARI-2", why, maker.model, stream)
