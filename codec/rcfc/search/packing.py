"""Signature streams to the words of a block, and back.

Streams are validated in bulk by a kernel, which only finds the first invalid one. The decoder then
says what is wrong with it, so that the messages are written once.

The kernels take `word_bytes`, a tuple with an item for each byte of a word. A tuple's length is
part of its type, so the compiler unrolls the loops over it. Their indices are unsigned where it
matters, which spares Numba's test for counting from the end.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rcfc.core.signature import validate
from rcfc.errors import InputError, naming
from rcfc.jit import kernel
from rcfc.search.blocks import LANES, MASK_BYTES, Integers, Octets, Words, count_strips

Places = NDArray[np.uint64]


def refuse(stream: bytes, k: int, d: int, name: str) -> AssertionError:
    """Raise the decoder's error for a stream that a kernel found invalid."""
    with naming(name):
        validate(stream, k, d)
    return AssertionError("the index refused a stream that the decoder accepts")


def pack(streams: Sequence[bytes], k: int, d: int, name_of: Callable[[int], str] = str) -> Words:
    """`name_of` gives the name, for an error, of the stream at a position."""
    data = np.frombuffer(b"".join(streams), np.uint8)
    lengths = np.fromiter(map(len, streams), np.int64, len(streams))
    width, strips = d // 8, count_strips(len(streams))
    counts, present = np.zeros((strips, LANES), np.uint16), np.zeros((strips, k), np.uint8)
    valid = _count(data, lengths, (0,) * width, counts.reshape(-1), present)
    if valid < len(streams):
        raise refuse(streams[valid], k, d, name_of(valid))
    sizes = strips * MASK_BYTES + width * present.sum(axis=0, dtype=np.int64)
    starts = (np.cumsum(sizes) - sizes).astype(np.uint32)
    runs = np.empty(sizes.sum() + MASK_BYTES + width * LANES, np.uint8)
    runs[sizes.sum() :] = 0
    _pack(data, lengths, (0,) * width, present, starts.astype(np.uint64), runs)
    starts.flags.writeable = counts.flags.writeable = runs.flags.writeable = False
    return Words(starts, counts, runs)


def unpack(words: Words, size: int, d: int) -> list[bytes]:
    k, width = len(words.starts), d // 8
    lengths = k // 8 + width * words.counts.reshape(-1)[:size].astype(np.int64)
    bounds = np.concatenate([[0], np.cumsum(lengths)])
    data = np.zeros(bounds[-1], np.uint8)
    if not _unpack(words.starts.astype(np.int64), words.runs, width, bounds, data):
        raise InputError("the index is damaged: a block's masks disagree with its counts")
    return _split(data, bounds)


