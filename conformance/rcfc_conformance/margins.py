"""How far a correct floating-point encoder can be from the integer one: LVL-2 and LVL-4."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rcfc.core import encoder
from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.model import Model
from rcfc.core.tables import POSTERIOR_BITS, SignatureTables
from rcfc.models.floats import Floats, dequantise, table_variances

_STEP = 2.0**-POSTERIOR_BITS
_DROPPED_BELOW = 2.0**-16
_ORDINARY_LENGTH = {"root": 2.0**20, "none": 2.0**21}
# Values of a t × k × d array at a time.
_CHUNK = 1 << 16


@dataclass(frozen=True, eq=False)
class Margins:
    """The quantities of spec/levels.md for one set of descriptors. Arrays are k × d, or k."""

    u: Floats
    tau: Floats
    g: Floats
    h: Floats
    mass: Floats
    peak: Floats
    """Each Gaussian's largest posterior."""
    weights: Floats

    @property
    def certain(self) -> NDArray[np.bool_]:
        certain: NDArray[np.bool_] = np.any((self.u >= self.tau) & (self.u > 0), axis=1)
        return certain

    @property
    def decided(self) -> NDArray[np.bool_]:
        """The signs that may not differ."""
        return np.abs(self.u) >= self.tau


def compute_margins(descriptors: NDArray[np.uint8], model: Model) -> Margins:
    tables = model.tables
    variances = table_variances(tables)
    tau, mass, peak = np.zeros((model.k, model.d)), np.zeros(model.k), np.zeros(model.k)
    distinct, counts = np.unique(descriptors.view(f"V{DESCRIPTOR_LENGTH}"), return_counts=True)
    start, step = 0, max(1, _CHUNK // tau.size)
    for block in encoder.blocks(distinct.view(np.uint8).reshape(-1, DESCRIPTOR_LENGTH), tables):
        lengths = np.linalg.norm(block.preprocessed, axis=1, keepdims=True)
        lengths = np.maximum(lengths, _ORDINARY_LENGTH[tables.preprocessing])
        errors = 1.5 + lengths / 2.0**tables.projection_shift
        gamma = block.posteriors * _STEP
        repeats = counts[start : start + len(gamma), None]
        start += len(gamma)
        for first in range(0, len(gamma), step):
            rows = slice(first, first + step)
            deviations = np.abs(block.projected[rows, None] - tables.mean)
            rho = _cost_errors(block.projected[rows], deviations, errors[rows], variances, tables)
            delta = _posterior_errors(gamma[rows], rho) * repeats[rows]
            tau += np.einsum("ti,tij->ij", delta, deviations) + delta.T @ errors[rows]
        peak = np.maximum(peak, gamma.max(axis=0))
        gamma *= repeats
        mass += gamma.sum(axis=0)
        tau += gamma.T @ (errors + _STEP * len(descriptors) * np.abs(block.projected))
    tau += _STEP * len(descriptors) * mass[:, None] * np.abs(tables.mean)
    u = encoder.fisher_gradients(descriptors, tables).astype(np.float64) * _STEP
    weights = dequantise(model).weights
    factor = 1 / np.sqrt(variances * weights[:, None])
    h = (tau + np.abs(u) * (0.25 / tables.precision + 2.0**-14)) * factor
    return Margins(u, tau, u * factor, h, mass, peak, weights)


def _cost_errors(
    y: Floats, deviations: Floats, errors: Floats, variances: Floats, tables: SignatureTables
) -> Floats:
    """ρ."""
    squares = deviations**2 / variances
    rounding = 0.25 / tables.precision
    rho: Floats = np.sqrt(np.einsum("tij,tj->ti", squares / variances, errors**2))
    rho += np.einsum("tij,ij->ti", squares, rounding) + rounding.sum(axis=1)
    rho += 2.0**-22 * (y**2 @ (1 / variances).T + (tables.mean**2 / variances).sum(axis=1))
    return rho + 2.0**-14


def _posterior_errors(gamma: Floats, rho: Floats) -> Floats:
    """Δ."""
    exponent = (1 - 2 * gamma) * rho + (gamma * rho).sum(axis=1, keepdims=True)
    # Past 20 the result is capped at 1 in any case.
    moved = (gamma + _STEP) * np.expm1(exponent.clip(0, 20))
    delta: Floats = np.minimum(1, moved + _STEP + gamma * (gamma < _DROPPED_BELOW))
    return delta


def selection_merits(g: Floats, h: Floats) -> tuple[Floats, Floats]:
    """q and δ."""
    norm = np.linalg.norm(g) or np.inf
    squares = (g**2).sum(axis=1)
    merits = np.abs(g).sum(axis=1) - squares / (2 * norm)
    slack = h.sum(axis=1) + squares * np.linalg.norm(h) / (2 * norm**2)
    return merits, slack + 2.0**-20 * g.shape[1] * np.abs(g).max()
