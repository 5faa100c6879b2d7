"""Our own adapter: the codec behind the pipe of docs/adapters.md."""

import json
from collections.abc import Callable
from functools import cache
from typing import BinaryIO

import rcfc
from rcfc_conformance.operations import OPERATIONS, Message, answer
from rcfc_conformance.terms import PROFILES

_load_model = cache(rcfc.load_model)


def respond(request: Message) -> Message:
    op = request["op"]
    if op == "hello":
        version = rcfc.__version__
        return {"name": "rcfc-codec", "version": version, "profiles": PROFILES, "stages": True}
    if op not in OPERATIONS:
        return {"unsupported": f"no operation {op}"}
    if not OPERATIONS[op].sections:
        return answer(op, request, None)
    return answer(op, request, _load_model(request.get("model_file") or request["model"]))


def serve(
    requests: BinaryIO, replies: BinaryIO, handle: Callable[[Message], Message] = respond
) -> None:
    """Answer each line until the input ends. A request that cannot be served gets `error`."""
    for line in requests:
        if not line.strip():
            continue
        reply: Message = {"id": None}
        try:
            request = json.loads(line)
            reply["id"] = request["id"]
            reply |= handle(request)
        except (KeyError, TypeError, ValueError) as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        replies.write(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
        replies.flush()
