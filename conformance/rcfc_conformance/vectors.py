"""Vector sets on disk: index.json, a file of cases per operation, models and real descriptors.

docs/vectors.md and rcfc_vectors/schema.json describe the format.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rcfc
import rcfc_vectors
from rcfc.core.features import DESCRIPTOR_LENGTH, MAX_DESCRIPTORS
from rcfc.core.model import SIGNATURE, Model
from rcfc.errors import InputError, naming
from rcfc.files import read_limited, write_file
from rcfc.models import SHIPPED
from rcfc_conformance.case import Case, from_record, to_record
from rcfc_conformance.operations import OPERATIONS, Message, answer
from rcfc_conformance.operations.signature import STAGES, descriptors_of

GOLDEN = Path(rcfc_vectors.__file__).parent
FORMAT = 1
INDEX = "index.json"
POOL = "descriptors.bin"
MAX_FILE_BYTES = 1 << 30

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class VectorSet:
    name: str
    digest: str
    """The SHA-256 of the index, which holds the hash of every other file."""
    models: dict[str, Model]
    cases: list[Case]
    pool: NDArray[np.uint8]
    """Real descriptors, from which fresh cases are drawn."""
    complete: bool
    """Whether the cases cover their profiles, so that passing them can mean conformance."""


def load_vectors(folder: Path | None = None) -> VectorSet:
    """Read the golden set, or the one in `folder`, whose every answer is then checked."""
    root = folder or GOLDEN
    text = read_limited(root / INDEX, MAX_FILE_BYTES, "vector file")
    with naming(root / INDEX):
        index = _parse(text, "index" if folder else None)

    def listed(name: str) -> bytes:
        data = read_limited(root / name, MAX_FILE_BYTES, "vector file")
        if hashlib.sha256(data).hexdigest() != index["files"].get(name):
            raise InputError(f"{root / name}: is not the file that {INDEX} lists; it has changed")
        return data

    models = {}
    for name, entry in index["models"].items():
        data = listed(entry["file"]) if "file" in entry else bytes(rcfc.load_model(name))
        with naming(f"{root}: model {name}"):
            models[name] = Model.from_bytes(data, name)
            if not entry["sections"].items() <= models[name].hashes.items():
                raise InputError("is not the model that these vectors were made with")
    cases = []
    for name in index["files"]:
        if name.endswith(".json"):
            data = listed(name)
            with naming(root / name):
                records = _parse(data, "cases" if folder else None)["cases"]
                cases += [(_checked if folder else from_record)(r, models) for r in records]
    with naming(root):
        _check_ids(cases)
    pool = np.frombuffer(listed(POOL), np.uint8)
    if not len(pool) or len(pool) % DESCRIPTOR_LENGTH:
        raise InputError(f"{root / POOL}: is not one or more descriptors of 128 bytes")
    digest = hashlib.sha256(text).hexdigest()
    pool = pool.reshape(-1, DESCRIPTOR_LENGTH)
    return VectorSet(index["name"], digest, models, cases, pool, index["complete"])


def _check_ids(cases: Iterable[Case]) -> None:
    for case_id, count in Counter(case.id for case in cases).most_common(1):
        if count > 1:
            raise InputError(f"{count} cases have the id {case_id}")


def _parse(data: bytes, definition: str | None) -> Message:
    """Read JSON, and check it against that part of the schema if one is named."""
    try:
        document: Message = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON: {error}") from error
    if definition:
        check_schema(document, definition)
    return document


def check_schema(document: Message, definition: str) -> None:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    definitions = json.loads((GOLDEN / "schema.json").read_bytes())["$defs"]
    validator = Draft202012Validator({"$defs": definitions, "$ref": f"#/$defs/{definition}"})
    if error := best_match(validator.iter_errors(document)):
        raise InputError(f"{error.json_path}: {error.message[:200]}")


def _checked(record: Message, models: dict[str, Model]) -> Case:
    try:
        case = from_record(record, models)
        if case.model and case.shape != (case.model.k, case.model.d):
            raise ValueError("its k and d are not its model's")
        if case.descriptor_count > MAX_DESCRIPTORS:
            raise ValueError(f"it has over {MAX_DESCRIPTORS:,} descriptors")
        right = answer(case.op, case.request, case.model)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"case {record['id']} cannot be run: {error!r}") from error
    if case.fresh:
        raise InputError(f"case {case.id} has an id that is kept for fresh cases")
    if right != case.expected:
        raise InputError(f"case {case.id} expects an answer that the specification does not give")
    return case


def render_vectors(
    name: str,
    models: Iterable[Model],
    cases: Sequence[Case],
    pool: NDArray[np.uint8],
    *,
    golden: bool = False,
    complete: bool = True,
    extras: Mapping[str, Message] | None = None,
) -> dict[str, bytes]:
    """The files of a set, by name. `extras` adds fields to the records of some cases, by id.

    Only the golden set leaves out the shipped models, which are installed beside it.
    """
    _check_ids(cases)
    files = {POOL: pool.tobytes()}
    entries: Message = {}
    for model in models:
        entries[model.name] = {"sections": model.hashes}
        if not (golden and model.name in SHIPPED):
            entries[model.name]["file"] = f"models/{model.name}.rcfm"
            files[entries[model.name]["file"]] = bytes(model)
    lines: dict[str, list[str]] = {op: [] for op in OPERATIONS}
    for case in cases:
        record = to_record(case) | {"expected": case.expected} | (extras or {}).get(case.id, {})
        lines[case.op].append(json.dumps(record, separators=(",", ":")))
    for op, records in lines.items():
        if records:
            files[f"{op}.json"] = ('{"cases":[\n' + ",\n".join(records) + "\n]}\n").encode()
    hashes = {file: hashlib.sha256(data).hexdigest() for file, data in files.items()}
    index = {
        "format": FORMAT,
        "name": name,
        "complete": complete,
        "models": entries,
        "files": hashes,
    }
    return files | {INDEX: (json.dumps(index, indent=1) + "\n").encode()}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        write_file(folder / name, data)


def safely_named(model: Model) -> Model:
    """The model under a name that can be a file's and part of an id, and that is not misleading."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", model.name).strip("-_")[:40]
    impostor = name.lower() in SHIPPED and model != rcfc.load_model(name)
    if name != model.name or impostor or _WINDOWS_DEVICE.fullmatch(name):
        name = f"{name or 'model'}-{model.hashes[SIGNATURE][:8]}"
    return Model(model.sections, name)


def stage_record(case: Case, with_values: bool) -> Message:
    """Each stage of an encode case: the hash of its values as big-endian s64, and perhaps them."""
    from rcfc.core.encoder import selection_keys

    assert case.model
    trace = rcfc.trace(descriptors_of(case.input), case.model)
    values = {name: getattr(trace, name) for name in STAGES}
    # The first three stages repeat with the descriptors, and the last two come from their sum.
    values["gradients"] = trace.gradients * case.repeat
    values["keys"] = selection_keys(values["gradients"], case.model.tables)
    stages: Message = {}
    for name, array in values.items():
        digest, data = hashlib.sha256(), array.astype(">i8").tobytes()
        for _ in range(1 if name in ("gradients", "keys") else case.repeat):
            digest.update(data)
        stages[name] = {"sha256": digest.hexdigest()}
        if with_values and case.repeat == 1:
            stages[name]["values"] = array.tolist()
    return {"stages": stages}
