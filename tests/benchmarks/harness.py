"""Side-by-side timing. A module bench_*.py has `run()`, which yields `Row`s.

`python -m tests.benchmarks [NAME...]` runs them, each in a process of its own.
"""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).parents[3] / "shared" / "data"


class Row(NamedTuple):
    job: str
    ours: float
    """Seconds."""
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None
    """The least acceptable `theirs / ours`."""
    note: str = ""


def race(*contenders, seconds=1.5, rounds=3):
    """The median time of each function. They take turns, so noise hits all alike."""
    for contender in contenders:
        contender()
    times = [[] for _ in contenders]
    deadline = time.perf_counter() + seconds
    while len(times[0]) < rounds or time.perf_counter() < deadline:
        for contender, taken in zip(contenders, times, strict=True):
            start = time.perf_counter()
            contender()
            taken.append(time.perf_counter() - start)
    return [sorted(taken)[len(taken) // 2] for taken in times]


def keep_freed_memory():
    """After this, glibc keeps freed blocks of the peers' size, and they fault no pages in."""
    bytearray(30 << 20)


def command(program, *arguments, status=0, **options):
    """A function that runs a program of this environment: python, rcfc or rcfc-conform."""
    line = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]

    def run():
        result = subprocess.run(line, capture_output=True, **options)
        assert result.returncode == status, result.stderr.decode()

    return run


def sample_photos():
    """Photos that scikit-image ships. No model or parameter was tuned on them."""
    import skimage

    names = ["astronaut.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "rocket.jpg"]
    return [Path(skimage.__file__).parent / "data" / name for name in names]
