"""Arithmetic on 32 integers at once, for the kernels of the extractor.

The extractor is designed for 16-bit vector instructions, which Numba's own vectoriser does not
find. So its kernels are written on *lanes*: 32 signed integers of one width. In Python, lanes are
a NumPy array, and the functions below say what each operation means. In a compiled kernel they are
one of LLVM's portable vectors, which becomes the widest instructions that the processor has.

Lanes also take the operators + - * & | << >>, with other lanes of the same width or with an integer
on the right, and unary - and ~. A kernel must keep every result that it uses within its width.
Compiled loads and stores check no bounds; with the JIT off, NumPy does.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable
from numpy.typing import NDArray

LANES = 32
Lanes: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def load(array: NDArray[Any], start: int) -> Lanes:
    """Consecutive elements of a contiguous array of int16 or int32, taken as flat."""
    return array.ravel()[_places(start)]


def store(array: NDArray[Any], start: int, lanes: Lanes) -> None:
    array.ravel()[_places(start)] = lanes


def load_pairs(array: NDArray[np.int16], places: Lanes) -> Lanes:
    """The element at each place in the low half of 32 bits, and the next one in the high half."""
    return (wide(array[places]) & 0xFFFF) | (wide(array[places + 1]) << 16)


def spread(value: int) -> Lanes:
    """The value in every lane, in 32 bits."""
    return np.full(LANES, value, np.int32)


def wide(lanes: Lanes) -> Lanes:
    return lanes.astype(np.int32)


def narrow(lanes: Lanes) -> Lanes:
    """The low 16 bits."""
    return lanes.astype(np.int16)


def high_product(first: Lanes, second: Lanes) -> Lanes:
    """(first × second) >> 16, of lanes of 16 bits."""
    return narrow((wide(first) * wide(second)) >> 16)


def larger(first: Lanes, second: Lanes | int) -> Lanes:
    return np.asarray(np.maximum(first, second))


def smaller(first: Lanes, second: Lanes | int) -> Lanes:
    return np.asarray(np.minimum(first, second))


def above(first: Lanes, second: Lanes | int) -> int:
    """An integer whose bit i is 1 where lane i of `first` is the greater."""
    return sum(1 << int(lane) for lane in np.flatnonzero(first > second))


def total(lanes: Lanes) -> int:
    """The sum, which must fit the width of the lanes."""
    return int(lanes.sum(dtype=lanes.dtype))


def bit_length(value: int) -> int:
    """Python's method of that name, which Numba lacks."""
    return int(value).bit_length()


def part(function: Function) -> Function:
    """Mark a function that only kernels call. It may take and return lanes."""
    return cast(Function, register_jitable(error_model="numpy")(function))


@part
def aligned(memory: NDArray[np.int16]) -> NDArray[np.int16]:
    """The array less fewer than 32 elements, so that it starts where lanes load fastest."""
    return memory[(LANES - int((memory.ctypes.data >> 1) & 31)) % LANES :]


def aligned_copy(values: NDArray[np.int16]) -> NDArray[np.int16]:
    copy = aligned(np.empty(len(values) + LANES, np.int16))[: len(values)]
    copy[:] = values
    return copy


def _places(start: int) -> NDArray[np.uintp]:
    return np.arange(LANES, dtype=np.uintp) + np.uintp(int(start))


# The rest of this file is the same operations for the compiler.

_I16, _I32, _I64 = map(ir.IntType, (16, 32, 64))


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"lanes{bits}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, _vector(ir.IntType(kind.bits)))


def _vector(element: Any) -> Any:
    return ir.VectorType(element, LANES)


def _compile(
    function: Any, kinds: tuple[Any, ...], result: Callable[..., Any], emit: Callable[..., Any]
) -> None:
    """Teach Numba a function for arguments of these kinds.

    `result` gives the type of the result from those of the arguments. `emit` takes LLVM's builder
    and the arguments: an integer in 64 bits, and an array as the address of its first element.
    """

    def result_type(*given: Any) -> Any:
        return result(*given) if all(map(isinstance, given, kinds)) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def plain(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            is_integer = isinstance(kind, types.Integer)
            return context.cast(builder, value, kind, types.int64) if is_integer else value

        value = emit(builder, *map(plain, signature.args, values))
        return context.get_dummy_value() if signature.return_type == types.none else value

    # Numba reads the number of arguments from the signature.
    typers = (
        lambda a: result_type(a),
        lambda a, b: result_type(a, b),
        lambda a, b, c: result_type(a, b, c),
    )
    type_callable(function)(lambda _: typers[len(kinds) - 1])
    lower_builtin(function, *kinds)(lower)


def _compile_binary(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    _compile(
        function, (_LanesType, _LanesType), lambda a, b: (result or a) if a == b else None, emit
    )
    _compile(
        function,
        (_LanesType, types.Integer),
        lambda a, _: result or a,
        lambda builder, lanes, value: emit(builder, lanes, _spread(builder, value, lanes.type)),
    )


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), _I32(0))
    return builder.shuffle_vector(first, first, _vector(_I32)(None))


