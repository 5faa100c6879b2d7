"""Right signs on the wrong Gaussians: other rules of selection, other readings of the budget."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from rcfc.toolkit import Floats, pack, selection_keys
from rcfc_conformance.profiles.causes import CONTRADICTED, ENOUGH_BITS, Cause, Hypothesis
from rcfc_conformance.profiles.predictions import TIES_REVERSED, mutant_named
from rcfc_conformance.profiles.signature_encoder.causes.encoding import Encoding
from rcfc_conformance.profiles.signature_encoder.levels import Reference
from rcfc_conformance.profiles.signature_encoder.margins import Margins, selection_merits
from rcfc_conformance.specification.program import Program

Rule = Callable[[Margins, int], tuple[Floats, Floats]]
"""From the margins and the number of descriptors, each Gaussian's merit and its uncertainty."""

# One Gaussian that a rule rightly predicts to displace another is worth about this much.
_BITS_PER_GAUSSIAN = 8
_BITS_PER_COUNT = 12


def _by(name: str, rule: str) -> Cause:
    text = f"Gaussians are selected by {rule}, not by eq. (9) on the L2-normalised vector."
    return Cause(f"selection-by-{name}", "ENC-8", text)


def _raw(margins: Margins, count: int) -> tuple[Floats, Floats]:
    g, h = (np.abs(values) / np.sqrt(max(count, 1)) for values in (margins.g, margins.h))
    return (2 * g - g**2).sum(axis=1), (2 * h * (1 + g + h)).sum(axis=1)


def _normalised(margins: Margins, _: int) -> tuple[Floats, Floats]:
    return selection_merits(margins.g, margins.h)


def _opposite(rule: Rule) -> Rule:
    def reverse(margins: Margins, count: int) -> tuple[Floats, Floats]:
        merits, slack = rule(margins, count)
        return -merits, slack

    return reverse


def _unweighted(margins: Margins) -> tuple[Floats, Floats]:
    roots = np.sqrt(margins.weights)[:, None]
    return margins.g * roots, margins.h * roots


def _deviation(g: Floats, h: Floats) -> tuple[Floats, Floats]:
    return g.std(axis=1), np.sqrt((h**2).mean(axis=1))


def _rooted(margins: Margins, power: float = 0.5) -> tuple[Floats, Floats]:
    root = np.abs(margins.g) ** power
    steepest = np.maximum(np.abs(margins.g), 1e-60) ** (power - 1)
    slack = np.minimum(2 * (margins.h / 2) ** power, margins.h * steepest)
    return np.sign(margins.g) * root, slack


def _near(values: Floats) -> tuple[Floats, Floats]:
    return values, 0.002 * values + 1e-6


_RAW = _by("raw-eq9", "eq. (9) on the vector as it is")
_DEVIATION = _by(
    "standard-deviation", "the standard deviation of their part, as in MPEG's software"
)
_LARGEST_ERROR = _by("largest-error", "the largest error")
_POSTERIOR = _by("posterior", "their posteriors")
_RULES: list[tuple[Cause, Rule]] = [
    (_RAW, _raw),
    (_RAW, lambda m, _: _raw(m, 1)),
    (_DEVIATION, lambda m, _: _deviation(m.g, m.h)),
    (_DEVIATION, lambda m, _: _deviation(*_unweighted(m))),
    (_DEVIATION, lambda m, _: _deviation(*_rooted(m))),
    (_DEVIATION, lambda m, _: _deviation(*_rooted(m, 0.6))),
    (_LARGEST_ERROR, _opposite(_normalised)),
    (_LARGEST_ERROR, _opposite(_raw)),
    (_by("l1-norm", "their L1 norm"), lambda m, _: (np.abs(m.g).sum(1), m.h.sum(1))),
    (
        _by("l2-norm", "their L2 norm"),
        lambda m, _: (np.linalg.norm(m.g, axis=1), np.linalg.norm(m.h, axis=1)),
    ),
    (_POSTERIOR, lambda m, _: _near(m.mass)),
    (_POSTERIOR, lambda m, _: _near(m.peak)),
    (
        _by("index", "the lowest index"),
        lambda m, _: (-np.arange(float(len(m.g))), m.mass * 0 + 0.1),
    ),
    (
        _by("unweighted-gradient", "a gradient that lacks the factor 1/√w"),
        lambda m, _: selection_merits(*_unweighted(m)),
    ),
    (
        _by("power-normalised-gradient", "the signed square root of the gradient"),
        lambda m, _: selection_merits(*_rooted(m)),
    ),
]


