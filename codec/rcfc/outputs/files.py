"""Writing single files under the rule for outputs.

A file is written under a hidden name beside its target and then renamed, so a reader finds either
the old file or the whole new one. An empty file holds nothing to lose, so any output may replace
it. A pipe or a terminal is written in place, since renaming would destroy it.
"""

import filecmp
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rcfc.errors import InputError, OutputExistsError
from rcfc.files import PathLike
from rcfc.outputs.kinds import PICTURE, Kind, marked

_protected: list[PathLike] = []


def check_output(path: PathLike, kind: Kind) -> None:
    """Refuse now what `replacing` would refuse, so that a wrong name does not cost the work."""
    check_writable(path)
    target = _real(path)
    if _has_content(target) and not kind.holds(target):
        raise InputError(
            f"{path}: exists and is not {kind.name}, so it is kept; "
            "choose another name, or remove it first"
        )


def check_writable(path: PathLike) -> None:
    """Refuse a place where no file can be written, whatever its kind."""
    with writing(path):
        if _is_written_in_place(Path(path)):
            return
        protect_inputs(path, _protected)
        target = _real(path)
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot write: it is not a regular file")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path}: cannot write: it is read-only")
        check_home(path, target.parent)


def check_home(output: PathLike, folder: Path) -> None:
    """Refuse an output unless `folder` takes new files, or can be made."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{output}: cannot write: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{output}: cannot write: the folder {nearest} is read-only")


def remove_stale(path: PathLike, kind: Kind) -> None:
    """Remove what an earlier run wrote, so that it cannot pass for the result of this one.

    The file is emptied and not deleted if it has a mode or a link of its own, which the new
    output is to keep.
    """
    check_output(path, kind)
    target = Path(path)
    with writing(path):
        if not _has_content(target):
            return
        probe = _partial_beside(_real(target))
        probe.touch(exist_ok=False)
        usual_mode = probe.stat().st_mode
        probe.unlink()
        if target.lstat().st_mode == usual_mode:
            target.unlink()
        else:
            write_file(path, b"", kind)


@contextmanager
def replacing(path: PathLike, kind: Kind) -> Iterator[BinaryIO]:
    """Open a file that the user named. It takes the place of `path` if the block finishes."""
    check_output(path, kind)
    # The block may take long, so what is at `path` is judged again at its end.
    with _drafting(path, lambda _partial, _target: check_output(path, kind)) as file:
        yield file


@contextmanager
def creating(path: PathLike, *, force: bool = False) -> Iterator[BinaryIO]:
    """Open a file whose name we derived. Only with `force` does it replace other content."""

    def approve(partial: Path, target: Path) -> None:
        if not target.exists() or filecmp.cmp(partial, target, shallow=False):
            return
        check_writable(path)
        if _has_content(target) and not force:
            error = OutputExistsError(f"{path}: exists with other content, so it is kept")
            raise error.suggesting(force=True)

    with _drafting(path, approve) as file:
        yield file


def write_file(path: PathLike, content: bytes | str, kind: Kind) -> None:
    with replacing(path, kind) as file:
        file.write(_as_bytes(content))


def write_new_file(path: PathLike, content: bytes | str, *, force: bool = False) -> None:
    with creating(path, force=force) as file:
        file.write(_as_bytes(content))


def write_picture(path: PathLike, png: bytes) -> None:
    """Write a PNG that we drew, marked so that a later one may replace it."""
    write_file(path, marked(png), PICTURE)


@contextmanager
def protecting(source: PathLike) -> Iterator[None]:
    """Within the block, no output replaces this input."""
    _protected.append(source)
    try:
        yield
    finally:
        _protected.remove(source)


def protect_inputs(output: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Refuse an output that is one of the inputs, under any of its names."""
    if output is None or not _real(output).exists():
        return
    if any(Path(source).exists() and _real(output).samefile(source) for source in inputs):
        raise InputError(f"{output}: is also an input; choose another output")


@contextmanager
def writing(output: PathLike) -> Iterator[None]:
    """Turn the system's errors into ones that name the output."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{output}: cannot write: {error.strerror or error}") from error


@contextmanager
def _drafting(path: PathLike, approve: Callable[[Path, Path], None]) -> Iterator[BinaryIO]:
    """Write a hidden file, and rename it to `path` unless `approve` raises on seeing it."""
    with writing(path):
        if _is_written_in_place(Path(path)):
            with Path(path).open("wb") as file:
                yield file
            return
        target = _real(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = _partial_beside(target)
        try:
            with partial.open("xb") as file:
                # Before any content, which a private file must not show to others.
                _copy_access(target, partial)
                yield file
            approve(partial, target)
            partial.replace(target)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise


def _copy_access(old: Path, new: Path) -> None:
    # There may be no old file, and not every user or file system can set an owner or a mode.
    with suppress(FileNotFoundError, PermissionError):
        status = old.stat()
        new.chmod(stat.S_IMODE(status.st_mode))
        if sys.platform != "win32":
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)


def _partial_beside(target: Path) -> Path:
    return target.with_name(f".{os.urandom(8).hex()}.partial")


def _real(path: PathLike) -> Path:
    """Where a write lands: through links, and through a ".." after a folder that is missing."""
    return Path(os.path.realpath(path))


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _is_written_in_place(path: Path) -> bool:
    return path.exists() and (path.is_fifo() or path.is_char_device())


def _as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content
