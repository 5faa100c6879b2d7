"""The decorator for hot loops. Importing this module imports Numba, which is slow."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels hold integers, in float64 only where every result is exact, so reordering sums and fusing
# products changes no bit. Approximate division and functions stay off.
_EXACT_MATH = {"contract", "ninf", "nnan", "nsz", "reassoc"}

# The processors for which LLVM chooses 512-bit vectors. On Intel's it keeps to 256 bits.
_PROCESSOR = numba.config.CPU_NAME or get_host_cpu_name()
WIDE_VECTORS = not numba.config.DISABLE_JIT and _PROCESSOR in ("znver4", "znver5", "znver6")


def kernel(function: Function) -> Function:
    """Compile on first call and keep the result on disk. A kernel releases the GIL."""
    # Numba would reuse the machine code after a change to a callee or a constant in another file.
    function.__qualname__ += _fingerprint(Path(inspect.getfile(function)).parent)
    options = {"nogil": True, "fastmath": _EXACT_MATH, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:
        # Neither the package nor the user's cache folder can be written.
        return cast(Function, numba.njit(function, **options))


@cache
def _fingerprint(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return f"_{zlib.crc32(sources):08x}"


def fused(function: Function) -> Function:
    """A part of kernels whose sums keep their order, so that each term is one multiply-add."""
    return cast(Function, numba.njit(function, fastmath={"contract"}))