def unpack_version_1(words: Octets, size: int) -> list[bytes]:
    """The streams of an array that is indexed [Gaussian][strip][byte of the word][lane]."""
    k, _, width, _ = words.shape
    data, bounds = np.zeros(size * (k // 8 + k * width), np.uint8), np.zeros(size + 1, np.int64)
    _unpack_version_1(words, (0,) * width, bounds, data)
    return _split(data, bounds)


def _split(data: Octets, bounds: Integers) -> list[bytes]:
    joined = data[: bounds[-1]].tobytes()
    return [joined[start:stop] for start, stop in pairwise(bounds.tolist())]


@kernel
def list_gaussians(stream: Octets, k: int, gaussians: Places) -> int:
    """List the Gaussians in a stream's mask, and count them. `gaussians` has room for one more."""
    count = np.uint64(0)
    for byte in range(k >> 3):
        mask = stream[byte]
        for bit in range(8):
            gaussians[count] = 8 * byte + bit
            count += np.uint64((mask >> (7 - bit)) & 1)
    return int(count)


@kernel
def is_valid(stream: Octets, k: int, word_bytes: tuple[int, ...]) -> bool:
    """STR-1, STR-3 and STR-4."""
    width = len(word_bytes)
    if len(stream) < (k >> 3):
        return False
    count = 0
    for byte in range(k >> 3):
        for bit in range(8):
            count += (int(stream[byte]) >> bit) & 1
    body = stream[k >> 3 :]
    if len(body) != count * width:
        return False
    any_zero = False
    for slot in range(count):
        any_bits = np.uint8(0)
        for byte in range(width):
            any_bits |= body[np.uint64(slot * width + byte)]
        any_zero |= any_bits == 0
    return not any_zero


@kernel
def _count(
    data: Octets,
    lengths: Integers,
    word_bytes: tuple[int, ...],
    counts: NDArray[np.uint16],
    present: Octets,
) -> int:
    """Count words by reference, and by strip and Gaussian. Return where an invalid stream is."""
    k, start = present.shape[1], 0
    for position in range(len(lengths)):
        stream, in_strip = data[start : start + lengths[position]], present[position // LANES]
        if not is_valid(stream, k, word_bytes):
            return position
        counts[position] = (len(stream) - (k >> 3)) // len(word_bytes)
        for byte in range(k >> 3):
            mask = stream[byte]
            for bit in range(8):
                in_strip[np.uint64(8 * byte + bit)] += (mask >> (7 - bit)) & 1
        start += len(stream)
    return len(lengths)


@kernel
def _pack(
    data: Octets,
    lengths: Integers,
    word_bytes: tuple[int, ...],
    present: Octets,
    ends: Places,
    runs: Octets,
) -> None:
    """Write the runs a strip at a time. `ends` has where each one ends so far."""
    k, width, start = len(ends), len(word_bytes), 0
    gaussians, places = np.empty(k + 1, np.uint64), np.empty(k, np.uint64)
    masks = np.empty(k, np.uint64)
    for strip in range(len(present)):
        in_strip = present[strip]
        for gaussian in range(k):
            masks[gaussian], places[gaussian] = 0, ends[gaussian] + np.uint64(MASK_BYTES)
        for lane in range(min(LANES, len(lengths) - strip * LANES)):
            stream = data[start : start + lengths[strip * LANES + lane]]
            body, bit = stream[k >> 3 :], np.uint64(1) << np.uint64(lane)
            for slot in range(list_gaussians(stream, k, gaussians)):
                chosen = gaussians[slot]
                place, stride = places[chosen], np.uint64(in_strip[chosen])
                masks[chosen] |= bit
                places[chosen] = place + np.uint64(1)
                for byte in range(width):
                    runs[place + np.uint64(byte) * stride] = body[np.uint64(slot * width + byte)]
            start += len(stream)
        for gaussian in range(k):
            end, mask = ends[gaussian], masks[gaussian]
            for byte in range(MASK_BYTES):
                runs[end + np.uint64(byte)] = (mask >> np.uint64(8 * byte)) & np.uint64(255)
            ends[gaussian] = end + np.uint64(MASK_BYTES + width * int(in_strip[gaussian]))


@kernel
def _unpack(cursors: Integers, runs: Octets, width: int, bounds: Integers, data: Octets) -> bool:
    """Write the joined streams into `data`, which is zero. Return False if they do not fit."""
    k, size = len(cursors), len(bounds) - 1
    ends, members = bounds[:-1] + (k >> 3), np.empty(LANES + 1, np.int64)
    for first in range(0, size, LANES):
        for gaussian in range(k):
            cursor, count = cursors[gaussian], 0
            if cursor + MASK_BYTES + width * LANES > len(runs):
                return False
            for lane in range(min(LANES, size - first)):
                members[count] = first + lane
                count += (int(runs[cursor + (lane >> 3)]) >> (lane & 7)) & 1
            for slot in range(count):
                member = members[slot]
                if ends[member] + width > bounds[member + 1]:
                    return False
                data[bounds[member] + (gaussian >> 3)] |= 128 >> (gaussian & 7)
                for byte in range(width):
                    data[ends[member] + byte] = runs[cursor + MASK_BYTES + byte * count + slot]
                ends[member] += width
            cursors[gaussian] += MASK_BYTES + width * count
    return True


@kernel
def _unpack_version_1(
    words: Octets, word_bytes: tuple[int, ...], bounds: Integers, data: Octets
) -> None:
    k, width = len(words), len(word_bytes)
    for position in range(len(bounds) - 1):
        strip, lane = np.uint64(position // LANES), np.uint64(position % LANES)
        stream, end = data[bounds[position] :], k >> 3
        for gaussian in range(k):
            any_bits = 0
            for byte in range(width):
                stream[np.uint64(end + byte)] = value = words[gaussian, strip, byte, lane]
                any_bits |= int(value)
            stream[gaussian >> 3] |= (any_bits != 0) << (7 - (gaussian & 7))
            end += width * (any_bits != 0)
        bounds[position + 1] = bounds[position] + end
