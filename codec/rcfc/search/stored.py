"""Blocks in mapped files, in the present format and in that of release 1.0.0.

Opening an index reads none of its blocks. The words and the labels of each are checked against
their hashes when they are first used, so damage gives an error and never a wrong ranking.
"""

import mmap
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from rcfc.errors import InputError
from rcfc.photos import PHOTO_SUFFIXES
from rcfc.search.blocks import (
    BLOCK_SIZE,
    LANES,
    MASK_BYTES,
    Labels,
    MemoryBlock,
    Words,
    count_strips,
    without_labels,
)
from rcfc.search.origins import UNKNOWN, Origin

VERSION_1_EXTRACTOR = "opencv-sift"


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"{folder}: the index is damaged: {cause}; restore it or build it again")


@dataclass(frozen=True, eq=False)
class MappedFile:
    path: Path
    opened: memoryview | None = None
    """None on a worker of a cluster, which maps the file for itself."""

    @classmethod
    def open(cls, path: Path) -> "MappedFile":
        with path.open("rb") as file:
            if not file.read(1):
                return cls(path, memoryview(b""))
            return cls(path, memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))

    @cached_property
    def data(self) -> memoryview:
        try:
            return MappedFile.open(self.path).data if self.opened is None else self.opened
        except OSError as error:
            raise InputError(f"{self.path}: a worker cannot read it: {error.strerror}") from error

    def checked(self, start: int, length: int, expected: str) -> memoryview:
        data = self.data[start : start + length]
        if xxh3_64_hexdigest(data) != expected:
            cause = f"bytes {start} to {start + length} of {self.path.name} have changed"
            raise damaged(self.path.parent, cause)
        return data

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedFile, (self.path,)


@dataclass(frozen=True)
class BlockRecord:
    """A block's line in `index.json`."""

    offset: int
    references: int
    words_bytes: int
    names_bytes: int
    hash: str
    labels_hash: str
    origins_bytes: int = 0
    extractors: Mapping[str, int] = field(default_factory=dict)

    @property
    def length(self) -> int:
        return self.words_bytes + self.names_bytes + self.origins_bytes


@dataclass(frozen=True, eq=False)
class StoredBlock:
    file: MappedFile
    record: BlockRecord
    k: int
    d: int

    @property
    def size(self) -> int:
        return self.record.references

    @property
    def extractors(self) -> Mapping[str, int]:
        return self.record.extractors

    @cached_property
    def words(self) -> Words:
        return self.read_words()

    def read_words(self) -> Words:
        data = self.file.checked(self.record.offset, self.record.words_bytes, self.record.hash)
        strips = count_strips(self.size)
        tables = 4 * self.k + 2 * LANES * strips
        if len(data) < tables + MASK_BYTES + LANES * self.d // 8:
            raise damaged(self.file.path.parent, "a block is too short")
        return Words(
            np.frombuffer(data, "<u4", self.k),
            np.frombuffer(data, "<u2", LANES * strips, 4 * self.k).reshape(strips, LANES),
            np.frombuffer(data, np.uint8, offset=tables),
        )

    @cached_property
    def labels(self) -> Labels:
        return self._read_labels()

    def _read_labels(self) -> Labels:
        record = self.record
        start, length = record.offset + record.words_bytes, record.length - record.words_bytes
        data = self.file.checked(start, length, record.labels_hash)
        return Labels(data[: record.names_bytes], data[record.names_bytes :], record.extractors)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker maps a full block itself. A small index is sent, as writers often move one."""
        if self.size == BLOCK_SIZE:
            return type(self), (self.file, self.record, self.k, self.d)
        sent = without_labels(self)
        return MemoryBlock, (sent.size, sent.words, sent.labels)


class Version1Block(StoredBlock):
    """A block that kept zeros for the absent words. It is converted in memory when it is used."""

    @classmethod
    def from_fields(cls, file: MappedFile, fields: dict[str, Any], k: int, d: int) -> StoredBlock:
        size = fields["references"]
        words_bytes = count_strips(size) * LANES * (k * d // 8 + 2)
        hashes = fields["hash"], fields["names_hash"]
        record = BlockRecord(fields["offset"], size, words_bytes, fields["names_bytes"], *hashes)
        return cls(file, record, k, d)

    @property
    def extractors(self) -> Mapping[str, int]:
        return self.labels.extractors

    def read_words(self) -> Words:
        from rcfc.search.packing import pack_version_1

        data = self.file.checked(self.record.offset, self.record.words_bytes, self.record.hash)
        strips = count_strips(self.size)
        words = np.frombuffer(data[: -2 * LANES * strips], np.uint8)
        counts = np.frombuffer(data, "<u2", offset=len(words)).reshape(strips, LANES)
        return pack_version_1(words.reshape(self.k, strips, self.d // 8, LANES), counts)

    def _read_labels(self) -> Labels:
        """Version 1 has no origins, but only one extractor ever wrote a photo into it."""
        names, suffixes = super()._read_labels().all_names(), tuple(PHOTO_SUFFIXES)
        photo = Origin(extractor=VERSION_1_EXTRACTOR)
        return Labels.of(names, [photo if n.lower().endswith(suffixes) else UNKNOWN for n in names])
