"""Judging stream files that users bring, with or without the descriptors that they came from."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcfc import streams
from rcfc.errors import InputError, StreamError
from rcfc.files import read_stream
from rcfc_conformance.findings import check_budget
from rcfc_conformance.terms import CONFORMS, DOES_NOT_CONFORM, reaches

if TYPE_CHECKING:
    from rcfc_conformance.diagnosis.evidence import Encoding

Entry = dict[str, Any]
"""What `check --json` says of one file."""

WELL_FORMED = "well-formed; encoder not assessed"
INVALID = "invalid"
UNREADABLE = "not checked"

# The streams of each verdict that are kept for the diagnosis, which bounds the memory.
_DIAGNOSED = 200


def find_streams(inputs: Sequence[str]) -> tuple[list[str], int]:
    """The files named, and those with a stream's suffix in the folders; and how many had none."""
    paths, passed_over = [], 0
    for source in inputs:
        # Plain strings here and below: Path objects would cost more than the check itself.
        if streams.kind_by_suffix(source) or not os.path.isdir(source):  # noqa: PTH112
            paths.append(source)
            continue
        before = len(paths)
        for folder, subfolders, names in os.walk(source, onerror=_raise):
            subfolders.sort()
            prefix = os.path.join(folder, "")  # noqa: PTH118
            visible = sorted(name for name in names if name[0] != ".")
            found = [prefix + name for name in visible if streams.kind_by_suffix(name)]
            paths += found
            passed_over += len(visible) - len(found)
        if len(paths) == before:
            raise InputError(f"{source}: holds no {', '.join(streams.SUFFIXES.values())} file")
    return paths, passed_over


def _raise(error: OSError) -> None:
    raise error


def check_syntax(
    paths: Sequence[str], reader: streams.Reader, budget: int | None
) -> Iterator[Entry]:
    entry: Entry
    for path in paths:
        try:
            assumed, data = reader.assume(path), read_stream(path)
            count = streams.check(data, assumed)
        except InputError as error:
            yield {"file": path, "verdict": UNREADABLE, "messages": [str(error)]}
            continue
        except StreamError as error:
            place = {"code": error.code, "clause": error.clause, "bit_offset": error.bit_offset}
            entry = {"file": path, "verdict": INVALID, "assumed": assumed, "error": place}
            yield entry | {"messages": [str(error)]}
            continue
        entry = {"file": path, "verdict": WELL_FORMED, "assumed": assumed, "gaussians": count}
        if budget is not None and (finding := check_budget(data, budget)):
            entry |= {"verdict": DOES_NOT_CONFORM, "messages": [str(finding)]}
        elif assumed.kind == "cdvs":
            entry["messages"] = ["only the header and the global part were read"]
        yield entry


def check_encoder(
    paths: Sequence[str], descriptors: Path, reader: streams.Reader, budget: int, level: str
) -> list[Entry]:
    """Judge each stream as `run` judges an encoder's answer."""
    from rcfc.core.signature import capacity
    from rcfc_conformance.diagnosis import diagnose_encodings
    from rcfc_conformance.reports import describe_cause

    capacity(budget, reader.model.k, reader.model.d)
    sources = _DescriptorFiles(descriptors)
    assumed = streams.Assumed("signature", reader.k, reader.d, reader.model)
    entries: list[Entry] = []
    encodings: dict[Encoding, Entry] = {}
    kept = {True: 0, False: 0}
    for path in paths:
        entry: Entry = {"file": path}
        entries.append(entry)
        try:
            source = sources.find(path)
            encoding = _read_encoding(path, source, reader, budget)
        except InputError as error:
            entry |= {"verdict": UNREADABLE, "messages": [str(error)]}
            continue
        assessment = encoding.assessment
        passed = reaches(assessment.level, level)
        entry |= {
            "verdict": CONFORMS if passed else DOES_NOT_CONFORM,
            "assumed": assumed,
            "descriptors": str(source),
            "level_reached": assessment.level,
            "margin": assessment.margin,
            "findings": [finding._asdict() for finding in assessment.findings],
            "messages": [str(finding) for finding in assessment.findings],
        }
        if "syntax" in encoding.faults:
            entry["messages"] = next(check_syntax([path], reader, None))["messages"]
        kept[passed] += 1
        if kept[passed] <= _DIAGNOSED:
            encodings[encoding] = entry
    if kept[False]:
        causes = diagnose_encodings(list(encodings))
        for encoding, entry in encodings.items():
            if entry["verdict"] != CONFORMS:
                entry["cause"] = describe_cause(causes.get(encoding))
    return entries


def _read_encoding(path: str, source: Path, reader: streams.Reader, budget: int) -> "Encoding":
    from rcfc.inputs import read_any_descriptors
    from rcfc.photos import PHOTO_SUFFIXES
    from rcfc_conformance.diagnosis.evidence import Encoding
    from rcfc_conformance.levels import Reference

    if (kind := reader.assume(path).kind) != "signature":
        raise InputError(f"{path}: only a signature is judged against descriptors, not a {kind}")
    if source.suffix.lower() in PHOTO_SUFFIXES:
        raise InputError(
            f"{source}: is a photo, and SIFT is not reproducible from pixels; "
            "give the descriptors that the encoder was given"
        )
    return Encoding(
        Reference(read_any_descriptors(source), reader.model, budget), read_stream(path)
    )


class _DescriptorFiles:
    """One file for all streams, or a folder with a file of the same stem for each."""

    def __init__(self, source: Path) -> None:
        from rcfc.inputs import is_descriptor_file

        if not source.exists():
            raise InputError(f"{source}: no such file or folder")
        self._source = source
        self._by_stem: dict[str, list[Path]] = {}
        for path in filter(is_descriptor_file, source.rglob("*")):
            for stem in (path.stem, path.name):
                self._by_stem.setdefault(stem.lower(), []).append(path)

    def find(self, stream: str) -> Path:
        if not self._source.is_dir():
            return self._source
        path = Path(stream).absolute()
        candidates = self._by_stem.get(path.stem.lower(), [])
        shared = {c: _shared_folders(c.relative_to(self._source), path) for c in candidates}
        best = [c for c in candidates if shared[c] == max(shared.values())]
        if len(best) != 1:
            found = " and ".join(sorted(map(str, best))) or "none"
            raise InputError(f"{stream}: needs one {path.stem}.* in {self._source}; found {found}")
        return best[0]


def _shared_folders(relative: Path, stream: Path) -> int:
    """How many folders deep a descriptor file mirrors the stream's place; -1 if it does not."""
    folders = relative.parent.parts
    return (
        len(folders)
        if stream.parent.parts[len(stream.parent.parts) - len(folders) :] == folders
        else -1
    )
