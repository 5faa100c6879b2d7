"""Reading an index on disk: a folder, whose format docs/search.md specifies.

Bytes that `index.json` refers to never change. A writer holds the lock, adds its data beyond them
and then replaces `index.json`, so a reader needs no lock and a failed write changes nothing.
"""

import json
import math
import mmap
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from rcfc.core.model import MAX_MODEL_BYTES, Model
from rcfc.core.signature import check_shape
from rcfc.errors import InputError
from rcfc.files import read_limited
from rcfc.search.blocks import BLOCK_SIZE, LANES, Block, Names, count_strips

FORMAT = "rcfc-index"
VERSION = 1

CONTENTS, FULL_BLOCKS, MODEL = "index.json", "blocks.bin", "model.rcfm"
TAILS = "tail-*.bin"
_MAX_CONTENTS_BYTES = 64 << 20


@dataclass(frozen=True)
class Entry:
    """A block's line in `index.json`."""

    file: str
    offset: int
    references: int
    names_bytes: int
    hash: str
    names_hash: str


@dataclass(frozen=True, eq=False)
class StoredBlock:
    """A block in a mapped file. Its words and its names are each checked on first use."""

    folder: Path
    entry: Entry
    k: int
    d: int
    mapped: memoryview | None = None
    _sound: set[int] = field(default_factory=set)

    @property
    def file(self) -> memoryview:
        try:
            return _map(self.folder / self.entry.file) if self.mapped is None else self.mapped
        except OSError as error:
            raise InputError(f"{self.folder}: a worker cannot read it: {error.strerror}") from error

    @property
    def size(self) -> int:
        return self.entry.references

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.k, count_strips(self.size), self.d // 8, LANES

    @property
    def names_offset(self) -> int:
        return self.entry.offset + math.prod(self.shape) + 2 * LANES * count_strips(self.size)

    @property
    def end(self) -> int:
        return self.names_offset + self.entry.names_bytes

    @cached_property
    def names(self) -> Names:
        return Names(self._checked(self.names_offset, self.end, self.entry.names_hash))

    def load(self) -> Block:
        data = self._checked(self.entry.offset, self.names_offset, self.entry.hash)
        words = np.frombuffer(data, np.uint8, math.prod(self.shape)).reshape(self.shape)
        counts = np.frombuffer(data, "<u2", offset=words.size).reshape(-1, LANES)
        return Block(words, counts, self.size)

    def _checked(self, start: int, stop: int, expected: str) -> memoryview:
        data = self.file[start:stop]
        if start not in self._sound and xxh3_64_hexdigest(data) != expected:
            raise damaged(self.folder, f"bytes {start} to {stop} of {self.entry.file} have changed")
        self._sound.add(start)
        return data

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker maps a full block itself. The tail is sent, since a writer may remove it."""
        if self.entry.file == FULL_BLOCKS:
            return StoredBlock, (self.folder, self.entry, self.k, self.d)
        block = self.load()
        return Block, (block.words, block.counts, block.size)


@dataclass(frozen=True)
class Contents:
    """One committed state of an index."""

    k: int
    d: int
    model: Model | None
    blocks: tuple[StoredBlock, ...] = ()


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"{folder}: the index is damaged: {cause}; restore it or build it again")


def is_index(folder: Path) -> bool:
    return (folder / CONTENTS).is_file()


def read(folder: Path) -> Contents:
    """Read the table of contents and map the blocks, without reading those."""
    if not is_index(folder):
        raise InputError(f"{folder}: not an index, as it has no {CONTENTS}; `rcfc index` makes one")
    while True:
        fields = _read_fields(folder)
        try:
            return _map_contents(folder, fields)
        except FileNotFoundError as error:
            # Unless a writer has just replaced the tail.
            if fields == _read_fields(folder):
                raise damaged(folder, f"{Path(error.filename).name} is missing") from error
        except OSError as error:
            raise InputError(f"{folder}: cannot read: {error.strerror}") from error
        except (KeyError, TypeError) as error:
            raise damaged(folder, f"{CONTENTS} has wrong fields") from error


def _read_fields(folder: Path) -> dict[str, Any]:
    data = read_limited(folder / CONTENTS, _MAX_CONTENTS_BYTES, "table of contents")
    try:
        fields = dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        raise damaged(folder, f"{CONTENTS} is not a JSON object") from None
    if fields.get("format") != FORMAT:
        raise InputError(f"{folder}: not an index, or a damaged one: its format is not {FORMAT}")
    if fields.get("version") != VERSION:
        raise InputError(
            f"{folder}: index format {fields.get('version')} is not {VERSION}, "
            "which this release reads"
        )
    if fields.pop("hash", None) != hash_fields(fields):
        raise damaged(folder, f"{CONTENTS} has changed")
    return fields


def hash_fields(fields: dict[str, Any]) -> str:
    return xxh3_64_hexdigest(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode())


def _map_contents(folder: Path, fields: dict[str, Any]) -> Contents:
    k, d = fields["k"], fields["d"]
    check_shape(k, d)
    entries = [Entry(**entry) for entry in fields["blocks"]]
    total = sum(entry.references for entry in entries)
    for position, entry in enumerate(entries):
        size = min(BLOCK_SIZE, total - position * BLOCK_SIZE)
        if not 0 < entry.references == size or entry.file != file_name(size, total):
            raise damaged(folder, f"block {position} is out of place")
    files = {name: _map(folder / name) for name in {entry.file for entry in entries}}
    blocks = tuple(StoredBlock(folder, entry, k, d, files[entry.file]) for entry in entries)
    for block in blocks:
        if block.end > len(block.file):
            raise damaged(folder, f"{block.entry.file} is truncated")
    return Contents(k, d, fields["model"] and _read_model(folder, fields["model"]), blocks)


def _read_model(folder: Path, stated: dict[str, Any]) -> Model:
    try:
        data = read_limited(folder / MODEL, MAX_MODEL_BYTES, "model")
        model = Model.from_bytes(data, stated["name"])
    except InputError as error:
        raise damaged(folder, f"{MODEL} cannot be used ({error})") from error
    if model.hashes != stated["sections"]:
        raise damaged(folder, f"{MODEL} is not the model that it was built with")
    return model


def _map(path: Path) -> memoryview:
    with path.open("rb") as file:
        if not file.read(1):
            return memoryview(b"")
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def file_name(size: int, total: int) -> str:
    return FULL_BLOCKS if size == BLOCK_SIZE else TAILS.replace("*", str(total))
