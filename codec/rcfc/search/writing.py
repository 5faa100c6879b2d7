"""Creating an index on disk and adding to it, such that a failure at any point changes nothing."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock
from xxhash import xxh3_64, xxh3_64_hexdigest

from rcfc.errors import InputError
from rcfc.search import storage
from rcfc.search.blocks import BLOCK_SIZE, CACHE_LINE, Block, count_strips
from rcfc.search.storage import CONTENTS, FULL_BLOCKS, MODEL, TAILS, Contents, Entry

_LOCK = "lock"
_NEXT_CONTENTS = "index.next"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other writers. The system releases the lock of one that was killed."""
    try:
        with FileLock(folder / _LOCK):
            yield
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror or error}") from error


def check_vacant(folder: Path) -> None:
    """Refuse anything but a new name, an empty folder or what an interrupted `create` left."""
    if storage.is_index(folder):
        raise InputError(f"{folder}: is already an index; add to it (--append) or delete it")
    ours = (_LOCK, _NEXT_CONTENTS, FULL_BLOCKS, TAILS)
    if folder.exists() and not (
        folder.is_dir()
        and all(
            any(fnmatchcase(path.name, name) for name in ours)
            or (path.name == MODEL and (folder / _NEXT_CONTENTS).exists())
            for path in folder.iterdir()
        )
    ):
        raise InputError(f"{folder}: exists and is not an empty folder; an index needs its own")


def create(folder: Path, empty: Contents, blocks: Iterable[Block]) -> None:
    """The caller holds the lock."""
    check_vacant(folder)
    (folder / _NEXT_CONTENTS).touch()
    if empty.model:
        with _durable(folder / MODEL) as file:
            file.write(bytes(empty.model))
    append(folder, empty, blocks)


def append(folder: Path, contents: Contents, blocks: Iterable[Block]) -> None:
    """Commit the full blocks of `contents`, followed by `blocks`. The caller holds the lock."""
    full = [block for block in contents.blocks if block.size == BLOCK_SIZE]
    entries = [block.entry for block in full]
    end = committed_end = full[-1].end if full else 0
    try:
        for block in blocks:
            name = storage.file_name(block.size, len(entries) * BLOCK_SIZE + block.size)
            offset = end + -end % CACHE_LINE if name == FULL_BLOCKS else 0
            with _durable(folder / name, offset) as file:
                entries.append(_write_block(file, name, block))
                end = file.tell() if name == FULL_BLOCKS else end
        with _durable(folder / _NEXT_CONTENTS) as file:
            file.write(_table_of_contents(contents, entries))
        _sync_names(folder)
    except BaseException:
        _sweep(folder, [block.entry for block in contents.blocks], committed_end)
        if storage.is_index(folder):
            (folder / _NEXT_CONTENTS).unlink(missing_ok=True)
        raise
    (folder / _NEXT_CONTENTS).replace(folder / CONTENTS)
    _sync_names(folder)
    _sweep(folder, entries, end)


def _write_block(file: BinaryIO, name: str, block: Block) -> Entry:
    offset, strips, digest = file.tell(), count_strips(block.size), xxh3_64()
    for part in (*block.words[:, :strips], block.counts[:strips].astype("<u2")):
        digest.update(part.data)
        file.write(part.data)
    names = block.names.data
    file.write(names)
    return Entry(name, offset, block.size, len(names), digest.hexdigest(), xxh3_64_hexdigest(names))


def _table_of_contents(contents: Contents, entries: list[Entry]) -> bytes:
    model = contents.model
    fields = {
        "format": storage.FORMAT,
        "version": storage.VERSION,
        "k": int(contents.k),
        "d": int(contents.d),
        "model": model and {"name": model.name, "sections": model.hashes},
        "blocks": list(map(asdict, entries)),
    }
    return json.dumps(fields | {"hash": storage.hash_fields(fields)}, indent=1).encode()


@contextmanager
def _durable(path: Path, offset: int = 0) -> Iterator[BinaryIO]:
    """Write from `offset` on, and wait until that is on the disk."""
    with path.open("r+b" if offset else "wb") as file:
        file.seek(offset)
        yield file
        file.flush()
        os.fsync(file.fileno())


def _sync_names(folder: Path) -> None:
    """Windows has no such call, and some network file systems refuse it."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        with suppress(OSError):
            os.fsync(handle)
        os.close(handle)


def _sweep(folder: Path, entries: list[Entry], end: int) -> None:
    """Free what `entries` do not use. Windows refuses while a reader maps it; a later try works."""
    for tail in folder.glob(TAILS):
        if not entries or tail.name != entries[-1].file:
            with suppress(OSError):
                tail.unlink()
    with suppress(OSError):
        os.truncate(folder / FULL_BLOCKS, end)
