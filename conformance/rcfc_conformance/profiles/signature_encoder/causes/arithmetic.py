"""Wrong signs from a wrong gradient. Each hypothesis computes that gradient in floating point."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rcfc.toolkit import FloatModel, Floats
from rcfc_conformance.profiles.causes import CONTRADICTED, ENOUGH_BITS, Cause, Hypothesis
from rcfc_conformance.profiles.signature_encoder.causes.encoding import Encoding
from rcfc_conformance.profiles.signature_encoder.margins import distinct_rows, real_model

Rows = NDArray[np.uint8]
Variant = Callable[[FloatModel, Rows], tuple[Floats, Floats]]
"""From a model and descriptors, the projected rows and their posteriors."""

# A sign counts as predicted where its gradient is this share of its Gaussian's scale.
_CLEAR = 0.02
_MISSES_ALLOWED = 0.005
_EMPTY, _FULL = 1e-3, 0.5
_BLOCK = 512


def _plain(model: FloatModel, rows: Rows) -> tuple[Floats, Floats]:
    projected = model.project(rows)
    return projected, model.posteriors(projected)


def _preprocessed(change: Callable[[Floats], Floats], meant: str = "root") -> Variant:
    def variant(model: FloatModel, rows: Rows) -> tuple[Floats, Floats]:
        if model.preprocessing != meant:
            return _plain(model, rows)
        projected = (change(rows.astype(np.float64)) - model.mean) @ model.components.T
        return projected, model.posteriors(projected)

    return variant


def _unit(rows: Floats, order: int) -> Floats:
    units: Floats = rows / np.maximum(np.linalg.norm(rows, order, axis=1, keepdims=True), 1)
    return units


def _hard(model: FloatModel, rows: Rows) -> tuple[Floats, Floats]:
    projected, posteriors = _plain(model, rows)
    hard = np.zeros_like(posteriors)
    hard[np.arange(len(hard)), posteriors.argmax(axis=1)] = 1
    return projected, hard


def _unnormalised(model: FloatModel, rows: Rows) -> tuple[Floats, Floats]:
    projected, posteriors = _plain(model, rows)
    return projected, posteriors / posteriors.max(axis=1, keepdims=True)


def _altered(**changes: Callable[[FloatModel], Floats]) -> Variant:
    def variant(model: FloatModel, rows: Rows) -> tuple[Floats, Floats]:
        values: dict[str, Floats] = {name: change(model) for name, change in changes.items()}
        return _plain(replace(model, preprocessing=model.preprocessing, **values), rows)

    return variant


def _explains(variant: Variant, kept: slice, encoding: Encoding) -> int:
    reference, signature = encoding.reference, encoding.signature
    if signature is None:
        return CONTRADICTED
    model, chosen = real_model(reference.model), signature.gaussians
    rows, counts = distinct_rows(reference.descriptors[kept])
    masses, sums = np.zeros(len(model.weights)), np.zeros(signature.bits.shape)
    for start in range(0, len(rows), _BLOCK):
        projected, posteriors = variant(model, rows[start : start + _BLOCK])
        posteriors *= counts[start : start + _BLOCK, None]
        masses += posteriors.sum(axis=0)
        sums += posteriors[:, chosen].T @ projected
    mass = masses[chosen, None]
    if variant is _hard and not mass.all():
        return CONTRADICTED
    # Any word fits an empty Gaussian, but no encoder prefers one to a full one.
    if mass.min(initial=1) < _EMPTY and np.delete(masses, chosen).max(initial=0) > _FULL:
        return CONTRADICTED
    sums -= mass * model.means[chosen]
    sums /= np.sqrt(model.variances[chosen])
    clear = np.abs(sums) > _CLEAR * (mass + np.abs(sums).mean(axis=1, keepdims=True)) + 1e-4
    right = clear & (signature.bits == (sums > 0))
    if right.sum() < (1 - _MISSES_ALLOWED) * clear.sum():
        return CONTRADICTED
    margins = reference.margins
    news = right & margins.decided[chosen] & (signature.bits != (margins.u[chosen] > 0))
    # Half a bit each: one descriptor moves the signs of many Gaussians together.
    return (int(news.sum()) + 1) // 2


def _drops(kept: slice, encoding: Encoding) -> int:
    """A single descriptor that another fault spoils looks dropped, so that takes two answers."""
    evidence, descriptors = _explains(_plain, kept, encoding), encoding.reference.descriptors
    is_single = len(descriptors) - len(descriptors[kept]) <= 1
    return min(evidence, ENOUGH_BITS // 2) if is_single else evidence


_MISSING = Cause(
    "missing-preprocessing", "ENC-2", "The L1 normalisation and square root are not applied."
)
_WRONG = Cause(
    "wrong-preprocessing", "ENC-2", "Descriptors are normalised, but not as the model says."
)
_DROPPED = Cause(
    "descriptors-dropped", "ENC-6", "The first, the last or all past 300 are left out."
)
_VARIANTS: list[tuple[Cause, Variant]] = [
    (_MISSING, _preprocessed(lambda x: x)),
    (_MISSING, _preprocessed(lambda x: x / 256)),
    (_MISSING, _preprocessed(lambda x: x / 512)),
    (_MISSING, _preprocessed(lambda x: _unit(x, 2))),
    (_WRONG, _preprocessed(lambda x: _unit(x, 1))),
    (_WRONG, _preprocessed(np.sqrt)),
    (_WRONG, _preprocessed(lambda x: np.sqrt(_unit(x, 2)))),
    (_WRONG, _preprocessed(lambda x: np.sqrt(_unit(x, 1)), meant="none")),
    (_WRONG, _preprocessed(lambda x: 256 * np.sqrt(_unit(x, 1)), meant="none")),
    (
        Cause("missing-offset", "ENC-3", "The projected mean of the PCA is not subtracted."),
        _altered(mean=lambda model: 0 * model.mean),
    ),
    (
        Cause("hard-assignment", "ENC-5", "Each descriptor goes to its best Gaussian alone."),
        _hard,
    ),
    (
        Cause("weights-ignored", "ENC-4", "Posteriors leave out the weights of the mixture."),
        _altered(weights=lambda model: np.ones_like(model.weights)),
    ),
    (
        Cause("penalty-ignored", "ENC-4", "Costs are bare distances, with no penalty."),
        _altered(weights=lambda model: _volumes(model)),
    ),
    (
        Cause("determinant-ignored", "ENC-4", "Posteriors leave out the factor 1/Πσ."),
        _altered(weights=lambda model: model.weights * _volumes(model)),
    ),
    (
        Cause("exponent-doubled", "ENC-4", "The Gaussian's exponent lacks its factor 1/2."),
        _altered(variances=lambda model: model.variances / 2),
    ),
    (
        Cause("posteriors-not-normalised", "ENC-5", "Likelihoods are not divided by their sum."),
        _unnormalised,
    ),
]


def _volumes(model: FloatModel) -> Floats:
    logs = np.log(model.variances).sum(axis=1) / 2
    volumes: Floats = np.exp((logs - logs.max()).clip(-600))
    return volumes


HYPOTHESES: list[Hypothesis[Encoding]] = [
    *((cause, partial(_explains, variant, slice(None))) for cause, variant in _VARIANTS),
    *((_DROPPED, partial(_drops, s)) for s in (np.s_[1:], np.s_[:-1], np.s_[:300])),
]
