"""Streams to blocks, validated in bulk."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rcfc.core.signature import Bytes, Signature, as_bytes, validate
from rcfc.errors import InputError, naming
from rcfc.search import kernels
from rcfc.search.blocks import BLOCK_SIZE, Block, Names

Stream = Bytes | Signature

# So many streams are still in the cache when they have been joined.
_STREAMS_AT_ONCE = 1024


def extend(tail: Block, streams: Sequence[Stream], names: Sequence[str] | None) -> Iterator[Block]:
    """Yield `tail`, which is not full, with streams added, and then blocks of the rest."""
    k, _, width, _ = tail.words.shape
    start = 0
    while start < len(streams):
        stop = min(len(streams), start + BLOCK_SIZE - tail.size)
        block = tail.with_room(tail.size + stop - start)
        for first in range(start, stop, _STREAMS_AT_ONCE):
            some = streams[first : min(stop, first + _STREAMS_AT_ONCE)]
            data, lengths = _join(some, k, 8 * width)
            place = block.size + first - start
            done = kernels.fill(data, lengths, block.words, block.counts, place, (0,) * width)
            if done < len(some):
                with naming(names[first + done] if names else f"stream {first + done}"):
                    validate(bytes(some[done]), k, 8 * width)
                raise AssertionError("the index refused a stream that the decoder accepts")
        added = _join_names(names[start:stop]) if names else bytes(stop - start)
        all_names = Names(b"".join([block.names.data, added]))
        yield replace(block, size=block.size + stop - start, names=all_names)
        tail, start = Block.empty(k, 8 * width), stop


def stream_bytes(stream: Stream, k: int, d: int) -> bytes:
    if isinstance(stream, Signature) and (stream.k, stream.d) != (k, d):
        raise InputError(f"a signature has k={stream.k}, d={stream.d}, but the index k={k}, d={d}")
    return as_bytes(stream)


def _join(streams: Sequence[Stream], k: int, d: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    plain = streams
    if set(map(type, streams)) != {bytes}:
        plain = [stream_bytes(stream, k, d) for stream in streams]
    data = b"".join(plain)  # type: ignore[arg-type]
    return np.frombuffer(data, np.uint8), np.fromiter(map(len, plain), np.int64, len(plain))


def _join_names(names: Sequence[str]) -> bytes:
    try:
        text = "\0".join(names) + "\0"
    except TypeError:
        raise InputError("names must be strings") from None
    if text.count("\0") != len(names):
        raise InputError("a name cannot contain the character NUL")
    return Names.encode(text)
