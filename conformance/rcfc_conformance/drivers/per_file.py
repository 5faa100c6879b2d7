"""An existing binary, run once for each case with its arguments filled in.

There is no shell, so no file name or value can be taken for a command. There is no `hello` either:
the caller states the claim.
"""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rcfc import InputError
from rcfc_conformance.drivers import MAX_REPLY_BYTES, Driver, crashed
from rcfc_conformance.drivers.case_files import parse_answer, read_answer, split_request
from rcfc_conformance.drivers.child import Family
from rcfc_conformance.drivers.model_files import ModelFiles
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.messages import Fields, Reply, Response

_PLACEHOLDER = re.compile(r"\{([a-z_.]+)\}")


def placeholders(command: Sequence[str]) -> set[str]:
    return {name for argument in command for name in _PLACEHOLDER.findall(argument)}


@dataclass(frozen=True)
class PerFileDriver(Driver):
    command: Sequence[str]
    family: Family
    model_files: ModelFiles
    claim: Claim
    reject_status: int

    def hello(self) -> Claim:
        return self.claim

    def ask(self, case: Case, wire_id: str, stages: bool = False) -> Response:
        with tempfile.TemporaryDirectory(prefix="rcfc-", ignore_cleanup_errors=True) as folder:
            values = self._lay_out(case, wire_id, Path(folder, "case").as_posix())
            child = self.family.start(
                [_PLACEHOLDER.sub(lambda m: str(values[m[1]]), part) for part in self.command]
            )
            child.start_clock()
            child.input.close()
            printed = child.output.read(MAX_REPLY_BYTES + 1)
            if len(printed) > MAX_REPLY_BYTES:
                return child.failure(f"flooded its output: over {MAX_REPLY_BYTES:,} bytes")
            status = child.wait()
            if not child.stop_clock() or status not in (0, self.reject_status):
                return child.failure()
            child.release()
            if status:
                return Reply({"rejected": f"exit status {status}"})
            if "output" not in placeholders(self.command):
                return parse_answer(case, printed)
            if not Path(values["output"]).is_file():
                return crashed("exited with status 0 but wrote no output file")
            return read_answer(case, Path(values["output"]))

    def _lay_out(self, case: Case, wire_id: str, prefix: str) -> Fields:
        """Write the case's files, and return the value of each placeholder."""
        operation, wanted = case.operation, placeholders(self.command)
        request = self.model_files.request(case, wire_id)
        named, files = split_request(case, request, prefix)
        values = {"model": "", "model_file": "", "count": case.descriptor_count, **named}
        values |= dict.fromkeys(operation.unused_fields, 0)
        values["input"] = values[operation.files[0]]
        values |= {"request": f"{prefix}.request.json", "output": f"{prefix}.out"}
        forms = {f"input.{suffix}": convert for suffix, convert in operation.input_forms.items()}
        for name, convert in forms.items():
            values[name] = f"{prefix}.{name}"
            if name in wanted:
                files[f"{prefix}.{name}"] = convert(request)
        if wanted.isdisjoint({"input", "request", *forms, *operation.files}):
            raise InputError("a command that runs once for each case needs {input} or {request}")
        if unknown := wanted - set(values):
            raise InputError(
                f"{{{min(unknown)}}} has no value for the operation {operation.name}; "
                f"it has {', '.join(sorted(values))}"
            )
        for name, data in files.items():
            Path(name).write_bytes(data)
        return values
