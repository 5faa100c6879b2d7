"""What an operation is: one kind of request that an implementation answers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rcfc.core.model import Model

Message = dict[str, Any]
"""A JSON object. Bytes are hexadecimal strings."""


class Operation(NamedTuple):
    name: str
    profile: str
    compute: Callable[[Message, Model], Message] | Callable[[Message], Message]
    """Our answer. It takes the model if `sections` names any, and may raise StreamError."""
    files: tuple[str, ...]
    """The input fields that hold bytes, the main one first. Offline, each is a file."""
    output: str | None = None
    """The field of a reply that is only bytes. Offline, such a reply is that raw file."""
    sections: tuple[str, ...] = ()
    """The model sections that the answer depends on. With none, k and d are enough."""
