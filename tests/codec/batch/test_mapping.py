import os
import threading
from pathlib import Path

import pytest

import rcfc
from rcfc.batch import map_files
from rcfc.batch.mapping import MIN_FILES_FOR_PROCESSES


def square(path):
    if path.name == "3":
        raise rcfc.InputError(f"{path}: bad")
    return int(path.name) ** 2, os.getpid()


def crash_on_40(path):
    return os._exit(1) if path.name == "40" else int(path.name)


@pytest.mark.parametrize("count", [9, MIN_FILES_FOR_PROCESSES])
def test_outcomes_come_in_order_and_a_failure_stops_nothing(count):
    outcomes = list(map_files(square, map(str, range(count)), jobs=2))
    assert [outcome.path for outcome in outcomes] == [Path(str(n)) for n in range(count)]
    with pytest.raises(rcfc.InputError, match=r"^3: bad"):
        outcomes.pop(3).result()
    squares, processes = zip(*(outcome.result() for outcome in outcomes), strict=True)
    assert list(squares) == [n * n for n in range(count) if n != 3]
    assert (os.getpid() in processes) == (count == 9)


def test_only_the_file_that_crashes_a_worker_fails():
    outcomes = list(map_files(crash_on_40, map(str, range(MIN_FILES_FOR_PROCESSES)), jobs=2))
    assert [one.value for one in outcomes] == [
        *range(40),
        None,
        *range(41, MIN_FILES_FOR_PROCESSES),
    ]
    assert "40: the worker that read it crashed" in str(outcomes[40].error)


def test_stopping_early_leaves_the_rest_undone():
    seen, before = [], threading.active_count()
    outcomes = map_files(seen.append, map(str, range(10_000)), jobs=1)
    next(outcomes)
    outcomes.close()
    assert len(seen) < 100
    assert threading.active_count() <= before
