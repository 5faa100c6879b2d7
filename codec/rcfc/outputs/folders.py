"""Output folders that appear whole or not at all, and never over a user's files.

A folder is built inside a hidden workshop. The workshop has a fixed name and a lock, so the next
run can tell what a killed run left from a run that is still at work, and from the user's files.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rcfc.errors import InputError
from rcfc.files import PathLike
from rcfc.outputs.files import check_home, write_new_file, writing

_WORKSHOP = ".rcfc-partial"
_MOVES = "moves.json"


def check_vacant(folder: PathLike) -> None:
    """Refuse now what `new_folder` would refuse: anything but a new or an empty folder."""
    target = Path(os.path.realpath(folder))
    with writing(folder):
        if target.exists() and (
            not target.is_dir()
            or set(target.iterdir()) - {target / _WORKSHOP, *_half_delivered(target)}
        ):
            raise InputError(f"{folder}: exists and is not an empty folder; choose another")
        check_home(folder, target)


@contextmanager
def new_folder(folder: PathLike) -> Iterator[Path]:
    """Give a scratch folder, whose content appears as `folder` only if the block finishes."""
    check_vacant(folder)
    target = Path(os.path.realpath(folder))
    # An empty folder that exists is kept: it may be a mount point or the current folder.
    is_kept = target.exists()
    workshop = target / _WORKSHOP if is_kept else target.with_name(f".{target.name}{_WORKSHOP}")
    draft = workshop / "draft"
    with writing(folder), _occupying(workshop, folder):
        for leftover in (*_half_delivered(target), draft, workshop / _MOVES):
            _remove(leftover)
        draft.mkdir()
        yield draft
        check_vacant(folder)
        if is_kept:
            _deliver(draft, target)
        else:
            draft.rename(target)


@contextmanager
def _occupying(workshop: Path, folder: PathLike) -> Iterator[None]:
    from filelock import FileLock, Timeout

    workshop.mkdir(parents=True, exist_ok=True)
    lock = FileLock(workshop / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another run is writing it") from None
    try:
        yield
    finally:
        lock.release()
        shutil.rmtree(workshop, ignore_errors=True)


def _deliver(draft: Path, target: Path) -> None:
    """Move the entries one by one, after noting them in case we are killed half way."""
    moves = {entry.name: _stamp(entry) for entry in draft.iterdir()}
    write_new_file(target / _WORKSHOP / _MOVES, json.dumps(moves))
    try:
        for name in moves:
            (draft / name).rename(target / name)
    except BaseException:
        for entry in _half_delivered(target):
            _remove(entry)
        raise


def _half_delivered(target: Path) -> list[Path]:
    """The entries that an unfinished `_deliver` moved, and that nobody has changed since."""
    note = target / _WORKSHOP / _MOVES
    if not note.exists():
        return []
    moves = json.loads(note.read_bytes())
    return [entry for entry in target.iterdir() if moves.get(entry.name) == _stamp(entry)]


def _stamp(entry: Path) -> list[int]:
    """When an entry, and each thing inside it, was last changed."""
    return sorted(path.lstat().st_mtime_ns for path in (entry, *entry.rglob("*")))


def _remove(entry: Path) -> None:
    if entry.is_dir():
        shutil.rmtree(entry)
    else:
        entry.unlink(missing_ok=True)
