"""A block: consecutive references, laid out so that a query reads as little memory as it can.

A scan waits for memory, not for arithmetic. So each Gaussian has a run of bytes of its own, and a
query reads only the runs of the Gaussians that it selects. A run leaves out the words that are
absent: for each strip of 64 references it has a mask, and then the words of those in the mask.
docs/search.md gives the bytes, which are the same in memory and on disk.

A block never changes, which is what lets threads and processes search while another one writes.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from rcfc.errors import InputError
from rcfc.search.origins import UNKNOWN, Origin

LANES = 64
"""References in a strip."""
MASK_BYTES = LANES // 8
# Odd: at a power of two, the runs of all Gaussians could compete for the same cache sets.
BLOCK_STRIPS = 511
BLOCK_SIZE = BLOCK_STRIPS * LANES

Octets = NDArray[np.uint8]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_ORIGIN = np.dtype([("stamp", "<u8"), ("digest", "<u8"), ("extractor", "u1")])


def count_strips(size: int) -> int:
    return -(-size // LANES)


class Words(NamedTuple):
    """The signatures of a block. The arrays are read-only, so that kernels see one type."""

    starts: NDArray[np.uint32]
    """Where the run of each Gaussian starts in `runs`."""
    counts: NDArray[np.uint16]
    """Shape (strips, LANES): how many Gaussians each reference selects."""
    runs: Octets
    """They end with a full strip's worth of zeros, since a scan loads whole vectors."""


@dataclass(frozen=True)
class Labels:
    """The names and origins of a block's references. Only those that are asked for are decoded."""

    names: bytes | memoryview
    """UTF-8, each ended by a zero byte."""
    origins: bytes | memoryview
    """A record for each reference, or nothing at all if no origin is known."""
    extractors: Mapping[str, int]
    """How many references each extractor made. A record counts them in sorted order, from 1."""

    @classmethod
    def of(cls, names: Sequence[str], origins: Sequence[Origin]) -> Self:
        try:
            text = "\0".join(names) + "\0"
        except TypeError:
            raise InputError("names must be strings") from None
        if text.count("\0") != len(names):
            raise InputError("a name cannot contain the character NUL")
        # A file name that is not valid Unicode reaches Python with lone surrogates.
        encoded = text.encode(errors="surrogatepass")
        if origins.count(UNKNOWN) == len(origins):
            return cls(encoded, b"", {})
        extractors = Counter(origin.extractor for origin in origins if origin.extractor)
        numbered = ["", *sorted(extractors)]
        records = [(stamp, digest, numbered.index(made_by)) for stamp, digest, made_by in origins]
        return cls(encoded, np.array(records, _ORIGIN).tobytes(), dict(extractors))

    @cached_property
    def _ends(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.frombuffer(self.names, np.uint8) == 0)

    def name(self, position: int) -> str:
        start = self._ends[position - 1] + 1 if position else 0
        return str(self.names[start : self._ends[position]], "utf-8", "surrogatepass")

    def all_names(self) -> list[str]:
        return str(self.names, "utf-8", "surrogatepass").split("\0")[:-1]

    def origin(self, position: int) -> Origin:
        return next(self._origins(slice(position, position + 1)), UNKNOWN)

    def all_origins(self) -> list[Origin]:
        return list(self._origins(slice(None))) or [UNKNOWN] * len(self._ends)

    def _origins(self, positions: slice) -> Iterator[Origin]:
        numbered = ["", *sorted(self.extractors)]
        for stamp, digest, number in np.frombuffer(self.origins, _ORIGIN)[positions].tolist():
            yield Origin(stamp, digest, numbered[number])


class Block(Protocol):
    """A block in memory or on disk. One on disk is read, and checked, when it is first used."""

    @property
    def size(self) -> int: ...

    @property
    def words(self) -> Words: ...

    @property
    def labels(self) -> Labels: ...

    @property
    def extractors(self) -> Mapping[str, int]: ...

    def read_words(self) -> Words:
        """`words`, for a caller that passes once through the index and wants nothing kept."""


@dataclass(frozen=True, eq=False)
class MemoryBlock:
    size: int
    words: Words
    labels: Labels

    @property
    def extractors(self) -> Mapping[str, int]:
        return self.labels.extractors

    def read_words(self) -> Words:
        return self.words


def without_labels(block: Block) -> MemoryBlock:
    """What a scan on another machine needs of a block."""
    return MemoryBlock(block.size, block.words, Labels(b"", b"", {}))
