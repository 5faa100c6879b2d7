"""The vector operations of a scan, as LLVM code for each family of processors.

LLVM has portable forms of most. It has none that stays vector code for the two that move bytes by
a computed pattern: looking up a small table, and expanding packed values to the lanes of a mask.
`Vectors` builds those from comparisons and shifts, which every processor has. Its subclasses use
the byte shuffles of ARM64 and x86. All give the same values.
"""

import re
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils

from rcfc.search.blocks import LANES

PAGE = 16
"""The bytes that a shuffle reaches: a page of a table, or a group of lanes."""
I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))

_GROUPS = range(0, LANES, PAGE)
_ABSENT = 0x80
"""As a place, this makes the shuffles of both families give zero."""


def every(element: Any, value: int | None, lanes: int = LANES) -> Any:
    return ir.Constant(ir.VectorType(element, lanes), value if value is None else [value] * lanes)


@cache
def _expansion_table() -> bytes:
    """Rows for the low byte of a group's mask, then for the high. Two rows add up to the places.

    A lane's place is the number of present lanes before it, plus _ABSENT if it is absent itself.
    """
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    places = np.cumsum(bits, axis=1) - bits + _ABSENT * (1 - bits)
    low = np.hstack([places, np.tile(bits.sum(axis=1, keepdims=True), 8)])
    return np.vstack([low, np.hstack([0 * places, places])]).astype(np.uint8).tobytes()


