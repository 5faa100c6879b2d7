"""Reading a vector set.

The index holds the hash of every other file, so its own hash names the whole set. A set from
elsewhere is also held to the schema, and each of its answers to our codec: a damaged or forged set
must never cost an implementation its verdict.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

import rcfc
import rcfc_vectors
from rcfc import InputError, Model
from rcfc.toolkit import DESCRIPTOR_LENGTH, MAX_DESCRIPTORS, PathLike, naming, read_limited
from rcfc_conformance.profiles import all_operations
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.survivors import MissedGoal, Search
from rcfc_conformance.vectors.records import case_from_json, check_ids

GOLDEN = Path(rcfc_vectors.__file__).parent
FORMAT = 1
INDEX = "index.json"
POOL = "descriptors.bin"
RUNS_SUFFIX = ".runs"
"""Cases with `runs` have a file of their own, which a reader that knows only `repeat` passes by."""
MAX_FILE_BYTES = 1 << 30

# The hash of each released golden set, with the edition of its cases.
RELEASED_GOLDEN = {"1b49b78a66e6d33b3fe25164e140199cd071396c9a579f0c01567df5d4c52c24": 1}


@dataclass(frozen=True, eq=False)
class VectorSet:
    name: str
    digest: str
    """The SHA-256 of the index."""
    models: Mapping[str, Model]
    cases: list[Case]
    pool: Descriptors
    """Real descriptors, from which fresh cases are drawn."""
    complete: bool
    """Whether the cases cover their profiles, so that passing them can mean conformance."""
    files: Mapping[str, bytes]
    """The set as it was read, for a bundle to carry. Empty for the golden set."""
    searches: Sequence[Search] = ()
    """What the cases leave alive, for each profile and model that was searched."""
    missed: Sequence[MissedGoal] = ()

    def as_of(self, edition: int, digest: str) -> Self:
        """The golden set as an earlier release had it, under the hash that it had then."""
        cases = [case for case in self.cases if case.edition <= edition]
        in_use = {case.model.name for case in cases if case.model}
        models = {name: model for name, model in self.models.items() if name in in_use}
        return replace(self, digest=digest, models=models, cases=cases, searches=(), missed=())


def load_vectors(folder: PathLike | None = None) -> VectorSet:
    """Read the golden set, or the one in `folder`."""
    if folder is None:
        return _golden()
    return read_vectors(Path(folder), _reader(Path(folder)))


@cache
def _golden() -> VectorSet:
    return replace(read_vectors(GOLDEN, _reader(GOLDEN), trusted=True), files={})


def _reader(folder: Path) -> Callable[[str], bytes]:
    return lambda name: read_limited(folder / name, MAX_FILE_BYTES, "vector file")


def read_vectors(root: Path, read: Callable[[str], bytes], trusted: bool = False) -> VectorSet:
    """`read` gives a file of the set by its name. `root` is only for messages."""
    files = {INDEX: read(INDEX)}
    with naming(root / INDEX):
        index = _parse(files[INDEX], None if trusted else "index")
    for name, digest in index["files"].items():
        files[name] = read(name)
        if hashlib.sha256(files[name]).hexdigest() != digest:
            raise InputError(f"{root / name}: is not the file that {INDEX} lists; it has changed")

    models = {}
    for name, entry in index["models"].items():
        with naming(f"{root}: model {name}"):
            if "file" in entry and entry["file"] not in files:
                raise InputError(f"{INDEX} has no hash for its file")
            data = files[entry["file"]] if "file" in entry else bytes(rcfc.load_model(name))
            models[name] = Model.from_bytes(data, name)
            if not entry["sections"].items() <= models[name].hashes.items():
                raise InputError("is not the model that these vectors were made with")
    cases, operations = [], all_operations()
    for name in (name for name in index["files"] if name.endswith((".json", RUNS_SUFFIX))):
        with naming(root / name):
            for stored in _parse(files[name], None if trusted else "cases")["cases"]:
                try:
                    cases.append(case_from_json(stored, models, operations))
                    if not trusted:
                        _check_case(cases[-1])
                except _WrongCaseError as error:
                    raise InputError(f"case {stored['id']} {error}") from error
                except (KeyError, TypeError, ValueError) as error:
                    raise InputError(f"case {stored['id']} cannot be run: {error!r}") from error
    with naming(root):
        check_ids(cases)
    pool = np.frombuffer(files[POOL], np.uint8)
    if not len(pool) or len(pool) % DESCRIPTOR_LENGTH:
        raise InputError(f"{root / POOL}: is not one or more descriptors of 128 bytes")
    digest = hashlib.sha256(files[INDEX]).hexdigest()
    pool = pool.reshape(-1, DESCRIPTOR_LENGTH)
    searches = list(map(Search.from_json, index.get("searches", ())))
    missed = [MissedGoal(**stored) for stored in index.get("missed", ())]
    complete = index["complete"]
    return VectorSet(index["name"], digest, models, cases, pool, complete, files, searches, missed)


def _parse(data: bytes, definition: str | None) -> Fields:
    """Read JSON, and check it against that part of the schema if one is named."""
    try:
        document: Fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON: {error}") from error
    if definition:
        _check_schema(document, definition)
    return document


def _check_schema(document: Fields, definition: str) -> None:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    definitions = json.loads((GOLDEN / "schema.json").read_bytes())["$defs"]
    validator = Draft202012Validator({"$defs": definitions, "$ref": f"#/$defs/{definition}"})
    if error := best_match(validator.iter_errors(document)):
        raise InputError(f"{error.json_path}: {error.message[:200]}")


class _WrongCaseError(Exception):
    """A case that can be run, and that no implementation may be held to."""


def _check_case(case: Case) -> None:
    if case.model and case.shape != (case.model.k, case.model.d):
        raise _WrongCaseError("has a k and a d that are not its model's")
    if case.descriptor_count > MAX_DESCRIPTORS:
        raise _WrongCaseError(f"has over {MAX_DESCRIPTORS:,} descriptors")
    if case.fresh:
        raise _WrongCaseError("has an id that is kept for fresh cases")
    if case.operation.answer(case.request, case.model) != case.expected:
        raise _WrongCaseError("expects an answer that the specification does not give")
