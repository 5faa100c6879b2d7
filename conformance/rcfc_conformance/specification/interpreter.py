"""Running one function of the specification on values that stand for many.

It understands the plain Python that the specification is written in, and refuses anything else
rather than guess. As it goes it tells the `Analysis` what can pass each site.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from rcfc_conformance.specification import faults, intervals, library
from rcfc_conformance.specification.abstract import (
    COUNT,
    TRUTH,
    UNKNOWN,
    Items,
    Keyed,
    Record,
    Value,
    abstract,
    exactly,
    frozen,
    is_tuple,
    items_of,
    join,
    join_all,
    number,
    truth,
    widened,
)
from rcfc_conformance.specification.blocks import Block, blocks
from rcfc_conformance.specification.rewriting import call, first_line
from rcfc_conformance.specification.sites import Site, sites_of
from rcfc_conformance.specification.spans import EMPTY, Span

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis

_Variables = dict[str, Value]
# A loop of up to this many turns is followed turn by turn, which bounds what it adds up.
_SHORT_LOOP = 32

_text = cache(first_line)


class NotUnderstoodError(Exception):
    """The code has a statement that the analysis cannot follow, so nothing is proved."""


@cache
def _sites_by_node(block: Block) -> Mapping[ast.AST, list[Site]]:
    sites: dict[ast.AST, list[Site]] = {}
    for site in sites_of(block):
        sites.setdefault(site.node, []).append(site)
    return sites


class Frame:
    """One call of one function."""

    def __init__(self, analysis: Analysis, block: Block) -> None:
        self.analysis, self.block, self.sites = analysis, block, _sites_by_node(block)
        self.returned: Value = EMPTY
        self.values: dict[ast.AST, Value] = {}

    def run(self, function: ast.FunctionDef, arguments: Iterable[Value]) -> Value:
        parameters = [argument.arg for argument in function.args.args]
        names = dict.fromkeys(parameters, UNKNOWN) | dict(zip(parameters, arguments, strict=False))
        if self.statements(function.body, names) is not None:
            self.returned = join(self.returned, None)
        return self.returned

    def statements(self, body: Iterable[ast.stmt], names: _Variables | None) -> _Variables | None:
        """The variables afterwards, or None if the end is never reached."""
        names = None if names is None else dict(names)
        for node in body:
            if names is not None:
                self.note(node, faults.STATEMENT, exactly(0))
                names = self.statement(node, names)
        return names

    def statement(self, node: ast.stmt, names: _Variables) -> _Variables | None:
        match node:
            case ast.Expr():
                self.value(node.value, names)
            case ast.Assign():
                value = self.value(node.value, names)
                for target in node.targets:
                    self.assign(target, value, names)
            case ast.AugAssign():
                self.update(node, names)
            case ast.Return():
                value = self.value(node.value, names) if node.value else None
                self.returned = join(self.returned, value)
                return None
            case ast.Raise():
                return None
            case ast.If():
                test = truth(self.value(node.test, names))
                taken = self.statements(node.body, names if test.high else None)
                return _either(taken, self.statements(node.orelse, None if test.low else names))
            case ast.While():
                return self.loop(names, math.inf, lambda inner: self.while_turn(node, inner))
            case ast.For():
                return self.for_loop(node, names)
            case ast.Try(handlers=[ast.ExceptHandler(body=[*_, ast.Raise()]) as handler]):
                self.statements(handler.body, {})
                return self.statements(node.body, names)
            case _:
                raise NotUnderstoodError(first_line(node))
        return names

    def update(self, node: ast.AugAssign, names: _Variables) -> None:
        old, operand = self.value(node.target, names), self.value(node.value, names)
        new = self.analysis.lemma(self.block, _text(node)) or library.binary(node.op, old, operand)
        if isinstance(old, Items):
            new = join(old, new)
        for kind in (faults.SUM, faults.VALUE):
            self.note(node, kind, number(new))
        self.assign(node.target, new, names)

    def assign(self, target: ast.expr, value: Value, names: _Variables) -> None:
        match target:
            case ast.Name():
                names[target.id] = value
            case ast.Tuple():
                for place, part in enumerate(target.elts):
                    self.assign(part, library.entry(value, exactly(place)), names)
            case ast.Attribute() if isinstance(owner := self.value(target.value, names), Record):
                owner.admit(target.attr, value)
            case ast.Subscript():
                owner, index = self.value(target.value, names), self.value(target.slice, names)
                if isinstance(owner, Record) and isinstance(index, str):
                    owner.admit(index, value)
                elif isinstance(owner, Items):
                    owner.admit(value)
                else:
                    raise NotUnderstoodError(first_line(target))
            case _:
                raise NotUnderstoodError(first_line(target))

    def while_turn(self, node: ast.While, names: _Variables) -> _Variables | None:
        entered = truth(self.value(node.test, names)).high
        return self.statements(node.body, names if entered else None)

    def for_loop(self, node: ast.For, names: _Variables) -> _Variables | None:
        def turn(item: Value, inner: _Variables | None) -> _Variables | None:
            if inner is not None:
                self.assign(node.target, item, inner := dict(inner))
            return self.statements(node.body, inner)

        items = self.value(node.iter, names)
        if not is_tuple(items):
            items = items_of(items)
            return self.loop(names, items.length.high, lambda inner: turn(items.item, inner))
        after: _Variables | None = names
        for item in items:
            after = turn(item, after)
        return after

    def loop(
        self, names: _Variables, turns: float, turn: Callable[[_Variables], _Variables | None]
    ) -> _Variables:
        done = 0
        while done < turns:
            before = {name: frozen(value) for name, value in names.items()}
            after = _either(names, turn(names)) or names
            if turns > _SHORT_LOOP and done > 1:
                after = {name: widened(names.get(name), value) for name, value in after.items()}
            names, done = after, done + 1
            if before == {name: frozen(value) for name, value in names.items()}:
                break
        return names

    def value(self, node: ast.expr, names: _Variables) -> Value:
        value = self.evaluate(node, names)
        if isinstance(value, Items):
            if length := self.analysis.lemma(self.block, f"len({_text(node)})"):
                value = Items(value.item, length, value.step)
        elif known := self.analysis.lemma(self.block, _text(node)):
            value = known
        self.values[node] = value
        self.analysis.numbers[node] = self.analysis.numbers.get(node, EMPTY) | number(value)
        for site in self.sites.get(node, ()):
            self.analysis.measure(site, *self.measures(site, value))
        return value

    def evaluate(self, node: ast.expr, names: _Variables) -> Value:
        match node:
            case ast.Constant():
                return abstract(node.value)
            case ast.Name():
                return names[node.id] if node.id in names else self.analysis.constant(node.id)
            case ast.Attribute():
                owner = self.value(node.value, names)
                self.analysis.fields_read.add(node.attr)
                return owner.fields.get(node.attr, UNKNOWN) if type(owner) is Record else UNKNOWN
            case ast.Subscript(slice=ast.Slice() as part):
                return self.slice(items_of(self.value(node.value, names)), part, names)
            case ast.Subscript():
                return library.entry(self.value(node.value, names), self.value(node.slice, names))
            case ast.Call():
                return self.call(node, names)
            case ast.IfExp():
                test = truth(self.value(node.test, names))
                arms = [node.body] * int(test.high) + [node.orelse] * int(not test.low)
                return join_all([self.value(arm, names) for arm in arms])
            case ast.ListComp() | ast.GeneratorExp():
                return self.comprehension(node, dict(names))
            case ast.DictComp():
                pairs = ast.ListComp(ast.Tuple([node.key, node.value]), node.generators)
                made = self.comprehension(pairs, dict(names))
                key, value = (library.entry(made.item, exactly(n)) for n in (0, 1))
                return Keyed(key, value, made.length)
            case ast.NamedExpr():
                self.assign(node.target, value := self.value(node.value, names), names)
                return value
            case ast.Lambda() | ast.SetComp() | ast.Starred():
                raise NotUnderstoodError(first_line(node))
        operands = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
        return combine(node, [self.value(operand, names) for operand in operands])

    def slice(self, items: Items, part: ast.Slice, names: _Variables) -> Items:
        lower, upper, _ = (
            number(self.value(end, names)) if end else None
            for end in (part.lower, part.upper, part.step)
        )
        if (
            lower
            and upper
            and not part.step
            and 0 <= lower.low == lower.high <= upper.low == upper.high <= items.length.low
        ):
            return Items(items.item, int(upper.low - lower.low))
        longest = upper if upper and upper.low >= 0 else COUNT
        match part.upper:
            case ast.BinOp(op=ast.Add()) as end if part.lower and lower and lower.low >= 0:
                if _text(end.left) == _text(part.lower) and longest is upper:
                    longest = number(self.values[end.right])
        shortest = 0 if part.lower or part.step else min(longest.low, items.length.low)
        return Items(items.item, Span(shortest, max(min(longest.high, items.length.high), 0)))

    def comprehension(self, node: ast.ListComp | ast.GeneratorExp, names: _Variables) -> Items:
        length, step = exactly(1), 1
        for generator in node.generators:
            items = items_of(self.value(generator.iter, names))
            if items.length.high == 0:
                return Items(EMPTY, 0)
            self.assign(generator.target, items.item, names)
            tests = [self.value(test, names) for test in generator.ifs]
            length = intervals.operate(ast.Mult(), length, items.length)
            length, step = (length | exactly(0), 1) if tests else (length, items.step)

        made: list[Value] = []

        def turn(inner: _Variables) -> _Variables:
            made.append(self.value(node.elt, inner))
            return inner

        # Making an item may change an object, as reading from a code does.
        self.loop(names, length.high, turn)
        return Items(join_all(made), length, step)

    def call(self, node: ast.Call, names: _Variables) -> Value:
        arguments = self.arguments(node, names)
        if _text(node.func) == "zip" and isinstance(node.args[0], ast.Starred):
            return library.transposed(items_of(self.values[node.args[0].value]))
        for keyword in node.keywords:
            if not isinstance(key := keyword.value, ast.Lambda):
                raise NotUnderstoodError(first_line(node))
            self.value(key.body, names | {key.args.args[0].arg: items_of(arguments[0]).item})
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value, names)
            if isinstance(owner, Record) and owner.kind:
                return self.analysis.call_method(owner, node.func.attr, arguments)
            return library.method(owner, node.func.attr, arguments)
        name = _text(node.func)
        if isinstance(node.func, ast.Name) and node.func.id in blocks():
            return self.analysis.call(node.func.id, *arguments)
        if name == "map":
            applied, items = _text(node.args[0]), items_of(arguments[1])
            if applied in blocks() or len(arguments) > 2:
                raise NotUnderstoodError(first_line(node))
            return Items(library.function(applied, [items.item]), items.length, items.step)
        return library.function(name, arguments)

    def arguments(self, node: ast.Call, names: _Variables) -> list[Value]:
        """A starred list must have a known length, unless it is all that `zip` is given."""
        arguments: list[Value] = []
        for argument in node.args:
            if not isinstance(argument, ast.Starred):
                arguments.append(self.value(argument, names))
            elif is_tuple(value := self.value(argument.value, names)):
                arguments += value
            elif _text(node.func) == "zip" and len(node.args) == 1:
                break
            elif (items := items_of(value)).length.low == items.length.high:
                arguments += [items.item] * int(items.length.high)
            else:
                raise NotUnderstoodError(first_line(node))
        return arguments

    def note(self, node: ast.AST, kind: faults.Kind, span: Span) -> None:
        for site in self.sites.get(node, ()):
            if site.kind is kind:
                self.analysis.measure(site, span)

    def measures(self, site: Site, value: Value) -> list[Span]:
        """What `faults` measures at a site whose node has just been evaluated."""
        node, kind = site.node, site.kind
        parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        operands = [self.values[part] for part in parts if part in self.values]
        if kind is faults.VALUE:
            return [number(value)]
        if kind is faults.STORED:
            while isinstance(value, Items):
                value = value.item
            return [number(value)]
        if kind is faults.SUM:
            terms = items_of(operands[0])
            partial = Span(min(1, terms.length.high), terms.length.high)
            if known := self.analysis.lemma(self.block, _text(node)):
                return [known | number(terms.item) | exactly(0)]
            return [intervals.operate(ast.Mult(), number(terms.item), partial)]
        if kind is faults.LOOP or kind is faults.RESULTS:
            items = items_of(value if site.divert is call else operands[0])
            length = items.length & Span(1, math.inf)
            return [Span(items.step & -items.step, math.inf), length]
        if kind is faults.ORDER:
            return [items_of(value).length]
        if kind is faults.TABLE:
            if isinstance(operands[1], str) or isinstance(operands[0], Record):
                return [EMPTY]
            last = intervals.operate(ast.Sub(), items_of(operands[0]).length, exactly(1))
            return [intervals.operate(ast.Sub(), last, number(operands[1]))]
        if kind is faults.CARRY:
            return [COUNT]
        return list(map(number, operands))


def combine(node: ast.expr, operands: list[Value]) -> Value:
    """The value of an operator or a display, given those of its operands."""
    match node:
        case ast.BinOp():
            value = library.binary(node.op, *operands)
            squared = isinstance(node.op, ast.Mult) and _text(node.left) == _text(node.right)
            return value & COUNT if squared and isinstance(value, Span) else value
        case ast.UnaryOp(op=ast.Not()):
            return intervals.negation(truth(operands[0]))
        case ast.UnaryOp(op=ast.USub() | ast.Invert()):
            origin = exactly(-isinstance(node.op, ast.Invert))
            return intervals.operate(ast.Sub(), origin, number(operands[0]))
        case ast.Compare(ops=[operator]):
            return intervals.compare(operator, *map(number, operands))
        case ast.Compare():
            return TRUTH
        case ast.BoolOp():
            return join_all(operands)
        case ast.Tuple():
            return tuple(operands)
        case ast.List():
            return Items(join_all(operands), len(operands))
        case ast.Dict() if all(isinstance(key, str) for key in operands[: len(node.keys)]):
            return Record(dict(zip(operands, operands[len(node.keys) :], strict=False)))
    return UNKNOWN


def _either(first: _Variables | None, second: _Variables | None) -> _Variables | None:
    if first is None or second is None:
        return second if first is None else first
    return {name: join(first.get(name, EMPTY), second.get(name, EMPTY)) for name in first | second}
