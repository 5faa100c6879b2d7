"""Settings for a whole process: its garbage collector and its libraries' threads.

Our commands and their workers apply them. The library never does, since it is a guest in the
caller's process.
"""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module


def thread_limits(opencv_threads: int = 1) -> dict[str, str]:
    """The variables that libraries read as they load.

    BLAS always gets one thread. Our matrices are too small to share out, and on a busy machine
    its threads wait for each other many times longer than they work.
    """
    blas = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return blas | {"OPENCV_FOR_THREADS_NUM": str(opencv_threads)}


@contextmanager
def limiting_blas() -> Iterator[None]:
    """Limit NumPy's BLAS alone, and leave the variables as they are for the programs we start."""
    from threadpoolctl import threadpool_limits

    import_module("numpy")
    with threadpool_limits(1):
        yield


@contextmanager
def limiting_threads(opencv_threads: int) -> Iterator[None]:
    """Limit the libraries that have loaded, as NumPy's BLAS has, and those that load later."""
    limits = thread_limits(opencv_threads)
    before = {name: os.environ[name] for name in limits if name in os.environ}
    os.environ.update(limits)
    try:
        with limiting_blas():
            yield
    finally:
        # A program that we start later, such as a vendor's adapter, must not inherit them.
        for name in limits:
            os.environ.pop(name, None)
        os.environ.update(before)


@cache
def tune_process() -> None:
    # Going over Numba's objects, while it loads and at exit, is a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
