"""Every wrong program that differs from the specification in one place.

A mutant's id is made of the code that it changes, so it survives edits elsewhere. Mutants are only
described here. They are compiled when they first run, and all the faults of a site share that code.
"""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rcfc_conformance.specification.blocks import Block, blocks, in_order
from rcfc_conformance.specification.faults import STATEMENT, Fault
from rcfc_conformance.specification.operators import Slip, slips
from rcfc_conformance.specification.sites import Site, place_of, sites_of
from rcfc_conformance.specification.spans import Span

Ranges = Mapping[Site, Sequence[Span]]
"""For each site that is reached, a span for each measure of its kind."""


@dataclass(frozen=True, eq=False)
class Mutant:
    id: str
    sentence: str
    """Such as "the sum `distance` in `cost` wraps at 48 bits, signed"."""
    block: Block
    site: Site | None
    """Where it acts. None for a slip in the heading of a function, such as a default value."""
    change: Fault | Slip

    @property
    def clause(self) -> str:
        return self.block.clause

    @property
    def is_informative(self) -> bool:
        """Whether it changes only what an error reports, which no implementation need copy."""
        return isinstance(self.change, Slip) and isinstance(self.change.statement, ast.Raise)

    def fires(self, ranges: Ranges) -> bool:
        """False if it certainly does the same as the right program, given these ranges."""
        if self.site is None:
            return True
        spans = ranges.get(self.site)
        if not spans or any(span.is_empty for span in spans):
            return False
        return isinstance(self.change, Slip) or self.change.fires(*spans)

    def __repr__(self) -> str:
        return f"<Mutant {self.id}>"


def all_mutants() -> list[Mutant]:
    return mutants_in(blocks())


def mutants_in(names: Iterable[str]) -> list[Mutant]:
    """The mutants of the definitions with these names, in the order of the specification."""
    return [mutant for block in in_order(set(names)) for mutant in _mutants_of(block)]


@cache
def _mutants_of(block: Block) -> tuple[Mutant, ...]:
    if block.is_template or not block.clause:
        return ()
    machine = (
        Mutant(f"{site.id} ~ {fault.name}", f"{site.subject} {fault.phrase}", block, site, fault)
        for site in sites_of(block)
        for fault in site.kind.faults
    )
    return (*_slipped(block), *machine)


def _slipped(block: Block) -> Iterator[Mutant]:
    statements = {site.node: site for site in sites_of(block) if site.kind is STATEMENT}
    seen = Counter[str]()
    for slip in slips(block.node):
        name = f"{block.label}: {slip.before} -> {slip.after}"
        seen[name] += 1
        number = f" #{seen[name]}" if seen[name] > 1 else ""
        sentence = f"`{slip.before}`{number} in {place_of(block)} is written `{slip.after}`"
        yield Mutant(name + number, sentence, block, statements.get(slip.statement), slip)
