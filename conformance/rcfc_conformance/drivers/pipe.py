"""One long-lived process, with one line of JSON each way for each case.

A process that fails a request in any way is ended, and the next request starts another. So a crash
costs one case, and a late reply is never taken for the answer to the next.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from rcfc import InputError
from rcfc.toolkit import naming
from rcfc_conformance.drivers import (
    HELLO,
    MAX_REPLY_BYTES,
    MAX_STAGES_REPLY_BYTES,
    Driver,
    parse_reply,
)
from rcfc_conformance.drivers.child import Child, Family
from rcfc_conformance.drivers.model_files import ModelFiles
from rcfc_conformance.profiles import profile_names
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.messages import Fields, Lost, Reply, Response

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_BLANK = b" \t\r\n\xef\xbb\xbf"


class PipeDriver(Driver):
    def __init__(self, command: Sequence[str], family: Family, model_files: ModelFiles) -> None:
        self._command = command
        self._model_files = model_files
        self._family = family
        self._child: Child | None = None

    def hello(self) -> Claim:
        """Start the adapter. One that cannot even greet is an InputError."""
        self._child = self._family.start(self._command)
        response = self._exchange(HELLO)
        with naming(f"{self._command[0]}: in answer to hello"):
            if isinstance(response, Lost):
                raise InputError(f"{response.note} (an adapter flushes after each line it writes)")
            return Claim.from_hello(response.fields, profile_names())

    def ask(self, case: Case, wire_id: str, stages: bool = False) -> Response:
        if not self._child:
            self.hello()
        request = self._model_files.request(case, wire_id)
        if stages:
            return self._exchange({**request, "stages": True}, MAX_STAGES_REPLY_BYTES)
        return self._exchange(request)

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            # A moment to exit by itself, so that coverage and profile data get written.
            child.wait(1)
            child.release()

    def _exchange(self, request: Fields, limit: int = MAX_REPLY_BYTES) -> Response:
        child, self._child = self._child, None
        assert child
        message = _encode(request).encode(errors="surrogateescape") + b"\n"
        child.start_clock()
        # An adapter that has gone is found out by the read.
        with suppress(OSError):
            child.input.write(message)
            child.input.flush()
        room, line = limit, b""
        while not line.strip(_BLANK):
            line = child.output.readline(room + 1)
            room -= len(line)
            if room < 0:
                return child.failure(f"flooded its output: over {limit:,} bytes for one reply")
            if not line:
                return child.failure()
        response = parse_reply(line)
        if isinstance(response, Lost):
            return child.failure(response.note)
        if not child.stop_clock():
            return child.failure("was late")
        fields = dict(response.fields)
        if (found := fields.pop("id", None)) != request["id"]:
            return child.failure(f"replied with the id {printable(found, 40)}, not its request's")
        self._child = child
        return Reply(fields)
