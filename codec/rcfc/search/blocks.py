"""Consecutive references, laid out Gaussian by Gaussian so that a query reads only its own."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

LANES = 64
"""References in a strip."""
# Odd: at a power of two, the runs of all Gaussians would compete for the same cache sets.
BLOCK_STRIPS = 511
BLOCK_SIZE = BLOCK_STRIPS * LANES
CACHE_LINE = 64


class Source(Protocol):
    """A block in memory, or the place of one on disk."""

    @property
    def size(self) -> int: ...

    def load(self) -> "Block": ...

    @property
    def names(self) -> "Names": ...


@dataclass(frozen=True)
class Names:
    """UTF-8 names, each ended by a zero byte. Only those that are asked for are decoded."""

    data: bytes | memoryview = b""

    @staticmethod
    def encode(text: str) -> bytes:
        # A file name that is not valid Unicode reaches Python with lone surrogates.
        return text.encode(errors="surrogatepass")

    @cached_property
    def _ends(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) == 0)

    def __getitem__(self, position: int) -> str:
        start = self._ends[position - 1] + 1 if position else 0
        return str(self.data[start : self._ends[position]], "utf-8", "surrogatepass")


@dataclass(frozen=True, eq=False)
class Block:
    """The first `size` references never change. The arrays may have room for more."""

    words: NDArray[np.uint8]
    """Shape (k, strips, d / 8, LANES): each byte of a word, for a strip of references."""
    counts: NDArray[np.uint16]
    """Shape (strips, LANES): the Gaussians that each reference selects."""
    size: int = 0
    names: Names = Names()

    @classmethod
    def empty(cls, k: int, d: int) -> Self:
        return cls(np.empty((k, 0, d // 8, LANES), np.uint8), np.empty((0, LANES), np.uint16))

    def load(self) -> Self:
        return self

    def with_room(self, size: int) -> Self:
        """The same references, in writable arrays that hold at least `size`."""
        k, room, width, _ = self.words.shape
        if size <= room * LANES and self.words.flags.writeable:
            return self
        # Growth by a sixteenth keeps both the copying and the spare room in proportion.
        strips = min(max(count_strips(size), room + room // 16), BLOCK_STRIPS)
        words = _aligned((k, strips, width, LANES))
        counts = np.zeros((strips, LANES), np.uint16)
        words[:, :room], counts[:room] = self.words, self.counts
        return type(self)(words, counts, self.size, self.names)


def count_strips(size: int) -> int:
    return -(-size // LANES)


def _aligned(shape: tuple[int, ...]) -> NDArray[np.uint8]:
    space = np.empty(math.prod(shape) + CACHE_LINE, np.uint8)
    start = -space.ctypes.data % CACHE_LINE
    return space[start : start - CACHE_LINE].reshape(shape)
