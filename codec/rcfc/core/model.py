"""A model: separately hashed sections of integer tables, and the file that holds them (MOD-1).

The hashes are a model's identity. Queries, indexes and reports name a model by them, and a section
can be added without changing what the others mean.
"""

import hashlib
import struct
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NoReturn, Self

from rcfc.core.matcher import check_weights
from rcfc.core.signature import stream_size
from rcfc.core.tables import POINTS, SignatureTables
from rcfc.errors import InputError

MAGIC = b"RCFM"
VERSION = 1
MAX_MODEL_BYTES = 16 << 20

SIGNATURE, LOCAL, WEIGHTS = SECTION_ORDER = ("SIGN", "LOCL", "WGHT")

_FILE_HEADER = struct.Struct(">4sHH")
_SECTION_HEADER = struct.Struct(">4sI32s")


class _Hashes(dict[str, str]):
    """A read-only dict. Unlike a `MappingProxyType`, it can be pickled and written as JSON."""

    def _refuse(self, *_args: object, **_keywords: object) -> NoReturn:
        raise TypeError("a model's hashes cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type[dict[str, str]], tuple[dict[str, str]]]:
        return dict, (dict(self),)


class Model:
    """A validated model. The name is a label and no part of its identity.

    Shipped models are cached and shared, so nothing that can be reached from one can be changed.
    """

    name: str
    sections: Mapping[str, bytes]
    tables: SignatureTables
    k: int
    d: int
    _weights: tuple[int, ...] | None

    def __init__(self, sections: Mapping[str, bytes], name: str = "unnamed") -> None:
        if SIGNATURE not in sections or not set(sections) <= set(SECTION_ORDER):
            raise InputError(f"the sections must be {SIGNATURE} and any of {LOCAL}, {WEIGHTS}")
        ordered = {tag: bytes(sections[tag]) for tag in SECTION_ORDER if tag in sections}
        tables = SignatureTables.from_bytes(ordered[SIGNATURE])
        vars(self).update(
            name=name,
            sections=MappingProxyType(ordered),
            tables=tables,
            k=tables.k,
            d=tables.d,
            _weights=_read_weights(ordered[WEIGHTS], tables.d) if WEIGHTS in ordered else None,
        )

    def __setattr__(self, name: str, _value: object = None) -> NoReturn:
        raise AttributeError(f"a model's {name} cannot be changed")

    __delattr__ = __setattr__

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each section, in hexadecimal, by tag."""
        return _Hashes((t, hashlib.sha256(data).hexdigest()) for t, data in self.sections.items())

    @property
    def weights(self) -> tuple[int, ...]:
        """The weighted matcher's weight for each Hamming distance."""
        if self._weights is None:
            raise self.lacks("matcher weights")
        return self._weights

    @property
    def reference_bytes(self) -> int:
        """The size of a reference's signature (MOD-4)."""
        return stream_size(self.tables.reference_count, self.k, self.d)

    @property
    def point_bytes(self) -> dict[int, int]:
        """The size of a query's signature at each operating point (MOD-4)."""
        sizes = (stream_size(count, self.k, self.d) for count in self.tables.point_counts)
        return dict(zip(POINTS, sizes, strict=True))

    def lacks(self, what: str) -> InputError:
        return InputError(f"model {self.name} has no {what}; training on it as a base adds that")

    def with_section(self, tag: str, payload: bytes) -> Self:
        return type(self)({**self.sections, tag: payload}, self.name)

    def with_weights(self, weights: Sequence[int]) -> Self:
        payload = struct.pack(f">{self.d + 1}h", *check_weights(weights, self.d))
        return self.with_section(WEIGHTS, payload)

    def __bytes__(self) -> bytes:
        return _FILE_HEADER.pack(MAGIC, VERSION, len(self.sections)) + b"".join(
            _SECTION_HEADER.pack(tag.encode(), len(data), bytes.fromhex(self.hashes[tag])) + data
            for tag, data in self.sections.items()
        )

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "unnamed") -> Self:
        if len(data) < _FILE_HEADER.size or not data.startswith(MAGIC):
            raise InputError("not a model file; `rcfc model import` makes one from floats")
        _, version, count = _FILE_HEADER.unpack_from(data)
        if version != VERSION:
            raise InputError(f"model format {version} is not {VERSION}, which this release reads")
        sections, position = {}, _FILE_HEADER.size
        for _ in range(count):
            start = position + _SECTION_HEADER.size
            if start > len(data):
                raise InputError("the model file is truncated (MOD-1)")
            tag, size, digest = _SECTION_HEADER.unpack_from(data, position)
            tag, position = tag.decode("latin-1"), start + size
            sections[tag] = data[start:position]
            if hashlib.sha256(sections[tag]).digest() != digest:
                raise InputError(f"section {tag!r} is truncated or damaged: wrong hash (MOD-1)")
        model = cls(sections, name)
        if bytes(model) != data:
            raise InputError("sections are repeated or out of order, or bytes follow them (MOD-1)")
        return model

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, bytes], str]]:
        return type(self), (dict(self.sections), self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.hashes == other.hashes

    def __hash__(self) -> int:
        return hash(self.hashes[SIGNATURE])

    def __repr__(self) -> str:
        return f"<Model {self.name}: k={self.k}, d={self.d}, {self.hashes[SIGNATURE][:12]}>"


def _read_weights(payload: bytes, d: int) -> tuple[int, ...]:
    if len(payload) != 2 * (d + 1):
        raise InputError(f"the weights section has the wrong size for d={d} (MOD-5)")
    return check_weights(struct.unpack(f">{d + 1}h", payload), d)
