"""A third party's float model as integer tables, and what that cost. This is informative."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.core.model import SIGNATURE, Model
from rcfc.core.rootsift import refuse_rootsift
from rcfc.core.signature import decode
from rcfc.errors import InputError, naming
from rcfc.files import PathLike, read_limited
from rcfc.models.fit import check_fit
from rcfc.models.float_file import MAX_FLOAT_MODEL_BYTES, parse_float_model
from rcfc.models.floats import FloatModel, Floats, dequantise, quantise
from rcfc.numpy_files import read_npz

Descriptors = NDArray[np.uint8]

SAMPLE = Path(__file__).with_name("sample.npz")

_PROBE_ROWS = 1500
# Rounding moves a value by far less than this share. More means that the tables cannot hold it.
_MOVED = 0.01


class TableErrors(NamedTuple):
    """The largest error that each kind of table has."""

    projection: float
    """Of a projected descriptor, in units of its axis's median σ."""
    means: float
    """In units of their σ."""
    deviations: float
    """Of σ, relative."""
    weights: float
    """Relative."""


class Agreement(NamedTuple):
    """The integer encoder against the float model, at the reference rate."""

    pictures: int = 0
    identical_streams: int = 0
    selected: int = 0
    """The Gaussians that the integer encoder selects."""
    selected_by_both: int = 0
    signs: int = 0
    """The bits of the selected Gaussians."""
    equal_signs: int = 0


@dataclass(frozen=True)
class Imported:
    model: Model
    errors: TableErrors
    agreement: Agreement
    warnings: list[str]


def import_model(
    path: PathLike, pictures: Iterable[Descriptors] | None = None, *, as_stated: bool = False
) -> Imported:
    """Quantise the float model in a file, and try it on the descriptors of some `pictures`.

    By default those are a stored sample. Unless `as_stated`, a model is refused if it does not
    fit them and plainly would if it were read in another way.
    """
    data = read_limited(path, MAX_FLOAT_MODEL_BYTES, "float model")
    with naming(path):
        stated = parse_float_model(data)
    own_sift = pictures is not None
    probe, pictures = _probe(sample_pictures() if pictures is None else pictures)
    if stated.preprocessing == "root":
        with naming("the sample"):
            refuse_rootsift(probe)
    floats = stated.folded()
    with naming(path):
        warnings = check_fit(stated, probe, as_stated=as_stated, own_sift=own_sift)
        tables = replace(
            quantise(floats).tables,
            point_counts=stated.point_counts,
            reference_count=stated.reference_count,
        )
    model = Model({SIGNATURE: bytes(tables)}, Path(path).stem)
    errors, moved = _table_errors(floats, dequantise(model), probe)
    return Imported(model, errors, _agreement(floats, model, pictures), warnings + moved)


def sample_pictures() -> list[Descriptors]:
    """The SIFT of five free photos, which docs/models.md credits."""
    with SAMPLE.open("rb") as file:
        return list(read_npz(file, MAX_FLOAT_MODEL_BYTES).values())


def _probe(pictures: Iterable[Descriptors]) -> tuple[Descriptors, Iterable[Descriptors]]:
    """The first descriptors, made up from the sample if few, and all the pictures to be read."""
    rest = iter(pictures)
    first: list[Descriptors] = []
    rows = 0
    while rows < _PROBE_ROWS and (picture := next(rest, None)) is not None:
        first.append(picture)
        rows += len(picture)
    if not rows:
        raise InputError("there are no descriptors to try the model on")
    return np.concatenate(first + sample_pictures())[:_PROBE_ROWS], chain(first, rest)


def _table_errors(
    floats: FloatModel, rounded: FloatModel, probe: Descriptors
) -> tuple[TableErrors, list[str]]:
    """Compare two models whose axes differ in unit and origin. Name what moved beyond rounding."""
    lengths = np.linalg.norm(floats.components, axis=1)
    deviations = np.sqrt(floats.variances)
    means = rounded.means * lengths - floats.means
    origin = np.median(means, axis=0)
    projected = rounded.project(probe) * lengths - floats.project(probe)
    widths = np.abs(np.sqrt(rounded.variances) * lengths / deviations - 1).max(axis=1)
    weights = np.abs(rounded.weights / floats.weights - 1)
    errors = TableErrors(
        float(np.max(np.abs(projected - origin) / np.median(deviations, axis=0))),
        float(np.max(np.abs(means - origin) / deviations)),
        float(widths.max()),
        float(weights.max()),
    )
    moves = {
        "too narrow for the tables, or too uneven across the axes, so their σ changed": widths,
        "too light for the tables, so their weight was raised": weights,
    }
    return errors, [
        f"these Gaussians are {what}: {' '.join(map(str, np.flatnonzero(change > _MOVED)))}"
        for what, change in moves.items()
        if change.max() > _MOVED
    ]


def _agreement(floats: FloatModel, model: Model, pictures: Iterable[Descriptors]) -> Agreement:
    from rcfc.core.encoder import encode

    totals = np.array(Agreement())
    for descriptors in pictures:
        ours = decode(encode(descriptors, model, model.reference_bytes), model.k, model.d)
        vector = floats.fisher_vector(descriptors)
        theirs = _select(vector, model.tables.reference_count)
        both = len(np.intersect1d(ours.gaussians, theirs))
        equal = int(np.sum(ours.bits == (vector[ours.gaussians] > 0)))
        identical = both == len(ours) == len(theirs) and equal == ours.bits.size
        totals += Agreement(1, identical, len(ours), both, ours.bits.size, equal)
    return Agreement(*totals.tolist())


def _select(vector: Floats, count: int) -> NDArray[np.intp]:
    """Eq. (9) on the normalised vector, in floating point."""
    keys = 2 * np.linalg.norm(vector) * np.abs(vector).sum(axis=1) - (vector**2).sum(axis=1)
    order: NDArray[np.intp] = np.argsort(-keys, kind="stable")
    return order.compress(vector.max(axis=1)[order] > 0)[:count]
