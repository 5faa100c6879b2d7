"""What real machines do in place of exact integer arithmetic.

A `Kind` is a kind of step, such as a sum or a right shift, with every wrong way of taking it. Each
`Fault` says, from the ranges of a few measures of the step, whether it can act at all. The ranges
may have been seen in one run or proved for a model, so one rule both spares needless runs and sets
aside what is harmless. A fault that is said not to fire must therefore give the right value.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rcfc_conformance.specification.limits import shift_left
from rcfc_conformance.specification.spans import Gauge, Span, signed, unsigned

WIDTHS = (8, 16, 24, 32, 40, 48, 56)
LANES = (4, 8, 16, 32, 64)
CARRY_LENGTHS = (1, 2, 3, 4, 7, 8, 16, 32, 64, 128, 255, 256)

Step = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Fault:
    name: str
    phrase: str
    """Completes a sentence whose subject is the site."""
    step: Step
    """What is done in place of the right step. A class, if it has to remember something."""
    fires: Callable[..., bool] = lambda *_: True
    """Given a span for each measure of its kind, whether it can differ from the right step."""
    keeps: Span | None = None
    """For a fault that saturates or rounds: values within this are kept, and no other enters it."""


@dataclass(frozen=True, eq=False)
class Kind:
    faults: Sequence[Fault]
    measures: int
    watch: Callable[..., Step]
    """Given a gauge for each measure, the right step, which also feeds them."""
    is_call: bool = False
    """Whether the step is a helper's. Its watcher is given the helper too, and must call it, or
    the sites within the helper would seem never to be reached."""


# Values. The measure is the value.


def _single(value: float) -> int:
    return int(np.float32(value))


def _wrap(span: Span) -> Step:
    low, mask = int(span.low), int(span.high - span.low)
    return lambda value: ((value - low) & mask) + low


def _saturate(span: Span) -> Step:
    low, high = span
    return lambda value: low if value < low else high if value > high else value


def _holding(name: str, phrase: str, exact: Span, change: Step) -> Fault:
    low, high = exact

    def hold(value: Any) -> Any:
        # Whether an operator works on numbers or on lists shows only when it runs.
        return value if type(value) is not int or low <= value <= high else change(value)

    def fires(span: Span) -> bool:
        return hold(span.low) != span.low if span.low == span.high else not span.within(exact)

    return Fault(name, phrase, hold, fires, None if name.startswith("wrap") else exact)


def _holdings() -> Iterator[Fault]:
    for width in WIDTHS:
        for letter, span in (("s", signed(width)), ("u", unsigned(width))):
            bits = f"{width} bits, {'signed' if letter == 's' else 'unsigned'}"
            yield _holding(f"wrap-{letter}{width}", f"wraps at {bits}", span, _wrap(span))
            yield _holding(f"clamp-{letter}{width}", f"saturates at {bits}", span, _saturate(span))
    yield _holding("wrap-u64", "is taken as unsigned", unsigned(64), _wrap(unsigned(64)))
    yield _holding("float32", "is held in float32", Span(-(1 << 24), 1 << 24), _single)
    exact = Span(-(1 << 53), 1 << 53)
    yield _holding("float64", "is held in float64", exact, lambda value: int(float(value)))


def _watch_value(gauge: Gauge) -> Step:
    def watch(value: Any) -> Any:
        if type(value) is int and not gauge.low <= value <= gauge.high:
            gauge.note(value)
        return value

    return watch


def _throughout(step: Step, value: Any) -> Any:
    return [_throughout(step, item) for item in value] if type(value) is list else step(value)


VALUE = Kind(tuple(_holdings()), 1, _watch_value)
STORED = Kind(
    [replace(fault, step=partial(_throughout, fault.step)) for fault in VALUE.faults],
    1,
    lambda gauge: partial(_throughout, _watch_value(gauge)),
)


# Sums. The step adds one term to the total, and the measure is each partial sum.


def _adding(hold: Step) -> Step:
    return lambda total, term: hold(total + term)


def _add_in_halves(total: Any, term: Any) -> Any:
    lost = type(term) is int and ((total & 0xFFFFFFFF) + (term & 0xFFFFFFFF)) >> 32
    return total + term - (1 << 32) if lost else total + term


SUM = Kind(
    [
        *(replace(fault, step=_adding(fault.step)) for fault in VALUE.faults),
        Fault(
            "carry-32",
            "loses the carry out of its low 32 bits",
            _add_in_halves,
            lambda span: not span.within(unsigned(32)),
        ),
    ],
    1,
    lambda gauge: _adding(_watch_value(gauge)),
)


# Divisions and shifts. The measures are the operands.


def _watch_operands(right: Step) -> Callable[..., Step]:
    return lambda first, second: lambda a, b: right(first.note(a), second.note(b))


def _watch_call(*gauges: Gauge) -> Step:
    return lambda helper, *operands: helper(*map(Gauge.note, gauges, operands))


def _half_even(a: int, b: int) -> int:
    quotient, rest = divmod(2 * a + b, 2 * b)
    return quotient - (rest == 0 and quotient & 1)


def _negative(a: Span, *_: Span) -> bool:
    return a.low < 0


# For each rule: its phrase, a / b by that rule, and the rule that it equals unless a < 0.
_ROUNDINGS: dict[str, tuple[str, Step, str]] = {
    "down": ("rounds down", lambda a, b: a // b, ""),
    "up": ("rounds up", lambda a, b: -(-a // b), ""),
    "half-up": ("rounds to the nearest", lambda a, b: (2 * a + b) // (2 * b), ""),
    "half-down": ("rounds halves down", lambda a, b: -((b - 2 * a) // (2 * b)), ""),
    "half-even": ("rounds halves to even", _half_even, ""),
    "toward-zero": (
        "rounds toward zero, as C's division does",
        lambda a, b: -(-a // b) if a < 0 else a // b,
        "down",
    ),
    "half-away": (
        "rounds halves away from zero",
        lambda a, b: (2 * a + b - (a < 0)) // (2 * b),
        "half-up",
    ),
}


def _other_roundings(right: str, as_shift: bool) -> Iterator[Fault]:
    for name, (phrase, divide, twin) in _ROUNDINGS.items():
        step = partial(_by_power, divide) if as_shift else divide
        if twin == right:
            yield Fault(name, phrase, step, _negative)
        elif name != right:
            yield Fault(name, phrase, step, lambda _, b: b.high > (0 if as_shift else 1))


def _by_power(divide: Step, value: int, count: int) -> Any:
    # Every count beyond the value's own length gives the same result.
    return divide(value, 1 << min(count, value.bit_length() + 2))


def _modulo_counts(shift: Step) -> Iterator[Fault]:
    def modulo(size: int) -> Fault:
        phrase = f"takes its count modulo {size}"
        return Fault(
            f"count-{size}", phrase, lambda a, n: shift(a, n % size), lambda _, n: n.high >= size
        )

    return map(modulo, (32, 64))


SHIFT_RIGHT = Kind(
    [*_other_roundings("down", True), *_modulo_counts(lambda a, n: a >> n)],
    2,
    _watch_operands(lambda a, n: a >> n),
)
SHIFT_LEFT = Kind(tuple(_modulo_counts(shift_left)), 2, _watch_operands(shift_left))
ROUND_SHIFT = Kind(tuple(_other_roundings("half-up", True)), 2, _watch_call, is_call=True)
DIVISION = Kind(
    [
        *_other_roundings("down", False),
        Fault(
            "divide-float32",
            "is divided in float32",
            lambda a, b: math.floor(_to_single(_single(a) / _single(b))),
            lambda a, b: max(a.magnitude, b.magnitude) >= 1 << 24,
        ),
        Fault(
            "divide-float64",
            "is divided in float64",
            lambda a, b: math.floor(float(a) / float(b)),
            lambda a, b: max(a.magnitude, b.magnitude) >= 1 << 53,
        ),
    ],
    2,
    _watch_operands(lambda a, b: a // b),
)
REMAINDER = Kind(
    [
        Fault(
            "c-remainder",
            "takes the sign of its dividend, as in C",
            lambda a, b: -(-a % b) if a < 0 else a % b,
            _negative,
        )
    ],
    2,
    _watch_operands(lambda a, b: a % b),
)


# Roots and magnitudes. The measure is the operand.


def _to_single(value: float) -> float:
    return float(np.float32(value))


ROOT = Kind(
    [
        Fault("root-nearest", "rounds to the nearest", lambda x: (math.isqrt(4 * x) + 1) >> 1),
        Fault("root-up", "rounds up", lambda x: math.isqrt(x - 1) + 1 if x else 0),
        Fault(
            "root-float32",
            "is taken in float32",
            lambda x: _single(math.sqrt(_single(x))),
            lambda x: x.high >= 1 << 22,
        ),
        Fault(
            "root-float64",
            "is taken in float64",
            lambda x: int(math.sqrt(x)),
            lambda x: x.high >= 1 << 52,
        ),
    ],
    1,
    _watch_call,
    is_call=True,
)
MAGNITUDE = Kind(
    [Fault("ones-complement", "is a one's complement", lambda x: ~x if x < 0 else x, _negative)],
    1,
    lambda gauge: lambda x: abs(gauge.note(x)),
)


# Sorting. The measure is the number of items. Later parts of a key only break ties.


def _leading(key: Step) -> Step:
    return lambda item: value[0] if isinstance(value := key(item), tuple) else value


def _ties_reversed(least: int, items: Iterable[Any], key: Step) -> list[Any]:
    items = list(items)
    if len(items) <= least:
        return sorted(items, key=key)
    items.reverse()
    return sorted(items, key=_leading(key))


def _selection_sort(items: Iterable[Any], key: Step) -> list[Any]:
    items = list(items)
    keys = list(map(_leading(key), items))
    for place in range(len(items)):
        best = keys.index(min(keys[place:]), place)
        for row in (items, keys):
            row[place], row[best] = row[best], row[place]
    return items


def _watch_order(gauge: Gauge) -> Step:
    def watch(items: Iterable[Any], key: Step) -> list[Any]:
        gauge.note(len(result := sorted(items, key=key)))
        return result

    return watch


ORDER = Kind(
    [
        Fault("ties-reversed", "reverses ties", partial(_ties_reversed, 1), lambda n: n.high > 1),
        Fault(
            "unstable-over-16",
            "is unstable beyond 16 items, as library sorts are",
            partial(_ties_reversed, 16),
            lambda n: n.high > 16,
        ),
        Fault("swapping", "is unstable, as it swaps items", _selection_sort, lambda n: n.high > 2),
    ],
    1,
    _watch_order,
)


# Loops. The measures are the largest power of two that divides the length, and the length.


def _zero_like(value: Any) -> Any:
    return type(value)(map(_zero_like, value)) if isinstance(value, list | tuple) else 0


def _drop_turns(lanes: int, items: list[Any], tail: int) -> list[Any]:
    return items[:-tail]


def _repeat_turns(lanes: int, items: list[Any], tail: int) -> list[Any]:
    return items + items[-lanes:-tail] if len(items) > lanes else items


def _blank_results(lanes: int, items: list[Any], tail: int) -> list[Any]:
    return items[:-tail] + list(map(_zero_like, items[-tail:]))


def _stale_results(lanes: int, items: list[Any], tail: int) -> list[Any]:
    return items[:-tail] + items[-tail - lanes : -lanes] if len(items) > lanes else items


def _tail(name: str, phrase: str, change: Step, lanes: int) -> Fault:
    def step(items: Iterable[Any]) -> Any:
        items = list(items)
        return change(lanes, items, tail) if (tail := len(items) % lanes) else items

    least = lanes if name == "stale" else 0
    return Fault(
        f"{name}-{lanes}",
        phrase.format(lanes),
        step,
        lambda power, length: power.low < lanes and length.high > least,
    )


def _watch_length(power: Gauge, length: Gauge) -> Step:
    def watch(items: Iterable[Any]) -> list[Any]:
        items = list(items)
        if count := len(items):
            power.note(count & -count)
            length.note(count)
        return items

    return watch


def _loop(dropped: Step, stale: Step) -> Kind:
    ways = (
        ("tail", "drops what is left over after whole blocks of {}", dropped),
        ("stale", "fills its last block of {} with stale lanes of the block before", stale),
    )
    return Kind([_tail(*way, lanes) for way in ways for lanes in LANES], 2, _watch_length)


LOOP = _loop(_drop_turns, _repeat_turns)
RESULTS = _loop(_blank_results, _stale_results)


# Tables. The measure is the number of entries after the one that is read.


def _is_last(table: Any, index: Any) -> bool:
    return type(index) is int and index == len(table) - 1


def _watch_table(gauge: Gauge) -> Step:
    def watch(table: Any, index: Any) -> Any:
        if type(index) is int:
            gauge.note(len(table) - 1 - index)
        return table[index]

    return watch


TABLE = Kind(
    [
        Fault(
            "short-zero",
            "reads a table that is one entry short, and finds 0",
            lambda table, i: _zero_like(table[i]) if _is_last(table, i) else table[i],
            lambda after: after.low <= 0,
        ),
        Fault(
            "short-clamped",
            "stops one entry short of the end of its table",
            lambda table, i: table[i - 1] if _is_last(table, i) else table[i],
            lambda after: after.low <= 0,
        ),
    ],
    1,
    _watch_table,
)


# Carries through digits. The measure is the number of digits that one carry has reached.


class _Carry:
    longest: float = math.inf

    def __init__(self, gauge: Gauge | None = None) -> None:
        self.gauge, self.reached = gauge or Gauge(), 0

    def __call__(self, digit: int, carry: int, base: int) -> tuple[int, int]:
        self.reached = self.gauge.note(self.reached + 1 if carry else 0)
        if self.reached > self.longest:
            carry = 0
        if digit >= base:
            self.reached = 0
        return divmod(digit + carry, base)


def _short_carry(longest: int) -> Fault:
    step = type("ShortCarry", (_Carry,), {"longest": longest})
    phrase = f"goes back through at most {longest} digit{'s' * (longest > 1)}"
    return Fault(f"carry-{longest}", phrase, step, lambda reached: reached.high > longest)


CARRY = Kind(tuple(map(_short_carry, CARRY_LENGTHS)), 1, _Carry)

# A statement has no faults of its own. It is watched to learn whether a changed operator ever runs.
STATEMENT = Kind((), 1, lambda gauge: partial(gauge.note, 0))
