"""Decoders, matchers and residuals. Each hypothesis predicts the whole reply."""

from collections.abc import Callable
from functools import partial

import numpy as np

import rcfc
from rcfc.core.matcher import shared_distances
from rcfc.core.signature import Signature, capacity, pack
from rcfc_conformance.case import Case
from rcfc_conformance.diagnosis.evidence import CONTRADICTED, Cause, Hypothesis
from rcfc_conformance.diagnosis.layout import (
    BIT_ORDER,
    BYTE_ORDER,
    Bits,
    reorderings,
    reverse_groups,
)
from rcfc_conformance.diagnosis.selection import FORGETS_MASK, IGNORES_BUDGET
from rcfc_conformance.judging import Result, agrees
from rcfc_conformance.operations import Message, answer
from rcfc_conformance.operations.signature import describe, signature_of

Predict = Callable[[Case], Message]

_BITS_PER_REPLY = 12

# These need no inference: the reply itself shows what the decoder let through.
LENIENCES = {
    code: Cause(f"accepts-{code}", clause, f"The decoder must reject {what}.")
    for code, clause, what in (
        ("truncated-mask", "STR-1", "a stream that is shorter than its mask"),
        ("truncated-words", "STR-3", "a stream with fewer words than its mask selects"),
        ("trailing-bytes", "STR-3", "bytes after the last word, even zeros"),
        ("zero-word", "STR-4", "an all-zero word"),
    )
}


def _explains(predict: Predict, result: Result) -> int:
    assert result.reply is not None
    if "rejected" in result.case.expected:
        return 0
    prediction = predict(result.case)
    if not agrees(result.reply, prediction):
        return CONTRADICTED
    if prediction == result.case.expected:
        return 0
    return max(_BITS_PER_REPLY, _other_bits(result.case, prediction))


def _other_bits(case: Case, prediction: Message) -> int:
    """How many bits a prediction changes in words that stay. Few faults change the same ones."""
    ours, theirs = (_words(case, reply) for reply in (case.expected, prediction))
    return sum((ours[i] ^ theirs[i]).bit_count() for i in ours.keys() & theirs.keys())


def _words(case: Case, reply: Message) -> dict[int, int]:
    if "stream" in reply:
        reply = describe(Signature.unpack(bytes.fromhex(reply["stream"]), *case.shape))
    pairs = zip(reply.get("gaussians", ()), reply.get("words", ()), strict=True)
    return {gaussian: int(word, 2) for gaussian, word in pairs}


def _signatures(case: Case, *fields: str) -> list[Signature]:
    return [signature_of(case.input, case.input[field]) for field in fields]


def _decode_reversed(unit: int, variant: int, case: Case) -> Message:
    k, d = case.shape
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(case.input["stream"]), np.uint8))
    in_mask, in_word = reorderings(k, d, unit)[variant]
    bits = np.append(
        reverse_groups(bits[:k], unit, in_mask), reverse_groups(bits[k:], unit, in_word)
    )
    return answer("decode", case.input | {"stream": np.packbits(bits).tobytes().hex()}, None)


def _shared_counts(case: Case) -> Message:
    shared = len(shared_distances(*_signatures(case, "query", "reference")))
    return case.expected | {"query_count": shared, "reference_count": shared}


def _swapped_counts(case: Case) -> Message:
    counts = case.expected["reference_count"], case.expected["query_count"]
    return case.expected | {"query_count": counts[0], "reference_count": counts[1]}


def _other_term(term: Callable[[int, int], int], case: Case) -> Message:
    distances = shared_distances(*_signatures(case, "query", "reference")).tolist()
    return case.expected | {"numerator": sum(term(case.shape[1], h) for h in distances)}


def _absent_as_zero(scored: Callable[[Bits, Bits], Bits], case: Case) -> Message:
    query, reference = (s.matrix for s in _signatures(case, "query", "reference"))
    rows = scored(query, reference).max(axis=1) > 0
    terms = case.shape[1] - 2 * (query ^ reference)[rows].sum(axis=1, dtype=np.int64)
    return case.expected | {"numerator": int(terms.sum())}


