"""How far the values of ENC-3 and ENC-4 can go for one model, proved from its tables."""

import math
from typing import NamedTuple, Self

import numpy as np

from rcfc.toolkit import RAW_SHIFT, SignatureTables, Table

# ENC-2 rounds each of 128 roots up by at most a half, which lengthens r by less than 6.
_LONGEST_ROOTS = (1 << 20) + 6


class Extents(NamedTuple):
    least_sums: Table
    most_sums: Table
    least_shifted: Table
    most_shifted: Table
    least_deviations: Table
    """Of y − μ, for each Gaussian and axis."""
    most_deviations: Table
    most_distances: Table
    most_costs: Table

    @classmethod
    def of(cls, tables: SignatureTables) -> Self:
        sums, shifts = _sum_limits(tables), tables.projection_shift
        least, most = ((side + (1 << (shifts - 1))) >> shifts for side in sums)
        below, above = (side - tables.offset - tables.mean for side in (least, most))
        distances = (tables.precision * np.maximum(-below, above) ** 2).sum(axis=1)
        costs = (distances >> tables.precision_shift) + tables.penalty
        return cls(*sums, least, most, below, above, distances, costs)


def _sum_limits(tables: SignatureTables) -> tuple[Table, Table]:
    """For each axis, bounds on every partial sum of ENC-3. No r is negative."""
    limits = []
    for part in ((-tables.projection).clip(min=0), tables.projection.clip(min=0)):
        limit = part.sum(axis=1) * (255 << RAW_SHIFT)
        if tables.preprocessing == "root":
            # By the Cauchy-Schwarz inequality.
            lengths = [math.isqrt(square) + 1 for square in (part**2).sum(axis=1).tolist()]
            limit = np.minimum(part.sum(axis=1) << 20, np.array(lengths) * _LONGEST_ROOTS)
        limits.append(limit)
    return -limits[0], limits[1]
