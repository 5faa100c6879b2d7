"""Putting the cases of a plan to an implementation, on one or more drivers.

Each response goes into the record as it comes, so whatever ends a run early, the finished cases can
still be judged and reported.
"""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from queue import SimpleQueue

from rcfc import InputError
from rcfc.toolkit import PathLike
from rcfc_conformance.drivers import Driver
from rcfc_conformance.drivers.adapter import PER_FILE, SELF_TEST, Adapter
from rcfc_conformance.profiles import get_profile
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.messages import Lost, Reply, Response
from rcfc_conformance.protocol.progress import Progress, no_progress
from rcfc_conformance.protocol.terms import EXACT, FAIL, TIMED_OUT, UNSUPPORTED
from rcfc_conformance.runner.known_failures import read_known_failures
from rcfc_conformance.runner.planning import Selection, make_plan
from rcfc_conformance.runner.record import Record
from rcfc_conformance.runner.stage_sample import can_report_stages, stage_sample
from rcfc_conformance.vectors.reading import load_vectors

# An implementation that has stopped answering would otherwise take hours to fail.
_MAX_TIMEOUTS_IN_A_ROW = 5
_FAILURES_ASKED_FOR_STAGES = 12
"""For each operation."""


@contextmanager
def open_run(
    adapter: Adapter,
    selection: Selection,
    vectors: PathLike | None = None,
    known_failures: PathLike | None = None,
    jobs: int = 1,
) -> Iterator["Execution"]:
    """Start the adapter, hear its claim and plan the run. No case is asked yet."""
    vector_set = load_vectors(vectors)
    known = read_known_failures(known_failures, vector_set) if known_failures else []
    with adapter.connect(jobs, selection.profiles, list(vector_set.models)) as drivers:
        claim = drivers[0].hello()
        if adapter.way == SELF_TEST:
            # Our codec does everything, but a self-test claims only what the set can test.
            models = vector_set.models.values()
            served = (p for p in claim.profiles if any(map(get_profile(p).serves, models)))
            with_cases = {case.operation.profile for case in vector_set.cases}
            claim = replace(claim, profiles=tuple(p for p in served if p in with_cases))
        elif adapter.way == PER_FILE:
            # The user wrote the command, and so chose the limits that it implies.
            limits = dict.fromkeys([*selection.limited_to, *claim.limited_to])
            selection = replace(selection, limited_to=tuple(limits))
        plan = make_plan(vector_set, claim, selection)
        folder = None if vectors is None else str(vectors)
        yield Execution(Record(plan, adapter.subject(), known, folder), drivers)


class Execution:
    def __init__(self, record: Record, drivers: Sequence[Driver]) -> None:
        self.record, self.drivers = record, drivers
        self._idle: SimpleQueue[Driver] = SimpleQueue()
        for driver in drivers:
            self._idle.put(driver)
        self._failures_asked: Counter[str] = Counter()
        self._timeouts = 0
        self._lock = threading.Lock()

    def ask_all(self, progress: Progress = no_progress) -> None:
        """Fill in the record's responses."""
        cases, pool = self.record.plan.cases, ThreadPoolExecutor(len(self.drivers))
        # One driver stays on this thread: that is quicker, and lets a debugger into a function.
        asked = pool.map(self._record, cases) if len(self.drivers) > 1 else map(self._record, cases)
        try:
            for _ in progress(asked, len(cases), "case"):
                pass
        except BaseException:
            self._stop("The run was interrupted.")
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def ask(self, case: Case) -> Response:
        """The response to one case. What the implementation does not claim is not sent to it."""
        claim = self.record.plan.claim
        if case.operation.profile not in claim.profiles:
            return Lost(UNSUPPORTED, f"it does not claim {case.operation.profile}")
        if case.descriptor_count > claim.max_descriptors:
            return Lost(UNSUPPORTED, f"it claims only {claim.max_descriptors:,} descriptors")
        driver = self._idle.get()
        try:
            response = driver.ask(case, self.record.plan.wire_id(case))
            return self._with_stages(driver, case, response)
        finally:
            self._idle.put(driver)

    def _record(self, case: Case) -> None:
        if self.record.stopped:
            return
        try:
            response = self.ask(case)
        except InputError as error:
            if not self.record.responses:
                raise
            self._stop(f"The run could not go on: {error}.")
            return
        with self._lock:
            # Ending a run kills its processes, which is no crash of theirs.
            if not self.record.stopped:
                self.record.responses[case.id] = response
            is_late = isinstance(response, Lost) and response.outcome == TIMED_OUT
            self._timeouts = self._timeouts + 1 if is_late else 0
        if self._timeouts >= _MAX_TIMEOUTS_IN_A_ROW:
            self._stop(f"The run gave up after {_MAX_TIMEOUTS_IN_A_ROW} time-outs in a row.")

    def _stop(self, reason: str) -> None:
        with self._lock:
            self.record.stopped = self.record.stopped or reason

    def _with_stages(self, driver: Driver, case: Case, response: Response) -> Response:
        """Ask a case again, for its intermediate values. The first answer stands."""
        plan = self.record.plan
        if plan.claim.stages and isinstance(response, Reply) and self._wants_stages(case, response):
            again = driver.ask(case, plan.wire_id(case), stages=True)
            if isinstance(again, Reply):
                return replace(response, stages=again.fields.get("stages"))
        return response

    def _wants_stages(self, case: Case, reply: Reply) -> bool:
        level, name = self.record.plan.selection.level, case.operation.name
        if case.id in self._sample and (level == EXACT or not case.operation.has_levels):
            return True
        if self._failures_asked[name] >= _FAILURES_ASKED_FOR_STAGES or not can_report_stages(case):
            return False
        failed = judge(case, reply, level).outcome == FAIL
        self._failures_asked[name] += failed
        return failed

    @cached_property
    def _sample(self) -> set[str]:
        return stage_sample(self.record.plan.cases)
