"""Right signs in the wrong place. Each hypothesis undoes a departure, then checks the signs."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rcfc import Signature
from rcfc_conformance.profiles.causes import CONTRADICTED, Cause, Hypothesis
from rcfc_conformance.profiles.signature_encoder.causes.encoding import Encoding
from rcfc_conformance.profiles.signature_encoder.margins import selection_merits

Bits = NDArray[np.uint8]
Undo = Callable[[Encoding], bytes | None]

_RANKS_FOLLOWED = 32

BIT_ORDER = Cause(
    "bit-order", "STR-2", "Bits are packed from the least significant end; start at the most."
)
BYTE_ORDER = Cause(
    "byte-order", "STR-2", "The mask or the words are stored as little-endian integers."
)
WORD_ORDER = Cause("word-order", "STR-2", "Words come by falling index; it must be rising.")
RANK_ORDER = Cause(
    "words-in-rank-order", "STR-2", "Words come in the order of selection, not by rising index."
)
TRANSPOSED = Cause("transposed-words", "STR-2", "Signs are written axis by axis, not word by word.")
INVERTED_SIGNS = Cause(
    "inverted-signs", "ENC-7", "A bit is 1 below zero, or the gradient is μ − y and not y − μ."
)
INVERTED_MASK = Cause("inverted-mask", "STR-1", "The mask has 1 for absent Gaussians.")
MASK_LAST = Cause("mask-after-words", "STR-1", "The mask follows the words; it comes first.")
HEADER = Cause("extra-header", "STR-1", "Bytes come before the mask. The stream has no header.")
PADDED = Cause("padded-stream", "STR-3", "Zeros follow the last word. There is no padding.")
VARIANCE = Cause(
    "variance-words", "STR-3", "Each Gaussian has a second word, as for MPEG's variance gradient."
)
ALL_WORDS = Cause("absent-words-written", "STR-2", "All k words are written, absent ones too.")
ZERO_WORDS = Cause(
    "zero-words-written", "STR-4", "All-zero words are selected. Such a Gaussian is no candidate."
)


def reverse_groups(bits: Bits, unit: int, group: int) -> Bits:
    """Reverse the order of `unit`-bit pieces within each `group` bits, if they divide."""
    if not group or bits.size % group:
        return bits
    return bits.reshape(-1, group // unit, unit)[:, ::-1].reshape(bits.shape)


def reorderings(k: int, d: int, unit: int) -> list[tuple[int, int]]:
    """The group sizes, in the mask and in the words, within which pieces are commonly reversed."""
    return [(mask, word) for mask in (unit, 8, 32, 64, k) for word in (unit, 8, 32, d)]


def _explains(undo: Undo, encoding: Encoding) -> int:
    """How many signs come right by undoing, of those that the answer had wrong or lacked."""
    data = undo(encoding)
    signature = None if data is None else encoding.read(data)
    if signature is None or (right := _right_signs(encoding, signature)) is None:
        return CONTRADICTED
    if not encoding.beyond_margins & {"syntax", "signs"}:
        return 0
    # Undoing can move a mask onto nearly empty Gaussians, where any words fit.
    if not encoding.reference.holds_enough(signature):
        return int(right.any())
    if (answer := encoding.signature) is not None:
        absent = ~np.isin(signature.gaussians, answer.gaussians)
        right &= absent[:, None] | (answer.matrix[signature.gaussians] != signature.bits)
    return int(right.sum())


def _right_signs(encoding: Encoding, signature: Signature) -> NDArray[np.bool_] | None:
    """The signs that a gradient other than zero decides, or None if any decided one is wrong."""
    margins = encoding.reference.margins
    decided, u = margins.decided[signature.gaussians], margins.u[signature.gaussians]
    return None if np.any(decided & (signature.bits != (u > 0))) else decided & (u != 0)


def _has_zero_words(encoding: Encoding) -> int:
    """The answer is right in all but that, so its zero words are no accident."""
    signature = encoding.signature
    if signature is None or (right := _right_signs(encoding, signature)) is None:
        return CONTRADICTED
    return int(right.sum()) if "syntax" in encoding.beyond_margins else 0


def _rearranged(change: Callable[[Bits, Bits, Encoding], tuple[Bits, Bits] | None]) -> Undo:
    """Undo by changing the k mask bits and the rows of d bits after them."""

    def undo(encoding: Encoding) -> bytes | None:
        k, d = encoding.reference.model.k, encoding.reference.model.d
        bits = np.unpackbits(np.frombuffer(encoding.data, np.uint8))
        if len(bits) < k or (len(bits) - k) % d:
            return None
        parts = change(bits[:k], bits[k:].reshape(-1, d), encoding)
        return None if parts is None else np.packbits(np.append(*parts)).tobytes()

    return undo


def _reversed(unit: int, variant: int) -> Undo:
    def change(mask: Bits, words: Bits, _: Encoding) -> tuple[Bits, Bits]:
        in_mask, in_word = reorderings(len(mask), words.shape[1], unit)[variant]
        return reverse_groups(mask, unit, in_mask), reverse_groups(words, unit, in_word)

    return _rearranged(change)


def _in_rank_order(encoding: Encoding) -> int:
    """How many signs of the first words belong to the best Gaussians, and not to their places."""
    signature, margins = encoding.signature, encoding.reference.margins
    if signature is None:
        return CONTRADICTED
    gaussians, evidence = signature.gaussians, 0
    merits, slack = (values[gaussians] for values in selection_merits(margins.g, margins.h))
    decided, signs = margins.decided[gaussians], margins.u[gaussians] > 0
    waiting = np.ones(len(gaussians), bool)
    for word in signature.bits[:_RANKS_FOLLOWED]:
        # Any Gaussian within the margin of the best that is left could have come next.
        near = np.flatnonzero(waiting & (merits + slack >= (merits - slack)[waiting].max()))
        wrong = signs[near] != word
        fits = np.flatnonzero(~np.any(decided[near] & wrong, axis=1))
        if not len(fits):
            return CONTRADICTED
        slot = near[fits[wrong[fits].sum(axis=1).argmin()]]
        waiting[slot] = False
        evidence += int(np.sum(decided[slot] & (signature.bits[slot] != word)))
    return evidence if encoding.beyond_margins & {"syntax", "signs"} else 0


def _without_padding(encoding: Encoding) -> bytes | None:
    model, data = encoding.reference.model, encoding.data
    size = (model.k + model.d * int.from_bytes(data[: model.k // 8]).bit_count()) // 8
    return None if any(data[size:]) else data[:size]


def _mask_first(encoding: Encoding) -> bytes:
    size = encoding.reference.model.k // 8
    return encoding.data[-size:] + encoding.data[:-size]


def _without_header(size: int, encoding: Encoding) -> bytes:
    return encoding.data[size:]


def _halved(first: Callable[[Bits], Bits]) -> Undo:
    def change(mask: Bits, words: Bits, _: Encoding) -> tuple[Bits, Bits] | None:
        return (mask, first(words)) if len(words) == 2 * int(mask.sum()) else None

    return _rearranged(change)


_VARIANTS = range(len(reorderings(0, 0, 0)))
_UNDO: list[tuple[Cause, Undo]] = [
    *((BIT_ORDER, _reversed(1, variant)) for variant in _VARIANTS[1:]),
    *((BYTE_ORDER, _reversed(8, variant)) for variant in _VARIANTS[1:]),
    (WORD_ORDER, _rearranged(lambda mask, words, _: (mask, words[::-1]))),
    (TRANSPOSED, _rearranged(lambda mask, words, _: (mask, words.reshape(words.shape[::-1]).T))),
    (INVERTED_SIGNS, _rearranged(lambda mask, words, _: (mask, words ^ np.uint8(1)))),
    (INVERTED_MASK, _rearranged(lambda mask, words, _: (mask ^ np.uint8(1), words))),
    (MASK_LAST, _mask_first),
    *((HEADER, partial(_without_header, size)) for size in (1, 2, 4, 8)),
    (PADDED, _without_padding),
    (VARIANCE, _halved(lambda words: words[: len(words) // 2])),
    (VARIANCE, _halved(lambda words: words[::2])),
    (ALL_WORDS, _rearranged(lambda m, w, _: (m, w[m == 1]) if len(w) == len(m) else None)),
]
HYPOTHESES: list[Hypothesis[Encoding]] = [
    *((cause, partial(_explains, undo)) for cause, undo in _UNDO),
    (RANK_ORDER, _in_rank_order),
    (ZERO_WORDS, _has_zero_words),
]
