"""Putting cases to the specification's program and to its mutants.

A `Bench` keeps what the right program has computed, so keep one for as long as its cases are in
use. Only outputs count, as they do for an implementation: the fields of an answer, or the bare fact
of a rejection. A mutant that crashes or never ends has given a wrong answer.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.specification.blocks import needed_by
from rcfc_conformance.specification.limits import OutOfTimeError, fuel_for_mutant
from rcfc_conformance.specification.mutants import Mutant, Ranges, mutants_in
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.sites import Site

T = TypeVar("T")


class _RightRun(NamedTuple):
    answer: Fields
    fuel: int
    needed: frozenset[str]


class Bench:
    """Each `deadline` is a reading of `time.monotonic`, after which OutOfTimeError is raised."""

    def __init__(self) -> None:
        self.right = Program()
        self._runs: WeakKeyDictionary[Case, _RightRun] = WeakKeyDictionary()
        self.program = lru_cache(maxsize=2)(lambda mutant: Program(self.right, mutant))

    def answer(
        self, case: Case, mutant: Mutant | None = None, deadline: float = math.inf
    ) -> Fields:
        """The fields of the answer, or `rejected` and `bit_offset`, or for a crash `error`."""
        if mutant is None:
            return self._right_run(case, deadline).answer
        try:
            return self.run(case, lambda spec: _answer(spec, case), mutant, deadline)
        except OutOfTimeError:
            raise
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"}

    def run(
        self,
        case: Case,
        task: Callable[[Program], T],
        mutant: Mutant | None = None,
        deadline: float = math.inf,
    ) -> T:
        """Any task of about the case's size, such as one of its stages. A mutant may raise."""
        fuel = fuel_for_mutant(self._right_run(case, deadline).fuel)
        return _run(self.program(mutant) if mutant else self.right, case, task, fuel, deadline)

    def prepared(self, operation: AnyOperation, mutant: Mutant, fuel: int) -> Program:
        """A mutant for a search to call at will, until it has spent this much fuel."""
        spec = self.program(mutant)
        spec.meter.start(fuel, math.inf)
        spec.remember(operation.remembered)
        return spec

    def kills(self, case: Case, mutant: Mutant, deadline: float = math.inf) -> bool:
        if mutant.block.name not in self.needed(case, deadline):
            return False
        return outputs(self.answer(case, mutant, deadline)) != outputs(self.answer(case))

    def needed(self, case: Case, deadline: float = math.inf) -> frozenset[str]:
        """The names of the definitions that the answer may depend on."""
        return self._right_run(case, deadline).needed

    def mutants(self, cases: Iterable[Case]) -> list[Mutant]:
        """The mutants of the code that these cases run. One case of each operation is enough."""
        return mutants_in(name for case in cases for name in self.needed(case))

    def ranges(self, case: Case, sites: Iterable[Site], deadline: float = math.inf) -> Ranges:
        """What passes these sites in one run. The fewer they are, the quicker it is."""
        needed = self.needed(case, deadline)
        watched = Program(self.right, watched={s for s in sites if s.block.name in needed})
        _run(watched, case, lambda spec: _answer(spec, case), math.inf, deadline)
        return watched.ranges()

    def triggered(
        self, case: Case, mutants: Sequence[Mutant], deadline: float = math.inf
    ) -> list[Mutant]:
        """The mutants that may act on this case. All others certainly answer it rightly."""
        ranges = self.ranges(case, (mutant.site for mutant in mutants if mutant.site), deadline)
        needed = self.needed(case)
        return [m for m in mutants if m.block.name in needed and m.fires(ranges)]

    def _right_run(self, case: Case, deadline: float) -> _RightRun:
        if case not in self._runs:
            self.right.entries.clear()
            answer = _run(self.right, case, lambda spec: _answer(spec, case), math.inf, deadline)
            needed = needed_by(self.right.entries)
            self._runs[case] = _RightRun(answer, self.right.meter.spent, needed)
        return self._runs[case]


def outputs(answer: Fields) -> Fields:
    """What an implementation is held to. The code and the offset of a rejection are informative."""
    return {"rejected": True} if "rejected" in answer else answer


def _run(spec: Program, case: Case, task: Callable[[Program], T], fuel: float, end: float) -> T:
    spec.meter.start(fuel, end)
    spec.remember(case.operation.remembered)
    return task(spec)


def _answer(spec: Program, case: Case) -> Fields:
    try:
        return case.operation.follow(spec, case.request, case.model)
    except spec.StreamError as error:
        return dict(zip(("rejected", "bit_offset"), error.args, strict=True))
