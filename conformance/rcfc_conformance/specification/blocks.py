"""The specification's program as a list of definitions, each with its clause.

An implementation writes `round_shift` out wherever it needs it, and gets it wrong in one of those
places. So each call of a helper is given a copy of its own, which counts under the caller's clause.
A helper is a function of the conventions, or one that its own clause calls more than once.
"""

import ast
import copy
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from rcfc_conformance.specification.text import listings

COPY = "__"
"""Parts the name of a helper from the place that its copy serves."""


@dataclass(frozen=True, eq=False)
class Block:
    """One function, class or constant."""

    node: ast.stmt
    clause: str
    label: str
    """Its name, or for a copy of a helper something like "project/round_shift"."""
    is_template: bool = False
    """Whether it is a helper, which the program itself reaches only through copies."""

    @cached_property
    def name(self) -> str:
        return _defined_name(self.node)

    @cached_property
    def uses(self) -> frozenset[str]:
        return frozenset(node.id for node in ast.walk(self.node) if isinstance(node, ast.Name))


@cache
def blocks() -> Mapping[str, Block]:
    """Every definition by its name, in an order in which they can be executed."""
    written = [
        Block(node, listing.clause, _defined_name(node))
        for listing in listings()
        for node in ast.parse(listing.code).body
    ]
    helpers = {block.name: block for block in written if _is_helper(block, written)}
    result = [Block(helper.node, helper.clause, name, True) for name, helper in helpers.items()]
    for block in written:
        if block.name not in helpers:
            result += _with_copies(block, helpers)
    return {block.name: block for block in result}


def in_order(names: Collection[str]) -> list[Block]:
    return [block for name, block in blocks().items() if name in names]


def clause_of(function: str) -> str:
    """The clause that defines a function or a class. Empty for those of the conventions."""
    return blocks()[function].clause


def original_name(name: str) -> str:
    return name.partition(COPY)[0]


def needed_by(names: Iterable[str]) -> frozenset[str]:
    """These definitions, and all that they use."""
    return frozenset().union(*map(_needed_by, names))


@cache
def affected_by(name: str) -> frozenset[str]:
    """The definitions whose behaviour depends on this one."""
    return frozenset(other for other in blocks() if name in _needed_by(other))


@cache
def _needed_by(name: str) -> frozenset[str]:
    found, waiting = set(), {name}
    while waiting:
        found.add(current := waiting.pop())
        waiting |= (blocks()[current].uses & blocks().keys()) - found
    return frozenset(found)


def _defined_name(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    assert isinstance(node, ast.Assign), "the specification only defines things"
    assert isinstance(node.targets[0], ast.Name), "a constant has a line of its own"
    return node.targets[0].id


def _called(node: ast.AST) -> list[ast.Name]:
    calls = (call.func for call in ast.walk(node) if isinstance(call, ast.Call))
    names = [function for function in calls if isinstance(function, ast.Name)]
    return sorted(names, key=lambda name: (name.lineno, name.col_offset))


def _is_helper(block: Block, written: list[Block]) -> bool:
    if not isinstance(block.node, ast.FunctionDef):
        return False
    own = (other for other in written if other.clause == block.clause and other is not block)
    calls = [name for other in own for name in _called(other.node) if name.id == block.name]
    return not block.clause or len(calls) > 1


def _with_copies(block: Block, helpers: Mapping[str, Block]) -> Iterator[Block]:
    node, seen = copy.deepcopy(block.node), Counter[str]()
    for call in _called(node):
        if helper := helpers.get(call.id):
            seen[helper.name] += 1
            number = f"-{seen[helper.name]}" if seen[helper.name] > 1 else ""
            own = copy.copy(helper.node)
            assert isinstance(own, ast.FunctionDef)
            call.id = own.name = f"{helper.name}{COPY}{block.name}_{seen[helper.name]}"
            label = f"{block.label}/{helper.name}{number}"
            yield from _with_copies(Block(own, block.clause, label), helpers)
    yield Block(node, block.clause, block.label)
