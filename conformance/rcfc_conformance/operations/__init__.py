"""Every operation by name, and our answer to a request."""

from collections.abc import Callable

from rcfc.core.model import Model
from rcfc.errors import StreamError
from rcfc_conformance.operations import query, signature
from rcfc_conformance.operations.operation import Message, Operation

__all__ = ["OPERATIONS", "Message", "Operation", "answer", "supports"]

OPERATIONS = {op.name: op for op in (*signature.OPERATIONS, *query.OPERATIONS)}


def answer(op: str, request: Message, model: Model | None) -> Message:
    """The right reply. A rejection gives the error's code, and where we found it."""
    operation = OPERATIONS[op]
    compute: Callable[..., Message] = operation.compute
    try:
        return compute(request, model) if operation.sections else compute(request)
    except StreamError as error:
        return {"rejected": error.code, "clause": error.clause, "bit_offset": error.bit_offset}


def supports(model: Model, profile: str) -> bool:
    """Whether the model has every section that the profile needs."""
    needed = (tag for op in OPERATIONS.values() if op.profile == profile for tag in op.sections)
    return all(tag in model.sections for tag in needed)
