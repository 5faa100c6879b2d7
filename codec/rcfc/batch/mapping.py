"""Apply a function to files in parallel. A file that fails does not stop the others."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from rcfc.batch import workers
from rcfc.batch.workers import Workers
from rcfc.errors import InputError, StreamError
from rcfc.files import PathLike

Value = TypeVar("Value")

# Below this, starting processes costs more than it gains: decoders and kernels release the GIL.
MIN_FILES_FOR_PROCESSES = 1024
_MAX_FILES_PER_TASK = 16
_TASKS_AHEAD = 4


@dataclass(frozen=True, slots=True)
class Outcome(Generic[Value]):
    path: Path
    value: Value | None = None
    error: InputError | StreamError | None = None
    """It names the file."""

    def result(self) -> Value:
        """Return the value, or raise the error."""
        if self.error:
            raise self.error
        return cast(Value, self.value)


Task = Callable[[list[Path]], list[tuple[Any, InputError | StreamError | None]]]


def map_files(
    function: Callable[[Path], Value],
    paths: Iterable[PathLike],
    jobs: int | None = None,
    cluster: str | None = None,
) -> Generator[Outcome[Value], None, None]:
    """Yield the outcome of `function(path)` for each path, in order and in bounded memory.

    The work runs on `jobs` local workers (by default one per core), or on the Dask cluster at the
    address `cluster`, whose workers must see the same files. `function` must pickle.
    """
    files = [path if isinstance(path, Path) else Path(path) for path in paths]
    jobs = jobs or workers.core_count()
    task: Task = partial(_apply, function)
    start: Callable[[], AbstractContextManager[Workers]]
    if cluster:
        task = partial(_apply_pickled, pickle.dumps(function), Path.cwd())
        start = partial(workers.cluster, cluster)
    elif jobs > 1 and len(files) >= MIN_FILES_FOR_PROCESSES:
        task = partial(_apply_pickled, pickle.dumps(function), Path())
        start = partial(workers.processes, min(jobs, len(files)))
    else:
        start = partial(workers.threads, jobs)
    waiting = deque(files)
    while waiting:
        with start() as pool:
            suspects = yield from _run(pool, task, waiting)
        yield from _run_singly(start, task, deque(suspects))


def _run(
    pool: Workers, task: Task, waiting: deque[Path]
) -> Generator[Outcome[Any], None, list[Path]]:
    """Work through `waiting`. If a worker dies, return the files that were under way."""
    window = _TASKS_AHEAD * pool.size
    begun: deque[list[Path]] = deque()
    futures: deque[Future[Any]] = deque()
    try:
        while waiting or begun:
            while waiting and len(begun) < window:
                # Tasks shrink toward the end, so that all workers finish together.
                count = min(_MAX_FILES_PER_TASK, 1 + len(waiting) // (4 * window))
                begun.append([waiting.popleft() for _ in range(count)])
                futures.append(pool.executor.submit(task, begun[-1]))
            results = futures.popleft().result()
            for path, result in zip(begun.popleft(), results, strict=True):
                yield Outcome(path, *result)
    except pool.death:
        return [path for paths in begun for path in paths]
    return []


def _run_singly(
    start: Callable[[], AbstractContextManager[Workers]], task: Task, suspects: deque[Path]
) -> Iterator[Outcome[Any]]:
    """One file at a time, so that only a file which kills its worker again is blamed."""
    while suspects:
        with start() as pool:
            try:
                while suspects:
                    path = suspects.popleft()
                    yield Outcome(path, *pool.executor.submit(task, [path]).result()[0])
            except pool.death:
                cause = "the worker that read it crashed or ran out of memory"
                yield Outcome(path, error=InputError(f"{path}: {cause}"))


def _apply(
    function: Callable[[Path], Any], paths: list[Path]
) -> list[tuple[Any, InputError | StreamError | None]]:
    results: list[tuple[Any, InputError | StreamError | None]] = []
    for path in paths:
        try:
            results.append((function(path), None))
        except (InputError, StreamError) as error:
            results.append((None, error))
        except MemoryError:
            results.append((None, InputError(f"{path}: out of memory")))
    return results


def _apply_pickled(
    function: bytes, folder: Path, paths: list[Path]
) -> list[tuple[Any, InputError | StreamError | None]]:
    return _apply(_unpickle(function), [folder / path for path in paths])


# A worker prepares the function's model once, not for each task.
_unpickle = lru_cache(maxsize=1)(pickle.loads)
