"""Two economies that real encoders make: a cut-off of small posteriors, and coarse tables.

Both cost a search next to nothing, and both fail the tolerant level. Many faults turn a few signs
near zero, so being slight is no evidence. We look for the very economy that was made, by trying the
usual ones in floating point, and name it only if it predicts which signs are turned.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc import Model
from rcfc.toolkit import FloatModel, Floats, SignatureTables
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.profiles.signature_encoder.causes.encoding import Encoding
from rcfc_conformance.profiles.signature_encoder.margins import distinct_rows, real_model
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

_ADVICE = "That is beyond the tolerant level, and may well meet the interoperable one."
CUT_OFF = Cause(
    "posterior-cut-off",
    "ENC-5",
    f"Small posteriors are left out of the sums, or out of Σγy as in MPEG's software. {_ADVICE}",
)
LOW_PRECISION = Cause(
    "low-precision-tables",
    "MOD-6",
    f"The model's tables are kept in too few bits, such as float16 or int8. {_ADVICE}",
)

_SAMPLE = 12
_LEAST_MISSES = 6
# In one or two small inputs, nearly any fault leaves out the Gaussians that a cut-off would.
_LEAST_INPUTS, _LEAST_DESCRIPTORS = 3, 100
# An economy is named if it leaves at most this share of the misses unexplained.
_UNEXPLAINED = 0.25
# An encoder with more wrong signs than this has another fault, and the search is spared.
_SLIGHT, _FILLED = 0.05, 0.1

Rounding = Callable[[Floats], Floats]


def _to_mantissa(bits: int, table: Floats) -> Floats:
    mantissas, exponents = np.frexp(table)
    rounded: Floats = np.ldexp(np.rint(np.ldexp(mantissas, bits)), exponents - bits)
    return rounded


def _to_steps(steps: int, axis: int | None, table: Floats) -> Floats:
    step = np.maximum(np.abs(table).max(axis=axis, keepdims=True), 1e-300) / steps
    rounded: Floats = np.rint(table / step) * step
    return np.where((rounded == 0) & (table.min() > 0), step, rounded)


def _as_power(power: float, rounding: Rounding, variances: Floats) -> Floats:
    return rounding(variances**power) ** (1 / power)


# float16 and bfloat16, bytes with one scale for each column or row, and integers with one in all.
_FLOATS: list[Rounding] = [partial(_to_mantissa, bits) for bits in (11, 8)]
_ROUNDINGS: list[Rounding] = [
    *_FLOATS,
    *(partial(_to_steps, 127, axis) for axis in (0, 1)),
    *(partial(_to_steps, 2**bits - 1, None) for bits in (5, 6, 7, 8, 9, 11)),
]
_TABLE_CHOICES: Mapping[str, Sequence[Rounding]] = {
    "means": _ROUNDINGS,
    "components": _ROUNDINGS,
    "variances": [
        partial(_as_power, power, rounding)
        for power in (1, 0.5, -0.5, -1)
        for rounding in _ROUNDINGS
    ],
    "mean": _FLOATS,
    "weights": _FLOATS,
}


class _CutOff(NamedTuple):
    below: float
    sums: str
    """Either "both", or the origin of y if only Σγy is cut: the "tables" or the "data"."""


_CUT_OFFS = [
    _CutOff(below, sums)
    for below in (5e-2, 1e-2, 5e-3, 1e-3, 5e-4, 1e-4, 5e-5, 2**-8, 2**-9, 2**-12, 2**-14)
    for sums in ("both", "tables", "data")
]


def name_economy(encodings: Sequence[Encoding]) -> dict[Encoding, Cause]:
    """Of all the streams that differ from ours, the faulty ones that one economy explains."""
    usable = [
        e for e in encodings if e.signature and len(e.reference.descriptors) <= LEAST_CAPACITY
    ]
    faulty = [e for e in usable if e.beyond_margins]
    if not faulty:
        return {}
    model = faulty[0].reference.model
    distinct = {e.reference.descriptors.tobytes(): e for e in usable if e.reference.model == model}
    if _wrong_share(list(distinct.values())) > _SLIGHT:
        return {}
    plain = real_model(model)
    counts = {encoding: _misses([encoding], plain) for encoding in distinct.values()}
    sample = sorted(counts, key=counts.__getitem__, reverse=True)[:_SAMPLE]
    misses = sum(counts[encoding] for encoding in sample)
    sizes = [len(distinct_rows(e.reference.descriptors)[0]) for e in sample if counts[e]]
    if misses < _LEAST_MISSES or (len(sizes) < _LEAST_INPUTS and sum(sizes) < _LEAST_DESCRIPTORS):
        return {}
    affected = [e for e in faulty if "signs" in e.beyond_margins or _omitted(e).any()]
    if min(_misses(sample, plain, cut_off) for cut_off in _CUT_OFFS) <= _UNEXPLAINED * misses:
        return dict.fromkeys(affected, CUT_OFF)
    if _least_misses_by_rounding(sample, model) <= _UNEXPLAINED * misses:
        return dict.fromkeys(faulty, LOW_PRECISION)
    return {}


def _misses(encodings: Sequence[Encoding], model: FloatModel, cut: _CutOff | None = None) -> int:
    """The signs, and the absences from a stream with room, that this arithmetic does not give."""
    misses = 0
    for encoding in encodings:
        assert encoding.signature
        rows, repeats = distinct_rows(encoding.reference.descriptors)
        projected = model.project(rows)
        posteriors = model.posteriors(projected)
        kept = posteriors * (posteriors >= (cut.below if cut else 0)) * repeats[:, None]
        sums = kept.T @ projected - kept.sum(axis=0)[:, None] * model.means
        if cut and cut.sums != "both":
            origin = model.weights @ model.means if cut.sums == "data" else 0
            sums -= (repeats @ posteriors - kept.sum(axis=0))[:, None] * (model.means - origin)
        chosen = encoding.signature.gaussians
        wrong = encoding.signature.bits != (sums[chosen] > 0)
        misses += int(wrong[encoding.reference.margins.certain[chosen]].sum())
        misses += int((sums[_omitted(encoding)] > 0).any(axis=1).sum())
    return misses


def _omitted(encoding: Encoding) -> NDArray[np.bool_]:
    """The certain Gaussians that a stream leaves out although it has room for more."""
    assert encoding.signature
    omitted = encoding.reference.margins.certain & (
        len(encoding.signature) < encoding.reference.room
    )
    omitted[encoding.signature.gaussians] = False
    return omitted


def _least_misses_by_rounding(sample: Sequence[Encoding], model: Model) -> int:
    """The errors of the tables add up, so each table's rounding can be chosen in its turn."""
    plain = best = real_model(model)
    least = _misses(sample, best)
    for change in (*_rounded_floats(plain), *_narrowed_integers(plain, model.tables)) * 2:
        if (misses := _misses(sample, tried := replace(best, **change))) < least:
            best, least = tried, misses
    return least


