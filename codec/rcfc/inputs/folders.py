"""Files and folders on a command line, to the list of files that they mean."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rcfc.errors import InputError
from rcfc.files import PathLike
from rcfc.inputs.descriptors import DESCRIPTOR_SUFFIXES, TEXT_SUFFIXES
from rcfc.photos import PHOTO_SUFFIXES

FEATURE_SUFFIXES = PHOTO_SUFFIXES | set(DESCRIPTOR_SUFFIXES)


class Found(NamedTuple):
    files: dict[Path, str]
    """Each file once, in order, with its path below the folder it was found in, or its name."""
    passed_over: list[Path]
    """The other files in the folders, hidden ones aside."""


def find_files(inputs: Iterable[PathLike], suffixes: Collection[str] = FEATURE_SUFFIXES) -> Found:
    """Take each file as it is, and from each folder, at any depth, the files with these suffixes.

    Text files in a folder that also holds photos or streams are notes and lists, not descriptors.
    A file that does not exist is kept, for its reader to report.
    """
    found = Found({}, [])
    for source in map(Path, inputs):
        if not source.is_dir():
            found.files.setdefault(source, source.name)
            continue
        listed = {below: _suffix(below) for below in _walk(source, "", ())}
        wanted = set(listed.values()).intersection(suffixes)
        if not wanted:
            raise InputError(f"{source}: holds no file named *{', *'.join(sorted(suffixes))}")
        if wanted.difference(DESCRIPTOR_SUFFIXES):
            wanted.difference_update(TEXT_SUFFIXES)
        for below, suffix in listed.items():
            if suffix in wanted:
                found.files.setdefault(source / below, below)
            else:
                found.passed_over.append(source / below)
    return found


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _walk(folder: Path, prefix: str, parents: tuple[Path, ...]) -> Iterator[str]:
    """Links are followed, except one that leads back to a folder above it."""
    real = folder.resolve()
    if real in parents:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", (*parents, real))
        else:
            yield prefix + entry.name
