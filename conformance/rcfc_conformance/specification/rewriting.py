"""Making changed copies of syntax trees. The trees of the specification are never altered."""

import ast
import re
from collections.abc import Callable
from types import CodeType
from typing import Any

from rcfc_conformance.specification.blocks import COPY

_COPY_SUFFIX = re.compile(rf"(?<=[a-z]){COPY}[a-z]\w*")

Edit = Callable[[Any], Any]
"""Takes a copy of a node, which it may alter, and gives the node or statements to put there."""


def call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])


def rewrite(node: Any, edit: Callable[[ast.AST, Any], Any]) -> Any:
    """Copy a tree from the leaves up. `edit` gets each node and its copy, as an `Edit` does."""
    if isinstance(node, list):
        parts = [rewrite(item, edit) for item in node]
        return [item for part in parts for item in (part if isinstance(part, list) else [part])]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: rewrite(value, edit) for name, value in ast.iter_fields(node)}
    return edit(node, type(node)(**fields))


def compiled(statements: list[ast.stmt]) -> CodeType:
    return compile(ast.fix_missing_locations(ast.Module(statements, [])), "<specification>", "exec")


def first_line(node: ast.AST) -> str:
    """The node as the specification writes it, with no trace of the copies of helpers."""
    return _COPY_SUFFIX.sub("", ast.unparse(node).partition("\n")[0])
