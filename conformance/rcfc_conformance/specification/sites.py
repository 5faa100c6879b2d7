"""The places in the specification's code at which a machine can go wrong.

A site is found by the form of the code alone, so a new clause has its sites as soon as it is
written. To watch a site or to break it, its step is replaced by a call of a function of ours.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from rcfc_conformance.specification import faults
from rcfc_conformance.specification.blocks import Block, blocks, original_name
from rcfc_conformance.specification.faults import Kind
from rcfc_conformance.specification.rewriting import call, first_line

ANY_METHOD = "isqrt"
"""The conventions allow any exact method for it, so its own values are not an implementation's."""

Divert = Callable[[str, Any], Any]
"""Given the name of a function and a copy of the site's node, code that leaves the step to it."""
_Found = tuple[Kind, ast.AST, str, Divert]

_NOUNS = {ast.Add: "sum", ast.Sub: "difference", ast.Mult: "product", ast.FloorDiv: "quotient"}
_RULES = {
    ast.RShift: (faults.SHIFT_RIGHT, "shift"),
    ast.LShift: (faults.SHIFT_LEFT, "shift"),
    ast.FloorDiv: (faults.DIVISION, "quotient"),
    ast.Mod: (faults.REMAINDER, "remainder"),
}
_CALLS = {
    "round_shift": (faults.ROUND_SHIFT, "shift"),
    "isqrt": (faults.ROOT, "root"),
    "abs": (faults.MAGNITUDE, "magnitude"),
}


@dataclass(frozen=True, eq=False)
class Site:
    id: str
    """Such as "cost: value - mean". Steps of different kinds in one expression share it."""
    block: Block
    kind: Kind
    node: ast.AST
    subject: str
    """Such as "the sum `distance` in `cost`"."""
    divert: Divert


@cache
def sites_of(block: Block) -> tuple[Site, ...]:
    """The sites in the order in which they are diverted: those within a node come before it."""
    names: dict[ast.AST, str] = {
        node.value: first_line(node.targets[-1])
        for node in ast.walk(block.node)
        if isinstance(node, ast.Assign) and not isinstance(node.targets[-1], ast.Tuple)
    }
    found: list[_Found] = []
    for node in walk(block.node):
        if original_name(block.name) != ANY_METHOD:
            found += _steps(node)
        if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef | ast.ClassDef):
            found.append((faults.STATEMENT, node, "statement", _announce))
    sites, seen = [], Counter[tuple[Kind, str]]()
    for kind, node, noun, divert in found:
        text = first_line(node)
        seen[kind, text] += 1
        number = f" #{seen[kind, text]}" if seen[kind, text] > 1 else ""
        shown = first_line(node.target) if isinstance(node, ast.AugAssign) else text
        name = f"`{names[node]}`" if node in names else f"`{shown}`{number}"
        subject = f"the {noun} {name} in {place_of(block)}"
        sites.append(Site(f"{block.label}: {text}{number}", block, kind, node, subject, divert))
    return tuple(sites)


def all_sites() -> Iterator[Site]:
    for block in blocks().values():
        if block.clause and not block.is_template:
            yield from sites_of(block)


def place_of(block: Block) -> str:
    """Such as "`cost`" or "the second `narrow` of `selection_keys`"."""
    caller, *helpers = block.label.split("/")
    place = f"`{caller}`"
    for helper in helpers:
        name, _, number = helper.partition("-")
        ordinal = {"": "", "2": "second ", "3": "third "}.get(number, f"{number}th ")
        place = f"the {ordinal}`{name}` of {place}"
    return place


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """Children before their parent. What an error reports is informative, and is left out."""
    if not isinstance(node, ast.Raise):
        for child in ast.iter_child_nodes(node):
            yield from walk(child)
    yield node


