"""Writing a vector set. The same cases always give the same bytes.

Each case takes one line of its operation's file, so that a change to a set reads well in a diff.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import rcfc
from rcfc import Model
from rcfc.toolkit import SHIPPED, SIGNATURE
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.survivors import MissedGoal, Search
from rcfc_conformance.protocol.terms import RUNS
from rcfc_conformance.vectors.reading import FORMAT, INDEX, POOL, RUNS_SUFFIX
from rcfc_conformance.vectors.records import case_as_json, check_ids

_SURVIVOR = re.compile(r'\{\n +"id": ".*?\n +\}', re.DOTALL)
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def render_vectors(
    name: str,
    models: Iterable[Model],
    cases: Sequence[Case],
    pool: Descriptors,
    *,
    golden: bool = False,
    complete: bool = True,
    kept: Mapping[str, bytes] | None = None,
    searches: Sequence[Search] = (),
    missed: Sequence[MissedGoal] = (),
) -> dict[str, bytes]:
    """The files of a set, by name.

    Only the golden set leaves out the shipped models, which are installed beside it. `kept` has
    files of cases that are to stay as they are.
    """
    check_ids(cases)
    files = {POOL: pool.tobytes()}
    entries: dict[str, dict[str, object]] = {}
    for model in models:
        entries[model.name] = {"sections": dict(model.hashes)}
        if not (golden and model.name in SHIPPED):
            entries[model.name]["file"] = file = f"models/{model.name}.rcfm"
            files[file] = bytes(model)
    lines: dict[str, list[str]] = {}
    for case in cases:
        stored = case_as_json(case) | {"expected": case.expected}
        if stages := case.operation.stored_stages(case):
            stored["stages"] = stages
        file = case.operation.name + (RUNS_SUFFIX if RUNS in case.input else ".json")
        lines.setdefault(file, []).append(json.dumps(stored, separators=(",", ":")))
    for file, texts in lines.items():
        files[file] = ('{"cases":[\n' + ",\n".join(texts) + "\n]}\n").encode()
    files |= kept or {}
    hashes = {file: hashlib.sha256(files[file]).hexdigest() for file in sorted(files)}
    index = {
        "format": FORMAT,
        "name": name,
        "complete": complete,
        "models": entries,
        "files": hashes,
    }
    if missed:
        index["missed"] = [asdict(goal) for goal in sorted(missed)]
    if searches:
        index["searches"] = [search.as_json() for search in searches]
    # Each survivor takes one line, as each case does.
    text = _SURVIVOR.sub(lambda one: json.dumps(json.loads(one[0])), json.dumps(index, indent=1))
    return files | {INDEX: (text + "\n").encode()}


def models_for(cases: Iterable[Case], models: Sequence[Model]) -> list[Model]:
    """Those of the models that a set of just these cases needs."""

    def model_for(case: Case) -> Model:
        # `run` puts a case without a model only to those who claim a model of its shape.
        alike = (model for model in models if (model.k, model.d) == case.shape)
        return case.model or next(alike, models[0])

    return list({model.name: model for model in map(model_for, cases)}.values())


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write into a folder of ours, such as the one that `new_folder` gives."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def safely_named(model: Model) -> Model:
    """The model under a name that can be a file's and part of an id, and that is not misleading."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", model.name).strip("-_")[:40]
    impostor = name.lower() in SHIPPED and model != rcfc.load_model(name)
    if name != model.name or impostor or _WINDOWS_DEVICE.fullmatch(name):
        name = f"{name or 'model'}-{model.hashes[SIGNATURE][:8]}"
    return Model(model.sections, name)
