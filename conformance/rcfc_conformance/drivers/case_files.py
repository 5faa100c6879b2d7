"""A request as plain files, and an answer from one: what the per-file and offline ways share."""

import json
from pathlib import Path

from rcfc_conformance.drivers import MAX_REPLY_BYTES, crashed, parse_reply
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields, Reply, Response


def split_request(case: Case, request: Fields, prefix: str) -> tuple[Fields, dict[str, bytes]]:
    """The request with a file name in each field of bytes, and all files, its own included."""
    names = {field: f"{prefix}.{field}.bin" for field in case.operation.files if field in request}
    files = {name: bytes.fromhex(request[field]) for field, name in names.items()}
    request = {**request, **names}
    return request, files | {f"{prefix}.request.json": json.dumps(request).encode() + b"\n"}


def parse_answer(case: Case, data: bytes) -> Response:
    if len(data) > MAX_REPLY_BYTES:
        return crashed(f"flooded its output: over {MAX_REPLY_BYTES:,} bytes for one answer")
    field = case.operation.raw_result
    return Reply({field: data.hex()}) if field else parse_reply(data)


def read_answer(case: Case, path: Path) -> Response:
    with path.open("rb") as file:
        return parse_answer(case, file.read(MAX_REPLY_BYTES + 1))
