"""A case is one request, the right reply to it, and the reason for asking.

Published cases come from a vector set and carry their answers. Fresh cases are drawn for each run
from a secret seed, and our codec answers them when they are judged.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rcfc import Model, Signature
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.terms import FRESH

NO_SHAPE = (0, 0)
"""What stands for k and d where an operation has neither."""


@dataclass(frozen=True, eq=False)
class Case:
    id: str
    """Stable: once released, an id never names anything else."""
    operation: AnyOperation
    clauses: tuple[str, ...]
    looks_for: str
    """The bug that this case would expose."""
    model: Model | None
    """None where k and d are enough."""
    input: Fields
    """The fields of the request as stored, k and d among them."""
    repeat: int = 1
    """The request holds the stored descriptors this many times over."""
    known_answer: Fields | None = None
    """The right reply, if a vector file gives it or it has been computed already."""
    edition: int = 1
    """The edition of the suite that brought this case."""

    @property
    def fresh(self) -> bool:
        return self.id.startswith(FRESH)

    @property
    def name(self) -> str:
        """The last part of the id, after the operation and the model."""
        return self.id.removeprefix(FRESH).split("/", 2)[2]

    @property
    def shape(self) -> tuple[int, int]:
        return (self.input["k"], self.input["d"]) if self.operation.has_shape else NO_SHAPE

    @property
    def descriptor_count(self) -> int:
        return self.operation.descriptor_count(self)

    @property
    def request(self) -> Fields:
        if self.repeat == 1:
            return self.operation.expand(self.input)
        return {**self.input, "descriptors": self.input["descriptors"] * self.repeat}

    @cached_property
    def expected(self) -> Fields:
        return self.known_answer or self.operation.answer(self.request, self.model)

    @property
    def is_invalid(self) -> bool:
        """Whether the right reply is a rejection."""
        return "rejected" in self.expected


def make_case(
    name: str,
    operation: AnyOperation,
    clauses: Sequence[str],
    looks_for: str,
    subject: Model | tuple[int, int],
    repeat: int = 1,
    **fields: object,
) -> Case:
    """A case with the id "OP/SUBJECT/NAME". Fields may be bytes, byte arrays or signatures.

    The subject is a model, or (k, d) for an operation that needs no more.
    """
    k, d = (subject.k, subject.d) if isinstance(subject, Model) else subject
    model = subject if isinstance(subject, Model) and operation.sections else None
    shape, label = ({"k": k, "d": d}, f"k{k}d{d}") if operation.has_shape else ({}, "any")
    stored = shape | {key: _as_json(value) for key, value in fields.items()}
    case_id = f"{operation.name}/{model.name if model else label}/{name}"
    return Case(case_id, operation, tuple(clauses), looks_for, model, stored, repeat)


def _as_json(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.tobytes().hex() if value.dtype == np.uint8 else value.tolist()
    if isinstance(value, np.integer):
        return int(value)
    if isinstance(value, bytes | bytearray | Signature):
        return bytes(value).hex()
    return value
