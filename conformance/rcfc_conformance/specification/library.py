"""Python's built-in functions and methods, on values that stand for many.

Only what the specification uses is here. Anything else gives `UNKNOWN`, which proves nothing.
"""

import ast
import math

from rcfc_conformance.specification import intervals
from rcfc_conformance.specification.abstract import (
    COUNT,
    TRUTH,
    UNKNOWN,
    Items,
    Keyed,
    Record,
    Value,
    exactly,
    is_tuple,
    items_of,
    join,
    join_all,
    number,
)
from rcfc_conformance.specification.intervals import operate
from rcfc_conformance.specification.spans import ANY, Span


def function(name: str, arguments: list[Value]) -> Value:
    match name, arguments:
        case "abs", [x]:
            return intervals.magnitude(number(x))
        case "int", [x]:
            return number(x)
        case "isinstance", [Span() | Items() as x, _]:
            # The specification only ever asks whether something is a number.
            return exactly(isinstance(x, Span))
        case "any" | "all" | "bool" | "isinstance", _:
            return TRUTH
        case "len", [items]:
            return items_of(items).length
        case "sum", [items]:
            return operate(ast.Mult(), number(items_of(items).item), items_of(items).length)
        case "min" | "max", [items]:
            return items_of(items).item
        case "min" | "max", _:
            pick = min if name == "min" else max
            return Span(*(pick(ends) for ends in zip(*map(number, arguments), strict=True)))
        case "divmod", [a, b]:
            return tuple(operate(op, number(a), number(b)) for op in (ast.FloorDiv(), ast.Mod()))
        case "range", _:
            return _range(*map(number, arguments))
        case "list" | "tuple" | "sorted" | "reversed" | "bytes", [Items() as items]:
            return Items(items.item, items.length, items.step)
        case "set", [Items() as items]:
            return Items(items.item, items.length | exactly(0))
        case "enumerate", [items]:
            items = items_of(items)
            return Items((Span(0, items.length.high - 1), items.item), items.length, items.step)
        case "zip", _:
            rows = list(map(items_of, arguments))
            length = Span(min(r.length.low for r in rows), min(r.length.high for r in rows))
            return Items(tuple(row.item for row in rows), length, math.gcd(*(r.step for r in rows)))
    return UNKNOWN


def transposed(rows: Items) -> Items:
    """What `zip(*rows)` gives."""
    row = items_of(rows.item)
    length = row.length if rows.length.low else row.length | exactly(0)
    return Items(Items(row.item, rows.length, rows.step), length, row.step)


def method(owner: Value, name: str, arguments: list[Value]) -> Value:
    match owner, name:
        case _, "bit_length":
            return intervals.bit_length(number(owner))
        case Items(), "append" | "insert":
            owner.admit(arguments[-1], Span(owner.length.low, math.inf), 1)
            return None
        case Items(), "index" | "count":
            return Span(0, owner.length.high - (name == "index"))
        case Record(), "items":
            return tuple(owner.fields.items())
    for value in (owner, *arguments):
        join(value, UNKNOWN)
    return UNKNOWN


def binary(operator: ast.operator, a: Value, b: Value) -> Value:
    match operator, a, b:
        case _, Span(), Span():
            return operate(operator, a, b)
        case ast.Add(), Items(), Items():
            length = operate(operator, a.length, b.length)
            return Items(join(a.item, b.item), length, math.gcd(a.step, b.step))
        case ast.Mult(), Items(), Span():
            return Items(a.item, operate(operator, a.length, b | exactly(0) if b.low < 0 else b))
        case ast.BitOr(), Record(), Record():
            return Record(a.fields | b.fields)
        case ast.Mod() | ast.BitAnd(), _, Span():
            return operate(operator, ANY, b)
    return UNKNOWN


def entry(owner: Value, index: Value) -> Value:
    if isinstance(owner, Keyed):
        return owner.value
    if isinstance(owner, Record):
        known = isinstance(index, str) and index in owner.fields
        return owner.fields[index] if known else join_all(list(owner.fields.values()))
    if is_tuple(owner) and index in map(exactly, range(len(owner))):
        return owner[index.low]
    return items_of(owner).item


def _range(*bounds: Span) -> Items:
    if all(bound.low == bound.high for bound in bounds):
        numbers = range(*(int(bound.low) for bound in bounds))
        ends = [numbers[0], numbers[-1]] if numbers else []
        return Items(join_all(map(exactly, ends)), len(numbers))
    start, stop, step = (exactly(0), *bounds, exactly(1))[len(bounds) > 1 :][:3]
    if step.low < 1:
        return Items(start | stop, COUNT)
    distance = operate(
        ast.Add(), operate(ast.Sub(), stop, start), Span(step.low - 1, step.high - 1)
    )
    length = operate(ast.FloorDiv(), distance, step)
    return Items(Span(start.low, stop.high - 1), Span(max(length.low, 0), max(length.high, 0)))