def _steps(node: ast.AST) -> Iterator[_Found]:
    match node:
        case ast.BinOp() if _is_arithmetic(node):
            for operand in (node.left, node.right):
                if _is_input(operand, node.op):
                    yield faults.VALUE, operand, "value", call
            if rule := _RULES.get(type(node.op)):
                yield rule[0], node, rule[1], lambda name, new: call(name, new.left, new.right)
            yield faults.VALUE, node, _NOUNS.get(type(node.op), "value"), call
        case ast.UnaryOp(op=ast.USub()) if _is_arithmetic(node):
            yield faults.VALUE, node, "value", call
        case ast.AugAssign(op=ast.Add()) if _is_arithmetic(node):
            yield faults.SUM, node, "sum", _accumulate
        case ast.AugAssign() if _is_arithmetic(node):
            yield faults.VALUE, node, _NOUNS.get(type(node.op), "value"), _update
        case ast.Assign(targets=[ast.Attribute(), *_]) if _is_arithmetic(node.value, lists=True):
            if not isinstance(node.value, ast.BinOp):
                yield faults.STORED, node.value, "field", call
        case ast.Assign(
            targets=[ast.Tuple(elts=[ast.Name(id=carry), _])],
            value=ast.Call(
                func=ast.Name(id="divmod"), args=[ast.BinOp(right=ast.Name(id=added)), _]
            ),
        ) if carry == added:
            yield faults.CARRY, node.value, "carry of", _carry
        case ast.Subscript(ctx=ast.Load()) if not isinstance(node.slice, ast.Slice | ast.Constant):
            yield faults.TABLE, node, "look-up", lambda name, new: call(name, new.value, new.slice)
        case ast.For() if not isinstance(node.iter, ast.Tuple):
            yield faults.LOOP, node.iter, "loop over", call
        case ast.ListComp():
            yield faults.RESULTS, node, "loop that makes", call
        case ast.Call(func=ast.Name(id=name)):
            yield from _call_steps(original_name(name), node)


def _call_steps(function: str, node: ast.Call) -> Iterator[_Found]:
    if rule := _CALLS.get(function):
        yield rule[0], node, rule[1], _call_instead
    if function == ANY_METHOD:
        yield faults.VALUE, node, "root", call
    if function == "sorted" and node.keywords:
        yield faults.ORDER, node, "sort", _call_instead
    if function in ("sum", "min", "max", "any") and len(node.args) == 1:
        yield faults.LOOP, node, "loop of", _filter_items
    if function == "sum":
        yield faults.SUM, node, "sum", _fold


def _is_arithmetic(node: ast.AST, lists: bool = False) -> bool:
    """False where the form shows that the value is a constant, or is not a number."""
    if isinstance(node, ast.List | ast.ListComp | ast.Dict):
        return lists
    operands = [
        child for child in ast.iter_child_nodes(node) if isinstance(child, ast.List | ast.ListComp)
    ]
    return not operands and any(isinstance(part, ast.Name) for part in ast.walk(node))


def _is_input(operand: ast.expr, operator: ast.operator) -> bool:
    """Whether it is a field of a header, or goes into a multiplier, whose inputs are narrow."""
    if isinstance(operand, ast.Subscript) and isinstance(operand.slice, ast.Constant):
        return True
    multiplies = isinstance(operator, ast.Mult | ast.LShift)
    return multiplies and isinstance(operand, ast.Name | ast.Subscript)


def _announce(name: str, statement: Any) -> list[ast.stmt]:
    return [ast.Expr(call(name)), statement]


def _call_instead(name: str, node: ast.Call) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), node.args, node.keywords)


def _filter_items(name: str, node: ast.Call) -> ast.Call:
    return ast.Call(node.func, [call(name, node.args[0])], node.keywords)


def _fold(name: str, node: ast.Call) -> ast.Call:
    return call("_reduce", ast.Name(name, ast.Load()), node.args[0], ast.Constant(0))


def _carry(name: str, node: Any) -> ast.Call:
    total, base = node.args
    # If the sum is watched too, it has been wrapped in a call, and is watched all the same.
    terms = next(part for part in ast.walk(total) if isinstance(part, ast.BinOp))
    return call(name, ast.BinOp(total, ast.Sub(), terms.right), terms.right, base)


def _loaded(target: ast.expr) -> ast.expr:
    return ast.parse(ast.unparse(target), mode="eval").body


def _accumulate(name: str, node: ast.AugAssign) -> ast.Assign:
    return ast.Assign([node.target], call(name, _loaded(node.target), node.value))


def _update(name: str, node: ast.AugAssign) -> ast.Assign:
    value = ast.BinOp(_loaded(node.target), node.op, node.value)
    return ast.Assign([node.target], call(name, value))
