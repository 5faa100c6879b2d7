"""The innermost step of a search, on 64 references at once.

`add_terms` is written twice: in NumPy, which says what it does and runs when Numba's JIT is off,
and in LLVM's portable vector operations, because no loop that Numba vectorises by itself keeps
the distances in single bytes.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from rcfc.search.blocks import LANES

PAGE = 32
"""Weights that one byte shuffle can look up."""
RUNS = 6
"""Gaussians to read from memory side by side. So many get a load instruction each, because
processors learn per instruction what to read ahead."""
_READ_AHEAD_BYTES = 1024

Bytes = NDArray[np.uint8]
Form = tuple[tuple[int, ...], tuple[int, ...]]
_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))


def add_terms(
    sums: NDArray[np.int32],
    words: Bytes,
    strip: int,
    gaussians: NDArray[np.int64],
    query: NDArray[np.uint32],
    weights: Bytes,
    form: Form,
) -> None:
    """Add to `sums` what at most 31 `gaussians` of a query give each reference of a strip.

    `query` has a row for each of them: the bytes of its word, each four times over. `weights` has
    shape (pages, 2, PAGE): low and high bytes, or no pages for eq. (10). `form` is two tuples, of
    lengths d / 8 and pages. As part of its type, those are known when this compiles.
    """
    d, pages = 8 * len(form[0]), len(form[1])
    table = np.zeros(d + PAGE, np.int16)
    table[: PAGE * pages] = weights.transpose(0, 2, 1).copy().view("<i2").ravel()
    theirs = words[gaussians, strip]
    distances = np.bitwise_count(theirs ^ query.astype(np.uint8)[:, :, None]).sum(1, np.int32)
    terms = table[distances] if pages else d - 2 * distances
    sums += (terms * theirs.any(axis=1)).sum(0, np.int32)


@overload(add_terms, inline="always")
def _compiled(sums, words, strip, gaussians, query, weights, form):  # type: ignore[no-untyped-def]
    return lambda sums, words, strip, gaussians, query, weights, form: _add_terms(
        sums, words, strip, gaussians, query, weights, form
    )


@intrinsic
def _add_terms(_, sums, words, strip, gaussians, query, weights, form):  # type: ignore[no-untyped-def]
    return types.void(sums, words, strip, gaussians, query, weights, form), _generate


def _generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
    sums, words, gaussians, query, weights = (
        context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 1, 3, 4, 5)
    )
    strip, strips = values[2], builder.extract_value(words.shape, 1)
    width, page_count = map(len, signature.args[6])
    code = _Vectors(builder)
    pages = [
        [code.load(weights.data, _I64((2 * page + high) * PAGE), _I8, PAGE) for high in (0, 1)]
        for page in range(page_count)
    ]
    nothing = _all(_I8, 0)
    running = cgutils.alloca_once_value(builder, _all(_I16, 0))

    def add_gaussian(position: Any) -> None:
        gaussian = builder.load(builder.gep(gaussians.data, [position]))
        row = builder.mul(builder.add(builder.mul(gaussian, strips), strip), _I64(width * LANES))
        strip_bytes = builder.gep(words.data, [row])
        word = builder.gep(query.data, [builder.mul(position, _I64(width))])
        distances = any_bits = nothing
        for byte in range(width):
            theirs = code.load(strip_bytes, _I64(byte * LANES), _I8)
            code.prefetch(strip_bytes, byte * LANES + _READ_AHEAD_BYTES)
            ours = code.spread(builder.load(builder.gep(word, [_I64(byte)])))
            distances = builder.add(distances, code.count_bits(builder.xor(theirs, ours)))
            any_bits = builder.or_(any_bits, theirs)
        present = builder.icmp_unsigned("!=", any_bits, nothing)
        if pages:
            terms = code.look_up(pages, builder.select(present, distances, _all(_I8, -1)))
        else:
            # Half of d − 2h fits a byte.
            half = builder.select(present, builder.sub(_all(_I8, 4 * width), distances), nothing)
            terms = builder.sext(half, ir.VectorType(_I16, LANES))
        builder.store(builder.add(builder.load(running), terms), running)

    with builder.if_else(builder.icmp_signed("==", gaussians.nitems, _I64(RUNS))) as (full, other):
        with full:
            for position in range(RUNS):
                add_gaussian(_I64(position))
        with other, cgutils.for_range(builder, gaussians.nitems) as loop:
            add_gaussian(loop.index)
    total = builder.load(running)
    total = builder.sext(total if pages else builder.add(total, total), ir.VectorType(_I32, LANES))
    place = code.point(sums.data, _I64(0), _I32)
    builder.store(builder.add(builder.load(place, align=1), total), place, align=1)


def _all(element: Any, value: int | None, lanes: int = LANES) -> Any:
    return ir.Constant(ir.VectorType(element, lanes), value if value is None else [value] * lanes)


class _Vectors:
    """The vector operations that llvmlite's builder lacks."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def point(self, data: Any, index: Any, element: Any, lanes: int = LANES) -> Any:
        vector = ir.VectorType(element, lanes)
        return self.builder.bitcast(self.builder.gep(data, [index]), vector.as_pointer())

    def load(self, data: Any, index: Any, element: Any, lanes: int = LANES) -> Any:
        return self.builder.load(self.point(data, index, element, lanes), align=1)

    def pick(self, first: Any, second: Any, lanes: Any) -> Any:
        order = ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes))
        return self.builder.shuffle_vector(first, second, order)

    def spread(self, four_bytes: Any) -> Any:
        """Four equal bytes fill a vector by a plain load, where one would take a shuffle too."""
        first = self.builder.insert_element(_all(_I32, None, 1), four_bytes, _I32(0))
        filled = self.pick(first, first, [0] * (LANES // 4))
        return self.builder.bitcast(filled, ir.VectorType(_I8, LANES))

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)

    def count_bits(self, vector: Any) -> Any:
        return self.call(f"llvm.ctpop.v{LANES}i8", vector.type, vector)

    def prefetch(self, data: Any, offset: int) -> None:
        """Only a hint, so the address may lie outside the array."""
        for_reading, nearest_cache, is_data = map(_I32, (0, 3, 1))
        address = self.builder.gep(data, [_I64(offset)])
        self.call("llvm.prefetch.p0", ir.VoidType(), address, for_reading, nearest_cache, is_data)

    def shuffle(self, page: Any, places: Any) -> Any:
        """page[places]. LLVM turns each run of PAGE lanes into a byte shuffle."""
        builder, halves = self.builder, []
        for start in (0, PAGE):
            some = self.pick(places, places, range(start, start + PAGE))
            found = _all(_I8, None, PAGE)
            for lane in map(_I32, range(PAGE)):
                value = builder.extract_element(page, builder.extract_element(some, lane))
                found = builder.insert_element(found, value, lane)
            halves.append(found)
        return self.pick(halves[0], halves[1], range(LANES))

    def look_up(self, pages: list[list[Any]], distances: Any) -> Any:
        """The 16-bit weight of each distance, or 0 past the last page."""
        builder = self.builder
        places = builder.and_(distances, _all(_I8, PAGE - 1))
        halves = [_all(_I8, 0)] * 2
        for number, page in enumerate(pages):
            here = builder.icmp_unsigned(
                "==", builder.sub(distances, places), _all(_I8, number * PAGE)
            )
            halves = [
                builder.select(here, self.shuffle(page[i], places), halves[i]) for i in (0, 1)
            ]
        low, high = (builder.zext(half, ir.VectorType(_I16, LANES)) for half in halves)
        return builder.or_(low, builder.shl(high, _all(_I16, 8)))
