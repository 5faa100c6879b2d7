"""Search for a request on which an implementation and ours differ, and shrink it."""

import hashlib
import json
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

from rcfc.core.model import Model
from rcfc.errors import InputError
from rcfc_conformance.case import Case, to_record
from rcfc_conformance.cases.arbitrary import Scope, arbitrary_cases
from rcfc_conformance.drivers import Driver
from rcfc_conformance.judging import Result, judge
from rcfc_conformance.operations import OPERATIONS, supports
from rcfc_conformance.terms import LEAST_CAPACITY, PASS
from rcfc_conformance.vectors import render_vectors, stage_record

# An implementation that hangs costs a timeout for each step of shrinking.
_SHRINK_SECONDS = 30


@dataclass
class Search:
    """The fuzzing of one operation."""

    op: str
    scope: Scope
    asked: int = 0
    difference: Result | None = None
    """The smallest so far, so that an interrupted search keeps it."""

    def run(self, driver: Driver, level: str, seed: str, examples: int) -> None:
        # Each request is put once, so an implementation that is erratic cannot confuse Hypothesis.
        failures: dict[str, Result | None] = {}
        deadline = float("inf")

        def differs(case: Case) -> bool:
            nonlocal deadline
            digest = hashlib.sha256(json.dumps(to_record(case)).encode()).hexdigest()
            if digest not in failures and time.monotonic() < deadline:
                case = replace(case, id=f"{case.id}-{digest[:8]}")
                result = judge(case, driver.ask(case, digest[:16]), level)
                self.asked += 1
                failures[digest] = None if result.outcome == PASS else result
            if failure := failures.get(digest):
                self.difference = failure
                deadline = min(deadline, time.monotonic() + _SHRINK_SECONDS)
            return failure is not None

        settings = hypothesis.settings(
            max_examples=examples,
            database=None,
            deadline=None,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        cases = arbitrary_cases(self.op, self.scope)
        # Hypothesis keeps caches in the current folder unless it is given another.
        with tempfile.TemporaryDirectory(prefix="rcfc-") as home, suppress(NoSuchExample):
            set_hypothesis_home_dir(home)
            try:
                rng = random.Random(f"{seed}/{self.op}")
                differs(hypothesis.find(cases, differs, settings=settings, random=rng))
            finally:
                set_hypothesis_home_dir(None)


def plan_searches(scope: Scope, profiles: Sequence[str], required: bool) -> Iterator[Search]:
    """One for each operation. Unless `required`, a profile that no model serves is left out."""
    for profile in profiles:
        models = [model for model in scope.models if supports(model, profile)]
        if models:
            ops = (op.name for op in OPERATIONS.values() if op.profile == profile)
            yield from (Search(op, replace(scope, models=models)) for op in ops)
        elif required:
            raise InputError(f"no model under test has the tables for {profile}")


def render_differences(cases: Sequence[Case], scope: Scope, seed: str) -> dict[str, bytes]:
    """The files of a vector set that holds just these cases."""

    def model_for(case: Case) -> Model:
        # `run` puts a case without a model only to those who claim a model of its shape.
        alike = (model for model in scope.models if (model.k, model.d) == case.shape)
        return case.model or next(alike, scope.models[0])

    return render_vectors(
        f"fuzz, seed {seed}",
        {model.name: model for model in map(model_for, cases)}.values(),
        cases,
        scope.pool[:LEAST_CAPACITY],
        complete=False,
        extras={case.id: stage_record(case, True) for case in cases if case.op == "encode"},
    )
