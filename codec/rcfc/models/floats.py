"""Floating-point models: the way to integer tables and back. All of this is informative."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rcfc.core import tables as fixed
from rcfc.core.model import SIGNATURE, Model
from rcfc.core.signature import check_shape

Floats = NDArray[np.float64]

_INT16_MAX = 32767
_UINT16_MAX = 65535
_UINT32_MAX = 2**32 - 1

# The cost of a deviation of one σ: half a nat, in units of 2⁻¹⁶ bit.
_COST_PER_SQUARE = 2**fixed.COST_BITS / (2 * math.log(2))
# The smallest σ that the tables hold, in units of the integer y. A collapsed Gaussian is widened.
NARROWEST = 40
# Gains span at most this many bits of their 32. A Gaussian too light for that gets more weight.
_GAIN_SPAN = 17

# Table I of the RCFC paper: bytes of sign bits at the six points, and a reference's Gaussians.
_POINT_CONTENT = {128: (240, 260, 280, 320, 360, 420), 512: (240, 280, 360, 480, 600, 800)}
_REFERENCE_SHARE = {128: 105 / 128, 256: 204 / 256, 512: 300 / 512}


@dataclass(frozen=True, eq=False)
class FloatModel:
    """y = components · (r − mean), then a diagonal GMM over y.

    r is the descriptor's bytes for preprocessing "none", and √(x / Σx) for "root".
    """

    preprocessing: str
    mean: Floats
    components: Floats
    weights: Floats
    means: Floats
    variances: Floats

    def preprocess(self, descriptors: NDArray[np.uint8]) -> Floats:
        rows = descriptors.astype(np.float64)
        if self.preprocessing == "root":
            rows = np.sqrt(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1))
        return rows

    def project(self, descriptors: NDArray[np.uint8]) -> Floats:
        return (self.preprocess(descriptors) - self.mean) @ self.components.T

    def posteriors(self, projected: Floats) -> Floats:
        precisions = 1 / self.variances
        logs = np.log(self.weights) - 0.5 * (
            projected**2 @ precisions.T
            - 2 * projected @ (self.means * precisions).T
            + (self.means**2 * precisions + np.log(self.variances)).sum(axis=1)
        )
        likelihoods: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
        likelihoods /= likelihoods.sum(axis=1, keepdims=True)
        return likelihoods

    def fisher_vector(self, descriptors: NDArray[np.uint8]) -> Floats:
        """Eq. (5) in float64, with shape (k, d)."""
        sums = np.zeros_like(self.means)
        for start in range(0, len(descriptors), 1024):
            projected = self.project(descriptors[start : start + 1024])
            posteriors = self.posteriors(projected)
            sums += posteriors.T @ projected - posteriors.sum(axis=0)[:, None] * self.means
        norms: Floats = np.sqrt(self.variances * self.weights[:, None] * max(len(descriptors), 1))
        return sums / norms


def quantise(floats: FloatModel, name: str = "unnamed") -> Model:
    """Round a float model to tables, as finely as their widths allow.

    Eq. (5) does not change when an axis of y is scaled or moved, so each gets the origin and the
    unit that fill the 16 bits of its means.
    """
    k, d = floats.means.shape
    check_shape(k, d)
    deviations = np.sqrt(floats.variances)
    origin = (floats.means.max(axis=0) + floats.means.min(axis=0)) / 2
    reach = np.maximum(np.abs(floats.means - origin).max(axis=0), np.median(deviations, axis=0))
    # One unit of the integer y, no smaller than MOD-3 allows.
    one = _input_unit(floats.preprocessing)
    sums = np.maximum(floats.components.clip(min=0).sum(1), -floats.components.clip(max=0).sum(1))
    widest = sums * 2**fixed.PREPROCESSED_BITS / one
    widest += np.abs(floats.components @ floats.mean + origin)
    unit = np.maximum(reach / _INT16_MAX, 1.01 * widest / fixed.PROJECTED_LIMIT)

    projection, projection_shift = _mantissas(
        floats.components / (unit[:, None] * one), _INT16_MAX, fixed.PROJECTION_SHIFTS
    )
    # From the rounded projection, so that its error vanishes at the mean descriptor.
    offset = projection @ (floats.mean * one) / 2.0**projection_shift + origin / unit
    precision, precision_shift = _mantissas(
        _COST_PER_SQUARE / np.maximum(deviations / unit, NARROWEST) ** 2,
        _UINT16_MAX,
        fixed.PRECISION_SHIFTS,
    )
    precision = np.maximum(precision, 1)

    steps = 2.0**precision_shift
    weights = np.maximum(floats.weights, (floats.weights * steps).max() / 4**_GAIN_SPAN / steps)
    # From the rounded precisions, so that the tables are a GMM in their own right.
    penalty = -np.log2(weights) - _log_heights(precision, precision_shift)
    gain = 1 / np.sqrt(weights * steps)
    point_counts, reference_count = default_rates(k, d)
    tables = fixed.SignatureTables(
        k,
        d,
        floats.preprocessing,
        point_counts,
        reference_count,
        projection=projection,
        projection_shift=projection_shift,
        offset=_integers(offset),
        mean=_integers((floats.means - origin) / unit),
        precision=precision,
        precision_shift=precision_shift,
        penalty=_integers((penalty - penalty.min()) * 2**fixed.COST_BITS),
        gain=_integers(gain / gain.max() * _UINT32_MAX),
    )
    return Model({SIGNATURE: bytes(tables)}, name)


def dequantise(model: Model) -> FloatModel:
    """The float model that the tables stand for (MOD-6). Its components have unit length."""
    tables = model.tables
    components = tables.projection / 2.0 ** tables.projection_shift[:, None]
    components *= _input_unit(tables.preprocessing)
    lengths = np.linalg.norm(components, axis=1)
    unit = 1 / np.where(lengths > 0, lengths, 1)
    components *= unit[:, None]
    offset = tables.offset * unit
    mean = np.linalg.lstsq(components, offset)[0].astype(np.float64)
    logs = tables.penalty / 2**fixed.COST_BITS
    logs += _log_heights(tables.precision, tables.precision_shift)
    weights = 2 ** (logs.min() - logs)
    return FloatModel(
        tables.preprocessing,
        mean,
        components,
        weights / weights.sum(),
        # The last two terms cancel unless the components are linearly dependent.
        tables.mean * unit + offset - components @ mean,
        unit**2 * table_variances(tables),
    )


def table_variances(tables: fixed.SignatureTables) -> Floats:
    """σ² in units of the integer y, with shape (k, d) (MOD-6)."""
    variances: Floats = _COST_PER_SQUARE * 2.0 ** tables.precision_shift[:, None] / tables.precision
    return variances


def default_rates(k: int, d: int) -> tuple[tuple[int, ...], int]:
    """The counts of MOD-4: Table I where it speaks, and interpolated in log k elsewhere."""

    def interpolate(by_k: dict[int, float]) -> float:
        return float(np.interp(np.log2(k), np.log2(list(by_k)), list(by_k.values())))

    reference = round(k * interpolate(_REFERENCE_SHARE))
    contents = (
        interpolate({size: row[point] for size, row in _POINT_CONTENT.items()})
        for point in range(len(fixed.POINTS))
    )
    return tuple(min(reference, round(content) * 8 // d) for content in contents), reference


def _input_unit(preprocessing: str) -> int:
    """The integer that stands for r = 1 after ENC-2."""
    return 1 << (fixed.PREPROCESSED_BITS if preprocessing == "root" else fixed.RAW_SHIFT)


def _log_heights(precision: fixed.Table, shifts: fixed.Table) -> Floats:
    """log₂ of each Gaussian's density at its mean, up to a constant."""
    heights: Floats = (np.log2(precision) - shifts[:, None]).sum(axis=1) / 2
    return heights


def _mantissas(rows: Floats, largest: int, allowed: range) -> tuple[fixed.Table, fixed.Table]:
    """Each row as integers up to `largest` and the shift that scales them back."""
    with np.errstate(divide="ignore"):
        shifts = np.floor(np.log2(largest / np.abs(rows).max(axis=1))).clip(max=allowed[-1])
    return _integers(rows * 2 ** shifts[:, None]), _integers(shifts)


def _integers(values: Floats) -> fixed.Table:
    return np.rint(values).astype(np.int64)
