"""Searching for a request on which an implementation and ours differ, and shrinking it.

Each operation is searched alone, and its smallest difference is saved as a case of a vector set,
which `run` can replay. Finding no difference is no verdict.
"""

import hashlib
import json
import random
import secrets
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

from rcfc import InputError, Model, load_model
from rcfc.toolkit import PathLike, check_vacant, new_folder
from rcfc_conformance.drivers import Driver
from rcfc_conformance.drivers.adapter import IN_PROCESS, Adapter, Target
from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.profiles.random_requests import FuzzScope, random_cases
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.progress import Progress, no_progress
from rcfc_conformance.protocol.terms import EXACT, LEAST_CAPACITY, PASS, TIMEOUT, Level, Outcome
from rcfc_conformance.runner.planning import Names, Selection, settle_scope
from rcfc_conformance.runner.record import run_command
from rcfc_conformance.vectors.reading import load_vectors
from rcfc_conformance.vectors.records import case_as_json
from rcfc_conformance.vectors.writing import models_for, render_vectors, safely_named, write_files

# An implementation that hangs costs a timeout for each step of shrinking.
_SHRINK_SECONDS = 30


@dataclass(frozen=True)
class FoundDifference:
    id: str
    outcome: Outcome
    findings: Sequence[str]


@dataclass(frozen=True)
class FuzzedOperation:
    op: str
    requests: int
    difference: FoundDifference | None


@dataclass(frozen=True)
class FuzzReport:
    seed: str
    level: Level
    models: Sequence[str]
    operations: Sequence[FuzzedOperation]
    not_judged: Sequence[str]
    """What was claimed or asked for, and could not be searched."""
    folder: str | None
    """Where the differences are, if there are any and a folder was given."""
    replay: str | None

    @property
    def differs(self) -> bool:
        return any(operation.difference for operation in self.operations)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def fuzz(
    adapter: Target,
    output: PathLike | None = None,
    *,
    profiles: Names = (),
    models: Names = (),
    level: Level = EXACT,
    seed: str | None = None,
    examples: int = 300,
    timeout: float = TIMEOUT,
    progress: Progress = no_progress,
) -> FuzzReport:
    """Try `examples` requests of each operation. `output` is made only if there is a difference."""
    if output:
        check_vacant(output)
    selection = Selection.of(profiles, models, level=level)
    seed = secrets.token_hex(8) if seed is None else str(seed)
    reached, golden = Adapter.of(adapter, timeout=timeout), load_vectors()
    available = _own_models(selection.models) or list(golden.models.values())
    with reached.connect(profiles=selection.profiles) as (driver,):
        claim = driver.hello()
        names = tuple(model.name for model in available) if selection.models else ()
        scope = settle_scope(available, claim, replace(selection, models=names))
        if not scope.profiles:
            raise InputError(" ".join(["there is nothing to search.", *scope.not_judged]))
        room = FuzzScope(
            scope.models, scope.any_shape, scope.max_descriptors, golden.pool, scope.limited_to
        )
        searches = [
            Search(
                profile, operation, replace(room, models=list(filter(profile.serves, room.models)))
            )
            for profile in map(get_profile, scope.profiles)
            for operation in profile.random
            if not any(operation in limit.omits for limit in profile.limits_among(room.limited_to))
        ]
        try:
            for search in progress(searches, len(searches), "operation"):
                search.run(driver, level, seed, examples)
        finally:
            cases = [search.difference.case for search in searches if search.difference]
            if cases and output:
                with new_folder(output) as folder:
                    write_files(folder, _render_differences(cases, room, seed))

    saved = str(output) if cases and output else None
    replay = None
    if saved and reached.way != IN_PROCESS:
        options = ["--vectors", saved, "--id", "*/fuzz-*", "--level", level]
        differing = dict.fromkeys(case.operation.profile for case in cases)
        options += [word for name in differing for word in ("--profile", name)]
        if not room.any_shape:
            options += [
                word for m in models_for(cases, room.models) for word in ("--model", m.name)
            ]
        replay = run_command(reached.subject(), options)
    return FuzzReport(
        seed,
        level,
        [model.name for model in scope.models],
        [search.summary() for search in searches],
        scope.not_judged,
        saved,
        replay,
    )


def _own_models(sources: Sequence[str]) -> list[Model]:
    golden = load_vectors().models
    models = [golden.get(source.lower()) or safely_named(load_model(source)) for source in sources]
    if len({model.name.lower() for model in models}) < len(set(models)):
        raise InputError("two of the models have the same name; rename one of the files")
    return models


@dataclass
class Search:
    """The fuzzing of one operation."""

    profile: Profile
    operation: AnyOperation
    scope: FuzzScope
    asked: int = 0
    difference: Result | None = None
    """The smallest so far, so that an interrupted search keeps it."""

    def run(self, driver: Driver, level: Level, seed: str, examples: int) -> None:
        # Each request is put once, so an implementation that is erratic cannot confuse Hypothesis.
        failures: dict[str, Result | None] = {}
        deadline = float("inf")

        def differs(case: Case) -> bool:
            nonlocal deadline
            digest = hashlib.sha256(json.dumps(case_as_json(case)).encode()).hexdigest()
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
        cases = random_cases(self.profile, self.operation, self.scope)
        # Hypothesis keeps caches in the current folder unless it is given another.
        with tempfile.TemporaryDirectory(prefix="rcfc-") as home, suppress(NoSuchExample):
            set_hypothesis_home_dir(home)
            try:
                rng = random.Random(f"{seed}/{self.operation.name}")
                differs(hypothesis.find(cases, differs, settings=settings, random=rng))
            finally:
                set_hypothesis_home_dir(None)

    def summary(self) -> FuzzedOperation:
        result = self.difference
        found = FoundDifference(result.case.id, result.outcome, result.messages) if result else None
        return FuzzedOperation(self.operation.name, self.asked, found)


def _render_differences(cases: Sequence[Case], scope: FuzzScope, seed: str) -> dict[str, bytes]:
    """The files of a vector set that holds just these cases."""
    models, pool = models_for(cases, scope.models), scope.pool[:LEAST_CAPACITY]
    return render_vectors(f"fuzz, seed {seed}", models, cases, pool, complete=False)