def _address(builder: Any, data: Any, start: Any, target: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), target.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _load_pairs(builder: Any, data: Any, places: Any) -> Any:
    # Through memory, since taking a lane out of a register is slower than a load.
    memory = cgutils.alloca_once(builder, _I32, LANES)
    builder.store(places, _address(builder, memory, _I64(0), places.type), align=4)
    pairs = _vector(_I32)(None)
    for lane in map(_I32, range(LANES)):
        place = builder.load_atomic(builder.gep(memory, [lane]), "monotonic", 4)
        pair = builder.load(_address(builder, data, builder.zext(place, _I64), _I32), align=2)
        pairs = builder.insert_element(pairs, pair, lane)
    return pairs


def _high_product(builder: Any, first: Any, second: Any) -> Any:
    product = builder.mul(*(builder.sext(lanes, _vector(_I32)) for lanes in (first, second)))
    return builder.trunc(builder.lshr(product, _vector(_I32)([16] * LANES)), first.type)


def _total(builder: Any, lanes: Any) -> Any:
    element = lanes.type.element
    name = f"llvm.vector.reduce.add.v{LANES}i{element.width}"
    return builder.sext(_call(builder, name, element, lanes), _I64)


def _bit_length(builder: Any, value: Any) -> Any:
    return builder.sub(_I64(64), builder.ctlz(value, cgutils.false_bit))


def _choosing(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.icmp_signed(comparison, a, b), a, b)


def _above(builder: Any, first: Any, second: Any) -> Any:
    return builder.zext(builder.bitcast(builder.icmp_signed(">", first, second), _I32), _I64)


def _lanes_of(array: Any) -> _LanesType | None:
    return _LanesType(array.dtype.bitwidth) if array.layout == "C" else None


for _operators, _emit in {
    (operator.add, operator.iadd): ir.IRBuilder.add,
    (operator.sub,): ir.IRBuilder.sub,
    (operator.mul,): ir.IRBuilder.mul,
    (operator.and_,): ir.IRBuilder.and_,
    (operator.or_,): ir.IRBuilder.or_,
    (operator.lshift,): ir.IRBuilder.shl,
    (operator.rshift,): ir.IRBuilder.ashr,
    (high_product,): _high_product,
    (larger,): _choosing(">"),
    (smaller,): _choosing("<"),
}.items():
    for _operator in _operators:
        _compile_binary(_operator, _emit)
_compile_binary(above, _above, types.int64)
_compile(operator.neg, (_LanesType,), lambda lanes: lanes, ir.IRBuilder.neg)
_compile(operator.invert, (_LanesType,), lambda lanes: lanes, ir.IRBuilder.not_)
_compile(total, (_LanesType,), lambda _: types.int64, _total)
_compile(bit_length, (types.Integer,), lambda _: types.int64, _bit_length)
_compile(load_pairs, (types.Array, _LanesType), lambda *_: _LanesType(32), _load_pairs)
_compile(
    spread,
    (types.Integer,),
    lambda _: _LanesType(32),
    lambda builder, value: _spread(builder, value, _vector(_I32)),
)
_compile(
    wide,
    (_LanesType,),
    lambda _: _LanesType(32),
    lambda builder, lanes: builder.sext(lanes, _vector(_I32)),
)
_compile(
    narrow,
    (_LanesType,),
    lambda _: _LanesType(16),
    lambda builder, lanes: builder.trunc(lanes, _vector(_I16)),
)
_compile(
    load,
    (types.Array, types.Integer),
    lambda array, _: _lanes_of(array),
    lambda builder, data, start: builder.load(
        _address(builder, data, start, _vector(data.type.pointee)), align=1
    ),
)
_compile(
    store,
    (types.Array, types.Integer, _LanesType),
    lambda array, _, lanes: types.none if _lanes_of(array) == lanes else None,
    lambda builder, data, start, lanes: builder.store(
        lanes, _address(builder, data, start, lanes.type), align=1
    ),
)
