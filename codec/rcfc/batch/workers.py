"""Threads, local processes or a Dask cluster, each as an `Executor`.

The caller submits tasks in the same way to all three. Local workers never outlive their parent,
however it ends.
"""

import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from threading import Thread
from typing import NamedTuple

from rcfc.errors import InputError
from rcfc.tuning import thread_limits, tune_process

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_WATCH_SECONDS = 0.2


class Workers(NamedTuple):
    executor: Executor
    size: int
    """How many tasks run at once."""
    death: tuple[type[Exception], ...] = ()
    """What a task raises if its worker died."""


@cache
def core_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    import loky

    count: int = loky.cpu_count()
    return count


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

    executor = loky.ProcessPoolExecutor(
        count, initializer=_start_worker, initargs=[os.getpid()], env=thread_limits()
    )
    try:
        yield Workers(executor, count, (loky.BrokenProcessPool,))
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with, args=[parent], daemon=True).start()
    tune_process()


def _end_with(parent: int) -> None:
    """The parent names itself, since it may be gone already. A killed one may stay a zombie."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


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
