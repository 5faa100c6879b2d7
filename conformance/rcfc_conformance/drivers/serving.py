"""Our own adapter: the codec at the other end of the pipe.

It is what a self-test runs, and a twin against which others can try their own tools.
"""

import json
from functools import cache
from typing import Any, BinaryIO

import rcfc
from rcfc_conformance.drivers.in_process import Responder
from rcfc_conformance.profiles import all_operations, profile_names
from rcfc_conformance.protocol.messages import Fields

_load_model = cache(rcfc.load_model)


def respond(request: Fields) -> Fields:
    """Our reply to any request of the protocol."""
    if request["op"] == "hello":
        claim = {"profiles": profile_names(), "stages": True}
        return {"name": "rcfc-codec", "version": rcfc.__version__, **claim}
    operation = all_operations().get(request["op"])
    if operation is None:
        return {"unsupported": f"no operation {request['op']}"}
    model = None
    if operation.sections:
        model = _load_model(request.get("model_file") or request["model"])
    answer = operation.answer(request, model)
    if not request.get("stages") or "rejected" in answer:
        return answer
    values = operation.stage_values(request, model)
    return {**answer, "stages": {name: array.tolist() for name, array in values.items()}}


def serve(requests: BinaryIO, replies: BinaryIO, handle: Responder = respond) -> None:
    """Answer each line until the input ends. A request that cannot be served gets `error`."""
    for line in requests:
        if not line.strip():
            continue
        reply: dict[str, Any] = {"id": None}
        try:
            request = json.loads(line)
            reply["id"] = request["id"]
            reply |= handle(request)
        except (KeyError, TypeError, ValueError) as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        replies.write(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
        replies.flush()
