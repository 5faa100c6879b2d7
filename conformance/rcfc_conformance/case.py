"""A test case: a request, the right reply, and why it exists."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.model import Model
from rcfc_conformance.operations import OPERATIONS, Message, Operation, answer

FRESH = "fresh/"


@dataclass(frozen=True, eq=False)
class Case:
    id: str
    """Stable: once released, an id never names anything else."""
    op: str
    clauses: tuple[str, ...]
    looks_for: str
    """The bug that this case would expose."""
    model: Model | None
    """None where k and d are enough."""
    input: Message
    """The fields of the request as stored, k and d among them."""
    repeat: int = 1
    """The request holds the stored descriptors this many times over."""
    published: Message | None = None
    """The reply that a vector file gives, if the case came from one."""

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.op]

    @property
    def fresh(self) -> bool:
        return self.id.startswith(FRESH)

    @property
    def shape(self) -> tuple[int, int]:
        return self.input["k"], self.input["d"]

    @property
    def descriptor_count(self) -> int:
        return len(self.input.get("descriptors", "")) * self.repeat // (2 * DESCRIPTOR_LENGTH)

    @property
    def request(self) -> Message:
        if self.repeat == 1:
            return self.input
        return self.input | {"descriptors": self.input["descriptors"] * self.repeat}

    @cached_property
    def expected(self) -> Message:
        return self.published or answer(self.op, self.request, self.model)


def make_case(
    name: str,
    op: str,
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
    model = subject if isinstance(subject, Model) and OPERATIONS[op].sections else None
    label = model.name if model else f"k{k}d{d}"
    stored = {"k": k, "d": d} | {key: _plain(value) for key, value in fields.items()}
    return Case(f"{op}/{label}/{name}", op, tuple(clauses), looks_for, model, stored, repeat)


def _plain(value: object) -> object:
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "dtype") and hasattr(value, "tolist") and value.dtype != "uint8":
        return value.tolist()
    return bytes(value).hex()  # type: ignore[call-overload]


def to_record(case: Case) -> Message:
    """The case as a vector file holds it, less its answer."""
    record: Message = {"id": case.id, "op": case.op}
    if case.model:
        record["model"] = case.model.name
    record |= {"clauses": list(case.clauses), "looks_for": case.looks_for, "input": case.input}
    if case.repeat > 1:
        record["repeat"] = case.repeat
    return record


def from_record(record: Message, models: dict[str, Model]) -> Case:
    return Case(
        record["id"],
        record["op"],
        tuple(record["clauses"]),
        record["looks_for"],
        models[record["model"]] if OPERATIONS[record["op"]].sections else None,
        record["input"],
        record.get("repeat", 1),
        record.get("expected"),
    )
