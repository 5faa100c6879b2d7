"""Every small change to a program: one operator, comparison or constant at a time."""

import ast
import copy
from collections import Counter
from typing import NamedTuple

_OPERATORS = {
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


class Mutant(NamedTuple):
    id: str
    """"function: before -> after", which survives edits elsewhere."""
    block: int
    """Which top-level statement it replaces."""
    code: object


def compile_block(statement):
    return compile(ast.fix_missing_locations(ast.Module([statement], [])), "<spec>", "exec")


def defined_name(statement):
    return getattr(statement, "name", None) or ast.unparse(statement).split(" = ")[0]


def _changes(node):
    """(field, new value) for each mutation of one node."""
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            yield from (("op", other()) for other in _OPERATORS[type(node.op)])
        case ast.Compare():
            for place, op in enumerate(node.ops):
                for other in _OPERATORS[type(op)]:
                    yield "ops", [*node.ops[:place], other(), *node.ops[place + 1 :]]
        case ast.UnaryOp(op=ast.Not()):
            yield "operand", ast.UnaryOp(ast.Not(), copy.deepcopy(node.operand))
        case ast.UnaryOp():
            yield "op", ast.UAdd()
        case ast.Constant(value=bool()):
            yield "value", not node.value
        case ast.Constant(value=int()):
            yield from (("value", node.value + step) for step in (1, -1))
        case ast.Constant(value=str() | bytes()) if node.value:
            yield "value", node.value[:-1]
        case ast.Name(id=name) if name in _FUNCTIONS:
            yield "id", _FUNCTIONS[name]


def _nodes(node, context):
    """Each node, with the smallest expression or line around it that says which it is."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    telling = not isinstance(node, ast.Constant | ast.Name | ast.UnaryOp | ast.Slice)
    context = node if telling else context
    yield node, context
    for child in ast.iter_child_nodes(node):
        yield from _nodes(child, context)


def mutants(statements):
    seen = Counter()
    for block, statement in enumerate(statements):
        for node, context in list(_nodes(statement, statement)):
            for field, value in _changes(node):
                before, original = _line(context), getattr(node, field)
                setattr(node, field, value)
                name = f"{defined_name(statement)}: {before} -> {_line(context)}"
                code = compile_block(statement)
                setattr(node, field, original)
                seen[name] += 1
                yield Mutant(name + f" #{seen[name]}" * (seen[name] > 1), block, code)


def _line(node):
    return ast.unparse(node).partition("\n")[0]
