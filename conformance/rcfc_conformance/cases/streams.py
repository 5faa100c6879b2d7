"""The cases of `decode`, `make-residual` and `apply-residual`, for any k and d."""

from collections.abc import Iterator

import numpy as np

from rcfc.core.signature import Signature, stream_size
from rcfc_conformance.case import Case, make_case
from rcfc_conformance.cases.draws import Random, draw_neighbour, draw_signature
from rcfc_conformance.cases.encoding import NO_LIMIT, WRAPS

# Most cases have at most this many words, so that a large k does not swell the files.
_WORDS = 24

Stream = tuple[str, str, str, bytes]
"""A name, clauses, the bug looked for, and the bytes."""


def some_signature(rng: Random, k: int, d: int) -> Signature:
    return draw_signature(rng, k, d, min(k // 2, _WORDS))


def some_neighbour(rng: Random, signature: Signature) -> Signature:
    """Like `draw_neighbour`, with few added Gaussians."""
    matrix = draw_neighbour(rng, signature).matrix
    added = np.setdiff1d(np.flatnonzero(matrix.any(axis=1)), signature.gaussians)
    matrix[rng.permutation(added)[_WORDS // 4 :]] = 0
    return Signature.from_matrix(matrix)


def with_bits(k: int, d: int, *places: tuple[int, int | slice]) -> Signature:
    """The signature with just these (Gaussian, axes) set."""
    matrix = np.zeros((k, d), np.uint8)
    for place in places:
        matrix[place] = 1
    return Signature.from_matrix(matrix)


def _valid(rng: Random, k: int, d: int) -> Iterator[Stream]:
    def bits(*places: tuple[int, int | slice]) -> bytes:
        return bytes(with_bits(k, d, *places))

    yield "empty", "STR-1", "A mask of zeros that is rejected.", bits()
    yield "first-bit", "STR-1 STR-2", "Bits or bytes read from the wrong end.", bits((0, 0))
    yield "last-bit", "STR-1 STR-2", "A loop that stops one short.", bits((k - 1, d - 1))
    yield "all-ones", "STR-2", "A word of ones taken for -1 or an end mark.", bits((1, slice(None)))
    why = "Words or axes in the wrong order."
    yield "diagonal", "STR-1 STR-2", why, bits(*((i * k // 8, i * d // 8) for i in range(8)))
    yield "ordinary", "STR-1 STR-2 STR-3", "Any misreading.", bytes(some_signature(rng, k, d))
    why = "Room for fewer than k words, or a count that wraps."
    yield "full", "STR-1 STR-3", why, bytes(draw_signature(rng, k, d, k))
    why = "Bytes taken for text: line ends, an end-of-file mark or a byte-order mark."
    words = (b"\xef\xbb\xbf\x1a\r\n \n" * d)[-d:]
    yield "text-bytes", "STR-2", why, b"\xff".ljust(k // 8, b"\0") + words
    if d > 8:
        why = "Zero bytes across two words, or at the end, taken for a zero word or for padding."
        yield "zeros-across-words", "STR-4", why, bits((2, 0), (3, d - 1), (5, 0))


def _invalid(rng: Random, k: int, d: int) -> Iterator[Stream]:
    mask, word = k // 8, d // 8
    data = bytes(some_signature(rng, k, d))

    def zeroed(start: int) -> bytes:
        return data[:start] + bytes(word) + data[start + word :]

    yield "no-bytes", "STR-1", "No bytes taken for the empty signature.", b""
    if mask > 1:
        yield "short-mask", "STR-1", "A short mask filled with zeros.", bytes(mask - 1)
    yield "mask-only", "STR-3", "Words read past the end.", data[:mask]
    yield "byte-missing", "STR-3", "A short last word filled with zeros.", data[:-1]
    if word > 1:
        yield "word-missing", "STR-3", "A count of words taken from the length.", data[:-word]
    yield "extra-byte", "STR-3", "A length check that rounds down to words.", data + b"\x5a"
    yield "extra-zero", "STR-3", "Zero padding that is allowed.", data + b"\0"
    yield "extra-word", "STR-3", "A word that the mask does not select.", data + data[-word:]
    yield "extra-after-empty", "STR-3", "An early return for an empty mask.", bytes(mask + word)
    yield "two-streams", "STR-3", "A second stream or variance words that are allowed.", data * 2
    for name, start in (("first", mask), ("middle", mask + word), ("last", len(data) - word)):
        yield f"zero-word-{name}", "STR-4", "A zero word that is accepted.", zeroed(start)
    why = "Two faults that cancel: a zero word that is skipped, and one word too many."
    yield "zero-word-inserted", "STR-3 STR-4", why, data[:mask] + bytes(word) + data[mask:]


def decoding(rng: Random, k: int, d: int) -> Iterator[Case]:
    for prefix, streams in (("", _valid(rng, k, d)), ("reject-", _invalid(rng, k, d))):
        for name, clauses, why, data in streams:
            yield make_case(prefix + name, "decode", clauses.split(), why, (k, d), stream=data)


def making_residuals(rng: Random, k: int, d: int) -> Iterator[Case]:
    def case(
        name: str,
        why: str,
        pair: tuple[Signature, Signature],
        corrections: int = NO_LIMIT,
        budget: int = NO_LIMIT,
    ) -> Case:
        fields = {"original": pair[0], "predicted": pair[1]}
        limits = {"corrections": corrections, "budget": budget}
        clauses = ["RES-1", "RES-2"]
        return make_case(name, "make-residual", clauses, why, (k, d), 1, **fields, **limits)

    original, empty = some_signature(rng, k, d), with_bits(k, d)
    near = original, some_neighbour(rng, original)
    far = original, some_signature(rng, k, d)
    two, three = (stream_size(count, k, d) for count in (2, 3))
    yield case("lossless", "Words that replace the prediction's, in place of an XOR.", near)
    yield case("equal", "Zero words that fill up the count.", (original, original), 3)
    yield case("from-empty", "Gaussians that the prediction lacks are skipped.", (original, empty))
    yield case("to-empty", "Gaussians that the original lacks are skipped.", (empty, original))
    yield case("no-corrections", "A count of 0 taken as no limit.", far, 0)
    yield case("one-correction", "A wrong worst row.", far, 1)
    yield case(
        "some-corrections", "Rows chosen by index, or by their value.", near, min(k // 2, 9) - 1
    )
    yield case("bare-mask", "A budget that leaves the mask out.", far, budget=k // 8)
    yield case("byte-short", "A count that is rounded up.", far, budget=three - 1)
    yield case("low-bits-small", "Limits kept in too few bits.", far, WRAPS, WRAPS + k // 8)
    yield case("budget-smaller", "A budget that is ignored beside a count.", far, 3, two)
    yield case("count-smaller", "A count that is ignored beside a budget.", far, 2, three)
    ties = with_bits(k, d, *((i * k // 8, slice(i % 3, i % 3 + 2 + (i == 6))) for i in range(8)))
    yield case("ties", "Ties that go to the higher index, or an unstable sort.", (ties, empty), 4)
    widest = with_bits(k, d, (0, slice(1, None)), (1, 0), (k - 1, slice(None)))
    yield case("all-flipped", "A count of d flips that wraps to 0.", (widest, empty), 1)


def applying_residuals(rng: Random, k: int, d: int) -> Iterator[Case]:
    def case(name: str, clauses: str, why: str, before: Signature, residual: object) -> Case:
        fields = {"predicted": before, "residual": residual}
        return make_case(name, "apply-residual", clauses.split(), why, (k, d), 1, **fields)

    predicted, empty = some_signature(rng, k, d), with_bits(k, d)
    others = draw_signature(rng, k, d, min(k, 2 * _WORDS)).matrix
    others[predicted.gaussians] = 0
    for name, why, before, residual in (
        ("ordinary", "Words that replace or OR.", predicted, some_neighbour(rng, predicted)),
        ("no-corrections", "An empty residual that is rejected.", predicted, empty),
        ("to-empty-prediction", "Corrections of absent Gaussians are lost.", empty, predicted),
        ("switches-off", "A mask bit that stays on over a zero word.", predicted, predicted),
        (
            "switches-on",
            "A result cut to the prediction's size.",
            predicted,
            Signature.from_matrix(others),
        ),
    ):
        yield case(name, "RES-1 RES-3", why, before, residual)
    for name, clauses, why, data in _invalid(rng, k, d):
        yield case(f"reject-{name}", f"RES-3 {clauses}", why, predicted, data)
