"""The run behind a pytest session: planned at collection, and asked one case for each test.

Collection hears the adapter's claim and asks nothing more. As in any run, what was claimed or asked
for and has no case must not pass in silence, so it becomes a failing test named `scope`. At the
interoperable level each measurement is one test, which asks all of its cases.
"""

import pkgutil
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import pytest

from rcfc import Error, InputError
from rcfc_conformance.drivers.adapter import Adapter
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.measures import Trial
from rcfc_conformance.protocol.terms import EXACT, INTEROPERABLE, PASS, REJECT_STATUS, TIMEOUT
from rcfc_conformance.runner.execution import Execution, open_run
from rcfc_conformance.runner.planning import Selection, matching
from rcfc_conformance.runner.verdict import shortfalls, unplanned


@dataclass(frozen=True, repr=False)
class CaseUnderTest:
    id: str
    case: Case | None = None
    _execution: Execution | None = None
    _complaint: str = ""
    _trial: Trial | None = None

    def check(self) -> None:
        """Put the case to the adapter. The test fails unless the answer is right."""
        __tracebackhide__ = True
        if self._trial and self._execution:
            # It asks its cases itself, since other tests may run in other processes, or not at all.
            ask = self._execution.ask
            results = [judge(case, ask(case), INTEROPERABLE) for case in self._trial.cases]
            measurement = self._trial.take(results)
            wrong = [f"{r.case.id}: {r.messages[0]}" for r in results if r.outcome != PASS]
            if wrong or measurement.outcome != PASS:
                seed = f"seed: {self._trial.seed}"
                pytest.fail("\n".join([*wrong, str(measurement), seed]), pytrace=False)
            return
        if not (self.case and self._execution):
            pytest.fail(self._complaint, pytrace=False)
        record = self._execution.record
        result = judge(self.case, self._execution.ask(self.case), record.plan.selection.level)
        if result.outcome != PASS:
            lines = [
                *result.messages,
                f"outcome: {result.outcome}",
                f"the case looks for: {self.case.looks_for}",
                f"rerun: {record.rerun_command(self.case)}",
            ]
            pytest.fail("\n".join(lines), pytrace=False)

    def __repr__(self) -> str:
        return f"<RCFC case {self.id}>"


class Session:
    def __init__(self, settings: Mapping[str, Any], seed: str) -> None:
        self._stack = ExitStack()
        self._execution: Execution | None = None
        try:
            self._execution = self._open(settings, seed)
        except (Error, ValueError) as error:
            self._complaints = [f"The RCFC cases cannot be run: {error}"]
        else:
            plan = self._execution.record.plan
            self._complaints = [*shortfalls(plan), *unplanned(plan)]

    def _open(self, settings: Mapping[str, Any], seed: str) -> Execution:
        command, function = settings["rcfc_adapter"], settings["rcfc_function"]
        if bool(command) == bool(function):
            raise InputError("give either --rcfc-adapter COMMAND or --rcfc-function MODULE:NAME")
        try:
            target = command or pkgutil.resolve_name(function)
        except (AttributeError, ImportError) as error:
            raise InputError(f"{function}: {error}") from error
        adapter = Adapter.of(
            target,
            settings["rcfc_per_file"],
            float(settings["rcfc_timeout"] or TIMEOUT),
            int(settings["rcfc_reject_status"] or REJECT_STATUS),
        )
        capacity = settings["rcfc_max_descriptors"]
        selection = Selection.of(
            settings["rcfc_profile"],
            settings["rcfc_model"],
            int(capacity) if capacity else None,
            settings["rcfc_level"] or EXACT,
            seed=settings["rcfc_seed"] or seed,
        )
        vectors, known = (
            settings[name] or None for name in ("rcfc_vectors", "rcfc_known_failures")
        )
        return self._stack.enter_context(open_run(adapter, selection, vectors, known))

    def parameters(self) -> list[Any]:
        parameters = []
        if self._complaints:
            scope = CaseUnderTest("scope", _complaint=" ".join(self._complaints))
            parameters.append(pytest.param(scope, id=scope.id))
        if not self._execution:
            return parameters
        record = self._execution.record
        cases, trials = record.plan.cases, record.plan.trials
        ids = {case.id.lower() for case in cases} | {trial.id.lower() for trial in trials}
        known = {found for pattern in record.known_failures for found in matching(pattern, ids)}
        measured = {case for trial in trials for case in trial.cases}
        for case in (case for case in cases if case not in measured):
            # A pattern may list cases that pass, so only an exact id must keep failing.
            is_exact = case.id.lower() in record.known_failures and not case.fresh
            expected = pytest.mark.xfail(reason="a known failure", strict=is_exact)
            marks = [expected] if case.id.lower() in known else []
            under_test = CaseUnderTest(case.id, case, self._execution)
            parameters.append(pytest.param(under_test, id=case.id, marks=marks))
        for trial in trials:
            listed = known & {trial.id.lower(), *(case.id.lower() for case in trial.cases)}
            marks = [pytest.mark.xfail(reason="a known failure")] if listed else []
            under_test = CaseUnderTest(trial.id, None, self._execution, _trial=trial)
            parameters.append(pytest.param(under_test, id=trial.id, marks=marks))
        return parameters

    def close(self) -> None:
        self._stack.close()
