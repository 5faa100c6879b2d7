"""The header of a query (QRY-1, QRY-2).

It is all that is needed to recognise a query and to name its model, so it imports no Numba.
"""

from typing import NamedTuple

from rcfc.core.model import LOCAL, SIGNATURE, Model
from rcfc.core.tables import POINTS
from rcfc.errors import Fault, InputError

VERSION = 0xD1
FORMS = ("full", "skipped", "fixed", "coded")
RESIDUAL_FORMS = FORMS[2:]

TRUNCATED_HEADER = Fault("truncated-header", "QRY-1")
BAD_VERSION = Fault("bad-version", "QRY-1")
BAD_POINT = Fault("bad-point", "QRY-1")
BAD_CELL = Fault("bad-cell", "QRY-1")
BAD_LEVEL = Fault("bad-level", "QRY-1")
WRONG_MODEL = Fault("wrong-model", "QRY-2")
TRUNCATED_QUERY = Fault("truncated-query", "QRY-3")
TRAILING_BYTES = Fault("trailing-bytes", "QRY-3")
SKIPPED_NOT_EMPTY = Fault("skipped-not-empty", "QRY-3")


class Header(NamedTuple):
    """The fields as they are stored: `form` indexes FORMS, and `point` POINTS."""

    version: int
    model_id: int
    form: int
    point: int
    descriptor_count: int
    level: int
    cell: int
    width: int
    height: int
    local_bytes: int
    global_bytes: int

    def __bytes__(self) -> bytes:
        number = 0
        for name, value, width in zip(self._fields, self, WIDTHS, strict=True):
            if value >> width:
                raise InputError(f"a query's {name} is from 0 to {2**width - 1:,}, not {value:,}")
            number = (number << width) | value
        return number.to_bytes(HEADER_BYTES)


WIDTHS = Header(8, 32, 2, 3, 11, 16, 8, 16, 16, 16, 16)
OFFSETS = Header(*(sum(WIDTHS[:field]) for field in range(len(WIDTHS))))
HEADER_BYTES = sum(WIDTHS) // 8
MAX_SENT = 2**WIDTHS.descriptor_count - 1


def model_id(model: Model) -> int:
    """The number by which a query names the two sections that it depends on (QRY-2)."""
    if not isinstance(model, Model):
        raise InputError(f"expected a Model from load_model(), not {type(model).__name__}")
    if LOCAL not in model.sections:
        raise model.lacks("local-descriptor codec")
    return int(model.hashes[SIGNATURE][:8], 16) ^ int(model.hashes[LOCAL][:8], 16)


def stated_model_id(data: bytes) -> int | None:
    """The model id in `data`, or None unless it has a query's version and length."""
    if len(data) < HEADER_BYTES:
        return None
    header = unpack_header(data)
    return header.model_id if (header.version, _size(header)) == (VERSION, len(data)) else None


def parts(header: Header) -> tuple[slice, slice]:
    """Where the local and the global part lie."""
    middle = HEADER_BYTES + header.local_bytes
    return slice(HEADER_BYTES, middle), slice(middle, _size(header))


def read_header(data: bytes, model: Model, top_level: int) -> Header:
    """Return the header of a query of the right length, or raise its first fault."""
    if len(data) < HEADER_BYTES:
        raise TRUNCATED_HEADER.at(
            8 * len(data), f"the query ends inside its header of {HEADER_BYTES} bytes"
        )
    header = unpack_header(data)
    if header.version != VERSION:
        raise BAD_VERSION.at(0, f"a query starts with {VERSION:#x}, not {header.version:#04x}")
    if header.model_id != model_id(model):
        raise WRONG_MODEL.at(
            OFFSETS.model_id,
            f"the query was made with model id {header.model_id:08x}, "
            f"and {model.name} has {model_id(model):08x}",
        )
    if header.point >= len(POINTS):
        raise BAD_POINT.at(OFFSETS.point, f"operating point {header.point} is not defined")
    if header.level > top_level:
        raise BAD_LEVEL.at(OFFSETS.level, f"level {header.level} is over the model's {top_level}")
    if not header.cell:
        raise BAD_CELL.at(OFFSETS.cell, "the cells of the position grid have no size")
    if FORMS[header.form] == "skipped" and header.global_bytes:
        raise SKIPPED_NOT_EMPTY.at(OFFSETS.global_bytes, "a skipped global part has a length")
    size = _size(header)
    if len(data) != size:
        fault = TRUNCATED_QUERY if len(data) < size else TRAILING_BYTES
        raise fault.at(
            8 * min(len(data), size), f"the header states {size} bytes, but there are {len(data)}"
        )
    return header


def unpack_header(data: bytes) -> Header:
    """The fields of a header, valid or not. Those beyond the end of `data` are 0."""
    number = int.from_bytes(data[:HEADER_BYTES].ljust(HEADER_BYTES, b"\0"))
    return Header._make(
        (number >> (8 * HEADER_BYTES - offset - width)) & ((1 << width) - 1)
        for offset, width in zip(OFFSETS, WIDTHS, strict=True)
    )


def _size(header: Header) -> int:
    return HEADER_BYTES + header.local_bytes + header.global_bytes
