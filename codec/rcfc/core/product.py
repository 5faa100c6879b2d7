"""The matrix product of the encoder, as vector code for whatever processor runs it.

The encoder's matrices are so narrow that BLAS spends much of its time copying them into panels, and
calling it keeps the stages from sharing one loop. So the product is written in LLVM's portable
vectors: a tile of sums stays in registers while the rows go by. All sums are exact, so every
processor gives the same bits, and so does NumPy's product when the JIT is off.

Integer products on words split into 16 bits do not pay. With AVX2 they take 16 µs off the
projection of 300 descriptors, before the cost of splitting, and the costs would need six of them.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from rcfc.jit import kernel

Floats = NDArray[np.float64]

TILE_ROWS, TILE_COLUMNS = 8, 16
"""A result's height and width are multiples of these."""

_LINE = 8
"""The numbers in a cache line."""
_I32, _I64 = ir.IntType(32), ir.IntType(64)


@kernel
def rounded_up(size: int, multiple: int) -> int:
    return size + -size % multiple


@kernel
def blank_matrix(rows: int, columns: int) -> Floats:
    """Zeros, in rows that start on cache lines and are a line longer than `columns`.

    Rows that lie a power of two apart would all compete for the same few places in the cache.
    """
    space = np.zeros(rows * (columns + _LINE) + _LINE)
    start = -np.int64(space.ctypes.data // space.itemsize) % _LINE
    return space[start : start + rows * (columns + _LINE)].reshape(rows, columns + _LINE)


def multiply(a: Floats, b: Floats, out: Floats, add: bool) -> None:
    """Set `out` to a @ b, or add that to it. The rows of `b` and `out` are contiguous."""
    out[:] = out + a @ b if add else a @ b


@overload(multiply)
def _compiled(a, b, out, add):  # type: ignore[no-untyped-def]
    def by_tiles(a, b, out, add):  # type: ignore[no-untyped-def]
        for column in range(0, out.shape[1], TILE_COLUMNS):
            for row in range(0, out.shape[0], TILE_ROWS):
                _multiply_tile(a, b, out, add, row, column)

    return by_tiles


@intrinsic
def _multiply_tile(_, a, b, out, add, row, column):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in range(3)
        )
        matrices = [_Matrix(builder, array) for array in arrays]
        # With 32 registers of 512 bits the whole tile fits. Otherwise a quarter of it does.
        parts = 1 if _has_wide_registers(*context.codegen().magic_tuple()) else 2
        rows, columns = TILE_ROWS // parts, TILE_COLUMNS // parts
        for down in range(0, TILE_ROWS, rows):
            for across in range(0, TILE_COLUMNS, columns):
                corner = builder.add(values[4], _I64(down)), builder.add(values[5], _I64(across))
                _emit_block(builder, matrices, values[3], corner, rows, columns)

    return types.void(a, b, out, types.boolean, types.int64, types.int64), generate


class _Matrix:
    def __init__(self, builder: Any, array: Any) -> None:
        self._builder = builder
        self._bytes = builder.bitcast(array.data, ir.IntType(8).as_pointer())
        self._strides = cgutils.unpack_tuple(builder, array.strides, 2)
        self.height = builder.extract_value(array.shape, 0)

    def at(self, row: Any, column: Any, kind: Any) -> Any:
        builder = self._builder
        offset = builder.add(*map(builder.mul, (row, column), self._strides))
        return builder.bitcast(builder.gep(self._bytes, [offset]), kind.as_pointer())


def _emit_block(
    builder: Any,
    matrices: list[_Matrix],
    add: Any,
    corner: tuple[Any, Any],
    rows: int,
    columns: int,
) -> None:
    """The code for one block of the result, with a vector of sums for each of its rows."""
    (a, b, out), (top, left) = matrices, corner
    vector = ir.VectorType(ir.DoubleType(), columns)
    zeros, first_lane = ir.Constant(vector, None), ir.Constant(ir.VectorType(_I32, columns), None)
    heights = [builder.add(top, _I64(row)) for row in range(rows)]
    places = [out.at(height, left, vector) for height in heights]
    sums = [
        cgutils.alloca_once_value(builder, builder.select(add, builder.load(place, align=8), zeros))
        for place in places
    ]
    with cgutils.for_range(builder, b.height) as loop:
        factors = builder.load(b.at(loop.index, left, vector), align=8)
        for height, total in zip(heights, sums, strict=True):
            one = builder.load(a.at(height, loop.index, ir.DoubleType()))
            spread = builder.shuffle_vector(
                builder.insert_element(zeros, one, _I32(0)), zeros, first_lane
            )
            term = builder.fmul(spread, factors, flags=("contract",))
            builder.store(builder.fadd(builder.load(total), term, flags=("contract",)), total)
    for place, total in zip(places, sums, strict=True):
        builder.store(builder.load(total), place, align=8)


@cache
def _has_wide_registers(triple: str, processor: str, features: str) -> bool:
    """A processor's name implies features that LLVM does not list, so we see what it emits."""
    probe = """define <8 x double> @twice(<8 x double> %x) {
        %y = fadd <8 x double> %x, %x
        ret <8 x double> %y
    }"""
    machine = binding.Target.from_triple(triple).create_target_machine(processor, features)
    return "zmm" in machine.emit_assembly(binding.parse_assembly(probe))
