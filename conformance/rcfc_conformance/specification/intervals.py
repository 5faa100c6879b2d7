"""Python's operators on spans of integers. Each result holds every result of the real operator."""

import ast
import math
from collections.abc import Callable

from rcfc_conformance.specification.abstract import TRUTH
from rcfc_conformance.specification.spans import ANY, EMPTY, Span

# Beyond this a bound says nothing about any machine, and would only be slow to compute.
_HUGE = 1 << 200


def operate(operator: ast.operator, a: Span, b: Span) -> Span:
    if a.is_empty or b.is_empty:
        return EMPTY
    low, high = _operate(operator, a, b)
    return Span(-math.inf if low < -_HUGE else low, math.inf if high > _HUGE else high)


def _operate(operator: ast.operator, a: Span, b: Span) -> Span:
    match operator:
        case ast.Add():
            return Span(a.low + b.low, a.high + b.high)
        case ast.Sub():
            return Span(a.low - b.high, a.high - b.low)
        case ast.Mult():
            return _corners(_times, a, b)
        case ast.LShift():
            return _corners(_times, a, _powers(b))
        case ast.RShift():
            return _corners(_floor, a, _powers(b))
        case ast.FloorDiv() if b.low >= 0:
            return _corners(_floor, a, Span(max(b.low, 1), max(b.high, 1)))
        case ast.Mod() if b.low >= 0:
            return Span(0, min(b.high - 1, a.high if a.low >= 0 else math.inf))
        case ast.BitAnd() if a.low >= 0 or b.low >= 0:
            return Span(0, min(side.high for side in (a, b) if side.low >= 0))
        case ast.BitOr() | ast.BitXor() if a.low >= 0 and b.low >= 0:
            return Span(0, _powers(bit_length(a | b)).high - 1)
    return ANY


def compare(operator: ast.cmpop, a: Span, b: Span) -> Span:
    if a.is_empty or b.is_empty:
        return TRUTH
    match operator:
        case ast.Lt():
            return Span(int(a.high < b.low), int(a.low < b.high))
        case ast.Gt():
            return compare(ast.Lt(), b, a)
        case ast.Eq():
            return Span(int(a == b and a.low == a.high), int(not (a & b).is_empty))
        case ast.LtE() | ast.GtE() | ast.NotEq():
            opposite = {ast.LtE: ast.Gt, ast.GtE: ast.Lt, ast.NotEq: ast.Eq}[type(operator)]
            return negation(compare(opposite(), a, b))
    return TRUTH


def negation(truth: Span) -> Span:
    return Span(1 - truth.high, 1 - truth.low)


def magnitude(a: Span) -> Span:
    return a if a.is_empty else Span(max(a.low, -a.high, 0), a.magnitude)


def bit_length(a: Span) -> Span:
    return _rising(int.bit_length, magnitude(a))


def root(a: Span) -> Span:
    return _rising(math.isqrt, a & Span(0, math.inf))


def _rising(function: Callable[[int], int], a: Span) -> Span:
    return a if a.is_empty else Span(*(x if x == math.inf else function(int(x)) for x in a))


def _powers(counts: Span) -> Span:
    low, high = (max(count, 0) for count in counts)
    return Span(1 << int(min(low, 200)), math.inf if high > 200 else 1 << int(high))


def _corners(function: Callable[[float, float], float], a: Span, b: Span) -> Span:
    values = [function(x, y) for x in a for y in b]
    return Span(min(values), max(values))


def _times(x: float, y: float) -> float:
    return x * y if x and y else 0


def _floor(x: float, y: float) -> float:
    if abs(x) == math.inf:
        return x
    return -(x < 0) if y == math.inf else x // y
