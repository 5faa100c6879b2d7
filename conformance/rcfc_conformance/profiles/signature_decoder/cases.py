"""Valid and invalid signature streams, for any k and d.

A residual has the syntax of a signature, so the `residual` profile asks the invalid ones too.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rcfc import Model
from rcfc_conformance.profiles.draws import (
    Random,
    between,
    draw_signature,
    some_signature,
    with_bits,
)
from rcfc_conformance.profiles.profile import FRESH_COUNT, UNSEEN, FreshRecipe, Recipe
from rcfc_conformance.profiles.signature_decoder.operations import DECODE
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.messages import Fields

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer

NamedStream = tuple[str, str, str, bytes]
"""A name, clauses, the bug looked for, and the bytes."""


def published(recipe: Recipe) -> Iterator[Case]:
    for k, d in recipe.shapes:
        rng = recipe.rng("decoding", k, d)
        for prefix, streams in (("", _valid(rng, k, d)), ("reject-", invalid_streams(rng, k, d))):
            for name, clauses, why, data in streams:
                yield make_case(prefix + name, DECODE, clauses.split(), why, (k, d), stream=data)


def fresh(recipe: FreshRecipe) -> Iterator[Case]:
    clauses = ["STR-1", "STR-2", "STR-3", "STR-4"]
    for number in range(FRESH_COUNT):
        stream = fresh_stream(recipe.rng, recipe.model, number)
        yield make_case(str(number), DECODE, clauses, UNSEEN, recipe.model, stream=stream)


def random_stream(drawer: "RequestDrawer") -> Fields:
    return {"stream": drawer.damaged(bytes(drawer.signature()))}


def fresh_stream(rng: Random, model: Model, number: int) -> bytes:
    """A valid stream for an even number, and each kind of invalid one in turn for an odd one."""
    data = bytes(draw_signature(rng, model.k, model.d, between(rng, 1, model.k)))
    mask, word = model.k // 8, model.d // 8
    if number % 2 == 0:
        return data
    if number % 6 == 1:
        return data[: between(rng, mask, len(data) - 1)]
    if number % 6 == 3:
        return data + rng.bytes(between(rng, 1, 2 * word))
    start = mask + word * between(rng, 0, (len(data) - mask) // word - 1)
    return data[:start] + bytes(word) + data[start + word :]


def _valid(rng: Random, k: int, d: int) -> Iterator[NamedStream]:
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


def invalid_streams(rng: Random, k: int, d: int) -> Iterator[NamedStream]:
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
