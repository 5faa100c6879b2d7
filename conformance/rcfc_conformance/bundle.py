"""A record as one ZIP file, so that anyone can judge the run again. It holds no right answers."""

import json
import zipfile
import zlib
from dataclasses import asdict, fields
from pathlib import Path

from rcfc.core.model import MAX_MODEL_BYTES, Model
from rcfc.errors import InputError, naming
from rcfc.files import replacing
from rcfc_conformance.case import from_record, to_record
from rcfc_conformance.claim import Claim
from rcfc_conformance.drivers import Response
from rcfc_conformance.record import Record
from rcfc_conformance.terms import CRASHED, LEVELS, TIMED_OUT, UNSUPPORTED

FORMAT = 1
_RECORD = "run.json"
_MAX_RECORD_BYTES = 1 << 30


def save_bundle(record: Record, path: Path) -> None:
    stored = {"format": FORMAT} | {f.name: getattr(record, f.name) for f in fields(record)}
    stored["claim"] = asdict(record.claim)
    stored["models"] = [model.name for model in record.models]
    stored["cases"] = [to_record(case) for case in record.cases]
    stored["responses"] = {key: value._asdict() for key, value in record.responses.items()}
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_RECORD, json.dumps(stored))
        for model in record.models:
            archive.writestr(f"models/{model.name}.rcfm", bytes(model))


def load_bundle(path: Path) -> Record:
    with naming(path):
        try:
            with zipfile.ZipFile(path) as archive:
                return _read(archive)
        except InputError:
            raise
        except OSError as error:
            raise InputError(str(error.strerror)) from error
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise InputError(f"not a bundle or ticket, or a damaged one: {error}") from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"not a bundle or ticket that we wrote: {error!r}") from error


def _read(archive: zipfile.ZipFile) -> Record:
    stored = json.loads(_member(archive, _RECORD, _MAX_RECORD_BYTES))
    if (version := stored.pop("format")) != FORMAT:
        raise InputError(f"bundle format {version} is not {FORMAT}, which this release reads")
    models = {
        name: Model.from_bytes(_member(archive, f"models/{name}.rcfm", MAX_MODEL_BYTES), name)
        for name in stored["models"]
    }
    stored["claim"] = Claim.from_hello(stored["claim"])
    stored["models"] = list(models.values())
    # Right answers always come from this installation, never from the file.
    stored["cases"] = [from_record(case | {"expected": None}, models) for case in stored["cases"]]
    stored["responses"] = {key: Response(**value) for key, value in stored["responses"].items()}
    record = Record(**stored)
    if record.level not in LEVELS or not all(case.expected for case in record.cases):
        raise InputError("has a level or a case that does not exist")
    for response in record.responses.values():
        lost = response.reply is None and response.outcome in (CRASHED, TIMED_OUT, UNSUPPORTED)
        if not lost and not isinstance(response.reply, dict):
            raise InputError("has a response that is neither a reply nor a failure")
    return record


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if archive.getinfo(name).file_size > limit:
        raise InputError(f"{name} is larger than the limit of {limit:,} bytes")
    return archive.read(name)
