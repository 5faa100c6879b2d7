"""A Python function in place of a command: it takes a request and returns the reply.

It gets exactly the messages of the pipe, `hello` included. Its reply passes through JSON, so it is
judged as a process's would be, and can be saved in a bundle. Nothing can stop a function that
hangs, so no time limit applies.
"""

import json
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rcfc import InputError
from rcfc.toolkit import naming
from rcfc_conformance.drivers import HELLO, Driver, crashed, parse_reply
from rcfc_conformance.drivers.model_files import ModelFiles
from rcfc_conformance.profiles import profile_names
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.messages import Fields, Lost, Reply, Response

Responder = Callable[[dict[str, Any]], Mapping[str, Any]]


@dataclass(frozen=True)
class InProcessDriver(Driver):
    respond: Responder
    model_files: ModelFiles
    stated_claim: Claim | None
    """What the caller claims for a function that does not answer `hello`."""

    def hello(self) -> Claim:
        response = self._call(HELLO)
        if self.stated_claim and not (
            isinstance(response, Reply) and "profiles" in response.fields
        ):
            return self.stated_claim
        with naming(f"{function_name(self.respond)}: in answer to hello"):
            if isinstance(response, Lost):
                raise InputError(f"{response.note}; answer it, or state the profiles to test")
            fields = {"name": function_name(self.respond), **response.fields}
            return Claim.from_hello(fields, profile_names())

    def ask(self, case: Case, wire_id: str, stages: bool = False) -> Response:
        request = self.model_files.request(case, wire_id)
        return self._call({**request, "stages": True} if stages else request)

    def _call(self, request: Fields) -> Response:
        # The function may change what it is given, and the case must stay as it is.
        own = {
            key: list(value) if isinstance(value, list) else value for key, value in request.items()
        }
        try:
            return parse_reply(json.dumps(self.respond(own), default=_as_json).encode())
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            return crashed(printable(f"raised {type(error).__name__}: {error} ({where})"))


def function_name(function: Responder) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _as_json(value: object) -> object:
    """Spare a Python adapter the conversions that JSON lacks."""
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a reply cannot hold a {type(value).__name__}")
