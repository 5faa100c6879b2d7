"""Bounded reads, and writes that leave either the old file or the whole new one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rcfc.errors import InputError

PathLike = str | os.PathLike[str]

# Above the largest stream of any kind: a signature at the largest k and d has 33,024 bytes.
MAX_STREAM_BYTES = 1 << 20

_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_FIRST_READ = 1 << 16


def read_limited(path: PathLike, limit: int, what: str) -> bytes:
    """Read a file that, being a `what`, has at most `limit` bytes."""
    try:
        # A small stream takes 4 µs this way, and 19 µs with `file.read(limit + 1)`, which also
        # sets the whole limit aside. That counts when an index or a check reads a million.
        descriptor = os.open(path, _READ_FLAGS)
        try:
            data = os.read(descriptor, _FIRST_READ)
            while len(data) <= limit and (more := os.read(descriptor, max(len(data), 1))):
                data += more
        finally:
            os.close(descriptor)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"{path}: larger than {limit:,} bytes, the limit for a {what}")
    return data


def read_stream(path: PathLike) -> bytes:
    return read_limited(path, MAX_STREAM_BYTES, "stream")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block finishes."""
    from rcfc.outputs import check_writable

    check_writable(path)
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device is written in place: renaming would destroy it.
            with target.open("wb") as file:
                yield file
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{os.urandom(8).hex()}.partial")
        try:
            with partial.open("xb") as file:
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror or error}") from error


def write_file(path: PathLike, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def protect_inputs(output: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Refuse an output that is one of the inputs, under any of its names."""
    if output is None or not Path(output).exists():
        return
    if any(Path(source).exists() and Path(output).samefile(source) for source in inputs):
        raise InputError(f"{output}: is also an input; choose another output")
