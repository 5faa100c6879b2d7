"""The ways to put a case to an implementation, as docs/adapters.md describes them.

A `Driver` turns a case into a response, and never raises for anything that the implementation does:
a crash, a hang or garbage is a `Lost` response. `adapter.Adapter` starts the right kind of driver.
Offline there is no driver, only files that go out and come back.
"""

import json
from abc import ABC, abstractmethod

from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.messages import Lost, Reply, Response
from rcfc_conformance.protocol.terms import CRASHED, PROTOCOL

MAX_REPLY_BYTES = 4 << 20
MAX_STAGES_REPLY_BYTES = 32 << 20
HELLO = {"id": "hello", "op": "hello", "protocol": PROTOCOL}


class Driver(ABC):
    """Asks one case at a time. An InputError means that the implementation cannot be started."""

    @abstractmethod
    def hello(self) -> Claim: ...

    @abstractmethod
    def ask(self, case: Case, wire_id: str, stages: bool = False) -> Response: ...

    def close(self) -> None:  # noqa: B027
        """End the process that is kept between cases, if any. The next case starts another."""


def crashed(note: str) -> Lost:
    return Lost(CRASHED, note)


def parse_reply(data: bytes) -> Response:
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        text = data[:200].decode(errors="replace").strip()
        return crashed(f"answered with something that is not a JSON object: {printable(text, 120)}")
    return Reply(fields)
