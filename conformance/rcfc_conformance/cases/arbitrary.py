"""Hypothesis strategies for the requests of every operation.

Each input is a seeded bulk, which reaches realistic sizes, plus a few explicit parts, which shrink
to something that a person can read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.local_tables import local_tables
from rcfc.core.model import Model
from rcfc.core.query import Grid
from rcfc.core.query.coded import TRUSTS
from rcfc.core.query_header import FORMS, WIDTHS
from rcfc.core.signature import MAX_D, MAX_K, Signature, stream_size
from rcfc.core.tables import POINTS
from rcfc_conformance.case import Case, make_case
from rcfc_conformance.cases.draws import Descriptors, draw_descriptors, draw_signature, seeded
from rcfc_conformance.cases.encoding import NO_LIMIT, WRAPS
from rcfc_conformance.operations import OPERATIONS, Message

_BYTE = st.integers(0, 255)
_SEED = st.integers(0, 2**32 - 1)
_TRUST = st.integers(0, TRUSTS - 1)

_FEW = 6
_MOST_ROWS = 2100
_MOST_QUERY_ROWS = 60


@dataclass(frozen=True)
class Scope:
    """What an implementation may be asked."""

    models: Sequence[Model]
    any_shape: bool
    max_descriptors: int
    pool: Descriptors


@dataclass(frozen=True)
class _Source:
    """Draws the parts of one request."""

    draw: Callable[[st.SearchStrategy[Any]], Any]
    scope: Scope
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
        return self.number(low, high) + WRAPS * (kind == 7) if kind else NO_LIMIT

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
            data += draw_descriptors(seeded(self.draw(_SEED)), pool, count).tobytes()
        return np.frombuffer(data, np.uint8).reshape(-1, DESCRIPTOR_LENGTH)

    def signature(self, near: Signature | None = None) -> Signature:
        k, d = self.k, self.d
        matrix = np.zeros((k, d), np.uint8) if near is None else near.matrix
        if count := self.bulk(k):
            matrix ^= draw_signature(seeded(self.draw(_SEED)), k, d, count).matrix
        word = st.integers(1, 2**d - 1) | st.just(2**d - 1)
        for i, flips in self.draw(st.lists(st.tuples(st.integers(0, k - 1), word), max_size=_FEW)):
            matrix[i] ^= np.unpackbits(np.frombuffer(flips.to_bytes(d // 8), np.uint8))
        return Signature.from_matrix(matrix)

    def pair(self, first: str, second: str) -> Message:
        signature = self.signature()
        return {first: signature, second: self.signature(signature if self.number(0, 1) else None)}

    def damaged(self, data: bytes) -> bytes:
        """The same bytes, or with a stretch zeroed, replaced, cut or added."""
        kind = self.number(0, 7)
        if kind < 3:
            return data
        start, size = self.number(0, len(data)), self.number(1, self.d // 4)
        if kind == 3:
            return data[:start]
        patch = bytes(size) if kind % 2 else self.draw(st.binary(min_size=size, max_size=size))
        return (
            data + patch if kind < 6 else (data[:start] + patch + data[start + size :])[: len(data)]
        )

    def answer(self, op: str, fields: Message) -> bytes:
        case = make_case("", op, (), "", self.model, 1, **fields)
        return bytes.fromhex(case.expected["stream"])


def _rank(source: _Source) -> Message:
    query = source.signature()
    references = [source.signature(query) for _ in range(source.number(0, _FEW))]
    return {"query": query, "references": references}


def _make_residual(source: _Source) -> Message:
    limits = {"corrections": source.limit(0, source.k), "budget": source.budget()}
    return source.pair("original", "predicted") | limits


def _apply_residual(source: _Source) -> Message:
    fields = source.pair("predicted", "residual")
    return fields | {"residual": source.damaged(bytes(fields["residual"]))}


def _coding(source: _Source) -> Message:
    return {
        "descriptors": source.descriptors(_MOST_QUERY_ROWS),
        "point": source.number(0, len(POINTS) - 1),
        "mask_trust": source.draw(_TRUST),
        "sign_trust": source.draw(_TRUST),
    }


def _encode_query(source: _Source) -> Message:
    fields = _coding(source)
    width, height = (source.number(0, 2**bits - 1) for bits in (WIDTHS.width, WIDTHS.height))
    cell = source.number(1, 2**WIDTHS.cell - 1)
    cells = max(Grid(width, height, cell).cells, 1)
    sent = len(fields["descriptors"]) - source.bulk(len(fields["descriptors"]))
    return fields | {
        "form": source.number(0, len(FORMS) - 1),
        "level": source.number(0, local_tables(source.model).top_level),
        "width": width,
        "height": height,
        "cell": cell,
        "cells": [source.number(0, cells - 1) for _ in range(sent)],
        "corrections": source.number(0, source.k),
    }


def _make_coded(source: _Source) -> Message:
    return _coding(source) | {"original": source.signature()}


def _apply_coded(source: _Source) -> Message:
    fields = _make_coded(source)
    residual = source.damaged(source.answer("make-coded", fields))
    return {"descriptors": fields["descriptors"], "point": fields["point"], "residual": residual}


# For each operation: the clause that a difference cites, and its fields.
_REQUESTS: dict[str, tuple[str, Callable[[_Source], Message]]] = {
    "encode": (
        "ENC-10",
        lambda s: {"descriptors": s.descriptors(_MOST_ROWS), "budget": s.budget()},
    ),
    "decode": ("STR-2", lambda s: {"stream": s.damaged(bytes(s.signature()))}),
    "score": ("MAT-1", lambda s: s.pair("query", "reference")),
    "rank": ("MAT-2", _rank),
    "weighted-score": ("MAT-3", lambda s: s.pair("query", "reference")),
    "make-residual": ("RES-2", _make_residual),
    "apply-residual": ("RES-3", _apply_residual),
    "encode-query": ("QRY-5", _encode_query),
    "decode-query": (
        "QRY-6",
        lambda s: {"stream": s.damaged(s.answer("encode-query", _encode_query(s)))},
    ),
    "make-coded": ("ARI-4", _make_coded),
    "apply-coded": ("ARI-4", _apply_coded),
}


@st.composite
def arbitrary_cases(draw: st.DrawFn, op: str, scope: Scope) -> Case:
    """A case for one of the scope's models, which must all have the operation's sections."""
    model = draw(st.sampled_from(sorted(scope.models, key=lambda m: m.k * m.d)))
    subject: Model | tuple[int, int] = model
    k, d = model.k, model.d
    if scope.any_shape and not OPERATIONS[op].sections and draw(st.booleans()):
        k, d = subject = 8 * draw(st.integers(1, MAX_K // 8)), 8 * draw(st.integers(1, MAX_D // 8))
    clause, fields = _REQUESTS[op]
    why = "A difference that fuzzing found."
    return make_case(
        "fuzz", op, [clause], why, subject, 1, **fields(_Source(draw, scope, model, k, d))
    )
