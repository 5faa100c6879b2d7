"""The signature section of a model: its integer tables, their bytes and their bounds.

The encoder's sums are exact only for tables within the bounds. So those are checked once, here, and
the tables cannot be changed afterwards.
"""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.signature import check_shape
from rcfc.errors import InputError

PREPROCESSINGS = ("none", "root")
POINTS = (512, 1024, 2048, 4096, 8192, 16384)

# Fractional bits of each quantity, as in the table of widths in spec/encoder.md.
PREPROCESSED_BITS = 20
RAW_SHIFT = 12
COST_BITS = 16
POSTERIOR_BITS = 24

# The bounds of MOD-3. With them, y − mean stays under 2²⁰ in magnitude.
PROJECTION_SHIFTS = range(1, 48)
PRECISION_SHIFTS = range(11, 48)
PROJECTED_LIMIT = (1 << 20) - (1 << 15)

_HEADER = struct.Struct(">HBB7H")

Table = NDArray[np.int64]


def frozen(table: Table) -> Table:
    """A copy that lies in a `bytes`, so that not even its flags can make it writeable again."""
    return np.frombuffer(table.tobytes(), table.dtype).reshape(table.shape)


def layout(k: int, d: int) -> dict[str, tuple[np.dtype[np.integer], tuple[int, ...]]]:
    """The stored type and the shape of each table, in the order of MOD-2."""
    return {
        "projection": (np.dtype(">i2"), (d, DESCRIPTOR_LENGTH)),
        "projection_shift": (np.dtype("u1"), (d,)),
        "offset": (np.dtype(">i4"), (d,)),
        "mean": (np.dtype(">i2"), (k, d)),
        "precision": (np.dtype(">u2"), (k, d)),
        "precision_shift": (np.dtype("u1"), (k,)),
        "penalty": (np.dtype(">u4"), (k,)),
        "gain": (np.dtype(">u4"), (k,)),
    }


@dataclass(frozen=True, eq=False)
class SignatureTables:
    """Tables that are within the bounds of MOD-3: making any others raises InputError."""

    k: int
    d: int
    preprocessing: str
    point_counts: tuple[int, ...]
    """The Gaussians of a query at each of the six operating points (MOD-4)."""
    reference_count: int
    projection: Table
    projection_shift: Table
    offset: Table
    mean: Table
    precision: Table
    precision_shift: Table
    penalty: Table
    gain: Table

    def __post_init__(self) -> None:
        check_shape(self.k, self.d)
        for name, (stored, shape) in layout(self.k, self.d).items():
            table = getattr(self, name)
            if table.shape != shape or np.any(table.astype(stored) != table):
                raise InputError(f"table {name} is not {shape} values of type {stored.name}")
            vars(self)[name] = frozen(table)
        for shifts, allowed in (
            (self.projection_shift, PROJECTION_SHIFTS),
            (self.precision_shift, PRECISION_SHIFTS),
        ):
            if shifts.min() < allowed[0] or shifts.max() > allowed[-1]:
                raise InputError(f"a shift is outside {allowed[0]} to {allowed[-1]} (MOD-3)")
        if self.precision.min() < 1 or self.gain.min() < 1:
            raise InputError("a precision or a gain is zero (MOD-3)")
        sums = np.maximum(self.projection.clip(min=0).sum(1), -self.projection.clip(max=0).sum(1))
        reach = (sums << PREPROCESSED_BITS) >> self.projection_shift
        if np.any(reach + np.abs(self.offset) >= PROJECTED_LIMIT - 1):
            raise InputError("a projected value could overflow its 21 bits (MOD-3)")
        counts = (*self.point_counts, self.reference_count)
        if len(counts) != len(POINTS) + 1 or not all(1 <= n <= self.k for n in counts):
            raise InputError(f"the rates are not seven counts from 1 to {self.k} (MOD-4)")

    def __bytes__(self) -> bytes:
        preprocessing = PREPROCESSINGS.index(self.preprocessing)
        header = _HEADER.pack(
            self.k, self.d, preprocessing, *self.point_counts, self.reference_count
        )
        return header + b"".join(
            getattr(self, name).astype(stored).tobytes()
            for name, (stored, _) in layout(self.k, self.d).items()
        )

    @classmethod
    def from_bytes(cls, payload: bytes) -> Self:
        if len(payload) < _HEADER.size:
            raise InputError("the signature section ends inside its header (MOD-2)")
        k, d, preprocessing, *point_counts, reference_count = _HEADER.unpack_from(payload)
        check_shape(k, d)
        if preprocessing >= len(PREPROCESSINGS):
            raise InputError(f"preprocessing {preprocessing} is not defined (MOD-2)")
        record = np.dtype([(name, *table) for name, table in layout(k, d).items()])
        if len(payload) != _HEADER.size + record.itemsize:
            raise InputError(f"the signature section has the wrong size for k={k}, d={d} (MOD-2)")
        stored = np.frombuffer(payload, record, offset=_HEADER.size)
        tables = {name: stored[name][0].astype(np.int64) for name in layout(k, d)}
        return cls(
            k, d, PREPROCESSINGS[preprocessing], tuple(point_counts), reference_count, **tables
        )
