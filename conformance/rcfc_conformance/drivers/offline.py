"""Inputs as a folder of plain files with no answers, and the answers that come back in it."""

from pathlib import Path

from rcfc.errors import InputError
from rcfc_conformance.case import Case
from rcfc_conformance.drivers import MAX_REPLY_BYTES, Response, crashed
from rcfc_conformance.drivers.case_files import read_answer, split_request
from rcfc_conformance.drivers.model_files import full_request
from rcfc_conformance.folders import new_folder
from rcfc_conformance.record import Record

_COLUMNS = ("id", "op", "model", "k", "d", "count", "budget")


def export_inputs(record: Record, folder: Path) -> None:
    """Write a new folder, whole or not at all."""
    with new_folder(folder) as draft:
        (draft / "models").mkdir()
        for model in record.models:
            (draft / "models" / f"{model.name}.rcfm").write_bytes(bytes(model))
        lines = []
        for case in record.cases:
            wire_id = record.wire_id(case)
            model_file = f"models/{case.model.name}.rcfm" if case.model else ""
            request, files = split_request(case, full_request(case, wire_id, model_file), wire_id)
            for name, data in files.items():
                (draft / name).write_bytes(data)
            request["count"] = case.descriptor_count
            lines.append("\t".join(str(request.get(column, "-")) for column in _COLUMNS))
        # Sorted by opaque id, so that the order does not tell fresh cases from published ones.
        (draft / "cases.tsv").write_text("\n".join(["\t".join(_COLUMNS), *sorted(lines), ""]))


def import_answers(record: Record, folder: Path) -> dict[str, Response]:
    """The response to each case that has one, by case id. Devices may change a name's case."""
    files = {path.name.lower(): path for path in folder.iterdir() if path.is_file()}
    responses = {}
    for case in record.cases:
        answer, rejection = (files.get(record.wire_id(case) + s) for s in (".out", ".rejected"))
        if response := _response(case, answer, rejection):
            responses[case.id] = response
    if not responses:
        raise InputError(f"{folder}: has no ID.out or ID.rejected for any case of this ticket")
    return responses


def _response(case: Case, answer: Path | None, rejection: Path | None) -> Response | None:
    if answer and rejection:
        return crashed(f"both {answer.name} and {rejection.name} are there")
    if answer:
        with answer.open("rb") as file:
            return read_answer(case, file.read(MAX_REPLY_BYTES + 1))
    return Response({"rejected": rejection.name}) if rejection else None
