"""A process that cannot hang the runner, fill its memory or outlive it.

Each child has a mark of its own, which its descendants inherit. So ending one child ends all that
it started, and nothing that another started.
"""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from io import BufferedReader
from typing import cast
from weakref import WeakSet

from rcfc import InputError
from rcfc_conformance.drivers import crashed, reaper
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.messages import Lost
from rcfc_conformance.protocol.terms import TIMED_OUT

_POLL_SECONDS = 0.05
_LOG_BYTES = 2000


class Family:
    """Starts the processes of one run. `close` may come from any thread, and ends them all."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.variable = f"RCFC_CONFORM_{os.urandom(8).hex()}"
        self._marks = itertools.count()
        self._lock = threading.Lock()
        self._children: WeakSet[Child] = WeakSet()
        self._reaper: subprocess.Popen[bytes] | None = None
        self._closed = False

    def start(self, command: Sequence[str]) -> "Child":
        with self._lock:
            if self._closed:
                raise InputError("the run is over")
            try:
                self._reaper = self._reaper or subprocess.Popen(
                    [sys.executable, "-P", reaper.__file__, self.variable],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
                child = Child(command, self, str(next(self._marks)))
            except OSError as error:
                raise InputError(f"{command[0]}: cannot start: {error.strerror}") from error
            self._children.add(child)
            return child

    def close(self) -> None:
        with self._lock:
            self._closed = True
            children, watcher, self._reaper = list(self._children), self._reaper, None
        for child in children:
            child.kill()
        if watcher:
            reaper.kill_marked(self.variable)
            with watcher:
                watcher.kill()


class Child:
    """Reads and writes block. A watchdog ends the process at its deadline, which unblocks them."""

    def __init__(self, command: Sequence[str], family: Family, mark: str) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=os.environ | {family.variable: mark},
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout
        self._family, self._mark = family, mark
        self._deadline = float("inf")
        self._timed_out = False
        self._lock = threading.Lock()
        self._log = b""
        self._over = threading.Event()
        self._logger = threading.Thread(target=self._keep_log, daemon=True)
        self._logger.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def start_clock(self) -> None:
        self._deadline = time.monotonic() + self._family.timeout

    def stop_clock(self) -> bool:
        """Return whether the process was in time."""
        with self._lock:
            self._deadline = float("inf")
            return not self._timed_out

    def wait(self, seconds: float | None = None) -> int | None:
        """Close the input, and return the exit status unless the process goes on."""
        with suppress(OSError):
            self.input.close()
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def kill(self) -> None:
        if self._over.is_set():
            return
        self._over.set()
        with suppress(OSError):
            if sys.platform != "win32":
                os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(OSError):
            self._process.kill()
        self._process.wait()

    def release(self) -> None:
        self.kill()
        self.wait()
        self.output.close()

    def failure(self, what: str | None = None) -> Lost:
        """End the process and say what became of it: `what`, or else how it exited."""
        status = None if what else self.wait(1)
        in_time = self.stop_clock()
        self.release()
        reaper.kill_marked(self._family.variable, self._mark)
        self._logger.join(1)
        lines = self._log.decode(errors="replace").strip().splitlines()[-3:]
        log = f"; its last words: {printable(' | '.join(lines)[-300:])}" if lines else ""
        if not in_time:
            return Lost(TIMED_OUT, f"no answer in {self._family.timeout:g} s{log}")
        return crashed((what or _describe_exit(status)) + log)

    def _watch(self) -> None:
        while not self._over.wait(_POLL_SECONDS):
            with self._lock:
                self._timed_out = time.monotonic() > self._deadline
            # The descendants of a dead process could hold its pipes open for ever.
            if self._timed_out or self._process.poll() is not None:
                self.kill()
                reaper.kill_marked(self._family.variable, self._mark)

    def _keep_log(self) -> None:
        with cast(BufferedReader, self._process.stderr) as errors:
            while chunk := errors.read1():
                self._log = (self._log + chunk)[-_LOG_BYTES:]


def _describe_exit(status: int | None) -> str:
    if status is None:
        return "closed its output"
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
