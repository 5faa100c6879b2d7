"""Setting aside the mutants that no input can expose, for one model and one capacity.

A mutant is harmless only for a reason that holds for every input. That no case has killed it is
never such a reason: it then stays alive, and is reported.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rcfc_conformance.specification.abstract import abstract, number
from rcfc_conformance.specification.analysis import Analysis
from rcfc_conformance.specification.blocks import in_order, needed_by
from rcfc_conformance.specification.interpreter import NotUnderstoodError, combine
from rcfc_conformance.specification.limits import fuel_for_mutant
from rcfc_conformance.specification.mutants import Mutant, Ranges
from rcfc_conformance.specification.operators import Slip
from rcfc_conformance.specification.program import Program, contents
from rcfc_conformance.specification.rewriting import rewrite
from rcfc_conformance.specification.sites import sites_of
from rcfc_conformance.specification.spans import ANY, Span

if TYPE_CHECKING:
    from rcfc import Model
    from rcfc_conformance.protocol.operation import AnyOperation

INFORMATIVE = "It changes only the code or the offset of an error."
CANNOT_ACT = "No value that this model allows makes it act."
SAME_VALUE = "The changed expression has the same value for all that this model allows."
SAME_TABLES = "It reads the same tables from this model."


class Domain(NamedTuple):
    """All the requests that an implementation of one model can be sent."""

    model: Model
    capacity: int
    """The most descriptors in one."""


class Proof:
    def __init__(self, operations: Iterable[AnyOperation], domain: Domain, right: Program) -> None:
        self._right = right
        self.analysis: Analysis | None = Analysis(right)
        """None if some operation could not be analysed, so that no range is proved."""
        right.meter.start(math.inf, math.inf)
        try:
            for operation in operations:
                operation.explore(self.analysis, domain)
        except (NotImplementedError, NotUnderstoodError):
            self.analysis = None

    def reason(self, mutant: Mutant) -> str | None:
        """Why the mutant is harmless, if that is quick to prove."""
        if mutant.is_informative:
            return INFORMATIVE
        if self.analysis is None:
            return None
        if mutant.block.name in self._readers:
            return self._excuse(mutant) if mutant.fires(self._read_ranges) else CANNOT_ACT
        if mutant.block not in self.analysis.entered or not mutant.fires(self.analysis.ranges):
            return CANNOT_ACT
        if isinstance(mutant.change, Slip) and _keeps_value(mutant.change, self.analysis):
            return SAME_VALUE
        return self._excuse(mutant)

    def _excuse(self, mutant: Mutant) -> str | None:
        assert self.analysis
        return next((why for applies, why in self.analysis.excuses if applies(mutant)), None)

    def slow_reason(self, mutant: Mutant) -> str | None:
        """Why it is harmless, if running it on the model shows that."""
        if self.analysis is None or mutant.block.name not in self._readers:
            return None
        ours, wrong = self._read(self._right, math.inf), Program(self._right, mutant)
        try:
            theirs = self._read(wrong, fuel_for_mutant(self._right.meter.spent))
        except Exception:
            return None
        return SAME_TABLES if all(map(_serves, theirs, ours)) else None

    @cached_property
    def _readers(self) -> frozenset[str]:
        """The definitions that only read the model, and so only ever run on one input."""
        assert self.analysis
        loading = needed_by(reader for reader, _ in self.analysis.loads)
        return loading - {block.name for block in self.analysis.entered}

    @cached_property
    def _read_ranges(self) -> Ranges:
        sites = [site for block in in_order(self._readers) for site in sites_of(block)]
        self._read(watched := Program(self._right, watched=sites), math.inf)
        return watched.ranges()

    def _read(self, program: Program, fuel: float) -> list[Any]:
        assert self.analysis
        program.meter.start(fuel, math.inf)
        loaded = (program.load(reader, *arguments) for reader, arguments in self.analysis.loads)
        return [_only(self.analysis.fields_read, contents(part)) for part in loaded]


def _serves(theirs: Any, ours: Any) -> bool:
    """A section is read from its start, so more bytes after it do no harm."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(_serves(theirs.get(name), part) for name, part in ours.items())
    return bool(theirs.startswith(ours) if isinstance(theirs, bytes) else theirs == ours)


def _only(fields: set[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _only(fields, part) for name, part in value.items() if name in fields}
    return value


def _keeps_value(slip: Slip, analysis: Analysis) -> bool:
    """Whether a test is decided the same way as before, or a limit is as far out of reach."""

    def after(node: ast.AST) -> Span:
        if node is slip.node and isinstance(node, ast.Constant):
            return number(abstract(slip.value))
        return ANY if slip.node in ast.walk(node) else analysis.numbers.get(node, ANY)

    match slip.context:
        case ast.Compare(left=left, comparators=[right]) as test:
            changed = rewrite(test, lambda _, new: new)
            if slip.node is test:
                setattr(changed, slip.field, slip.value)
            before = analysis.numbers.get(test, ANY)
            same = before == combine(changed, [after(left), after(right)])
            return same and before.low == before.high
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[value, limit]):
            free, limits = after(value), after(limit) | analysis.numbers.get(limit, ANY)
            beyond = free.low >= limits.high if name == "max" else free.high <= limits.low
            return slip.node is limit and beyond
    return False
