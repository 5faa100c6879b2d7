"""The decorators for hot loops. Importing this package imports Numba, which is slow.

A kernel is compiled on its first call, and its machine code is kept on disk for later processes.
What is kept can only save time: it never changes a result, and no trouble with it is an error.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from rcfc.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels hold integers, in float64 only where every result is exact, so reordering sums and fusing
# products changes no bit. Approximate division and functions stay off.
_EXACT_MATH = {"contract", "ninf", "nnan", "nsz", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile on first call and keep the result on disk. A kernel releases the GIL."""
    compiled = numba.njit(function, nogil=True, fastmath=_EXACT_MATH, error_model="numpy")
    if not numba.config.DISABLE_JIT:
        # Numba raises this if neither the package nor the user's cache folder can be written.
        with suppress(RuntimeError):
            compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)
