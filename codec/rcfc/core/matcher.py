"""The score of two signatures: eq. (10), or its weighted form, as exact integers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import total_ordering

import numpy as np
from numpy.typing import NDArray

from rcfc.core.signature import Signature, check_comparable
from rcfc.errors import InputError

# Up to this, numerator × |numerator| / count in float64 orders scores exactly (MAT-2).
MAX_WEIGHT = 1024


@total_ordering
@dataclass(frozen=True, eq=False, slots=True)
class Score:
    """numerator / (unit × √(query_count × reference_count)). Comparisons are exact (MAT-2)."""

    numerator: int
    query_count: int
    reference_count: int
    unit: int
    """What two equal words add to the numerator: d for eq. (10)."""

    def __float__(self) -> float:
        # Through the reduced fraction, so that equal scores give equal floats.
        return math.copysign(math.sqrt(abs(self._signed_square())), self.numerator)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Score):
            return NotImplemented
        return self._signed_square() == other._signed_square()

    def __lt__(self, other: "Score") -> bool:
        if not isinstance(other, Score):
            return NotImplemented
        return self._signed_square() < other._signed_square()

    def __hash__(self) -> int:
        return hash(self._signed_square())

    def _signed_square(self) -> Fraction:
        counts = self.query_count * self.reference_count
        return Fraction(self.numerator * abs(self.numerator), self.unit**2 * counts or 1)


def score(query: Signature, reference: Signature, weights: Sequence[int] | None = None) -> Score:
    """Eq. (10) (MAT-1), or with a model's `weights` the weighted score (MAT-3)."""
    check_comparable(query, reference)
    weights = cosine_weights(query.d) if weights is None else check_weights(weights, query.d)
    numerator = sum(map(weights.__getitem__, shared_distances(query, reference).tolist()))
    return Score(numerator, len(query), len(reference), weights[0])


def shared_distances(first: Signature, second: Signature) -> NDArray[np.intp]:
    """The Hamming distance for each Gaussian that both select, by rising index."""
    in_first = np.zeros(first.k, np.bool_)
    in_second = np.zeros(first.k, np.bool_)
    in_first[first.gaussians] = in_second[second.gaussians] = True
    ours = first.bits.compress(in_second[first.gaussians], axis=0)
    theirs = second.bits.compress(in_first[second.gaussians], axis=0)
    distances: NDArray[np.intp] = (ours ^ theirs).sum(axis=1, dtype=np.intp)
    return distances


def cosine_weights(d: int) -> range:
    """Eq. (10) as a weight for each Hamming distance h: d − 2h."""
    return range(d, -d - 1, -2)


def check_weights(weights: Sequence[int], d: int) -> tuple[int, ...]:
    """Enforce MOD-5."""
    whole = tuple(map(int, weights))
    if len(whole) != d + 1 or whole != tuple(weights):
        raise InputError(f"matcher weights are {d + 1} whole numbers, one per Hamming distance")
    if not 0 < whole[0] <= MAX_WEIGHT or max(map(abs, whole)) > whole[0]:
        raise InputError(
            f"the first matcher weight must be from 1 to {MAX_WEIGHT}, and none larger in magnitude"
        )
    return whole
