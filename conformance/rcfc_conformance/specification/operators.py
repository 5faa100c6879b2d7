"""Every slip of the pen in a definition: one operator, comparison or constant at a time."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from rcfc_conformance.specification.rewriting import first_line

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult, ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.BitXor: [ast.BitOr, ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "abs": "int"}


class Slip(NamedTuple):
    statement: ast.AST
    """The innermost statement around the node."""
    context: ast.AST
    """The smallest expression or line around it that says which it is."""
    node: ast.AST
    field: str
    value: object
    before: str
    after: str


def slips(definition: ast.stmt) -> Iterator[Slip]:
    for node, context, statement in _nodes(definition, definition, definition):
        for field, value in _changes(node):
            before, original = first_line(context), getattr(node, field)
            setattr(node, field, value)
            after = first_line(context)
            setattr(node, field, original)
            yield Slip(statement, context, node, field, value, before, after)


def _changes(node: ast.AST) -> Iterator[tuple[str, object]]:
    """(field, new value) for each mutation of one node."""
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            yield from (("op", other()) for other in _OPERATORS.get(type(node.op), []))
        case ast.Compare():
            for place, op in enumerate(node.ops):
                for other in _OPERATORS[type(op)]:
                    yield "ops", [*node.ops[:place], other(), *node.ops[place + 1 :]]
        case ast.UnaryOp(op=ast.Not()):
            yield "operand", ast.UnaryOp(ast.Not(), node.operand)
        case ast.UnaryOp():
            yield "op", ast.UAdd()
        case ast.Constant(value=bool(truth)):
            yield "value", not truth
        case ast.Constant(value=int(number)):
            yield from (("value", number + step) for step in (1, -1))
        case ast.Constant(value=str(text) | bytes(text)) if text:
            yield "value", text[:-1]
        case ast.Name(id=name) if name in _FUNCTIONS:
            yield "id", _FUNCTIONS[name]


def _nodes(node: ast.AST, context: ast.AST, statement: ast.AST) -> Iterator[tuple[ast.AST, ...]]:
    """Each node, with its context and its statement."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    telling = not isinstance(node, ast.Constant | ast.Name | ast.UnaryOp | ast.Slice)
    context = node if telling else context
    statement = node if isinstance(node, ast.stmt) else statement
    yield node, context, statement
    for child in ast.iter_child_nodes(node):
        yield from _nodes(child, context, statement)
