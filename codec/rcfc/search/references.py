"""The references of an index at one moment, as a list of blocks.

A change gives a new `References`, which shares the blocks that it does not touch. An id never
changes and is never given out twice: a reference that is made anew keeps its id and its name.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Self

from rcfc.search.blocks import BLOCK_SIZE, Block, Labels, MemoryBlock
from rcfc.search.origins import Origin


class References:
    def __init__(self, k: int, d: int, blocks: Sequence[Block] = ()) -> None:
        self.k, self.d, self.blocks = int(k), int(d), blocks
        self.starts = [0, *accumulate(block.size for block in blocks)]
        """The id of each block's first reference."""
        self.size = self.starts[-1]

    def name(self, reference: int) -> str:
        number, position = self._locate(reference)
        return self.blocks[number].labels.name(position)

    def origin(self, reference: int) -> Origin:
        number, position = self._locate(reference)
        return self.blocks[number].labels.origin(position)

    def names(self, first: int = 0) -> Iterator[tuple[int, str]]:
        """The id and the name of each reference from `first` on."""
        for start, block in zip(self.starts, self.blocks, strict=False):
            if (skipped := max(first - start, 0)) < block.size:
                yield from enumerate(block.labels.all_names()[skipped:], start + skipped)

    def extractors(self) -> dict[str, int]:
        return dict(sum((Counter(block.extractors) for block in self.blocks), Counter()))

    def extended(self, streams: list[bytes], names: list[str], origins: list[Origin]) -> Self:
        """Add references at the end. An invalid stream raises the decoder's error."""
        from rcfc.search.packing import pack, unpack

        blocks, new = list(self.blocks), len(streams)
        # Taking in only the blocks that are not much larger keeps the blocks few, and yet packs a
        # reference only a few times, however small the pieces in which an index grows.
        while blocks and blocks[-1].size < min(BLOCK_SIZE, 2 * len(streams)):
            last = blocks.pop()
            streams = unpack(last.read_words(), last.size, self.d) + streams
            names, origins = last.labels.all_names() + names, last.labels.all_origins() + origins
        old = len(streams) - new
        for start in range(0, len(streams), BLOCK_SIZE):
            some = slice(start, start + BLOCK_SIZE)
            labels = Labels.of(names[some], origins[some])

            def name_of(position: int, start: int = start) -> str:
                return names[start + position] or f"stream {start + position - old}"

            words = pack(streams[some], self.k, self.d, name_of)
            blocks.append(MemoryBlock(len(streams[some]), words, labels))
        return type(self)(self.k, self.d, blocks)

    def renewed(self, changes: Mapping[int, tuple[bytes, Origin]]) -> tuple[Self, set[int]]:
        """Give references another stream and origin. The set has those whose stream differs."""
        from rcfc.search.packing import pack, unpack

        by_block, differing, blocks = defaultdict(list), set(), list(self.blocks)
        for reference in changes:
            by_block[self._locate(reference)[0]].append(reference)
        for number, members in by_block.items():
            block = blocks[number]
            streams = unpack(block.read_words(), block.size, self.d)
            origins = block.labels.all_origins()
            for reference in members:
                position = reference - self.starts[number]
                if streams[position] != changes[reference][0]:
                    differing.add(reference)
                streams[position], origins[position] = changes[reference]
            labels = Labels.of(block.labels.all_names(), origins)
            blocks[number] = MemoryBlock(block.size, pack(streams, self.k, self.d), labels)
        return type(self)(self.k, self.d, blocks), differing

    def _locate(self, reference: int) -> tuple[int, int]:
        """The number of a reference's block, and its position there."""
        number = bisect_right(self.starts, reference) - 1
        return number, reference - self.starts[number]
