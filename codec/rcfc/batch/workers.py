"""Threads, local processes or a Dask cluster, each as an `Executor`."""

import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import NamedTuple

from rcfc.errors import InputError
from rcfc.tuning import ONE_THREAD, tune_process

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Workers(NamedTuple):
    executor: Executor
    size: int
    """How many tasks run at once."""
    death: tuple[type[Exception], ...] = ()
    """What a task raises if its worker died."""


def core_count() -> int:
    """The cores that this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def threads(count: int) -> Iterator[Workers]:
    executor = ThreadPoolExecutor(count)
    try:
        yield Workers(executor, count)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def processes(count: int) -> Iterator[Workers]:
    """Fresh interpreters. Unlike those of `multiprocessing`, they do not rerun the main script."""
    import loky

    executor = loky.ProcessPoolExecutor(count, initializer=_start_worker, env=ONE_THREAD)
    try:
        yield Workers(executor, count, (loky.BrokenProcessPool,))
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    from threading import Thread

    import psutil

    def watch(parent: psutil.Process | None) -> None:
        if parent:
            parent.wait()
            os._exit(1)

    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, args=[psutil.Process().parent()], daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """The workers of the Dask scheduler at `address`, which reruns the tasks of a lost worker."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError(
            "a cluster needs Dask, the `cluster` extra: pip install 'dask[distributed]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: no workers; start some with `dask worker`") from None
        size = sum(client.nthreads().values())
        try:
            yield Workers(client.get_executor(pure=False), size, (distributed.KilledWorker,))
        except distributed.KilledWorker as error:
            raise InputError(f"{address}: workers keep dying on the same task") from error
        except _lost_connection() as error:
            raise InputError(f"{address}: the cluster stopped answering") from error


def _lost_connection() -> tuple[type[BaseException], ...]:
    import asyncio
    import concurrent.futures

    from distributed.client import ClosedClientError

    return ClosedClientError, asyncio.CancelledError, concurrent.futures.CancelledError
