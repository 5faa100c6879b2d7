"""Invalid queries and coded residuals, each made from a valid one by one change.

Every check of the decoder has a stream that only that check rejects.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rcfc import Model
from rcfc.toolkit import (
    HALF,
    HEADER_BYTES,
    MAX_SENT,
    TRUST_BITS,
    Grid,
    local_tables,
    parts,
    put_bit,
    unpack_header,
    write_code,
)
from rcfc_conformance.profiles.draws import Random, between
from rcfc_conformance.profiles.query.operations import APPLY_CODED, DECODE_QUERY
from rcfc_conformance.protocol.case import Case, make_case


def decoding(name: str, clause: str, why: str, model: Model, stream: bytes) -> Case:
    clauses = list(dict.fromkeys([clause, "QRY-6"]))
    return make_case(name, DECODE_QUERY, clauses, why, model, stream=stream)


def edited(
    packet: bytes, local: bytes | None = None, rest: bytes | None = None, **fields: int
) -> bytes:
    """A query with another local part, global part or header fields, and lengths that agree."""
    header = unpack_header(packet)
    old_local, old_rest = (packet[part] for part in parts(header))
    local, rest = old_local if local is None else local, old_rest if rest is None else rest
    header = header._replace(local_bytes=len(local), global_bytes=len(rest), **fields)
    return bytes(header) + local + rest


def damage(rng: Random, packet: bytes) -> bytes:
    """A query that is cut, extended or changed in one bit of its parts. It may still be valid."""
    kind = between(rng, 0, 3)
    if kind == 0:
        return packet[: between(rng, 0, len(packet) - 1)]
    if kind == 1:
        return packet + rng.bytes(between(rng, 1, 4))
    changed = bytearray(packet)
    changed[between(rng, HEADER_BYTES, len(packet) - 1)] ^= 1 << between(rng, 0, 7)
    return bytes(changed)


def _wrong_codes(code: bytes) -> Iterator[tuple[str, str, bytes]]:
    """Codes that a decoder without the checks of ARI-2 reads happily."""
    yield from (
        ("zero-added", "A code that is longer than its decisions need.", code + b"\0"),
        ("cut", "A code that is read far beyond its end.", code[: len(code) // 2]),
        ("empty", "No code at all.", b""),
        ("ones", "A value in the sliver of the range that is no symbol's.", b"\xff" * len(code)),
    )
    if code[-1] < 255:
        yield "ending", "A last byte that is not the least.", code[:-1] + bytes([code[-1] + 1])


def _zero_word(model: Model) -> bytes:
    """With no descriptors and no trust, every guess is 0 and every context the first."""
    odds = int(local_tables(model).flip_odds[0])
    bits = [(0, HALF)] * (2 * TRUST_BITS) + [(1, odds)] + [(0, odds)] * (model.d + model.k - 1)
    intervals = np.empty((len(bits), 2), np.int64)
    for row, (bit, frequency) in enumerate(bits):
        put_bit(intervals, row, bit, frequency)
    return write_code(intervals)


def broken_queries(model: Model, packets: Sequence[bytes]) -> Iterator[Case]:
    """`packets` has a valid query of each form."""
    for name, clause, why, stream in (
        *_broken_headers(model, packets),
        *_broken_parts(model, packets),
    ):
        yield decoding(name, clause, why, model, stream)


_Broken = Iterator[tuple[str, str, str, bytes]]


def _broken_headers(model: Model, packets: Sequence[bytes]) -> _Broken:
    full, skipped, _, coded = packets
    header = unpack_header(coded)
    for size in (0, 1, HEADER_BYTES - 1):
        yield f"header-of-{size}", "QRY-1", "A header that is read beyond the end.", coded[:size]
    for version in (0, header.version - 1, header.version + 1):
        why = "A version that is not checked."
        yield f"version-{version}", "QRY-1", why, edited(coded, version=version)
    for bit in (0, 31):
        why = "A model id that is not compared, or not in all of its bits."
        yield f"model-bit-{bit}", "QRY-2", why, edited(coded, model_id=header.model_id ^ (1 << bit))
    for point in (6, 7):
        yield f"point-{point}", "QRY-1", "A rate beyond the table.", edited(full, point=point)
    empty = edited(skipped, b"\0", descriptor_count=0)
    for level in dict.fromkeys((min(local_tables(model).top_level + 1, 65535), 65535)):
        yield (
            f"bad-level-{level}",
            "QRY-1",
            "A level beyond the schedule.",
            edited(empty, level=level),
        )
    yield "cell-0", "QRY-1", "A division by a cell of 0.", edited(full, cell=0)
    why = "A cell that is checked only where there is a grid."
    yield "cell-0-unused", "QRY-1", why, edited(empty, cell=0, width=0, height=0)
    why = "Bytes that the skipped form ignores."
    yield "skipped-not-empty", "QRY-3", why, edited(skipped, rest=bytes(model.k // 8))
    for name, packet in (("coded", coded), ("skipped", skipped)):
        why = "A length that is taken from the transport, not from the header."
        yield f"{name}-truncated", "QRY-3", why, packet[:-1]
        yield f"{name}-extended", "QRY-3", why, packet + b"\0"
    yield "header-only", "QRY-3", "Parts that are read beyond the end.", coded[:HEADER_BYTES]


def _broken_parts(model: Model, packets: Sequence[bytes]) -> _Broken:
    full, skipped, fixed, coded = packets
    bare = edited(skipped, b"\0", descriptor_count=0)
    for name, why, code in _wrong_codes(skipped[HEADER_BYTES:]):
        yield f"local-{name}", "ARI-2", why, edited(skipped, code)
    why = "A value in the sliver of the range that is no symbol's."
    yield "local-sliver", "ARI-2", why, edited(skipped, b"\xff" * 40, width=0)
    why = "A part with no decisions that is not the one byte 0."
    for code in (b"", b"\1", b"\0\0"):
        yield f"nothing-as-{code.hex() or 'nothing'}", "ARI-2", why, edited(bare, code)
    why = "Time or memory that a header alone can claim."
    yield "count-without-data", "ARI-2", why, edited(bare, descriptor_count=MAX_SENT)
    grid = Grid(640, 480, 8)
    for name, cells in (("first", [grid.cells]), ("last", [7, grid.cells]), ("far", [9000, 9001])):
        code = write_code(grid.intervals(np.array(cells, np.int64)))
        stream = edited(bare, code, descriptor_count=len(cells), level=0, **grid._asdict())
        yield f"position-{name}", "LOC-5", "A cell beyond the grid.", stream
    largest = Grid(65535, 65535, 1)._asdict()
    # Two ones are worth 2³², and the zeros that follow complete a position.
    stream = edited(bare, b"\xc0\0\0\0\0", descriptor_count=1, level=0, **largest)
    yield "position-wraps", "LOC-5", "A cell that wraps around in 32 bits.", stream

    for name, why, code in _wrong_codes(coded[parts(unpack_header(coded))[1]]):
        yield f"residual-{name}", "ARI-2", why, edited(coded, rest=code)
    stream = edited(coded, b"\0", _zero_word(model), descriptor_count=0)
    yield "residual-zero-word", "ARI-4", "A present Gaussian with no bit set.", stream
    mask, word = b"\x80".ljust(model.k // 8, b"\0"), model.d // 8
    for form, packet in (("full", full), ("fixed", fixed)):
        for name, clause, rest in (
            ("truncated-mask", "STR-1", b""),
            ("truncated-words", "STR-3", mask + b"\1" * (word - 1)),
            ("trailing-bytes", "STR-3", mask + b"\1" * (word + 1)),
            ("zero-word", "STR-4", mask + bytes(word)),
        ):
            why = "A stream inside a query that is read less strictly than one alone."
            yield f"{form}-{name}", clause, why, edited(packet, rest=rest)


def broken_residuals(model: Model, valid: Case) -> Iterator[Case]:
    """Variants of a case that applies a valid coded residual."""
    fields = {name: valid.input[name] for name in ("descriptors", "point")}
    for name, why, code in _wrong_codes(bytes.fromhex(valid.input["residual"])):
        yield make_case(name, APPLY_CODED, ["ARI-2"], why, model, residual=code, **fields)
    fields |= {"descriptors": b"", "residual": _zero_word(model)}
    why = "A present Gaussian with no bit set."
    yield make_case("zero-word", APPLY_CODED, ["ARI-4"], why, model, **fields)
