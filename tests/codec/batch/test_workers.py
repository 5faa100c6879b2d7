import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from rcfc.batch import workers

PARENT = """
import sys, time
from rcfc.batch import workers
with workers.processes(2) as pool:
    pool.executor.submit(time.sleep, 60)
    if sys.argv[1] == "working":
        pool.executor.submit(int).result()
    print(flush=True)
    time.sleep(60)
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("moment", ["starting", "working"])
def test_workers_end_when_their_parent_is_killed_and_not_yet_reaped(moment):
    line = [sys.executable, "-c", PARENT, moment]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
        deadline = time.monotonic() + 30
        while (alive := list(filter(is_alive, children))) and time.monotonic() < deadline:
            time.sleep(0.05)
        for child in alive:
            child.kill()
    assert len(children) >= 2 and not alive


def test_the_core_count_is_the_one_that_heeds_a_containers_quota(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _: 3)
    assert workers.core_count.__wrapped__() == 3
