"""How far a correct floating-point encoder can be from the integer one: LVL-2 and LVL-4."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from rcfc import Model
from rcfc.toolkit import (
    DESCRIPTOR_LENGTH,
    POSTERIOR_BITS,
    Floats,
    SignatureTables,
    Table,
    dequantise,
    fisher_gradients,
    kernel,
    row_groups,
    table_variances,
)

_STEP = 2.0**-POSTERIOR_BITS
_LEAST_WEIGHT = 2.0**-200
_DROPPED_BELOW = 2.0**-16
_ORDINARY_LENGTH = {"root": 2.0**20, "none": 2.0**21}

real_model = lru_cache(maxsize=16)(dequantise)


@dataclass(frozen=True, eq=False)
class Margins:
    """The quantities of spec/levels.md for one set of descriptors. Arrays are k × d, or k."""

    gradients: Table
    """u in the integers of ENC-6."""
    u: Floats
    tau: Floats
    g: Floats
    h: Floats
    mass: Floats
    peak: Floats
    """Each Gaussian's largest posterior."""
    weights: Floats

    @cached_property
    def certain(self) -> NDArray[np.bool_]:
        certain: NDArray[np.bool_] = (self.decided & (self.u > 0)).sum(axis=1) > 0
        return certain

    @cached_property
    def decided(self) -> NDArray[np.bool_]:
        """The signs that may not differ."""
        return np.abs(self.u) >= self.tau


def distinct_rows(descriptors: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Each descriptor once, and how often it occurs. The longest vectors repeat a few."""
    whole = np.ascontiguousarray(descriptors).view(f"V{DESCRIPTOR_LENGTH}")
    distinct, counts = np.unique(whole, return_counts=True)
    return distinct.view(np.uint8).reshape(-1, DESCRIPTOR_LENGTH), counts


def compute_margins(descriptors: NDArray[np.uint8], model: Model) -> Margins:
    tables = model.tables
    variances = table_variances(tables)
    tau, mass, peak = np.zeros((model.k, model.d)), np.zeros(model.k), np.zeros(model.k)
    distinct, counts = distinct_rows(descriptors)
    start, means = 0, tables.mean.astype(np.float64)
    for group in row_groups(distinct, tables):
        lengths = np.linalg.norm(group.preprocessed, axis=1, keepdims=True)
        lengths = np.maximum(lengths, _ORDINARY_LENGTH[tables.preprocessing])
        errors = 1.5 + lengths / 2.0**tables.projection_shift
        gamma = group.posteriors * _STEP
        repeats = counts[start : start + len(gamma), None]
        start += len(gamma)
        rho = _cost_errors(group.projected, errors, variances, tables)
        delta = _posterior_errors(gamma, rho) * repeats
        _add_deviations(np.ascontiguousarray(group.projected), means, delta, tau)
        tau += delta.T @ errors
        peak = np.maximum(peak, gamma.max(axis=0))
        gamma *= repeats
        mass += gamma.sum(axis=0)
        tau += gamma.T @ (errors + _STEP * len(descriptors) * np.abs(group.projected))
    tau += _STEP * len(descriptors) * mass[:, None] * np.abs(tables.mean)
    gradients = fisher_gradients(descriptors, tables)
    u = gradients.astype(np.float64) * _STEP
    weights, factor = _weights(model), _factors(model)
    h = (tau + np.abs(u) * (0.25 / tables.precision + 2.0**-14)) * factor
    return Margins(gradients, u, tau, u * factor, h, mass, peak, weights)


def fisher_vector(descriptors: NDArray[np.uint8], model: Model) -> Floats:
    """g of LVL-4 alone, which costs far less than the margins."""
    return fisher_gradients(descriptors, model.tables) * _STEP * _factors(model)


def _weights(model: Model) -> Floats:
    """A valid penalty can make a weight too small for a float, so they have a floor."""
    return np.maximum(real_model(model).weights, _LEAST_WEIGHT)


def _factors(model: Model) -> Floats:
    """1/(σ√w), with shape (k, d)."""
    return 1 / np.sqrt(table_variances(model.tables) * _weights(model)[:, None])


@kernel
def _add_deviations(y: Floats, means: Floats, delta: Floats, tau: Floats) -> None:
    """Σₜ Δ·|y − μ|: the one term that is no matrix product."""
    for i in range(len(means)):
        for t in range(len(y)):
            for j in range(means.shape[1]):
                tau[i, j] += delta[t, i] * abs(y[t, j] - means[i, j])


def _cost_errors(y: Floats, errors: Floats, variances: Floats, tables: SignatureTables) -> Floats:
    """ρ of LVL-2: how far each descriptor's cost for each Gaussian can be off, in nats."""

    def squares(by_descriptor: Floats, by_gaussian: Floats) -> Floats:
        """Σⱼ (y − μ)² times both factors. Cancellation costs far less than the term for float32."""
        left = np.hstack([by_descriptor * y**2, by_descriptor * y, by_descriptor])
        right = np.hstack([by_gaussian * term for term in (1, -2 * tables.mean, tables.mean**2)])
        sums: Floats = np.maximum(left @ right.T, 0)
        return sums

    rounding = 0.25 / tables.precision
    rho: Floats = np.sqrt(squares(errors**2, variances**-2))
    rho += squares(np.ones_like(y), rounding / variances) + rounding.sum(axis=1)
    rho += 2.0**-22 * (y**2 @ (1 / variances).T + (tables.mean**2 / variances).sum(axis=1))
    return rho + 2.0**-14


def _posterior_errors(gamma: Floats, rho: Floats) -> Floats:
    """Δ of LVL-2: how far each posterior can be off, given the errors of the costs."""
    exponent = (1 - 2 * gamma) * rho + (gamma * rho).sum(axis=1, keepdims=True)
    # Past 20 the result is capped at 1 in any case.
    moved = (gamma + _STEP) * np.expm1(exponent.clip(0, 20))
    delta: Floats = np.minimum(1, moved + _STEP + gamma * (gamma < _DROPPED_BELOW))
    return delta


def selection_merits(g: Floats, h: Floats) -> tuple[Floats, Floats]:
    """q and δ of LVL-4: each Gaussian's merit by eq. (9), and how far that can be off."""
    norm = np.linalg.norm(g) or np.inf
    squares = (g**2).sum(axis=1)
    merits = np.abs(g).sum(axis=1) - squares / (2 * norm)
    slack = h.sum(axis=1) + squares * np.linalg.norm(h) / (2 * norm**2)
    return merits, slack + 2.0**-20 * g.shape[1] * np.abs(g).max()
