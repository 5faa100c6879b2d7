"""Settings for a whole process. Commands and workers apply them; the library never does."""

import atexit
import ctypes
import gc
import sys
from functools import cache

# Where workers already fill the cores, their libraries get one thread each.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_M_TOP_PAD = -2
_M_MMAP_THRESHOLD = -3


@cache
def tune_process() -> None:
    # Going over Numba's objects, while it loads and at exit, is a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "mallopt"):
        # Otherwise each photo's SIFT pyramid goes back to the system, and is faulted in again.
        library.mallopt(_M_TOP_PAD, 64 << 20)
        library.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
