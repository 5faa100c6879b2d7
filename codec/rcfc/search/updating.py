"""Bringing an index up to date with files: each is in it once, as it is now.

A reference stands for a file if its name is a name of that file. It is up to date if the file's
content is what it was made from and, for a photo, if the present extractor made it. Files are read
without the index's lock, so what to do with each is decided again once the lock is held.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rcfc import photos
from rcfc.errors import InputError
from rcfc.inputs.folders import FileIdentity, file_identity
from rcfc.search import origins
from rcfc.search.coding import read_signature
from rcfc.search.index import Index
from rcfc.search.origins import Origin
from rcfc.search.references import References
from rcfc.streams import Reader


class Reading(NamedTuple):
    stream: bytes
    origin: Origin


def read_reference(reader: Reader, budget: int | None, path: Path) -> Reading:
    before = origins.status(path)
    stamp = origins.stamp(before)
    stream = bytes(read_signature(reader, budget, path).signature)
    origin = Origin(stamp, origins.digest(path) if before else 0, _extractor(path))
    if origins.status(path) != before:
        raise InputError(f"{path}: changed while it was read; index it again")
    return Reading(stream, origin)


def indexed_files(index: Index) -> list[Path]:
    """The files that references stand for, as far as they still exist."""
    names = dict.fromkeys(name for _, name in index.references.names())
    return [Path(name) for name in names if _is_file(name)]


def has_changed(index: Index, reference: int) -> bool:
    """Whether a reference's file is known to hold something else than what was indexed."""
    name, origin = index.name(reference), index.references.origin(reference)
    return bool(origin.digest) and _is_file(name) and not origin.describes(name)


class Update:
    """One run over some files. Its memory grows with those, and not with the index."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_identity: dict[FileIdentity, Path] = {}
        self._by_name: dict[str, Path] = {}
        for file in files:
            self._by_name[_name(file)] = self._by_identity.setdefault(file_identity(file), file)
        self._ids: dict[Path, dict[int, str]] = defaultdict(dict)
        self._seen = 0
        self.added = 0
        self.updated = 0
        """Files that were in the index with another signature."""

    def due(self, index: Index) -> list[Path]:
        """The files that have to be read."""
        self._catch_up(index.references)
        return [
            file
            for file in self._by_identity.values()
            if file not in self._ids or self._outdated(index.references, file)
        ]

    def commit(self, index: Index, readings: Mapping[Path, Reading]) -> None:
        index.revise(partial(self._apply, readings))

    def _apply(self, readings: Mapping[Path, Reading], references: References) -> References:
        self._catch_up(references)
        new = {file: reading for file, reading in readings.items() if file not in self._ids}
        files = {
            reference: file
            for file in readings.keys() - new.keys()
            for reference in self._outdated(references, file)
        }
        references, differing = references.renewed({i: readings[file] for i, file in files.items()})
        self.added += len(new)
        self.updated += len({files[reference] for reference in differing})
        streams, known = [r.stream for r in new.values()], [r.origin for r in new.values()]
        return references.extended(streams, list(map(_name, new)), known)

    def _catch_up(self, references: References) -> None:
        """Find our files among the references that have come since the last look."""
        for reference, name in references.names(self._seen):
            file = self._by_name.get(name)
            if file is None and _is_file(name):
                identity = file_identity(name)
                alias = self._by_identity.get(identity)
                # The system may have given the identity of a deleted file to another since.
                file = alias if alias and file_identity(alias) == identity else None
            if file:
                self._ids[file][reference] = name
        self._seen = references.size

    def _outdated(self, references: References, file: Path) -> list[int]:
        """An index of version 1 can hold one file more than once."""
        outdated = []
        for reference, name in self._ids[file].items():
            if reference >= references.size or references.name(reference) != name:
                raise InputError("the index was replaced by another while files were added to it")
            origin = references.origin(reference)
            if origin.extractor != _extractor(file) or not origin.describes(file):
                outdated.append(reference)
        return outdated


def _extractor(path: Path) -> str:
    return photos.EXTRACTOR if path.suffix.lower() in photos.PHOTO_SUFFIXES else ""


def _name(path: Path) -> str:
    """Absolute, so that a search in another folder finds the file. Links keep their own names."""
    if ".." in path.parts:
        # After a link, ".." leads to the parent of its target.
        return str(path.parent.resolve() / path.name)
    return os.path.abspath(path)  # noqa: PTH100 (a Path costs more than reading a stream)


def _is_file(name: str) -> bool:
    """A program may give references any names. Only an absolute path is taken for a file."""
    return os.path.isabs(name) and os.path.isfile(name)  # noqa: PTH113, PTH117
