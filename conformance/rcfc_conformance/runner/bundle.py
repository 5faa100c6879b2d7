"""A record as one ZIP file, so that anyone can judge the run again.

A bundle is trusted for its claim, its selection, its seed and its responses, and for nothing else.
From the first three the run is planned anew, so a case that the file lacks or has changed counts as
not run, and every right answer comes from this installation. A ticket is the bundle of an offline
run that has no responses yet.
"""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from rcfc import InputError, Model
from rcfc.toolkit import DESCRIPTOR_LENGTH, MAX_MODEL_BYTES, Kind, PathLike, naming, replacing
from rcfc_conformance.drivers.adapter import OFFLINE, SELF_TEST, Subject
from rcfc_conformance.profiles import all_operations, profile_names
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.laboratory import Laboratory
from rcfc_conformance.protocol.messages import Fields, Lost, Reply, Response
from rcfc_conformance.protocol.terms import CRASHED, EDITION, TIMED_OUT, UNSUPPORTED
from rcfc_conformance.runner.planning import Plan, Selection, make_plan
from rcfc_conformance.runner.record import Record
from rcfc_conformance.vectors.reading import (
    MAX_FILE_BYTES,
    RELEASED_GOLDEN,
    VectorSet,
    load_vectors,
    read_vectors,
)
from rcfc_conformance.vectors.records import case_as_json, case_from_json

FORMAT = 2
_RECORD = "run.json"
_VECTORS = "vectors/"


def is_ticket(record: Record) -> bool:
    return record.subject.way == OFFLINE and not record.responses


