"""Which files a list of files and folders means, and when two names mean the same file.

`list_files` is the only walker of folders, so every command sees the same files in one. It follows
links and accounts for each entry that it meets: a caller that must judge all that it was given can
see what was left out, and why. It works on plain strings, because on a folder of small streams
`Path` objects would cost more than reading the files.

`file_identity` is the only test of sameness. It asks the file system, since no rule about the
spelling of paths covers links, mounts, `..` and disks that ignore letter case.
"""

import os
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rcfc.errors import InputError
from rcfc.files import PathLike
from rcfc.inputs.descriptors import DESCRIPTOR_SUFFIXES, TEXT_SUFFIXES
from rcfc.photos import PHOTO_SUFFIXES

FEATURE_SUFFIXES = PHOTO_SUFFIXES | set(DESCRIPTOR_SUFFIXES)

FileIdentity = tuple[int, int] | str


def file_identity(path: PathLike) -> FileIdentity:
    """A value that is equal for all names of one file or folder, and differs for any other.

    It holds while the file exists, so compare it and never store it. Where there is no file, or the
    file system does not number its files, the path with its links resolved stands in.
    """
    try:
        status = os.stat(path)  # noqa: PTH116
        if status.st_ino:
            return status.st_dev, status.st_ino
    except OSError:
        pass
    return os.path.normcase(os.path.realpath(path))


@dataclass
class Listing:
    """Every entry that `list_files` met is in exactly one of these, or is a folder that it read."""

    files: dict[str, str] = field(default_factory=dict)
    """Each wanted file, in order, with its path below the folder that was given, or its name."""
    other_kinds: list[str] = field(default_factory=list)
    """Files with another suffix."""
    hidden: list[str] = field(default_factory=list)
    """Files and folders whose names start with a dot. Such folders are not entered."""
    repeats: dict[str, str] = field(default_factory=dict)
    """Second routes to a file or folder, each with the route by which it was listed."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """What may be or hold a wanted file but cannot be read, with the cause: a broken link, a
    folder that cannot be listed, or a pipe or device that is named like a wanted file."""


def list_files(inputs: Iterable[PathLike], suffixes: Collection[str]) -> Listing:
    """Take each file as it is, and from each folder, at any depth, the files with these suffixes.

    `suffixes` are in lower case. An input that does not exist is kept, for its reader to report. A
    folder that holds no wanted file is an error. Text files in a folder that also holds wanted
    photos or streams are notes and lists, not descriptors.

    An entry of a folder is listed once, however many routes lead to it. A link to a file is an
    entry of its own, since its name may be what pairs it with another file.
    """
    walker = _Walker(frozenset(suffixes))
    for source in (os.fspath(path) for path in inputs):
        if os.path.isdir(source):  # noqa: PTH112
            walker.add_folder(source)
        else:
            folder, name = os.path.split(source)
            walker.add_file(_Entry(source, name, file_identity(folder or "."), name))
    return walker.listing


class Found(NamedTuple):
    files: dict[Path, str]
    """Each file once, in order, with its path below the folder it was found in, or its name."""
    passed_over: list[Path]
    """The files of other kinds."""


def find_files(inputs: Iterable[PathLike], suffixes: Collection[str] = FEATURE_SUFFIXES) -> Found:
    """`list_files` for a caller that reads each file, and reports those that it cannot read.

    Broken links are therefore among the files. Anything else that is unreadable is an error.
    """
    listing = list_files(inputs, suffixes)
    files = {Path(path): below for path, below in listing.files.items()}
    for path, cause in listing.unreadable.items():
        if not cause.startswith(_BROKEN_LINK):
            raise InputError(f"{path}: {cause}")
        files[Path(path)] = Path(path).name
    return Found(files, list(map(Path, listing.other_kinds)))


_BROKEN_LINK = "a link that cannot be followed"


class _Entry(NamedTuple):
    path: str
    below: str
    folder: FileIdentity
    name: str


class _Walker:
    def __init__(self, suffixes: frozenset[str]) -> None:
        self.listing = Listing()
        self._suffixes = suffixes
        self._folder_routes: dict[FileIdentity, str] = {}
        self._folders_met_again = 0
        self._file_routes: dict[tuple[FileIdentity, str], str] = {}

    def add_file(self, entry: _Entry) -> None:
        route = self._file_routes.setdefault((entry.folder, entry.name), entry.path)
        if route == entry.path:
            self.listing.files.setdefault(entry.path, entry.below)
        else:
            self.listing.repeats[entry.path] = route

    def add_folder(self, source: str) -> None:
        unreadable_before, is_first = len(self.listing.unreadable), not self._folder_routes
        repeats_before = self._folders_met_again
        entries = self._entries_below(source)
        wanted = self._suffixes.intersection(_suffix(entry.name) for entry in entries)
        # The files may be where we cannot look, or in a part that an earlier input covered.
        covered = not is_first and self._folders_met_again > repeats_before
        if not (wanted or covered or len(self.listing.unreadable) > unreadable_before):
            raise InputError(f"{source}: holds no file named *{', *'.join(sorted(self._suffixes))}")
        if wanted.difference(DESCRIPTOR_SUFFIXES):
            wanted = wanted.difference(TEXT_SUFFIXES)
        for entry in entries:
            if _suffix(entry.name) in wanted:
                self.add_file(entry)
            else:
                self.listing.other_kinds.append(entry.path)

    def _entries_below(self, source: str) -> list[_Entry]:
        """The files below a folder, in order of their paths."""
        entries = []
        pending = deque([(source, "")])
        while pending:
            folder, prefix = pending.popleft()
            identity = file_identity(folder)
            for child in self._children(folder, identity):
                kind = self._kind(child)
                if kind == "file":
                    entries.append(_Entry(child.path, prefix + child.name, identity, child.name))
                elif kind == "folder":
                    # Links wait, so that a folder is listed under its own name if it has one here.
                    put = pending.append if child.is_symlink() else pending.appendleft
                    put((child.path, f"{prefix}{child.name}/"))
        return sorted(entries, key=lambda entry: entry.below.replace("/", "\0"))

    def _children(self, folder: str, identity: FileIdentity) -> list[os.DirEntry[str]]:
        """A folder is read once, which also ends a loop of links."""
        if identity in self._folder_routes:
            self._folders_met_again += 1
            if (route := self._folder_routes[identity]) != folder:
                self.listing.repeats[folder] = route
            return []
        self._folder_routes[identity] = folder
        try:
            return sorted(os.scandir(folder), key=lambda child: child.name)
        except OSError as error:
            self.listing.unreadable[folder] = f"cannot list the folder: {error.strerror}"
            return []

    def _kind(self, child: os.DirEntry[str]) -> str | None:
        """Say "file" or "folder", or else record why the entry is left out."""
        if child.name.startswith("."):
            self.listing.hidden.append(child.path)
            return None
        try:
            if child.is_file():
                return "file"
            if child.is_dir():
                return "folder"
            child.stat()
        except OSError as error:
            self.listing.unreadable[child.path] = f"{_BROKEN_LINK}: {error.strerror}"
            return None
        # Opening a pipe would wait for ever.
        if _suffix(child.name) in self._suffixes:
            self.listing.unreadable[child.path] = "not a regular file"
        else:
            self.listing.other_kinds.append(child.path)
        return None


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()