class Vectors:
    """Operations on vectors of LANES bytes."""

    loads_groups = True
    """Whether `expand` loads each group of lanes from a place of its own."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def point(self, data: Any, index: Any, element: Any, lanes: int = LANES) -> Any:
        vector = ir.VectorType(element, lanes)
        return self.builder.bitcast(self.builder.gep(data, [index]), vector.as_pointer())

    def load(self, data: Any, index: Any, element: Any, lanes: int = LANES) -> Any:
        return self.builder.load(self.point(data, index, element, lanes), align=1)

    def pick(self, first: Any, second: Any, lanes: Any) -> Any:
        order = ir.Constant(ir.VectorType(I32, len(lanes)), list(lanes))
        return self.builder.shuffle_vector(first, second, order)

    def join(self, parts: list[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        first, second = self.join(parts[: len(parts) // 2]), self.join(parts[len(parts) // 2 :])
        return self.pick(first, second, range(2 * first.type.count))

    def widen(self, vector: Any, element: Any, signed: bool = False) -> Any:
        extend = self.builder.sext if signed else self.builder.zext
        return extend(vector, ir.VectorType(element, LANES))

    def broadcast(self, four_bytes: Any) -> Any:
        """Four equal bytes fill a vector by a plain load, where one would take a shuffle too."""
        first = self.builder.insert_element(every(I32, None, 1), four_bytes, I32(0))
        filled = self.pick(first, first, [0] * (LANES // 4))
        return self.builder.bitcast(filled, ir.VectorType(I8, LANES))

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)

    def count_bits(self, vector: Any) -> Any:
        return self.call(f"llvm.ctpop.v{LANES}i8", vector.type, vector)

    def prefetch(self, data: Any, offset: int) -> None:
        """Only a hint, so the address may lie outside the array."""
        for_reading, nearest_cache, is_data = map(I32, (0, 3, 1))
        address = self.builder.gep(data, [I64(offset)])
        self.call("llvm.prefetch.p0", ir.VoidType(), address, for_reading, nearest_cache, is_data)

    def load_groups(self, data: Any, mask: Any) -> Any:
        """The packed bytes of the lanes in `mask`, with each group's at its own start."""
        mask = self.load_mask(mask)
        before = [self.builder.and_(mask, I64((1 << lane) - 1)) for lane in _GROUPS]
        return self.join([self.load(data, self.builder.ctpop(bits), I8, PAGE) for bits in before])

    def load_mask(self, address: Any) -> Any:
        return self.builder.load(self.builder.bitcast(address, I64.as_pointer()), align=1)

    def expand(self, data: Any, mask: Any) -> Any:
        """Packed bytes in the lanes of a mask, and zero in the others. Both are addresses."""
        builder, packed, places = self.builder, self.load_groups(data, mask), self._places(mask)
        lanes = ir.Constant(places.type, [lane % PAGE for lane in range(LANES)])
        # The gaps never fall from lane to lane, so values can move by one bit of them at a time.
        gaps = builder.sub(lanes, places)
        for step in (8, 4, 2, 1):
            sources = [lane - step if lane % PAGE >= step else LANES for lane in range(LANES)]
            stays = builder.icmp_unsigned("==", builder.and_(gaps, every(I8, step)), every(I8, 0))
            packed = builder.select(stays, packed, self.pick(packed, every(I8, 0), sources))
        return builder.select(builder.icmp_signed("<", places, every(I8, 0)), every(I8, 0), packed)

    def look_up(self, page: Any, places: Any) -> Any:
        """page[places], or zero for a place past the page."""
        builder, found = self.builder, every(I8, 0)
        for place in range(PAGE):
            here = builder.sext(builder.icmp_unsigned("==", places, every(I8, place)), found.type)
            found = builder.or_(found, builder.and_(here, self.pick(page, page, [place] * LANES)))
        return found

    def _places(self, mask: Any) -> Any:
        builder, name = self.builder, "rcfc_expansion_table"
        table = builder.module.globals.get(name) or cgutils.global_constant(
            builder, name, cgutils.make_bytearray(_expansion_table())
        )
        table.align = PAGE
        rows = builder.bitcast(table, I8.as_pointer())

        def row(lane: int, first_row: int) -> Any:
            byte = builder.zext(builder.load(builder.gep(mask, [I64(lane // 8)])), I64)
            offset = builder.mul(builder.add(byte, I64(first_row)), I64(PAGE))
            return self.load(rows, offset, I8, PAGE)

        return self.join([builder.add(row(lane, 0), row(lane + 8, 256)) for lane in _GROUPS])


class _Shuffling(Vectors):
    instruction: str
    lanes: int

    def shuffle(self, values: Any, places: Any) -> Any:
        """values[places] within each group of lanes."""
        parts = []
        for start in range(0, LANES, self.lanes):
            some = [self.pick(v, v, range(start, start + self.lanes)) for v in (values, places)]
            parts.append(self.call(self.instruction, some[0].type, *some))
        return self.join(parts)

    def expand(self, data: Any, mask: Any) -> Any:
        return self.shuffle(self.load_groups(data, mask), self._places(mask))

    def look_up(self, page: Any, places: Any) -> Any:
        return self.shuffle(self.join([page] * len(_GROUPS)), places)


class _Arm64(_Shuffling):
    instruction, lanes = "llvm.aarch64.neon.tbl1.v16i8", 16


class _Ssse3(_Shuffling):
    instruction, lanes = "llvm.x86.ssse3.pshuf.b.128", 16

    def look_up(self, page: Any, places: Any) -> Any:
        """This shuffle gives zero only where the top bit is set."""
        raising = every(I8, _ABSENT - PAGE)
        raised = self.call(f"llvm.uadd.sat.v{LANES}i8", places.type, places, raising)
        return super().look_up(page, raised)


class _Avx2(_Ssse3):
    instruction, lanes = "llvm.x86.avx2.pshuf.b", 32


class _Avx512(_Ssse3):
    """From Ice Lake and Zen 4 on, one instruction expands all the lanes."""

    instruction, lanes = "llvm.x86.avx512.pshuf.b.512", 64
    loads_groups = False

    def expand(self, data: Any, mask: Any) -> Any:
        packed = self.load(data, I64(0), I8)
        bits = self.builder.bitcast(self.load_mask(mask), ir.VectorType(ir.IntType(1), LANES))
        return self.call(
            "llvm.x86.avx512.mask.expand.v64i8", packed.type, packed, every(I8, 0), bits
        )


@cache
def vectors_for(triple: str, processor: str, features: str) -> type[Vectors]:
    """The best operations for a target of LLVM.

    A processor's name implies features that LLVM does not list, so we see how it counts bits.
    """
    if triple.startswith(("aarch64", "arm64")):
        return _Arm64
    vector = ir.VectorType(I8, LANES)
    probe = ir.Function(ir.Module(), ir.FunctionType(vector, [vector]), "probe")
    builder = ir.IRBuilder(probe.append_basic_block())
    builder.ret(Vectors(builder).count_bits(probe.args[0]))
    machine = binding.Target.from_triple(triple).create_target_machine(processor, features)
    assembly = machine.emit_assembly(binding.parse_assembly(str(probe.module)))
    signs = {r"vpopcntb.*zmm": _Avx512, r"vpshufb.*[yz]mm": _Avx2, "pshufb": _Ssse3}
    return next((kind for sign, kind in signs.items() if re.search(sign, assembly)), Vectors)
