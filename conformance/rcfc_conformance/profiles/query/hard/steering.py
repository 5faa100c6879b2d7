"""Choosing decisions so that the arithmetic coder of ARI-1 makes long carries.

While the range straddles 2³², nobody knows whether the digits that have left will be carried into.
A writer that stays across that point emits bytes of 255, for as long as it likes. Leaving it upward
then carries through all of them, and leaving it downward lets them stand. The *length* of a carry
is the number of bytes that it changes, or would have changed: those of 255, and the one before.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.toolkit import Table, kernel

Lengths = NDArray[np.bool_]
"""A set of lengths, as a flag for each."""

UP, DOWN = 1, -1
NEVER = 2**31
"""As `least`, this follows the point to the end of the code, whose last digit then carries."""


class Decisions(NamedTuple):
    """All that a code may hold, in order."""

    starts: Table
    """Where each symbol's share starts, a row for each alphabet, filled up with the total."""
    alphabets: Table
    """The row of `starts` for each decision."""
    symbols: Table
    absent: Table
    """For a mask bit, the symbol after which `word` decisions are left out. Otherwise -1."""
    word: int


@kernel
def steer(decisions: Decisions, free: int, wanted: Lengths, least: int, way: int) -> int:
    """Change the symbols from number `free` on, to leave the point at the `wanted` lengths.

    The first is to be `least` or more. Each that is reached is cleared, and their number returned.
    """
    low, width, held, reached, place = 0, 1 << 32, 0, 0, 0
    symbols = decisions.symbols
    while place < len(symbols):
        starts, unit = decisions.starts[decisions.alphabets[place]], width >> 16
        if place >= free and low < (1 << 32) < low + (unit << 16):
            symbol = np.searchsorted(starts, ((1 << 32) - low) // unit, side="right") - 1
            is_due = max(least, 1) <= held < len(wanted) and wanted[held]
            if is_due and symbol + way >= 0 and starts[symbol + way] < (1 << 16):
                symbol += way
            symbols[place] = symbol
        symbol = symbols[place]
        low, width = low + unit * starts[symbol], unit * (starts[symbol + 1] - starts[symbol])
        while width < (1 << 24):
            digit = low >> 24
            is_left = digit > 255 if way == UP else digit < 255
            if is_left and least <= held < len(wanted) and wanted[held]:
                wanted[held], least, reached = False, 0, reached + 1
            held = held + 1 if digit == 255 else 1 + (digit == 511)
            low, width = (low & 0xFFFFFF) << 8, width << 8
        place += 1 + (decisions.word if symbol == decisions.absent[place] else 0)
    return reached


def lengths_of(lengths: Sequence[int]) -> Lengths:
    flags = np.zeros(max(lengths) + 1, np.bool_)
    flags[list(lengths)] = True
    return flags
