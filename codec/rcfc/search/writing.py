"""Creating an index on disk and changing it, such that a failure at any point changes nothing.

New blocks go to the end of the file of blocks. When too much of that file is no longer used, or the
index is of an earlier version, all the blocks go to a new file instead. Either way, the one step
that commits is the renaming of `index.json`, so a migration is as safe as any other write.

A name does not prove that a file is ours. We start only in a folder that is empty or that we marked
ourselves, and we delete only what `index.json` names or what has our own prefix.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock
from xxhash import xxh3_64

from rcfc.core.model import Model
from rcfc.errors import InputError
from rcfc.search import storage
from rcfc.search.blocks import Block
from rcfc.search.references import References
from rcfc.search.storage import CONTENTS, MODEL, Contents, blocks_name
from rcfc.search.stored import BlockRecord, StoredBlock

_LOCK = "lock"
_NEXT = "index.next"
_UNFINISHED = "rcfc-index-unfinished"
"""Marks a folder in which we have begun an index, until its first commit."""
_ALIGNMENT = 64
_MAX_UNUSED_SHARE = 1 / 8


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror or error}") from error


@contextmanager
def locked(folder: Path) -> Iterator[Contents]:
    """Wait for other writers, and give the index as they left it."""
    # Not even a lock is made in a folder that is no longer an index.
    storage.read(folder)
    # The system releases the lock of a writer that was killed.
    with _reporting(folder), FileLock(folder / _LOCK):
        yield storage.read(folder)


def check_vacant(folder: Path) -> None:
    """Refuse anything but a new name, an empty folder or what an interrupted `create` left."""
    with _reporting(folder):
        names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if CONTENTS in names:
        # This raises if the file is another program's.
        storage.read(folder)
        raise InputError(f"{folder}: is already an index").suggesting(append=True)
    if (names and _UNFINISHED not in names) or (folder.exists() and not folder.is_dir()):
        raise InputError(
            f"{folder}: exists, is not an empty folder and has no {CONTENTS}; "
            "an index needs a folder of its own"
        )


def create(folder: Path, model: Model | None, references: References) -> None:
    check_vacant(folder)
    with _reporting(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _UNFINISHED).touch()
        try:
            with FileLock(folder / _LOCK):
                check_vacant(folder)
                if model:
                    _publish(folder / MODEL, bytes(model))
                nothing = Contents(model, References(references.k, references.d))
                commit(folder, nothing, references)
        finally:
            if storage.is_index(folder):
                (folder / _UNFINISHED).unlink(missing_ok=True)


def add_model(folder: Path, contents: Contents, model: Model) -> Contents:
    """Store the model of an index that had none, for the next commit. The caller holds the lock."""
    if (folder / MODEL).exists() and (folder / MODEL).read_bytes() != bytes(model):
        raise InputError(f"{folder / MODEL}: is not part of the index, and is in its way; move it")
    _publish(folder / MODEL, bytes(model))
    return replace(contents, model=model)


def commit(folder: Path, before: Contents, references: References) -> None:
    """Make `references` the content of the index. The caller holds the lock."""
    kept: dict[Block, BlockRecord] = {
        block: block.record for block in references.blocks if isinstance(block, StoredBlock)
    }
    after = replace(before, version=storage.VERSION)
    if not _can_append(folder, before, sum(record.length for record in kept.values())):
        after, kept = replace(after, generation=before.generation + 1, end=0), {}
    try:
        with _durable(folder / blocks_name(after.generation), after.end) as file:
            records = [kept.get(block) or _write_block(file, block) for block in references.blocks]
            after = replace(after, end=file.tell(), retired=_still_there(folder, before))
        _publish(folder / CONTENTS, _table_of_contents(after, records))
    finally:
        # An interruption may have come before or after the commit, so only the disk can say.
        with suppress(InputError):
            _sweep(folder, storage.read(folder) if storage.is_index(folder) else before)


def _can_append(folder: Path, before: Contents, used: int) -> bool:
    if not before.end or before.end - used > _MAX_UNUSED_SHARE * before.end:
        return False
    # A backup that was made of hard links shares the file, and may have grown in its own way.
    return (folder / blocks_name(before.generation)).stat().st_nlink <= 1


def _write_block(file: BinaryIO, block: Block) -> BlockRecord:
    def write(*parts: bytes | memoryview) -> str:
        digest = xxh3_64()
        for part in parts:
            digest.update(part)
            file.write(part)
        return digest.hexdigest()

    file.write(bytes(-file.tell() % _ALIGNMENT))
    offset, words, labels = file.tell(), block.read_words(), block.labels
    return BlockRecord(
        offset=offset,
        references=block.size,
        hash=write(
            words.starts.astype("<u4").data, words.counts.astype("<u2").data, words.runs.data
        ),
        words_bytes=sum(part.nbytes for part in words),
        labels_hash=write(labels.names, labels.origins),
        names_bytes=len(labels.names),
        origins_bytes=len(labels.origins),
        extractors=labels.extractors,
    )


def _table_of_contents(contents: Contents, records: list[BlockRecord]) -> bytes:
    model = contents.model
    fields = {
        "format": storage.FORMAT,
        "version": contents.version,
        "k": contents.references.k,
        "d": contents.references.d,
        "model": model and {"name": model.name, "sections": dict(model.hashes)},
        "generation": contents.generation,
        "end": contents.end,
        "retired": contents.retired,
        "blocks": list(map(asdict, records)),
    }
    return json.dumps(fields | {"hash": storage.hash_fields(fields)}, indent=1).encode()


def _publish(path: Path, content: bytes) -> None:
    """Replace a file in one step, once it and all that was written before are on the disk."""
    draft = path.with_name(_NEXT)
    try:
        with _durable(draft) as file:
            file.write(content)
        _sync_names(path.parent)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _sync_names(path.parent)


@contextmanager
def _durable(path: Path, offset: int = 0) -> Iterator[BinaryIO]:
    """Write a new file, or an old one from `offset` on, and wait until that is on the disk."""
    if not offset:
        path.unlink(missing_ok=True)
    with path.open("r+b" if offset else "xb") as file:
        if not offset:
            # An index that was made private stays so. Some file systems have no modes.
            with suppress(OSError):
                shutil.copymode(path.with_name(CONTENTS), path)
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


def _still_there(folder: Path, contents: Contents) -> dict[str, int]:
    return {
        name: size
        for name, size in contents.retired.items()
        if (folder / name).is_file() and (folder / name).stat().st_size == size
    }


def _sweep(folder: Path, contents: Contents) -> None:
    """Free what `contents` does not use. Windows refuses while it is mapped; a later try works."""
    current = folder / blocks_name(contents.generation)
    unused = [p for p in folder.iterdir() if re.fullmatch(r"rcfc-blocks-\d+\.bin", p.name)]
    if contents.version == storage.VERSION:
        unused += [folder / name for name in _still_there(folder, contents)]
    for path in unused:
        with suppress(OSError):
            if path != current:
                path.unlink()
            elif path.stat().st_nlink <= 1:
                os.truncate(path, contents.end)
