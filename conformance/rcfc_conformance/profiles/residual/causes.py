"""The named causes of wrong residuals: other choices of rows, and other ways to combine them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rcfc import Signature
from rcfc.toolkit import capacity, pack
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.profiles.predictions import (
    TIES_REVERSED,
    Predictions,
    as_mutant,
    predicted_causes,
)
from rcfc_conformance.profiles.residual.operations import APPLY_RESIDUAL, MAKE_RESIDUAL
from rcfc_conformance.profiles.signature_encoder.causes.selection import (
    FORGETS_MASK,
    IGNORES_BUDGET,
)
from rcfc_conformance.profiles.signatures import signatures_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields

Bits = NDArray[np.uint8]


def _residual(
    case: Case,
    *,
    merit: Callable[[Bits], Bits] = lambda flips: flips,
    replace: bool = False,
    shared_only: bool = False,
    spare_bits: Callable[[int, int], int] = lambda k, d: 0,
) -> Fields:
    k, d = case.shape
    original, predicted = (s.matrix for s in signatures_of(case.input, "original", "predicted"))
    rows = original ^ predicted
    if shared_only:
        rows *= _present(original) & _present(predicted)
    flips: Bits = np.sum(rows, axis=1, dtype=np.uint8)
    order = np.argsort(~merit(flips), kind="stable")
    room = capacity(case.input["budget"] + spare_bits(k, d) // 8, k, d)
    rows[order[flips[order] > 0][min(room, case.input["corrections"]) :]] = 0
    if replace:
        # A Gaussian to switch off has a zero word, which such an encoder either writes or drops.
        kept = rows.any(axis=1)
        data = np.packbits(np.append(kept, original[kept])).tobytes()
        return {"stream": data.hex()}
    return {"stream": pack(rows).hex()}


def _replaced_canonically(case: Case) -> Fields:
    data = bytes.fromhex(_residual(case, replace=True)["stream"])
    return {"stream": pack(Signature.unpack(data, *case.shape).matrix).hex()}


def _applied(combine: Callable[[Bits, Bits], Bits], case: Case) -> Fields:
    predicted, residual = (s.matrix for s in signatures_of(case.input, "predicted", "residual"))
    return {"stream": pack(combine(predicted, residual)).hex()}


def _present(matrix: Bits) -> Bits:
    present: Bits = matrix.max(axis=1, keepdims=True)
    return present


def _kept_zero_words(case: Case) -> Fields:
    predicted, residual = (s.matrix for s in signatures_of(case.input, "predicted", "residual"))
    mask = (predicted | residual).any(axis=1)
    return {"stream": np.packbits(np.append(mask, (predicted ^ residual)[mask])).tobytes().hex()}


_REPLACES = Cause(
    "residual-replaces", "RES-1", "Corrections are the original's words, not XORs with them."
)
_SHARED = Cause(
    "residual-ignores-mask", "RES-1", "A correction must also switch a Gaussian on or off."
)
MAKING: Predictions = [
    (_REPLACES, partial(_residual, replace=True)),
    (_REPLACES, _replaced_canonically),
    (_SHARED, partial(_residual, shared_only=True)),
    (FORGETS_MASK, partial(_residual, spare_bits=lambda k, d: k)),
    (IGNORES_BUDGET, partial(_residual, spare_bits=lambda k, d: k * d)),
    (
        Cause("wrong-tie-rule", "RES-2", "Equal numbers of flips go to the lower index."),
        as_mutant(TIES_REVERSED),
    ),
    (
        Cause("residual-fewest-flips", "RES-2", "The rows with the most flips come first."),
        as_mutant("keep_best: (-merits[i], i) -> (+merits[i], i)"),
    ),
    (
        Cause("residual-by-index", "RES-2", "The rows with the most flips come first."),
        partial(_residual, merit=np.zeros_like),
    ),
]
APPLYING: Predictions = [
    (_REPLACES, partial(_applied, lambda p, r: np.where(_present(r), r, p))),
    (_SHARED, partial(_applied, lambda p, r: (p ^ r) * _present(p))),
    (
        Cause("residual-or", "RES-3", "Corrections are applied with OR, not XOR."),
        as_mutant("difference: a ^ b -> a | b"),
    ),
    (
        Cause("zero-words-written", "RES-3", "A word that becomes zero leaves the stream."),
        _kept_zero_words,
    ),
]


def name_causes(results: Sequence[Result]) -> dict[str, Cause]:
    making = predicted_causes(results, MAKE_RESIDUAL, MAKING)
    return making | predicted_causes(results, APPLY_RESIDUAL, APPLYING)
