"""The ways to put a case to an implementation: docs/adapters.md."""

import json
from abc import ABC, abstractmethod
from typing import NamedTuple, Self

from rcfc_conformance.case import Case
from rcfc_conformance.claim import Claim
from rcfc_conformance.findings import printable
from rcfc_conformance.operations import Message
from rcfc_conformance.terms import CRASHED

MAX_REPLY_BYTES = 4 << 20
MAX_STAGES_REPLY_BYTES = 32 << 20


class Response(NamedTuple):
    """A reply, or else the outcome that took its place and why."""

    reply: Message | None
    outcome: str = ""
    note: str = ""


class Driver(ABC):
    """Asks one case at a time. `close` may come from another thread, and ends every process."""

    @abstractmethod
    def hello(self) -> Claim: ...

    @abstractmethod
    def ask(self, case: Case, wire_id: str, stages: bool = False) -> Response: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def crashed(note: str) -> Response:
    return Response(None, CRASHED, note)


def parse_reply(data: bytes) -> Response:
    try:
        reply = json.loads(data)
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict):
        text = data[:200].decode(errors="replace").strip()
        return crashed(f"answered with something that is not a JSON object: {printable(text, 120)}")
    return Response(reply)
