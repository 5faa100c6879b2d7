"""A stream as a list of fields that cover its bits in order, up to the fault if it has one.

The listing judges nothing: only the decoders say whether, and where, a stream is wrong.
"""

from contextlib import suppress
from itertools import starmap
from typing import NamedTuple

from bitarray import bitarray
from bitarray.util import ba2int

from rcfc.core import cdvs
from rcfc.core.query import header as query_header
from rcfc.core.tables import POINTS
from rcfc.errors import StreamError
from rcfc.streams import Assumed
from rcfc.streams.report import counted


class Field(NamedTuple):
    bit_offset: int
    width: int
    name: str
    value: int | str
    """A number, or the bits in hexadecimal."""
    note: str = ""


class _Exhausted(Exception):
    """The data ends before the field does."""


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.bits = bitarray(buffer=data, endian="big")
        self.position = 0
        self.fields: list[Field] = []

    def take(self, name: str, width: int, note: str = "") -> bitarray:
        bits = self.bits[self.position : self.position + width]
        cut = len(bits) < width
        if cut:
            note = f"only {len(bits)} of its {width} bits"
        self.fields.append(Field(self.position, len(bits), name, bits.tobytes().hex(), note))
        self.position += len(bits)
        if cut:
            raise _Exhausted
        return bits

    def number(self, name: str, width: int) -> int:
        value = ba2int(self.take(name, width))
        self.fields[-1] = self.fields[-1]._replace(value=value, note=_meaning(name, value))
        return value

    def take_rest(self, name: str, note: str = "") -> None:
        if self.position < len(self.bits):
            self.take(name, len(self.bits) - self.position, note=note)


def list_fields(data: bytes, assumed: Assumed, fault: StreamError | None = None) -> list[Field]:
    """The fields of `data`. With its decoder's `fault`, the last one is where that lies."""
    cursor = _Cursor(data)
    with suppress(_Exhausted):
        if assumed.kind == "cdvs":
            _cdvs(cursor)
        elif assumed.kind == "query":
            _query(cursor, assumed)
        else:
            _bare(cursor, assumed, residual=assumed.kind == "residual")
        cursor.take_rest("trailing bytes")
    return [f for f in cursor.fields if fault is None or f.bit_offset <= fault.bit_offset]


def _bare(cursor: _Cursor, assumed: Assumed, *, residual: bool) -> None:
    assert assumed.k and assumed.d
    _words(cursor, "correction" if residual else "word", _mask(cursor, assumed.k), assumed.d)


def _mask(cursor: _Cursor, k: int) -> list[int]:
    ahead = cursor.bits[cursor.position : cursor.position + k]
    return list(cursor.take("mask", k, note=counted(ahead.count(), "Gaussian")).search(1))


def _words(cursor: _Cursor, name: str, gaussians: list[int], d: int) -> None:
    for slot, gaussian in enumerate(gaussians):
        cursor.take(f"{name} {slot}", d, note=f"Gaussian {gaussian}")


def _cdvs(cursor: _Cursor) -> None:
    syntax = cdvs.global_syntax(
        {n: cursor.number(n, width) for n, width in cdvs.HEADER_FIELDS.items()}
    )
    if syntax.present:
        gaussians = _mask(cursor, cdvs.K)
        _words(cursor, "word", gaussians, syntax.d)
        if syntax.variance:
            _words(cursor, "variance word", gaussians, syntax.d)
    cursor.take_rest("local part", "neither decoded nor checked")


def _query(cursor: _Cursor, assumed: Assumed) -> None:
    widths = query_header.WIDTHS._asdict()
    header = query_header.Header(*starmap(cursor.number, widths.items()))
    cursor.take("local part", 8 * header.local_bytes, counted(header.descriptor_count, "feature"))
    form = query_header.FORMS[header.form]
    if form in ("full", "fixed"):
        _bare(cursor, assumed, residual=form == "fixed")
    elif form == "coded":
        cursor.take("coded residual", 8 * header.global_bytes)


def _meaning(name: str, value: int) -> str:
    if name == "form":
        return query_header.FORMS[value]
    if name == "point" and value < len(POINTS):
        return f"{POINTS[value]} bytes"
    return f"{value:#010x}" if name == "model_id" else ""