def _rounded_floats(plain: FloatModel) -> Iterator[dict[str, Any]]:
    for name, roundings in _TABLE_CHOICES.items():
        yield from ({name: rounding(getattr(plain, name))} for rounding in roundings)


def _narrowed_integers(plain: FloatModel, tables: SignatureTables) -> Iterator[dict[str, Any]]:
    """The 16-bit tables with their low bits rounded away or dropped, as hardware may keep them."""
    for bits, share in product((4, 6, 8), (0.5, 0)):
        mean, precision, projection = (
            np.floor(table / 2**bits + share) * 2**bits / np.where(table, table, 1)
            for table in (tables.mean, tables.precision, tables.projection)
        )
        precision = np.maximum(precision, 2**bits / tables.precision * (precision == 0))
        yield {"means": plain.means * mean}
        yield {"components": plain.components * projection}
        # The penalties stay as they are, so the weights make up for the Gaussians' new heights.
        weights = plain.weights / np.sqrt(precision).prod(axis=1)
        yield {"variances": plain.variances / precision, "weights": weights}


def _wrong_share(encodings: Sequence[Encoding]) -> float:
    """Of the signs in the well-filled Gaussians."""
    wrong = total = 0
    for encoding in encodings:
        assert encoding.signature
        margins, bits = encoding.reference.margins, encoding.signature.matrix
        differing = (bits != (margins.u > 0))[bits.any(axis=1) & (margins.peak > _FILLED)]
        wrong, total = wrong + int(differing.sum()), total + differing.size
    return wrong / max(total, 1)
