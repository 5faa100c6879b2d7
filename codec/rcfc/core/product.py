"""The matrix product of the encoder.

Its matrices are so narrow that BLAS spends much of its time copying them into panels. Where Numba
emits 512-bit vectors, a loop that reads them where they lie is faster; elsewhere BLAS is. All sums
are exact, so both give the same bits.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rcfc.jit import WIDE_VECTORS, fused, kernel

Floats = NDArray[np.float64]
Eight = tuple[float, float, float, float, float, float, float, float]

TILE = 8
_CACHE_LINE = 64
# Each width takes half a second to compile, once. These are the widths of the usual models.
_COMPILED_WIDTHS = (32, 64, 128, 256, 512)


def aligned_matrices(*shapes: tuple[int, int]) -> list[Floats]:
    """Empty matrices whose rows, a multiple of TILE wide, start on cache lines.

    They share one allocation: with several, each call would fault in its pages anew.
    """
    space = np.empty(sum(rows * columns for rows, columns in shapes) + TILE)
    start = -space.ctypes.data % _CACHE_LINE // space.itemsize
    matrices = []
    for rows, columns in shapes:
        matrices.append(space[start : start + rows * columns].reshape(rows, columns))
        start += rows * columns
    return matrices


def aligned_copy(matrix: NDArray[np.int64]) -> Floats:
    (copy,) = aligned_matrices((len(matrix), matrix.shape[1]))
    copy[:] = matrix
    return copy


@fused
def _eight(a: Floats, start: int, step: int) -> Eight:
    # Unsigned, which spares each load a test for a negative index.
    i, s = np.uint64(start), np.uint64(step)
    j, m = i + s + s, i + s + s + s + s
    n = m + s + s
    return a[i], a[i + s], a[j], a[j + s], a[m], a[m + s], a[n], a[n + s]


@fused
def _add_dot(total: float, p: Eight, q: Eight) -> float:
    total = total + p[0] * q[0] + p[1] * q[1] + p[2] * q[2] + p[3] * q[3]
    return total + p[4] * q[4] + p[5] * q[5] + p[6] * q[6] + p[7] * q[7]


def multiply(a: Floats, b: Floats, out: Floats, transposed: bool = False) -> None:
    """out = a @ b, or the first rows of a.T @ b. `b` and `out` have a multiple of TILE rows."""
    if not WIDE_VECTORS or b.shape[1] not in _COMPILED_WIDTHS:
        np.matmul(a.T[: len(out)] if transposed else a, b, out=out)
        return
    down, across = (1, a.shape[1]) if transposed else (a.shape[1], 1)
    _product(b.shape[1])(a.ravel(), down, across, b.ravel(), out.ravel())


@cache
def _product(width: int) -> Callable[[Floats, int, int, Floats, Floats], None]:
    """A kernel for each width, since the compiler can then keep whole rows in registers."""

    def product(a: Floats, down: int, across: int, b: Floats, out: Floats) -> None:
        sums = np.empty(4 * width)
        for t in range(0, len(out) // width, 4):
            sums[:] = 0
            for j in range(0, len(b) // width, TILE):
                corner = t * down + j * across
                a0 = _eight(a, corner, across)
                a1 = _eight(a, corner + down, across)
                a2 = _eight(a, corner + 2 * down, across)
                a3 = _eight(a, corner + 3 * down, across)
                for i in range(width):
                    column = _eight(b, j * width + i, width)
                    sums[i] = _add_dot(sums[i], a0, column)
                    sums[width + i] = _add_dot(sums[width + i], a1, column)
                    sums[2 * width + i] = _add_dot(sums[2 * width + i], a2, column)
                    sums[3 * width + i] = _add_dot(sums[3 * width + i], a3, column)
            for i in range(4 * width):
                out[np.uint64(t * width + i)] = sums[i]

    # Numba names machine code and cache files by this, so the widths must not share it.
    product.__qualname__ = f"product_{width}"
    return kernel(product)
