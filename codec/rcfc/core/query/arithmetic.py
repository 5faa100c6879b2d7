"""The arithmetic coder (ARI-1, ARI-2).

A writer lists intervals, one row of (start, size) for each decision, and `write_code` turns them
into bytes. A reader is a kernel that threads a `State` through `target` and `advance`.
"""

import numpy as np

from rcfc.core.encoder_kernels import Integers
from rcfc.core.query.local_tables import TOTAL, TOTAL_BITS
from rcfc.errors import Fault, StreamError
from rcfc.jit import kernel

BAD_CODE = Fault("bad-code", "ARI-2")

HALF = TOTAL // 2
COST_UNIT = 1 << 12
"""Code lengths are counted in this many parts of a bit."""

_FULL_WIDTH = 1 << 32
_LEAST_WIDTH = 1 << 24
_WINDOW_BYTES = 4

State = tuple[int, int, int]
"""The code's distance from the low end of the range, the range's width, and the bytes read."""


def code_lengths(sizes: Integers) -> Integers:
    """The most that intervals of these sizes add to a code, the coder's truncation included."""
    bits = np.log2(TOTAL / sizes / (1 - TOTAL / _LEAST_WIDTH))
    lengths: Integers = np.ceil(bits * COST_UNIT).astype(np.int64)
    return lengths


def bad_code(part: str) -> StreamError:
    return BAD_CODE.at(0, f"the arithmetic code of the {part} is damaged or has the wrong length")


@kernel
def put_bit(intervals: Integers, row: int, bit: int, odds: int) -> int:
    """Write the interval of a bit that is 1 with a frequency of `odds`. Return the next row."""
    intervals[row, 0] = (TOTAL - odds) * bit
    intervals[row, 1] = odds if bit else TOTAL - odds
    return row + 1


@kernel
def put_number(intervals: Integers, row: int, number: int, width: int) -> int:
    for place in range(width - 1, -1, -1):
        row = put_bit(intervals, row, (number >> place) & 1, HALF)
    return row


@kernel
def _shift(width: int) -> int:
    """The bits of the whole bytes that bring `width` back to 2²⁴ or more, without a branch."""
    return (8 if width < _LEAST_WIDTH else 0) + (8 if width < (_LEAST_WIDTH >> 8) else 0)


@kernel
def _digits(intervals: Integers) -> Integers:
    digits = np.empty(2 * len(intervals) + 2, np.int64)
    low, width, count = 0, _FULL_WIDTH, 0
    for row in range(len(intervals)):
        unit = width >> TOTAL_BITS
        low += unit * int(intervals[row, 0])
        width = unit * int(intervals[row, 1])
        shift = _shift(width)
        # Both digits are stored, and `count` keeps those that are due.
        digits[count] = low >> 24
        digits[count + 1] = (low >> 16) & 0xFF
        count += shift >> 3
        low = (low << shift) & (_FULL_WIDTH - 1) if shift else low
        width <<= shift
    digits[count] = (low + _LEAST_WIDTH - 1) >> 24
    for place in range(count, 0, -1):
        digits[place - 1] += digits[place] >> 8
    return digits[: count + 1]


def write_code(intervals: Integers) -> bytes:
    return _digits(intervals).astype(np.uint8).tobytes()


def padded(data: bytes) -> Integers:
    """A code as the reading kernels take it. The zeros stand for all bytes beyond its end."""
    return np.frombuffer(data + bytes(_WINDOW_BYTES), np.uint8).astype(np.int64)


@kernel
def begin(code: Integers) -> State:
    return (
        int((code[0] << 24) | (code[1] << 16) | (code[2] << 8) | code[3]),
        _FULL_WIDTH,
        _WINDOW_BYTES,
    )


@kernel
def target(state: State) -> int:
    """The point that the next interval holds. TOTAL or more means that the code is invalid."""
    # The masks tell the compiler that a 32-bit division will do.
    return (state[0] & 0xFFFFFFFF) // ((state[1] >> TOTAL_BITS) & 0x1FFFF)


@kernel
def advance(code: Integers, state: State, start: int, size: int) -> State:
    value, width, position = state
    unit = width >> TOTAL_BITS
    width = unit * size
    shift = _shift(width)
    place = min(position, len(code) - 2) & 0xFFFFFFFF
    following = int((code[place] << 8) | code[place + 1])
    value = ((value - unit * start) << shift) + (following >> (16 - shift))
    return value, width << shift, position + (shift >> 3)


@kernel
def take_bit(code: Integers, state: State, odds: int) -> tuple[State, int]:
    """The next bit, or -1 where the code is invalid."""
    unit = state[1] >> TOTAL_BITS
    if state[0] >= unit * TOTAL:
        return state, -1
    bit = 0 if state[0] < unit * (TOTAL - odds) else 1
    return advance(code, state, (TOTAL - odds) * bit, odds if bit else TOTAL - odds), bit


@kernel
def take_number(code: Integers, state: State, width: int) -> tuple[State, int]:
    """The next `width` bits, or a negative number where the code is invalid."""
    number = 0
    for _ in range(width):
        state, bit = take_bit(code, state, HALF)
        number = (number << 1) | bit
    return state, number


@kernel
def is_finished(code: Integers, state: State) -> bool:
    """Whether the code ends here, with the very byte that the encoder writes."""
    return state[2] == len(code) - 1 and state[0] < _LEAST_WIDTH
