"""A request as plain files, and an answer from one."""

import json

from rcfc_conformance.case import Case
from rcfc_conformance.drivers import MAX_REPLY_BYTES, Response, crashed, parse_reply
from rcfc_conformance.operations import Message


def split_request(case: Case, request: Message, prefix: str) -> tuple[Message, dict[str, bytes]]:
    """The request with a file name in each field of bytes, and all files, its own included."""
    names = {field: f"{prefix}.{field}.bin" for field in case.operation.files if field in request}
    files = {name: bytes.fromhex(request[field]) for field, name in names.items()}
    request = request | names
    return request, files | {f"{prefix}.request.json": json.dumps(request).encode() + b"\n"}


def read_answer(case: Case, data: bytes) -> Response:
    if len(data) > MAX_REPLY_BYTES:
        return crashed(f"flooded its output: over {MAX_REPLY_BYTES:,} bytes for one answer")
    field = case.operation.output
    return Response({field: data.hex()}) if field else parse_reply(data)
