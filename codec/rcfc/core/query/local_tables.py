"""The local-codec section of a model: its integer tables, their bytes and their bounds (LOC-1).

The kernels index these tables without checks. So the bounds are checked once, here, and the tables
cannot be changed afterwards.
"""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.model import LOCAL, Model
from rcfc.core.query.header import model_id
from rcfc.core.tables import Table, frozen
from rcfc.errors import InputError, naming

TOTAL_BITS = 16
TOTAL = 1 << TOTAL_BITS
"""The frequencies of an alphabet sum to this (ARI-1)."""
MAX_SYMBOLS = 1024
CONTEXTS = 48

# Fractional bits, as in LOC-2 to LOC-4. A coefficient's unit is its standard deviation.
ANALYSIS_BITS = 20
STEP_BITS = 10
SYNTHESIS_BITS = 3

_HEADER = struct.Struct(">BBHII")


def _record(axes: int, grades: int, levels: int, symbols: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("centre", ">u2", (DESCRIPTOR_LENGTH,)),
            ("analysis", ">i2", (axes, DESCRIPTOR_LENGTH)),
            ("synthesis", ">i2", (axes, DESCRIPTOR_LENGTH)),
            ("schedule", "u1", (levels,)),
            ("half_step", ">u2", (grades,)),
            ("alphabet", ">u2", (grades,)),
            ("frequency", ">u2", (symbols,)),
            ("flip_odds", ">u2", (CONTEXTS,)),
        ]
    )


@dataclass(frozen=True, eq=False)
class LocalTables:
    """Tables that are within the bounds of LOC-1: making any others raises InputError."""

    noise_floor: int
    centre: Table
    analysis: Table
    synthesis: Table
    schedule: Table
    """The axis that each level refines by one grade."""
    half_step: Table
    """Index 0 is grade 1, here and in `alphabet`: an axis of grade 0 is not sent."""
    alphabet: Table
    frequency: Table
    """The alphabets of all grades, one after the other."""
    flip_odds: Table

    def __post_init__(self) -> None:
        record = self.record
        for name in record.names or ():
            table, stored = getattr(self, name), record[name]
            if table.shape != stored.shape or np.any(table.astype(stored.base) != table):
                raise InputError(f"table {name} is not {stored.shape} {stored.base.name} (LOC-1)")
            vars(self)[name] = frozen(table)
        axes, grades, _, symbols = self._sizes
        if not 1 <= axes <= DESCRIPTOR_LENGTH or not grades:
            raise InputError(f"there must be 1 to {DESCRIPTOR_LENGTH} axes, and a grade (LOC-1)")
        if np.any(self.schedule >= axes) or np.any(np.bincount(self.schedule) > grades):
            raise InputError("the schedule names an axis or a grade that does not exist (LOC-1)")
        if not (self.half_step.all() and self.frequency.all() and self.flip_odds.all()):
            raise InputError("a step, a frequency or one of the odds is zero (LOC-1)")
        if self.alphabet.min() < 2 or self.alphabet.max() > MAX_SYMBOLS:
            raise InputError(f"an alphabet does not have 2 to {MAX_SYMBOLS:,} symbols (LOC-1)")
        if self.alphabet.sum() != symbols or np.any(
            np.add.reduceat(self.frequency, self.first_symbols) != TOTAL
        ):
            raise InputError(f"the frequencies of an alphabet do not sum to {TOTAL:,} (LOC-1)")

    @property
    def _sizes(self) -> tuple[int, int, int, int]:
        return len(self.analysis), len(self.half_step), len(self.schedule), len(self.frequency)

    @property
    def record(self) -> np.dtype[np.void]:
        """The stored type and the shape of each table, in the order of LOC-1."""
        return _record(*self._sizes)

    @property
    def first_symbols(self) -> Table:
        """Where each alphabet starts in `frequency`."""
        first: Table = self.alphabet.cumsum() - self.alphabet
        return first

    @property
    def top_level(self) -> int:
        return len(self.schedule)

    def grades(self, level: int) -> Table:
        """The grade of each axis, up to the last that is sent (LOC-3)."""
        return np.bincount(self.schedule[:level]).astype(np.int64, copy=False)

    def __bytes__(self) -> bytes:
        record = self.record
        tables = tuple(getattr(self, name) for name in record.names or ())
        return _HEADER.pack(*self._sizes, self.noise_floor) + np.array(tables, record).tobytes()

    @classmethod
    def from_bytes(cls, payload: bytes) -> Self:
        if len(payload) >= _HEADER.size:
            axes, grades, levels, symbols, noise_floor = _HEADER.unpack_from(payload)
            record = _record(axes, grades, levels, min(symbols, len(payload)))
            if len(payload) == _HEADER.size + record.itemsize:
                stored = np.frombuffer(payload, record, offset=_HEADER.size)
                tables = {name: stored[name][0].astype(np.int64) for name in record.names or ()}
                return cls(noise_floor, **tables)
        raise InputError("the local-codec section does not have the size that it states (LOC-1)")


@lru_cache(maxsize=16)
def _parsed(model: Model) -> LocalTables:
    with naming(f"model {model.name}"):
        return LocalTables.from_bytes(model.sections[LOCAL])


def local_tables(model: Model) -> LocalTables:
    """The checked tables of a model, or an InputError if it has none."""
    model_id(model)
    return _parsed(model)