def _by_position(case: Case) -> Message:
    query, reference = _signatures(case, "query", "reference")
    count = min(len(query), len(reference))
    flips = int((query.bits[:count] ^ reference.bits[:count]).sum())
    return case.expected | {"numerator": count * case.shape[1] - 2 * flips}


def _ranked_by(merit: Callable[[rcfc.Score, int], tuple[float, int]], case: Case) -> Message:
    (query,) = _signatures(case, "query")
    references = [signature_of(case.input, text) for text in case.input["references"]]
    merits = [merit(rcfc.score(query, other), place) for place, other in enumerate(references)]
    return {"order": sorted(range(len(merits)), key=merits.__getitem__, reverse=True)}


def _exact_key(score: rcfc.Score) -> float:
    return score.numerator * abs(score.numerator) / max(score.reference_count, 1)


def _textbook(score: rcfc.Score, place: int) -> tuple[float, int]:
    counts = score.query_count * score.reference_count
    return score.numerator / (score.unit * counts**0.5 or 1), -place


def _residual(
    case: Case,
    *,
    merit: Callable[[Bits], Bits] = lambda flips: flips,
    step: int = 1,
    replace: bool = False,
    shared_only: bool = False,
    spare_bits: Callable[[int, int], int] = lambda k, d: 0,
) -> Message:
    k, d = case.shape
    original, predicted = (s.matrix for s in _signatures(case, "original", "predicted"))
    rows = original ^ predicted
    if shared_only:
        rows *= _present(original) & _present(predicted)
    flips: Bits = np.sum(rows, axis=1, dtype=np.uint8)
    order = np.arange(k)[::step][np.argsort(~merit(flips)[::step], kind="stable")]
    room = capacity(case.input["budget"] + spare_bits(k, d) // 8, k, d)
    rows[order[flips[order] > 0][min(room, case.input["corrections"]) :]] = 0
    if replace:
        # A Gaussian to switch off has a zero word, which such an encoder either writes or drops.
        kept = rows.any(axis=1)
        data = np.packbits(np.append(kept, original[kept])).tobytes()
        return {"stream": data.hex()}
    return {"stream": pack(rows).hex()}


def _replaced_canonically(case: Case) -> Message:
    data = bytes.fromhex(_residual(case, replace=True)["stream"])
    return {"stream": pack(Signature.unpack(data, *case.shape).matrix).hex()}


def _applied(combine: Callable[[Bits, Bits], Bits], case: Case) -> Message:
    predicted, residual = (s.matrix for s in _signatures(case, "predicted", "residual"))
    return {"stream": pack(combine(predicted, residual)).hex()}


def _present(matrix: Bits) -> Bits:
    present: Bits = matrix.max(axis=1, keepdims=True)
    return present


def _kept_zero_words(case: Case) -> Message:
    predicted, residual = (s.matrix for s in _signatures(case, "predicted", "residual"))
    mask = (predicted | residual).any(axis=1)
    return {"stream": np.packbits(np.append(mask, (predicted ^ residual)[mask])).tobytes().hex()}


_COUNTS = Cause("wrong-counts", "MAT-1", "Each count is that signature's own, shared or not.")
_TERM = Cause("wrong-distance-term", "MAT-1", "A shared Gaussian adds d − 2h.")
_ABSENT = Cause("absent-gaussians-scored", "MAT-1", "Only Gaussians in both signatures add.")
_TIES = Cause("wrong-tie-rule", "MAT-2", "Equal scores go to the earlier reference.")
_REPLACES = Cause(
    "residual-replaces", "RES-1", "Corrections are the original's words, not XORs with them."
)
_SHARED = Cause(
    "residual-ignores-mask", "RES-1", "A correction must also switch a Gaussian on or off."
)
_SCORES: list[tuple[Cause, Predict]] = [(_COUNTS, _shared_counts), (_COUNTS, _swapped_counts)]
_PREDICTIONS: dict[str, list[tuple[Cause, Predict]]] = {
    "decode": [
        (cause, partial(_decode_reversed, unit, variant))
        for cause, unit in ((BIT_ORDER, 1), (BYTE_ORDER, 8))
        for variant in range(1, len(reorderings(0, 0, 0)))
    ],
    "score": [
        *_SCORES,
        (_TERM, partial(_other_term, lambda d, h: d - h)),
        (_TERM, partial(_other_term, lambda d, h: h)),
        (_TERM, partial(_other_term, lambda d, h: 2 * h - d)),
        (_TERM, partial(_other_term, lambda d, h: max(d - 2 * h, 0))),
        (_ABSENT, partial(_absent_as_zero, np.bitwise_or)),
        (_ABSENT, partial(_absent_as_zero, lambda query, _: query)),
        (_ABSENT, partial(_absent_as_zero, lambda query, _: np.ones_like(query))),
        (
            Cause("words-paired-by-position", "MAT-1", "Words pair up by Gaussian, not by place."),
            _by_position,
        ),
    ],
    "weighted-score": [
        *_SCORES,
        (
            Cause("matcher-weights-ignored", "MAT-3", "The score is eq. (10), with no weights."),
            partial(_other_term, lambda d, h: d - 2 * h),
        ),
    ],
    "rank": [
        (_TIES, partial(_ranked_by, lambda score, place: (_exact_key(score), place))),
        (
            Cause(
                "inexact-ranking", "MAT-2", "A floating-point root splits scores that are equal."
            ),
            partial(_ranked_by, _textbook),
        ),
        (
            Cause("ranking-reversed", "MAT-2", "The worst reference comes first."),
            partial(_ranked_by, lambda score, place: (-_exact_key(score), -place)),
        ),
        (
            Cause("ranking-drops-sign", "MAT-2", "Squaring a negative numerator loses its sign."),
            partial(_ranked_by, lambda score, place: (abs(_exact_key(score)), -place)),
        ),
        (
            Cause("ranking-by-numerator", "MAT-2", "The order leaves out the references' counts."),
            partial(_ranked_by, lambda score, place: (score.numerator, -place)),
        ),
    ],
    "make-residual": [
        (_REPLACES, partial(_residual, replace=True)),
        (_REPLACES, _replaced_canonically),
        (_SHARED, partial(_residual, shared_only=True)),
        (FORGETS_MASK, partial(_residual, spare_bits=lambda k, d: k)),
        (IGNORES_BUDGET, partial(_residual, spare_bits=lambda k, d: k * d)),
        (
            Cause("wrong-tie-rule", "RES-2", "Equal numbers of flips go to the lower index."),
            partial(_residual, step=-1),
        ),
        (
            Cause("residual-fewest-flips", "RES-2", "The rows with the most flips come first."),
            partial(_residual, merit=np.invert),
        ),
        (
            Cause("residual-by-index", "RES-2", "The rows with the most flips come first."),
            partial(_residual, merit=np.zeros_like),
        ),
    ],
    "apply-residual": [
        (_REPLACES, partial(_applied, lambda p, r: np.where(_present(r), r, p))),
        (_SHARED, partial(_applied, lambda p, r: (p ^ r) * _present(p))),
        (
            Cause("residual-or", "RES-3", "Corrections are applied with OR, not XOR."),
            partial(_applied, np.bitwise_or),
        ),
        (
            Cause("zero-words-written", "RES-3", "A word that becomes zero leaves the stream."),
            _kept_zero_words,
        ),
    ],
}
HYPOTHESES: dict[str, list[Hypothesis[Result]]] = {
    op: [(cause, partial(_explains, predict)) for cause, predict in predictions]
    for op, predictions in _PREDICTIONS.items()
}
