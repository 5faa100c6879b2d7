"""What one model allows the encoder's values to be, as lemmas for the analysis of its code.

The specification's table of widths holds for every valid model. A trained model stays far inside
it, and a register that is too narrow for the table may be wide enough for that model. Each bound
here is proved in integers from the model's own tables, for any descriptors.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from rcfc.toolkit import DESCRIPTOR_LENGTH, SIGNATURE, SignatureTables, Table
from rcfc_conformance.profiles.signature_encoder import excuses
from rcfc_conformance.profiles.signature_encoder.extents import Extents
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.specification.abstract import BYTE, Items
from rcfc_conformance.specification.spans import Span

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis
    from rcfc_conformance.specification.proof import Domain

_ONE = 1 << 24
"""A posterior of 1."""


def explore(analysis: Analysis, domain: Domain) -> None:
    tables = domain.model.tables
    analysis.assume(lemmas(tables, domain.capacity))
    excuses.give(analysis, tables)
    loaded = analysis.load("Tables", analysis.section(domain.model, SIGNATURE))
    descriptors = Items(Items(BYTE, DESCRIPTOR_LENGTH), Span(0, domain.capacity))
    analysis.call("encode", descriptors, loaded, Span(tables.k // 8, NO_LIMIT))


def lemmas(tables: SignatureTables, capacity: int) -> dict[str, Span]:
    """For ENC-2 to ENC-8 and STR-2, on up to `capacity` descriptors."""
    lows, highs, least, most, below, above, distances, costs = Extents.of(tables)
    furthest = np.maximum(-below, above)
    factors = [
        (math.isqrt(int(precisions.max()) << 32) * int(gain)) >> 24
        for precisions, gain in zip(tables.precision, tables.gain, strict=True)
    ]
    deviation = _span(below, above)
    most_terms = capacity * _ONE
    return {
        # No byte exceeds the sum of the bytes.
        "preprocess: isqrt(x << 32) * factor": Span(0, 1 << 44),
        "project: sum((p * value for p, value in zip(row, r)))": _span(lows, highs),
        "project/round_shift: x + (1 << n - 1) >> n": _span(least, most),
        "project: round_shift(sum((p * value for p, value in zip(row, r))), shift) - offset": _span(
            least - tables.offset, most - tables.offset
        ),
        "cost: value - mean": deviation,
        "cost: precision * (value - mean)": _span(
            tables.precision * below, tables.precision * above
        ),
        "cost: precision * (value - mean) * (value - mean)": _upto(tables.precision * furthest**2),
        f"cost: {_DISTANCE}": _upto(distances),
        "cost: distance >> tables.precision_shift[i]": _upto(distances >> tables.precision_shift),
        "posteriors: value - least": _upto(costs),
        # The least cost has a likelihood of 2³⁰, and no likelihood exceeds the sum.
        "posteriors: sum(likelihoods)": Span(1 << 30, tables.k << 30),
        "posteriors: value * reciprocal": Span(0, 1 << 61),
        "sum_gradients: y[j] - mean[j]": deviation,
        "sum_gradients: row[j] += posterior * (y[j] - mean[j])": Span(
            most_terms * min(deviation.low, 0), most_terms * max(deviation.high, 0)
        ),
        # `narrow` leaves at most the bits that it is asked to.
        "selection_keys/narrow: value >> shift": Span(0, (1 << 30) - 1),
        "selection_keys/narrow-2: value >> shift": Span(0, (1 << 21) - 1),
        "selection_keys: isqrt(precisions[j] << 32) * gain >> 24": Span(0, max(factors)),
        "selection_keys: row[j] *= isqrt(precisions[j] << 32) * gain >> 24": Span(
            0, max(factors) * ((1 << 30) - 1)
        ),
        # No magnitude exceeds `norm`.
        "selection_keys: 2 * norm * sum(row) - square": Span(
            0, 2 * math.isqrt(tables.k * tables.d << 42) * (tables.d << 21)
        ),
        # k and d are multiples of 8.
        "write_stream/to_bytes/to_number: len(bits)": Span(8, 8),
    }


_DISTANCE = (
    "sum((precision * (value - mean) * (value - mean) for value, mean, precision "
    "in zip(y, tables.mean[i], tables.precision[i])))"
)


def _span(lows: Table, highs: Table) -> Span:
    return Span(int(lows.min()), int(highs.max()))


def _upto(highs: Table) -> Span:
    return Span(0, int(highs.max()))
