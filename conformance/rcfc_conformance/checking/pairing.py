"""Which input each stream was made from.

A stream pairs with the input of the same stem. Where several have that stem, it is the one whose
subfolders the stream's own path ends with. Both sides are accounted for: a stream with no input
cannot be judged, and neither can an input with no stream.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path, PurePath

from rcfc import InputError
from rcfc.toolkit import PathLike, list_files


class Inputs:
    """One file for all streams, or a folder with a file for each."""

    def __init__(self, source: PathLike, suffixes: Collection[str], streams: Iterable[str]) -> None:
        if not Path(source).exists():
            raise InputError(f"{source}: no such file or folder")
        self._source, self._is_folder = os.fspath(source), Path(source).is_dir()
        listing = list_files([source], suffixes)
        self.unreadable = listing.unreadable
        self.unpaired = dict.fromkeys(listing.files)
        """The inputs that `find` has not yet given to any stream."""
        self._by_stem: dict[str, dict[tuple[str, ...], list[str]]] = defaultdict(dict)
        for path, below in listing.files.items():
            place = PurePath(below)
            for stem in (place.stem, place.name):
                self._by_stem[stem.lower()].setdefault(place.parent.parts, []).append(path)
        self._placed = {
            path for stream in streams for path in self._in_subfolder(Path(stream).absolute())
        }
        """The inputs that have a stream in their own subfolder, and so belong to no other."""

    def find(self, stream: str) -> str:
        found = self._candidates(Path(stream).absolute()) if self._is_folder else [self._source]
        for path in found:
            self.unpaired.pop(path, None)
        if len(found) != 1:
            names = " and ".join(found[:3]) or "none"
            stem = Path(stream).stem
            raise InputError(f"{stream}: needs one {stem}.* in {self._source}; found {names}")
        return found[0]

    def _candidates(self, stream: Path) -> list[str]:
        by_folder = self._by_stem.get(stream.stem.lower(), {})
        if found := self._in_subfolder(stream) or by_folder.get(()):
            return found
        # The folders do not mirror each other, so only a stem that is unique will do.
        found = [path for paths in islice(by_folder.values(), 3) for path in paths]
        return [] if self._placed.issuperset(found) else found

    def _in_subfolder(self, stream: Path) -> list[str]:
        """The inputs of its stem in the deepest subfolder that the stream's own path ends with."""
        by_folder, folders = self._by_stem.get(stream.stem.lower(), {}), stream.parent.parts
        for start in range(len(folders)):
            if found := by_folder.get(folders[start:]):
                return found
        return []
