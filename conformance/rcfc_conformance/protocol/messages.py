"""Requests and replies, as docs/adapters.md defines them.

On the wire both are JSON objects in which bytes are hexadecimal strings. We write the requests and
the right answers, so each operation types those with a `TypedDict`. A reply comes from a stranger
and may hold anything, so it is wrapped in `Reply`, which has the one rule for reading each kind of
field.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from rcfc_conformance.protocol.terms import Outcome

Hex = str
"""Bytes, as two hexadecimal digits each."""
Fields = Mapping[str, Any]
"""A request or a right answer, for code that serves every operation."""


class Request(TypedDict):
    """What the requests of all operations have in common."""

    k: int
    d: int


class StreamAnswer(TypedDict):
    stream: Hex


class Rejection(TypedDict):
    """The right answer to an invalid stream: our error code, and where we found the error."""

    rejected: str
    clause: str
    bit_offset: int


@dataclass(frozen=True)
class Reply:
    """What an implementation answered to one request."""

    fields: Mapping[str, object]
    stages: object = None
    """The intermediate values, if the case was asked again for them."""

    @property
    def any_stages(self) -> object:
        """Those, or any that came unasked. Bundles of release 1.0.0 hold theirs in that way."""
        return self.fields.get("stages") if self.stages is None else self.stages

    def bytes_of(self, field: str) -> bytes | None:
        """The bytes of a field, in either letter case and with any spaces between them."""
        text = self.fields.get(field)
        try:
            return bytes.fromhex(text) if isinstance(text, str) else None
        except ValueError:
            return None

    def refusal(self, results: tuple[str, ...]) -> str | None:
        """Which of `error`, `unsupported` and `rejected` stands in place of these result fields.

        Serialisers write an unset field as null, false, 0 or "". So a refusal with no text counts
        only in a reply that has nothing else to say. An error beside a rejection is an error.
        """
        given = [name for name in ("error", "unsupported", "rejected") if self._is_set(name)]
        with_text = [name for name in given if self.fields[name]]
        if with_text:
            return with_text[0]
        has_result = any(self._is_set(name) and self.fields[name] != "" for name in results)
        return given[0] if given and not has_result else None

    def _is_set(self, field: str) -> bool:
        return self.fields.get(field) is not None and self.fields[field] is not False


@dataclass(frozen=True)
class Lost:
    """What took the place of a reply, such as a crash, and the account of it."""

    outcome: Outcome
    note: str


Response = Reply | Lost
