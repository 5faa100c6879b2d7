"""Values that stand for every value that a variable can take.

A number is a `Span`. A list is `Items`: one value for all of its entries, and a span of lengths.
Lists and objects can be altered through any of their names, so two that may be the same are merged
for good. That loses precision and never truth. Whatever is not understood is `UNKNOWN`.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Hashable, Iterable
from functools import reduce
from typing import Any

from rcfc_conformance.specification.spans import ANY, EMPTY, Span

Value = Any
"""A `Span`, `Items`, a `Record`, a tuple of values, a string, None or `UNKNOWN`."""

UNKNOWN = object()
TRUTH = Span(0, 1)
BYTE = Span(0, 255)
COUNT = Span(0, math.inf)
# A value that has grown this often is taken to grow for ever.
_GROWTHS = 8


def exactly(number: int) -> Span:
    return Span(int(number), int(number))


class _Mergeable:
    def __init__(self) -> None:
        self._merged_into: Any = None
        self._growths = 0

    @property
    def root(self) -> Any:
        return self._merged_into.root if self._merged_into else self

    def _grown(self, old: Value, new: Value) -> Value:
        joined = join(old, new)
        self._growths += frozen(joined) != frozen(old)
        return widened(old, joined) if self._growths > _GROWTHS else joined


class Items(_Mergeable):
    """A list, bytes or any other sequence. Its length is a multiple of `step`."""

    def __init__(self, item: Value, length: Span | int, step: int = 1) -> None:
        super().__init__()
        self._item = item
        self._length = exactly(length) if isinstance(length, int) else length & COUNT
        self._step = int(self._length.low) if self._length.low == self._length.high else step

    @property
    def item(self) -> Value:
        return self.root._item

    @property
    def length(self) -> Span:
        length: Span = self.root._length
        return length

    @property
    def step(self) -> int:
        step: int = self.root._step
        return step

    def admit(self, item: Value, length: Span = EMPTY, step: int = 0) -> None:
        root = self.root
        root._item = root._grown(root._item, item)
        root._length = root._grown(root._length, length)
        root._step = math.gcd(root._step, step)


class Keyed(Items):
    """A dictionary that is made at once and never altered. Its items are its keys."""

    def __init__(self, key: Value, value: Value, length: Span) -> None:
        super().__init__(key, length)
        self.value = value


class Record(_Mergeable):
    """An object, or a dictionary whose keys are strings."""

    def __init__(self, fields: dict[str, Value], kind: ast.ClassDef | None = None) -> None:
        super().__init__()
        self._fields, self.kind = fields, kind

    @property
    def fields(self) -> dict[str, Value]:
        fields: dict[str, Value] = self.root._fields
        return fields

    def admit(self, name: str, value: Value) -> None:
        self.fields[name] = self.root._grown(self.fields.get(name, EMPTY), value)


def is_tuple(value: Value) -> bool:
    return type(value) is tuple


def abstract(value: object) -> Value:
    """What stands for one real value."""
    if isinstance(value, int):
        return exactly(value)
    if isinstance(value, list | bytes | range):
        if value and all(isinstance(item, int) for item in value):
            return Items(Span(min(value), max(value)), len(value))
        rows = [row for row in value if isinstance(row, list)]
        if not rows or len(rows) < len(value):
            return Items(join_all(map(abstract, value)), len(value))
        # Merging the rows one by one would be taken for growth without end.
        entries, lengths = abstract([entry for row in rows for entry in row]), list(map(len, rows))
        row = Items(entries.item, Span(min(lengths), max(lengths)), math.gcd(*lengths))
        return Items(row, len(rows))
    if isinstance(value, tuple):
        return tuple(map(abstract, value))
    if isinstance(value, dict) or hasattr(value, "__dict__"):
        fields = value if isinstance(value, dict) else vars(value)
        return Record({name: abstract(field) for name, field in fields.items()})
    return value if value is None or isinstance(value, str) else UNKNOWN


def join(first: Value, second: Value) -> Value:
    """What stands for either."""
    if first is second or second == EMPTY:
        return first
    if first == EMPTY:
        return second
    if first is None or second is None:
        # None is as false as 0, and any arithmetic on it fails.
        other = second if first is None else first
        return other | exactly(0) if isinstance(other, Span) else _escaped(other)
    if isinstance(first, Span) and isinstance(second, Span):
        return first | second
    if isinstance(first, Keyed) or isinstance(second, Keyed):
        return _escaped(first, second)
    if is_tuple(first) and is_tuple(second) and len(first) == len(second):
        return tuple(map(join, first, second))
    if all(is_tuple(value) or isinstance(value, Items) for value in (first, second)):
        first, second = items_of(first).root, items_of(second).root
        if first is not second:
            parts = second.item, second.length, second.step
            second._merged_into = first
            first.admit(*parts)
        return first
    if isinstance(first, Record) and isinstance(second, Record):
        if first.root is not second.root:
            fields = second.fields
            second.root._merged_into = first.root
            for name, value in fields.items():
                first.admit(name, value)
        return first
    return first if first == second else _escaped(first, second)


def _escaped(*values: Value) -> Value:
    """Once a list is lost from sight, anything may be stored in it."""
    for value in values:
        if isinstance(value, Items):
            value.admit(UNKNOWN, COUNT, 1)
        elif isinstance(value, Record):
            for name in value.fields:
                value.admit(name, UNKNOWN)
        elif is_tuple(value):
            _escaped(*value)
    return UNKNOWN


def join_all(values: Iterable[Value]) -> Value:
    return reduce(join, values, EMPTY)


def widened(old: Value, new: Value) -> Value:
    """`new`, with every end that has moved since `old` sent to infinity."""
    if isinstance(old, Span) and isinstance(new, Span) and not old.is_empty:
        low, high = (-math.inf if new.low < old.low else new.low), new.high
        return Span(low, math.inf if high > old.high else high)
    if is_tuple(old) and is_tuple(new):
        return tuple(map(widened, old, new))
    return new


def frozen(value: Value) -> Hashable:
    """A copy to compare with, which later changes leave alone."""
    if isinstance(value, Items):
        return "items", frozen(value.item), value.length, value.step
    if isinstance(value, Record):
        return "record", *((name, frozen(field)) for name, field in value.fields.items())
    result: Hashable = tuple(map(frozen, value)) if is_tuple(value) else value
    return result


def number(value: Value) -> Span:
    """The numbers that a value may be. A list is none."""
    return value if isinstance(value, Span) else ANY if value is UNKNOWN else EMPTY


def items_of(value: Value) -> Items:
    if isinstance(value, Items):
        return value
    if is_tuple(value):
        return Items(join_all(value), len(value))
    return Items(EMPTY, 0) if value == EMPTY else Items(UNKNOWN, COUNT)


def truth(value: Value) -> Span:
    if not isinstance(value, Span) or value.is_empty:
        return TRUTH
    return Span(int(value.low > 0 or value.high < 0), int(value != (0, 0)))
