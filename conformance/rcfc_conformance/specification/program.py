"""One version of the specification's program: the right one, a mutant, or one that is watched.

Its functions are its attributes, as in `spec.read_stream(data, k, d)`. Plain Python is slow, so the
results of the slow functions are remembered, and a changed program takes over those of the right
one wherever its change cannot reach. Remembered results are shared, and must never be altered.
"""

from __future__ import annotations

import ast
import marshal
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial, reduce
from types import CodeType
from typing import TYPE_CHECKING, Any

from rcfc_conformance.specification.blocks import (
    Block,
    affected_by,
    blocks,
    in_order,
    needed_by,
    original_name,
)
from rcfc_conformance.specification.faults import Fault, Kind, Step
from rcfc_conformance.specification.limits import Meter, metered
from rcfc_conformance.specification.mutants import Mutant, Ranges
from rcfc_conformance.specification.operators import Slip
from rcfc_conformance.specification.rewriting import call, compiled, rewrite
from rcfc_conformance.specification.sites import ANY_METHOD, Site, sites_of
from rcfc_conformance.specification.spans import Gauge

if TYPE_CHECKING:
    from rcfc import Model

_Memory = dict[Hashable, tuple[Any, int]]
"""For each call, its result and the fuel that it took."""
_MOST_REMEMBERED = 50_000


class Program:
    def __init__(
        self,
        right: Program | None = None,
        mutant: Mutant | None = None,
        watched: Iterable[Site] = (),
    ) -> None:
        """With no arguments, the right program. Any other is made from a right one."""
        self.mutant, self.meter = mutant, Meter()
        self.entries: set[str] = set()
        """The definitions that have been asked for from outside."""
        self.right: Program = right or self
        self._memory: _Memory = {}
        self._remembered: set[str] = set()
        self._gauges = {site: [Gauge() for _ in range(site.kind.measures)] for site in watched}
        self._steps = {site: site.kind.watch(*gauges) for site, gauges in self._gauges.items()}
        changed = {}
        if mutant and isinstance(mutant.change, Slip):
            changed[mutant.block] = _slipped_code(mutant.block, mutant.change)
        elif mutant and mutant.site and isinstance(mutant.change, Fault):
            step = mutant.change.step
            self._steps[mutant.site] = step() if isinstance(step, type) else step
        for block in {site.block for site in self._steps}:
            sites = frozenset(self._steps.keys() & sites_of(block))
            changed[block] = _diverted_code(block, sites, watching=not mutant)
        self._affected = frozenset[str]().union(*(affected_by(block.name) for block in changed))
        self._changed = changed
        self._names: dict[str, Any] = self.meter.names() | {"_reduce": reduce}
        self._names |= {_step_name(site): step for site, step in self._steps.items()}

    def __getattr__(self, name: str) -> Any:
        if name not in blocks():
            raise AttributeError(name)
        self.entries.add(name)
        if name not in self._names:
            self._define(name)
        return self._names[name]

    def remember(self, functions: Iterable[str]) -> None:
        for name in set(functions) - self._remembered:
            self._remembered.add(name)
            self._start_remembering(name)

    def load(self, reader: str, *arguments: Hashable) -> Any:
        """Call a function or a class that reads a part of a model, once for each such part."""
        function = getattr(self, reader)

        def read(*arguments: Hashable) -> Any:
            ours = function(*arguments)
            if self.right is self:
                return ours
            # The very same object lets later steps find what the right program remembers.
            right = self.right._memory.get(_key(reader, arguments))
            return right[0] if right and contents(ours) == contents(right[0]) else ours

        return self._recall(reader, read, *arguments)

    def section(self, model: Model | None, tag: str) -> bytes:
        assert model
        payload: bytes = self.load("read_sections", model_file(model))[tag]
        return payload

    def step_at(self, site_id: str, kind: Kind) -> Step | None:
        """What this program does at a site, if it watches or breaks it. For short cuts."""
        found = (
            step for site, step in self._steps.items() if (site.id, site.kind) == (site_id, kind)
        )
        return next(found, None)

    def ranges(self) -> Ranges:
        """What has passed the watched sites so far."""
        return {site: [gauge.span for gauge in gauges] for site, gauges in self._gauges.items()}

    def _define(self, name: str) -> None:
        """Only what is asked for is defined, since most of a mutant's life is its making."""
        for block in in_order(needed_by([name]) - self._names.keys()):
            if original_name(block.name) == ANY_METHOD and block not in self._changed:
                self._names[block.name] = math.isqrt
            else:
                exec(self._changed.get(block) or _right_code(block), self._names)
            self._start_remembering(block.name)

    def _start_remembering(self, name: str) -> None:
        if name in self._remembered and name in self._names:
            self._names[name] = partial(self._recall, name, self._names[name])

    def _recall(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        key = _key(name, arguments)
        known = self._memory.get(key)
        if known is None and name not in self._affected:
            known = self.right._memory.get(key)
        if known:
            # Paying again makes the fuel that a case takes independent of the cases before it.
            self.meter.spend(known[1])
            return known[0]
        before = self.meter.spent
        result = function(*arguments)
        if len(self._memory) >= _MOST_REMEMBERED:
            self._memory.clear()
        self._memory[key] = result, self.meter.spent - before
        return result


@lru_cache(maxsize=32)
def model_file(model: Model) -> bytes:
    return bytes(model)


def contents(value: Any) -> Any:
    """What a reader of models made, in a form that compares by value."""
    if hasattr(value, "__dict__"):
        return {name: contents(field) for name, field in vars(value).items()}
    return value


def _key(name: str, arguments: Iterable[Any]) -> Hashable:
    # Version 2 is the last that writes equal values as equal bytes.
    return name, *(marshal.dumps(a, 2) if isinstance(a, list | dict) else a for a in arguments)


def _step_name(site: Site) -> str:
    return f"_step_{id(site)}"


def _compile(block: Block, edits: Mapping[ast.AST, Sequence[Callable[[Any], Any]]]) -> CodeType:
    def edit(original: ast.AST, new: Any) -> Any:
        return reduce(lambda node, change: change(node), edits.get(original, ()), new)

    return compiled(rewrite(rewrite([block.node], edit), lambda _, new: metered(new)))


@cache
def _right_code(block: Block) -> CodeType:
    return _compile(block, {})


@lru_cache(maxsize=1024)
def _diverted_code(block: Block, sites: frozenset[Site], watching: bool) -> CodeType:
    edits: dict[ast.AST, list[Callable[[Any], Any]]] = {}
    for site in filter(sites.__contains__, sites_of(block)):
        divert = _watch_call if watching and site.kind.is_call else site.divert
        edits.setdefault(site.node, []).append(partial(divert, _step_name(site)))
    return _compile(block, edits)


def _watch_call(name: str, node: ast.Call) -> ast.Call:
    return call(name, node.func, *node.args)


def _slipped_code(block: Block, slip: Slip) -> CodeType:
    def change(node: ast.AST) -> ast.AST:
        setattr(node, slip.field, slip.value)
        return node

    return _compile(block, {slip.node: [change]})
