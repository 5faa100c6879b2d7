"""The parts of a random request, drawn by Hypothesis so that a failing one can be shrunk.

Each input is a seeded bulk, which reaches realistic sizes, plus a few explicit parts, which shrink
to something that a person can read. Profiles put the parts together, and only fuzzing imports this
module, because Hypothesis is slow to load.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

from rcfc import Model, Signature
from rcfc.toolkit import DESCRIPTOR_LENGTH, MAX_D, MAX_K, stream_size
from rcfc_conformance.profiles.draws import (
    Descriptors,
    Random,
    draw_descriptors,
    draw_signature,
    seeded,
)
from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.profiles.signatures import NO_LIMIT, WRAPS
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.operation import AnyOperation

_BYTE = st.integers(0, 255)
_SEED = st.integers(0, 2**32 - 1)

_FEW = 6


@dataclass(frozen=True)
class FuzzScope:
    """What an implementation may be asked."""

    models: Sequence[Model]
    any_shape: bool
    max_descriptors: int
    pool: Descriptors
    limited_to: Sequence[str] = ()


@dataclass(frozen=True)
class RequestDrawer:
    """Draws the parts of one request."""

    draw: Callable[[st.SearchStrategy[Any]], Any]
    scope: FuzzScope
    model: Model
    k: int
    d: int

    def number(self, low: int, high: int) -> int:
        return int(self.draw(st.integers(low, high)))

    def bulk(self, most: int) -> int:
        return self.number(0, most) if self.draw(st.booleans()) else 0

    def limit(self, low: int, high: int) -> int:
        """The simplest is no limit."""
        kind = self.number(0, 7)
        if kind == 0:
            return NO_LIMIT
        return self.number(low, high) + (WRAPS if kind == 7 else 0)

    def budget(self) -> int:
        return self.limit(self.k // 8, stream_size(self.k + 1, self.k, self.d))

    def descriptors(self, most: int) -> Descriptors:
        pool, most = self.scope.pool, min(most, self.scope.max_descriptors)
        row = st.one_of(
            _BYTE.map(lambda byte: bytes([byte]) * DESCRIPTOR_LENGTH),
            st.integers(0, len(pool) - 1).map(lambda t: pool[t].tobytes()),
            st.binary(max_size=DESCRIPTOR_LENGTH).map(lambda x: x.ljust(DESCRIPTOR_LENGTH, b"\0")),
        )
        data = b"".join(self.draw(st.lists(row, max_size=_FEW)))
        if count := self.bulk(most - _FEW):
            data += draw_descriptors(self.rng(), pool, count).tobytes()
        return np.frombuffer(data, np.uint8).reshape(-1, DESCRIPTOR_LENGTH)

    def signature(self, near: Signature | None = None) -> Signature:
        k, d = self.k, self.d
        matrix = np.zeros((k, d), np.uint8) if near is None else near.matrix
        if count := self.bulk(k):
            matrix ^= draw_signature(self.rng(), k, d, count).matrix
        word = st.integers(1, 2**d - 1) | st.just(2**d - 1)
        for i, flips in self.draw(st.lists(st.tuples(st.integers(0, k - 1), word), max_size=_FEW)):
            matrix[i] ^= np.unpackbits(np.frombuffer(flips.to_bytes(d // 8), np.uint8))
        return Signature.from_matrix(matrix)

    def pair(self, first: str, second: str) -> Fields:
        signature = self.signature()
        return {first: signature, second: self.signature(signature if self.number(0, 1) else None)}

    def damaged(self, data: bytes) -> bytes:
        """The same bytes, or with a stretch zeroed, replaced, cut or added.

        Some grow by a power of two, which a length of too few bits does not show.
        """
        kind = self.number(0, 7)
        if kind < 3:
            return data
        start, size = self.number(0, len(data)), self.number(1, self.d // 4)
        if self.wants_hard_shape():
            return data + b"\x5a" * (1 << self.number(5, 16))
        if kind == 3:
            return data[:start]
        patch = bytes(size) if kind % 2 else self.draw(st.binary(min_size=size, max_size=size))
        return (
            data + patch if kind < 6 else (data[:start] + patch + data[start + size :])[: len(data)]
        )

    def rng(self) -> Random:
        """For a shape that a profile's own makers build. It shrinks only to another seed."""
        return seeded(self.draw(_SEED))

    def wants_hard_shape(self) -> bool:
        """True for some requests, and never for the simplest."""
        return self.number(0, 7) == 5

    def answer(self, operation: AnyOperation, fields: Fields) -> bytes:
        case = make_case("", operation, (), "", self.model, 1, **fields)
        return bytes.fromhex(case.expected["stream"])


@st.composite
def random_cases(
    draw: st.DrawFn, profile: Profile, operation: AnyOperation, scope: FuzzScope
) -> Case:
    """A case for one of the scope's models, which must all have the operation's sections."""
    model = draw(st.sampled_from(sorted(scope.models, key=lambda m: m.k * m.d)))
    subject: Model | tuple[int, int] = model
    k, d = model.k, model.d
    if scope.any_shape and not operation.sections and draw(st.booleans()):
        k, d = subject = 8 * draw(st.integers(1, MAX_K // 8)), 8 * draw(st.integers(1, MAX_D // 8))
    fields = profile.random[operation](RequestDrawer(draw, scope, model, k, d))
    why = "A difference that fuzzing found."
    return make_case("fuzz", operation, [operation.clause], why, subject, 1, **fields)
