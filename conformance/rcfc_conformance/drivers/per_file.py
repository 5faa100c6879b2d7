"""An existing binary, run once for each case with its arguments filled in."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rcfc.errors import InputError
from rcfc_conformance.case import Case
from rcfc_conformance.claim import Claim
from rcfc_conformance.drivers import MAX_REPLY_BYTES, Driver, Response, crashed
from rcfc_conformance.drivers.case_files import read_answer, split_request
from rcfc_conformance.drivers.child import Family
from rcfc_conformance.drivers.model_files import ModelFiles
from rcfc_conformance.operations import OPERATIONS, Message
from rcfc_conformance.operations.signature import descriptors_of

_PLACEHOLDER = re.compile(r"\{([a-z_.]+)\}")
_FORMATS = ("input.bvecs", "input.npy", "input.txt")


def placeholders(command: Sequence[str]) -> set[str]:
    return {name for argument in command for name in _PLACEHOLDER.findall(argument)}


class PerFileDriver(Driver):
    def __init__(
        self,
        command: Sequence[str],
        model_files: ModelFiles,
        timeout: float,
        claim: Claim,
        reject_status: int,
    ) -> None:
        self._command = command
        self._model_files = model_files
        self._family = Family(timeout)
        self._claim = claim
        self._reject_status = reject_status
        self._wanted = placeholders(command)
        fields = {field for operation in OPERATIONS.values() for field in operation.files}
        if not self._wanted & {"input", "request", *_FORMATS, *fields}:
            raise InputError("with --per-file the command needs {input} or {request}")

    def hello(self) -> Claim:
        return self._claim

    def ask(self, case: Case, wire_id: str, stages: bool = False) -> Response:
        with tempfile.TemporaryDirectory(prefix="rcfc-", ignore_cleanup_errors=True) as folder:
            values = self._lay_out(case, wire_id, Path(folder, "case").as_posix())
            child = self._family.start(
                [_PLACEHOLDER.sub(lambda m: str(values[m[1]]), part) for part in self._command]
            )
            child.start_clock()
            child.input.close()
            data = child.output.read(MAX_REPLY_BYTES + 1)
            if len(data) > MAX_REPLY_BYTES:
                return child.failure(f"flooded its output: over {MAX_REPLY_BYTES:,} bytes")
            status = child.wait()
            if not child.stop_clock() or status not in (0, self._reject_status):
                return child.failure()
            child.release()
            if status:
                return Response({"rejected": f"exit status {status}"})
            if "output" in self._wanted:
                if not Path(values["output"]).is_file():
                    return crashed("exited with status 0 but wrote no output file")
                with Path(values["output"]).open("rb") as file:
                    data = file.read(MAX_REPLY_BYTES + 1)
        return read_answer(case, data)

    def close(self) -> None:
        self._family.close()

    def _lay_out(self, case: Case, wire_id: str, prefix: str) -> Message:
        """Write the case's files, and return the value of each placeholder."""
        request = self._model_files.request(case, wire_id)
        values, files = split_request(case, request, prefix)
        for name, data in files.items():
            Path(name).write_bytes(data)
        values = {"model": "", "model_file": "", "count": case.descriptor_count} | values
        values["input"] = values[case.operation.files[0]]
        values |= {"request": f"{prefix}.request.json", "output": f"{prefix}.out"}
        if "descriptors" in request:
            for name in self._wanted.intersection(_FORMATS):
                values[name] = f"{prefix}.{name}"
                _write_descriptors(request, f"{prefix}.{name}")
        if unknown := self._wanted - set(values):
            raise InputError(
                f"{{{min(unknown)}}} has no value for the operation {case.op}; "
                f"it has {', '.join(sorted(values))}"
            )
        return values


def _write_descriptors(request: Message, path: str) -> None:
    rows = descriptors_of(request)
    if path.endswith(".npy"):
        np.save(path, rows)
    elif path.endswith(".txt"):
        np.savetxt(path, rows, "%d")
    else:
        dimension = np.array([rows.shape[1]], "<i4").view(np.uint8)
        np.hstack([np.tile(dimension, (len(rows), 1)), rows]).tofile(path)
