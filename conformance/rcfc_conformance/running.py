"""Putting the cases of a record to an implementation, on one or more processes."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import Empty, SimpleQueue

from rcfc.errors import InputError
from rcfc_conformance.case import Case
from rcfc_conformance.drivers import Driver, Response
from rcfc_conformance.judging import judge
from rcfc_conformance.record import Record
from rcfc_conformance.terms import FAIL, LEAST_CAPACITY, TIMED_OUT, UNSUPPORTED

# An implementation that has stopped answering would otherwise take hours to fail.
_MAX_TIMEOUTS_IN_A_ROW = 5
_MAX_STAGE_REQUESTS = 20


def run_cases(
    record: Record,
    drivers: Sequence[Driver],
    watch: Callable[[Iterator[Case]], Iterable[Case]] = iter,
) -> None:
    """Fill in `record.responses`. Whatever ends the run early, finished responses stay."""
    work = _Work(record)
    threads = [threading.Thread(target=work.serve, args=(d,), daemon=True) for d in drivers]
    try:
        for thread in threads:
            thread.start()
        for _ in watch(work.finished(len(threads))):
            pass
    finally:
        work.stop()


class _Work:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._waiting = deque(record.cases)
        self._events: SimpleQueue[Case | BaseException | None] = SimpleQueue()
        self._stopped = False
        self._stage_requests = _MAX_STAGE_REQUESTS if record.claim.stages else 0
        self._lock = threading.Lock()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True

    def finished(self, workers: int) -> Iterator[Case]:
        while workers:
            try:
                # With a time limit, because Windows delivers Ctrl-C only between waits.
                event = self._events.get(timeout=0.2)
            except Empty:
                continue
            if isinstance(event, BaseException):
                raise event
            if event is None:
                workers -= 1
            else:
                yield event

    def serve(self, driver: Driver) -> None:
        try:
            self._ask_all(driver)
        except InputError as error:
            if self._record.responses:
                self._record.notes.append(f"The implementation could not be run again: {error}")
            else:
                self._events.put(error)
        except BaseException as error:
            self._events.put(error)
        self._events.put(None)

    def _ask_all(self, driver: Driver) -> None:
        timeouts = 0
        while case := self._next():
            response = self._ask(driver, case)
            with self._lock:
                if self._stopped:
                    return
                self._record.responses[case.id] = response
            self._events.put(case)
            self._add_stages(driver, case, response)
            timeouts = timeouts + 1 if response.outcome == TIMED_OUT else 0
            if timeouts == _MAX_TIMEOUTS_IN_A_ROW:
                self._record.notes.append(f"Gave up after {timeouts} time-outs in a row.")
                return

    def _next(self) -> Case | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting and not self._stopped else None

    def _ask(self, driver: Driver, case: Case) -> Response:
        if case.operation.profile not in self._record.claim.profiles:
            return Response(None, UNSUPPORTED, f"it does not claim {case.operation.profile}")
        return driver.ask(case, self._record.wire_id(case))

    def _add_stages(self, driver: Driver, case: Case, response: Response) -> None:
        """Ask a failed encode again, for its intermediate values. The first answer stands."""
        if (
            self._stage_requests > 0
            and case.op == "encode"
            and response.reply is not None
            and case.descriptor_count <= LEAST_CAPACITY
            and judge(case, response, self._record.level).outcome == FAIL
        ):
            self._stage_requests -= 1
            again = driver.ask(case, self._record.wire_id(case), stages=True).reply
            if again and "stages" in again:
                response.reply["stages"] = again["stages"]
