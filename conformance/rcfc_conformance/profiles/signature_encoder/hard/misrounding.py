"""The encoder's arithmetic with one step, mostly a rounding, done the likeliest wrong way."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rcfc.toolkit import RAW_SHIFT, SignatureTables, Table
from rcfc_conformance.profiles.draws import Descriptors

# By name: the clause, and the mistake.
ROOT_FAULTS = {
    "byte-root": ("ENC-2", "The root of a byte rounded to the nearest."),
    "sum-root": ("ENC-2", "The reciprocal root of the sum rounded to the nearest."),
    "preprocessed": ("ENC-2", "A preprocessed value that is truncated."),
}
SIGN_FAULTS = {
    "projected": ("ENC-3", "A projection that is truncated."),
    "half-away": ("ENC-3", "A half rounded away from zero, as C's round() does."),
    "half-even": ("ENC-3", "A half rounded to even, as rint() does."),
    "cost": ("ENC-4", "A cost rounded to the nearest."),
    "polynomial": ("ENC-5", "The polynomial's products rounded to the nearest."),
    "likelihood": ("ENC-5", "A likelihood's last shift rounded to the nearest."),
    "reciprocal": ("ENC-5", "The reciprocal rounded to the nearest."),
    "posterior": ("ENC-5", "A posterior that is truncated."),
}
KEY_FAULTS = {
    "first-narrowing": ("ENC-8", "Magnitudes rounded to the nearest of 30 bits."),
    "precision-root": ("ENC-8", "The root of a precision rounded to the nearest."),
    "second-narrowing": ("ENC-8", "Magnitudes rounded to the nearest of 21 bits."),
    "keys": ("ENC-8", "Keys compared as float32, or cut to 24 bits."),
}
# Near misses of the key's formula that are too slight for the tolerant level to see.
FORMULA_FAULTS = {
    "norm-once": ("ENC-8", "A key without its factor 2."),
    "norm-thrice": ("ENC-8", "A key in which the sum of squares counts for too little."),
}


@dataclass(frozen=True, eq=False)
class Misrounding:
    tables: SignatureTables
    fault: str | None
    """With None, this is the specification's arithmetic."""

    def stages(self, rows: Descriptors) -> tuple[Table, Table]:
        """`projected` and `posteriors`."""
        projected = self._project(self._preprocess(rows.astype(np.int64)))
        return projected, self._posteriors(projected)

    def keys(self, gradients: Table) -> Table:
        magnitudes = self._narrow("first-narrowing", np.abs(gradients), 30) * self._factors
        magnitudes = self._narrow("second-narrowing", magnitudes, 21)
        squares = np.einsum("ij,ij->i", magnitudes, magnitudes)
        times = {"norm-once": 1, "norm-thrice": 3}.get(self.fault or "", 2)
        keys: Table = times * math.isqrt(squares.sum()) * magnitudes.sum(axis=1) - squares
        if self.fault == "keys":
            # Two of these sums tie only if the keys do both when rounded and when cut.
            shifts = np.array([max(key.bit_length() - 24, 0) for key in keys.tolist()])
            keys = keys.astype(np.float32).astype(np.int64) + (keys >> shifts << shifts)
        return keys

    def _preprocess(self, rows: Table) -> Table:
        if self.tables.preprocessing == "none":
            return rows << RAW_SHIFT
        factors = self._roots("sum-root", (1 << 56) // np.maximum(rows.sum(axis=1), 1))
        return self._nearest("preprocessed", self._byte_roots[rows] * factors[:, None], 24)

    def _project(self, preprocessed: Table) -> Table:
        sums, shifts = preprocessed @ self.tables.projection.T, self.tables.projection_shift
        if self.fault == "half-away":
            sums -= sums < 0
        if self.fault == "half-even":
            sums -= ~sums >> shifts & 1
        return self._nearest("projected", sums, shifts) - self.tables.offset

    def _posteriors(self, projected: Table) -> Table:
        tables = self.tables
        distances = np.array(
            [((y - tables.mean) ** 2 * tables.precision).sum(1) for y in projected]
        )
        costs = self._down("cost", distances, tables.precision_shift) + tables.penalty
        gaps = costs - costs.min(axis=1, keepdims=True)
        values = np.full_like(gaps, 7278250)
        for coefficient in (57046616, 257060658, 744163204, 1073741824):
            values = coefficient - self._down("polynomial", values * (gaps & 0xFFFF), 16)
        likelihoods = self._down("likelihood", values, np.minimum(gaps >> 16, 32))
        twice = (1 << 62) // likelihoods.sum(axis=1, keepdims=True)
        return self._nearest("posterior", likelihoods * self._down("reciprocal", twice, 1), 37)

    @cached_property
    def _byte_roots(self) -> Table:
        return self._roots("byte-root", np.arange(256, dtype=np.int64) << 32)

    @cached_property
    def _factors(self) -> Table:
        roots = self._roots("precision-root", self.tables.precision << 32)
        return roots * self.tables.gain[:, None] >> 24

    def _narrow(self, site: str, values: Table, width: int) -> Table:
        return self._down(site, values, max(int(values.max()).bit_length() - width, 0))

    def _roots(self, site: str, values: Table) -> Table:
        twice = [math.isqrt(4 * value) for value in values.ravel().tolist()]
        return self._down(site, np.reshape(twice, values.shape), 1)

    def _down(self, site: str, values: Table, shift: Table | int) -> Table:
        return _shifted(values, shift, nearest=site == self.fault)

    def _nearest(self, site: str, values: Table, shift: Table | int) -> Table:
        return _shifted(values, shift, nearest=site != self.fault)


def _shifted(values: Table, shift: Table | int, nearest: bool) -> Table:
    return (values + (1 << shift >> 1) if nearest else values) >> shift
