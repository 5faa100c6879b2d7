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
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload
from numpy.typing import NDArray

from rcfc.core.signature import validate
from rcfc.errors import InputError, naming
from rcfc.jit import kernel
from rcfc.search.blocks import LANES, MASK_BYTES, Integers, Octets, Words, count_strips

Masks = NDArray[np.uint64]
"""Shape (strips, k): a bit for each lane of the strip that selects the Gaussian."""

# Enough for each run to be written in long pieces. Odd, like BLOCK_STRIPS.
_STRIPS_AT_ONCE = 15
_ONE = np.uint64(1)


def refuse(stream: bytes, k: int, d: int, name: str) -> AssertionError:
    """Raise the decoder's error for a stream that a kernel found invalid."""
    with naming(name):
        validate(stream, k, d)
    return AssertionError("the index refused a stream that the decoder accepts")


def pack(streams: Sequence[bytes], k: int, d: int, name_of: Callable[[int], str] = str) -> Words:
    """`name_of` gives the name, for an error, of the stream at a position."""
    # `_pack` reads one word ahead.
    data = np.frombuffer(b"".join([*streams, bytes(d // 8)]), np.uint8)
    lengths = np.fromiter(map(len, streams), np.int64, len(streams))
    word_bytes, strips = (0,) * (d // 8), count_strips(len(streams))
    counts, masks = np.zeros((strips, LANES), np.uint16), np.zeros((strips, k), np.uint64)
    valid = _read_masks(data, lengths, word_bytes, counts.reshape(-1), masks)
    if valid < len(streams):
        raise refuse(streams[valid], k, d, name_of(valid))
    first_words = (np.cumsum(lengths) - lengths + k // 8).astype(np.uint64)
    starts, runs = _room(masks, d // 8)
    _pack(data, first_words, word_bytes, masks, starts.astype(np.int64), runs)
    return _frozen(Words(starts, counts, runs))


def pack_version_1(words: Octets, counts: NDArray[np.uint16]) -> Words:
    """Leave the absent words out of an array indexed [Gaussian][strip][byte of the word][lane]."""
    word_bytes, masks = (0,) * words.shape[2], np.empty((len(counts), len(words)), np.uint64)
    _find_version_1_masks(words, word_bytes, masks)
    starts, runs = _room(masks, len(word_bytes))
    _append_strips(words, word_bytes, masks, starts.astype(np.int64), runs)
    return _frozen(Words(starts, counts, runs))


def unpack(words: Words, size: int, d: int) -> list[bytes]:
    k, width = len(words.starts), d // 8
    lengths = k // 8 + width * words.counts.reshape(-1)[:size].astype(np.int64)
    bounds = np.concatenate([[0], np.cumsum(lengths)])
    data = np.zeros(bounds[-1], np.uint8)
    if not _unpack(words.starts.astype(np.int64), words.runs, width, bounds, data):
        raise InputError("the index is damaged: a block's masks disagree with its counts")
    joined = data.tobytes()
    return [joined[start:stop] for start, stop in pairwise(bounds.tolist())]


def _room(masks: Masks, width: int) -> tuple[NDArray[np.uint32], Octets]:
    """The start of each run, and an array for them all in which only the padding is written."""
    sizes = len(masks) * MASK_BYTES + width * np.bitwise_count(masks).sum(axis=0, dtype=np.int64)
    runs = np.empty(sizes.sum() + MASK_BYTES + width * LANES, np.uint8)
    runs[sizes.sum() :] = 0
    return (np.cumsum(sizes) - sizes).astype(np.uint32), runs


def _frozen(words: Words) -> Words:
    for array in words:
        array.flags.writeable = False
    return words


def _lowest_lane(mask: np.uint64) -> int:
    return (int(mask) & -int(mask)).bit_length() - 1


@overload(_lowest_lane)
def _compiled(mask):  # type: ignore[no-untyped-def]
    """One instruction, which has no counterpart when the JIT is off."""
    return lambda mask: trailing_zeros(mask)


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
def _read_masks(
    data: Octets,
    lengths: Integers,
    word_bytes: tuple[int, ...],
    counts: NDArray[np.uint16],
    masks: Masks,
) -> int:
    """Fill `counts` and `masks` from joined streams. Return how many precede an invalid one."""
    k, start = masks.shape[1], 0
    for position in range(len(lengths)):
        stream, of_strip = data[start : start + lengths[position]], masks[position // LANES]
        if not is_valid(stream, k, word_bytes):
            return position
        counts[position] = (len(stream) - (k >> 3)) // len(word_bytes)
        lane = np.uint64(position % LANES)
        for byte in range(k >> 3):
            bits = np.uint64(stream[byte])
            for bit in range(8):
                of_strip[np.uint64(8 * byte + bit)] |= ((bits >> np.uint64(7 - bit)) & _ONE) << lane
        start += len(stream)
    return len(lengths)


@kernel
def _pack(
    data: Octets,
    first_words: NDArray[np.uint64],
    word_bytes: tuple[int, ...],
    masks: Masks,
    ends: Integers,
    runs: Octets,
) -> None:
    """Write the runs a few strips at a time. `ends` has where each one ends so far."""
    k, width = len(ends), len(word_bytes)
    strips = min(_STRIPS_AT_ONCE, len(masks))
    words = np.empty((k, strips, width, LANES), np.uint8)
    for first in range(0, len(masks), strips):
        for position in range(first * LANES, min((first + strips) * LANES, len(first_words))):
            strip, lane = np.uint64(position // LANES), np.uint64(position % LANES)
            word, place = first_words[position], strip - np.uint64(first)
            for gaussian in range(k):
                # An absent word is filled with the next one, which costs less than a test.
                for byte in range(width):
                    words[gaussian, place, byte, lane] = data[word + np.uint64(byte)]
                word += ((masks[strip, gaussian] >> lane) & _ONE) * np.uint64(width)
        _append_strips(words, word_bytes, masks[first : first + strips], ends, runs)


@kernel
def _append_strips(
    words: Octets, word_bytes: tuple[int, ...], masks: Masks, ends: Integers, runs: Octets
) -> None:
    """Add to each run its masks and present words. `words` is indexed as in version 1."""
    width = len(word_bytes)
    for gaussian in range(len(ends)):
        for strip in range(len(masks)):
            mask, start, count = masks[strip, gaussian], ends[gaussian], 0
            for byte in range(MASK_BYTES):
                runs[np.uint64(start + byte)] = (mask >> np.uint64(8 * byte)) & np.uint64(255)
            rest = mask
            while rest:
                rest, count = rest & (rest - _ONE), count + 1
            for slot in range(start + MASK_BYTES, start + MASK_BYTES + count):
                lane, mask = _lowest_lane(mask), mask & (mask - _ONE)
                for byte in range(width):
                    runs[np.uint64(slot + byte * count)] = words[gaussian, strip, byte, lane]
            ends[gaussian] = start + MASK_BYTES + width * count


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
def _find_version_1_masks(words: Octets, word_bytes: tuple[int, ...], masks: Masks) -> None:
    for gaussian in range(len(words)):
        for strip in range(len(masks)):
            mask = np.uint64(0)
            for lane in range(LANES):
                any_bits = np.uint8(0)
                for byte in range(len(word_bytes)):
                    any_bits |= words[gaussian, strip, byte, lane]
                mask |= np.uint64(any_bits != 0) << np.uint64(lane)
            masks[strip, gaussian] = mask