def _fits(encoding: Encoding, rule: Rule, room: int) -> bool:
    reference, signature = encoding.reference, encoding.signature
    if signature is None or encoding.beyond_margins & {"syntax", "signs"} or len(signature) > room:
        return False
    merits = rule(reference.margins, len(reference.descriptors))
    used = reference.selection_margin(signature, *merits, room)
    return used is not None and used < 1


def _selects_by(rule: Rule, encoding: Encoding) -> int:
    if not _fits(encoding, rule, encoding.reference.room):
        return CONTRADICTED
    return max(_moved(encoding), 1) if encoding.beyond_margins else 0


def _moved(encoding: Encoding) -> int:
    """Only certain Gaussians count: a mask of noise also lands on nearly empty ones."""
    reference, size = encoding.reference, encoding.reference.model.k // 8
    ours, theirs = (int.from_bytes(data[:size]) for data in (reference.stream, encoding.data))
    certain = int.from_bytes(np.packbits(reference.margins.certain).tobytes())
    # With few to choose from, any rule can hit the same ones by chance.
    choices = math.comb(certain.bit_count(), (theirs & certain).bit_count())
    return min(_BITS_PER_GAUSSIAN * (theirs & ~ours & certain).bit_count(), choices.bit_length())


def _counts_by(room_of: Callable[[Reference], int], encoding: Encoding) -> int:
    reference = encoding.reference
    room = max(0, room_of(reference))
    if not _fits(encoding, _normalised, room):
        return CONTRADICTED
    # A short stream has many causes. One that overruns by just the predicted count has few.
    if "budget" in encoding.beyond_margins and len(encoding.signature or ()) == room:
        return ENOUGH_BITS
    return _BITS_PER_COUNT if encoding.beyond_margins else 0


def _budget(name: str, text: str) -> Cause:
    return Cause(f"budget-{name}", "ENC-9", f"{text} The count is ⌊(8 × bytes − k) / d⌋.")


FORGETS_MASK = _budget("forgets-mask", "The k bits of the mask are not counted.")
IGNORES_BUDGET = _budget("ignored", "The budget sets no limit.")
_OFF_BY_ONE = _budget("off-by-one", "One Gaussian too many or too few.")
_ROOMS: list[tuple[Cause, Callable[[Reference], int]]] = [
    (FORGETS_MASK, lambda r: 8 * r.budget // r.model.d),
    (IGNORES_BUDGET, lambda r: r.model.k),
    (
        _budget("rounded-up", "A part of a word counts as room for one."),
        lambda r: -((r.model.k - 8 * r.budget) // r.model.d),
    ),
    (_OFF_BY_ONE, lambda r: r.room - 1),
    (_OFF_BY_ONE, lambda r: r.room + 1),
]


@cache
def _program(mutant_id: str) -> Program:
    return Program(mutant=mutant_named(mutant_id))


def _selects_as_mutant(mutant_id: str, encoding: Encoding) -> int:
    """Whether a mutant of the specification makes this very stream of the right gradients."""
    reference = encoding.reference
    if encoding.beyond_margins & {"syntax", "budget"}:
        return CONTRADICTED
    gradients = reference.margins.gradients
    keys = selection_keys(gradients, reference.model.tables).tolist()
    spec = _program(mutant_id)
    matrix = spec.keep_best([spec.signs(row) for row in gradients.tolist()], keys, reference.room)
    if pack(np.array(matrix)) != encoding.data:
        return CONTRADICTED
    return _BITS_PER_COUNT if encoding.data != reference.stream else 0


HYPOTHESES: list[Hypothesis[Encoding]] = [
    *((cause, partial(_selects_by, rule)) for cause, rule in _RULES),
    *((cause, partial(_counts_by, room_of)) for cause, room_of in _ROOMS),
    (
        Cause("wrong-tie-rule", "ENC-10", "Equal keys go to the higher index, not the lower."),
        partial(_selects_as_mutant, TIES_REVERSED),
    ),
    (
        Cause("zero-counts-as-positive", "ENC-7", "A gradient of zero gives 1; it must give 0."),
        partial(_selects_as_mutant, "signs: value > 0 -> value >= 0"),
    ),
]
