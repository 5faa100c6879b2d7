"""Proving the range of every value in the specification's code, for one model.

The code is run on ranges in place of numbers, with the model's real tables. Both arms of a test are
taken unless the ranges decide it, and a loop is repeated until its ranges stop growing. What comes
out holds for every input.

Ranges forget how values depend on each other: a cost less the least cost seems able to be negative,
and a running sum to grow for ever. A profile supplies such facts as lemmas, each with its argument
beside it. A missing lemma only leaves more mutants to be killed. A false one would hide a mutant,
so the tests hold every proved range against what real cases reach.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

from rcfc_conformance.specification import intervals
from rcfc_conformance.specification.abstract import (
    UNKNOWN,
    Record,
    Value,
    abstract,
    exactly,
    number,
)
from rcfc_conformance.specification.blocks import Block, blocks, in_order, needed_by, original_name
from rcfc_conformance.specification.interpreter import Frame
from rcfc_conformance.specification.mutants import Mutant, Ranges
from rcfc_conformance.specification.program import Program, model_file
from rcfc_conformance.specification.sites import ANY_METHOD, Site, sites_of
from rcfc_conformance.specification.spans import ANY, EMPTY, Span

if TYPE_CHECKING:
    from rcfc import Model


class Analysis:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.entered: set[Block] = set()
        self.loads: dict[tuple[str, tuple[Hashable, ...]], None] = {}
        self.fields_read: set[str] = set()
        self.numbers: dict[ast.AST, Span] = {}
        """For each expression that is reached, the numbers that it can give."""
        self.excuses: list[tuple[Callable[[Mutant], bool], str]] = []
        self.unused_lemmas: set[str] = set()
        self._lemmas: dict[str, Span] = {}
        self._measures: dict[Site, list[Span]] = {}

    def assume(self, lemmas: Mapping[str, Span]) -> None:
        """Take ranges as known in the calls that follow.

        A key is like "cost: value - mean": a function or the label of a helper's copy, and any of
        its expressions or `+=` statements. "to_number: len(bits)" bounds the length of `bits`.
        """
        self._lemmas |= lemmas
        self.unused_lemmas |= lemmas.keys()

    def excuse(self, reason: str, applies: Callable[[Mutant], bool]) -> None:
        """Set aside mutants that do change a value, by an argument that no output depends on it."""
        self.excuses.append((applies, reason))

    def load(self, reader: str, *arguments: Hashable) -> Value:
        """As `Program.load`."""
        self.loads[reader, arguments] = None
        return abstract(self._program.load(reader, *arguments))

    def section(self, model: Model | None, tag: str) -> bytes:
        assert model
        self.loads["read_sections", (model_file(model),)] = None
        self.fields_read.add(tag)
        return self._program.section(model, tag)

    def call(self, name: str, *arguments: Value) -> Value:
        """Run a function or a class of the specification on values from `abstract`."""
        block = blocks()[name]
        self.entered.add(block)
        if original_name(name) == ANY_METHOD:
            for site in sites_of(block):
                self.measure(site, exactly(0))
            return intervals.root(number(arguments[0]))
        if isinstance(block.node, ast.ClassDef):
            made = Record({}, block.node)
            self.call_method(made, "__init__", arguments)
            return made
        assert isinstance(block.node, ast.FunctionDef)
        return Frame(self, block).run(block.node, arguments)

    def call_method(self, owner: Record, name: str, arguments: Iterable[Value]) -> Value:
        assert owner.kind
        for node in owner.kind.body:
            if isinstance(node, ast.FunctionDef) and node.name == name:
                return Frame(self, blocks()[owner.kind.name]).run(node, (owner, *arguments))
        return UNKNOWN

    def constant(self, name: str) -> Value:
        if name not in blocks() or not isinstance(blocks()[name].node, ast.Assign):
            return UNKNOWN
        # A constant may be made of others.
        for block in in_order(needed_by([name])):
            self.entered.add(block)
            for site in sites_of(block):
                self.measure(site, *[ANY] * site.kind.measures)
        return abstract(getattr(self._program, name))

    def lemma(self, block: Block, text: str) -> Span | None:
        for key in (f"{block.label}: {text}", f"{original_name(block.name)}: {text}"):
            if key in self._lemmas:
                self.unused_lemmas.discard(key)
                return self._lemmas[key]
        return None

    def measure(self, site: Site, *spans: Span) -> None:
        before = self._measures.get(site, [EMPTY] * len(spans))
        self._measures[site] = [old | new for old, new in zip(before, spans, strict=True)]

    @property
    def ranges(self) -> Ranges:
        return self._measures
