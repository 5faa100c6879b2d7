"""The innermost step of a search: what some Gaussians add to the scores of 64 references at once.

`add_terms` is written twice: in NumPy, which says what it does and runs when Numba's JIT is off,
and in vector operations, because no loop that Numba vectorises by itself keeps the distances in
single bytes or spreads them out by a mask.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from rcfc.search.blocks import LANES, MASK_BYTES, Integers, Octets
from rcfc.search.vectors import I8, I16, I32, I64, PAGE, Vectors, every, vectors_for

MAX_ROWS = 31
"""So many terms fit a sum of 16 bits."""
_READ_AHEAD_BYTES = 2048

Sizes = tuple[tuple[int, ...], tuple[int, ...]]
"""Two tuples, with an item for each byte of a word and for each page of weights. As part of the
type, their lengths are known when a kernel compiles."""


def add_terms(
    sums: NDArray[np.int32],
    runs: Octets,
    cursors: Integers,
    query: NDArray[np.uint32],
    weights: Octets,
    sizes: Sizes,
) -> None:
    """Add to `sums`, of shape (strips, LANES), what at most MAX_ROWS Gaussians of a query give.

    For each Gaussian, `cursors` has the place in `runs` of the first strip, and is moved past the
    last. `query` has the bytes of its word, each four times over. `weights` has shape
    (pages, 2, PAGE), for low and high bytes, and no pages for eq. (10).
    """
    width, pages = map(len, sizes)
    table = np.zeros(8 * width + PAGE, np.int16)
    table[: PAGE * pages] = weights.transpose(0, 2, 1).copy().view("<i2").ravel()
    for strip in sums:
        for row, word in enumerate(query.astype(np.uint8)):
            start = cursors[row] + MASK_BYTES
            present = np.flatnonzero(np.unpackbits(runs[cursors[row] : start], bitorder="little"))
            cursors[row] = start + width * len(present)
            theirs = runs[start : cursors[row]].reshape(width, len(present))
            distances = np.bitwise_count(theirs ^ word[:, None]).sum(0, np.int32)
            strip[present] += table[distances] if pages else 8 * width - 2 * distances


@overload(add_terms, inline="always")
def _compiled(sums, runs, cursors, query, weights, sizes):  # type: ignore[no-untyped-def]
    return lambda sums, runs, cursors, query, weights, sizes: _add_terms(
        sums, runs, cursors, query, weights, sizes
    )


@intrinsic
def _add_terms(_, sums, runs, cursors, query, weights, sizes):  # type: ignore[no-untyped-def]
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [
            context.make_array(signature.args[i])(context, builder, values[i]) for i in range(5)
        ]
        code = vectors_for(*context.codegen().magic_tuple())(builder)
        lengths = builder.extract_value(arrays[0].shape, 0), arrays[1].nitems, arrays[2].nitems
        emit(code, [array.data for array in arrays], lengths, *map(len, signature.args[5]))

    return types.void(sums, runs, cursors, query, weights, sizes), generate


def emit(code: Vectors, pointers: Any, lengths: Any, width: int, page_count: int) -> None:
    """Write `add_terms` as LLVM code, given its five arrays and the lengths of the first three."""
    builder = code.builder
    sums, runs, cursors, query, weights = pointers
    strips, run_bytes, rows = lengths
    pages = [
        [code.load(weights, I64((2 * page + high) * PAGE), I8, PAGE) for high in (0, 1)]
        for page in range(page_count)
    ]
    last_strip = builder.sub(run_bytes, I64(MASK_BYTES + width * LANES))
    running = cgutils.alloca_once_value(builder, every(I16, 0))

    # Each row's packed results, and where its mask is. A load may reach a page past the last.
    vectors = cgutils.alloca_once(builder, every(I8, 0).type, size=MAX_ROWS + 1)
    packed = builder.bitcast(vectors, I8.as_pointer())
    masks = cgutils.alloca_once(builder, runs.type, size=MAX_ROWS)

    def compare(row: Any) -> None:
        cursor_place = builder.gep(cursors, [row])
        cursor = builder.load(cursor_place)
        # Whatever the masks of a forged file say, nothing outside it is read.
        strip = builder.gep(runs, [code.call("llvm.umin.i64", I64, cursor, last_strip)])
        builder.store(strip, builder.gep(masks, [row]))
        count = builder.ctpop(code.load_mask(strip))
        length = builder.add(builder.mul(count, I64(width)), I64(MASK_BYTES))
        builder.store(builder.add(cursor, length), cursor_place)
        distances = every(I8, 0)
        for byte in range(width):
            code.prefetch(strip, byte * LANES + _READ_AHEAD_BYTES)
            offset = builder.add(builder.mul(count, I64(byte)), I64(MASK_BYTES))
            theirs = code.load(strip, offset, I8)
            place = builder.add(builder.mul(row, I64(width)), I64(byte))
            ours = code.broadcast(builder.load(builder.gep(query, [place])))
            distances = builder.add(distances, code.count_bits(builder.xor(theirs, ours)))
        # Expansion gives absent words zero. Half of d − 2h fits a byte, and so does 255 − h.
        results = builder.sub(every(I8, -1 if pages else 4 * width), distances)
        builder.store(results, code.point(packed, builder.mul(row, I64(LANES)), I8))

    def terms(row: Any) -> Any:
        mask = builder.load(builder.gep(masks, [row]))
        results = code.expand(builder.gep(packed, [builder.mul(row, I64(LANES))]), mask)
        if not pages:
            return code.widen(results, I16, signed=True)
        # An absent word gets the distance 255, which lies past the last page.
        distances = builder.not_(results)
        low = high = every(I8, 0)
        for number, (low_page, high_page) in enumerate(pages):
            places = builder.sub(distances, every(I8, number * PAGE))
            low = builder.or_(low, code.look_up(low_page, places))
            high = builder.or_(high, code.look_up(high_page, places))
        return builder.or_(code.widen(low, I16), builder.shl(code.widen(high, I16), every(I16, 8)))

    with cgutils.for_range(builder, strips) as strip_loop:
        builder.store(every(I16, 0), running)
        if code.loads_groups:
            # A load that straddles two fresh stores would wait for them, so those come first.
            with cgutils.for_range(builder, rows) as row_loop:
                compare(row_loop.index)
        with cgutils.for_range(builder, rows) as row_loop:
            if not code.loads_groups:
                compare(row_loop.index)
            builder.store(builder.add(builder.load(running), terms(row_loop.index)), running)
        total = builder.load(running)
        total = code.widen(total if pages else builder.add(total, total), I32, signed=True)
        place = code.point(sums, builder.mul(strip_loop.index, I64(LANES)), I32)
        builder.store(builder.add(builder.load(place, align=1), total), place, align=1)