def _holds_a_run(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        stored = json.loads(_member(archive, _RECORD))
    return bool(stored["responses"]) or stored["subject"]["way"] != OFFLINE


BUNDLE = Kind("the bundle of a run", _holds_a_run)
# Without its ticket the answers to an export cannot be judged, so nothing ever replaces one.
TICKET = Kind("an empty file", lambda path: False)


def save_bundle(record: Record, path: PathLike) -> None:
    plan = record.plan
    views = _view_hashes(plan)
    stored = {
        "format": FORMAT,
        "edition": plan.edition,
        "claim": asdict(plan.claim),
        "selection": asdict(plan.selection),
        "seed": plan.seed,
        "vectors": {"name": plan.vectors.name, "sha256": plan.vectors.digest},
        "vectors_folder": record.vectors_folder,
        "models": [model.name for model in plan.scope.models],
        "subject": asdict(record.subject),
        "known_failures": record.known_failures,
        "started": record.started,
        "stopped": record.stopped,
        "lab": asdict(record.laboratory),
        "cases": [case_as_json(case) for case in plan.cases if case.id not in views],
        "views": views,
        "responses": {key: _as_json(response) for key, response in record.responses.items()},
    }
    with (
        replacing(path, TICKET if is_ticket(record) else BUNDLE) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_RECORD, json.dumps(stored))
        for model in plan.scope.models:
            archive.writestr(f"models/{model.name}.rcfm", bytes(model))
        for name, data in plan.vectors.files.items():
            archive.writestr(_VECTORS + name, data)


def load_bundle(path: PathLike, vectors: PathLike | None = None) -> Record:
    """`vectors` is the set of the run, for a bundle that does not carry it."""
    given = load_vectors(vectors) if vectors else None
    with naming(path):
        try:
            archive = zipfile.ZipFile(path)
        except OSError as error:
            raise InputError(str(error.strerror)) from error
        except Exception as error:
            raise _damaged(error) from error
        with archive:
            try:
                return _read(archive, given)
            except InputError:
                raise
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                raise InputError(f"not a bundle or ticket that we wrote: {error!r}") from error


def _read(archive: zipfile.ZipFile, given: VectorSet | None) -> Record:
    stored = json.loads(_member(archive, _RECORD))
    if stored["format"] == 1:
        stored = _from_format_1(stored)
    elif stored["format"] != FORMAT or stored["edition"] > EDITION:
        raise InputError("was written by a later release, which alone can judge it")
    models = {
        name: Model.from_bytes(_member(archive, f"models/{name}.rcfm", MAX_MODEL_BYTES), name)
        for name in stored["models"]
    }
    operations = all_operations()
    held = [
        case_from_json(case | {"expected": None}, models, operations) for case in stored["cases"]
    ]
    claim = Claim.from_hello(stored["claim"], profile_names())
    selection = Selection.of(**stored["selection"])
    notes = []
    if stored["edition"] < EDITION:
        notes.append(f"The run is held to edition {stored['edition']} of the cases, not {EDITION}.")
    if vectors := _vectors_of(archive, stored, given):
        plan = make_plan(vectors, claim, selection, seed=stored["seed"], edition=stored["edition"])
    else:
        plan = _plan_without_vectors(stored, claim, selection, models, held)
        notes.append(
            "The bundle does not carry its vector set, so its cases could not be checked against "
            "the set. Give the set to have that done."
        )
    planned = {case.id: case for case in plan.cases}
    intact = {case.id for case in held if case.id in planned and _same(case, planned[case.id])}
    intact |= {name for name, _ in _view_hashes(plan).items() & stored.get("views", {}).items()}
    extra = [case for case in held if case.id not in planned]
    # A case that is no part of the plan is judged too, so it must have an answer.
    if not all(case.expected for case in extra):
        raise InputError("has a case that does not exist")
    counting = intact | {case.id for case in extra}
    return Record(
        replace(plan, cases=[*plan.cases, *extra]),
        Subject(**stored["subject"]),
        [str(pattern) for pattern in stored["known_failures"]],
        stored["vectors_folder"],
        stored["started"],
        {key: _from_json(value) for key, value in stored["responses"].items() if key in counting},
        stored["stopped"],
        notes,
        Laboratory(**stored.get("lab", {})),
    )


def _vectors_of(
    archive: zipfile.ZipFile, stored: Fields, given: VectorSet | None
) -> VectorSet | None:
    """The set that the run used, if it is to be had."""
    digest, golden = stored["vectors"]["sha256"], load_vectors()
    if given is None and any(name.startswith(_VECTORS) for name in archive.namelist()):
        given = read_vectors(Path(_VECTORS), lambda name: _member(archive, _VECTORS + name))
    if given and given.digest != digest:
        raise InputError(f"was not made with the vector set {given.name}")
    if given:
        return given
    if digest in RELEASED_GOLDEN:
        return golden.as_of(RELEASED_GOLDEN[digest], digest)
    if digest == golden.digest:
        return golden
    if stored["edition"] > 1 or stored["vectors_folder"] is None:
        raise InputError("was made with a vector set that it does not carry and we do not have")
    return None


def _plan_without_vectors(
    stored: Fields,
    claim: Claim,
    selection: Selection,
    models: Mapping[str, Model],
    held: list[Case],
) -> Plan:
    """Format 1 did not carry a user's set. The fresh cases' ids still follow from the scope."""
    published = [case for case in held if not case.fresh]
    name, digest = stored["vectors"]["name"], stored["vectors"]["sha256"]
    # The pool decides only the content of fresh cases, which is taken from the bundle.
    pool = np.zeros((1, DESCRIPTOR_LENGTH), np.uint8)
    stand_in = VectorSet(name, digest, models, published, pool, stored["complete"], {})
    plan = make_plan(stand_in, claim, selection, seed=stored["seed"], edition=1)
    by_id = {case.id: case for case in held}
    return replace(plan, cases=[by_id.get(case.id, case) for case in plan.cases])


def _from_format_1(stored: Fields) -> Fields:
    """Format 1 kept the user's selection only as the options of its command to run a case again."""
    words, limitations = stored["rerun"][1], " ".join(stored["limitations"])
    options = words[: words.index("--")] if "--" in words else words
    is_filtered = "filtered" in limitations
    selection = {
        "profiles": stored["profiles"] if "--profile" in options else [],
        "models": stored["models"] if "--model" in options else [],
        "max_descriptors": stored["max_descriptors"] if "--max-descriptors" in options else None,
        "level": stored["level"],
        "ids": [case["id"] for case in stored["cases"]] if is_filtered else [],
        "seed": stored["seed"] if "seed was given" in limitations else None,
    }
    claim = stored["claim"]
    if stored["subject"]["way"] == SELF_TEST and "--vectors" in options:
        # As a self-test does now, it claims what the set can test.
        claim = claim | {"profiles": stored["profiles"]}
    return {
        **stored,
        "edition": 1,
        "claim": claim,
        "selection": selection,
        "vectors_folder": options[options.index("--vectors") + 1]
        if "--vectors" in options
        else None,
        "complete": "not a complete one" not in limitations,
        "stopped": None,
    }


def _view_hashes(plan: Plan) -> dict[str, str]:
    """The cases of a measure are large and follow from the seed, so only their hashes are kept."""
    return {
        case.id: hashlib.sha256(json.dumps(case.request, sort_keys=True).encode()).hexdigest()
        for trial in plan.trials
        for case in trial.cases
    }


def _same(first: Case, second: Case) -> bool:
    return all(
        getattr(first, name) == getattr(second, name)
        for name in ("operation", "model", "input", "repeat")
    )


def _as_json(response: Response) -> Fields:
    if isinstance(response, Reply):
        return {"reply": response.fields, "stages": response.stages}
    return {"reply": None, "outcome": response.outcome, "note": response.note}


def _from_json(stored: Fields) -> Response:
    if isinstance(stored["reply"], dict):
        return Reply(stored["reply"], stored.get("stages"))
    if stored["reply"] is None and stored["outcome"] in (CRASHED, TIMED_OUT, UNSUPPORTED):
        return Lost(stored["outcome"], str(stored["note"]))
    raise InputError("has a response that is neither a reply nor a failure")


def _member(archive: zipfile.ZipFile, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
    if archive.getinfo(name).file_size > limit:
        raise InputError(f"{name} is larger than the limit of {limit:,} bytes")
    try:
        return archive.read(name)
    except Exception as error:
        raise _damaged(error) from error


def _damaged(error: Exception) -> InputError:
    """One flipped bit can make zipfile raise nearly anything, from any of its decompressors."""
    return InputError(f"not a bundle or ticket, or a damaged one: {error}")
