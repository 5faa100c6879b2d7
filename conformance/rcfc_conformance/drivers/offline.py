"""Inputs as a folder of plain files with no answers, and the answers that come back in it.

Files are named by opaque ids, so neither a name nor the order tells a fresh case from a published
one.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from rcfc import InputError, Model
from rcfc_conformance.drivers import crashed
from rcfc_conformance.drivers.case_files import read_answer, split_request
from rcfc_conformance.drivers.model_files import full_request
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Reply, Response

_COLUMNS = ("id", "op", "model", "k", "d", "count", "budget")


def write_inputs(folder: Path, cases: Mapping[str, Case], models: Iterable[Model]) -> None:
    """Fill an empty folder. `cases` are given by their opaque ids."""
    (folder / "models").mkdir()
    for model in models:
        (folder / "models" / f"{model.name}.rcfm").write_bytes(bytes(model))
    lines = ["\t".join(_COLUMNS)]
    for wire_id in sorted(cases):
        case = cases[wire_id]
        model_file = f"models/{case.model.name}.rcfm" if case.model else ""
        whole = full_request(case, wire_id, model_file)
        request, files = split_request(case, whole, wire_id)
        for suffix in case.operation.exported_forms:
            files[f"{wire_id}.input.{suffix}"] = case.operation.input_forms[suffix](whole)
        for name, data in files.items():
            (folder / name).write_bytes(data)
        cells = {**request, "count": case.descriptor_count}
        lines.append("\t".join(str(cells.get(column, "-")) for column in _COLUMNS))
    (folder / "cases.tsv").write_text("\n".join([*lines, ""]))


def read_answers(folder: Path, cases: Mapping[str, Case]) -> dict[str, Response]:
    """The response to each case that has one, by case id. Devices may change a name's case."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = {path.name.lower(): path for path in folder.iterdir() if path.is_file()}
    responses: dict[str, Response] = {}
    for wire_id, case in cases.items():
        answer, rejection = files.get(f"{wire_id}.out"), files.get(f"{wire_id}.rejected")
        if answer and rejection:
            responses[case.id] = crashed(f"both {answer.name} and {rejection.name} are there")
        elif answer:
            responses[case.id] = read_answer(case, answer)
        elif rejection:
            responses[case.id] = Reply({"rejected": rejection.name})
    if not responses:
        raise InputError(f"{folder}: has no ID.out or ID.rejected for any case of this ticket")
    return responses
