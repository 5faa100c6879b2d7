"""The file that holds a third party's floating-point model, as .npz or JSON (docs/models.md).

Nothing is unpickled, and nothing is assumed: the file states how its PCA is fed and whitened.
"""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.model import MAGIC
from rcfc.core.signature import check_shape
from rcfc.core.tables import POINTS, PREPROCESSINGS
from rcfc.errors import InputError
from rcfc.models.floats import FloatModel, Floats, default_rates
from rcfc.numpy_files import read_npz

VERSION = 1
MAX_FLOAT_MODEL_BYTES = 32 << 20
WEIGHT_SUM_TOLERANCE = 1e-3

_REQUIRED = {
    "preprocessing": '"none", or "root" for the square root of the L1-normalised descriptor',
    "input_scale": "the factor on the preprocessed descriptor before the PCA, such as 1 or 1/512",
    "whiten": "true if each axis is divided by the square root of its pca_variances",
    "pca_mean": f"{DESCRIPTOR_LENGTH} values, all zero if the PCA does not centre",
    "pca_components": f"d rows of {DESCRIPTOR_LENGTH} values",
    "gmm_weights": "k values",
    "gmm_means": "k rows of d values",
    "gmm_variances": "k rows of d values",
}
_OPTIONAL = ("version", "pca_variances", "point_counts", "reference_count")
# Within the range of float32, no product that importing forms overflows float64.
_LARGEST = 1e38

Entries = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class StatedModel:
    """A float model in its owner's terms."""

    preprocessing: str
    input_scale: float
    whiten: bool
    point_counts: tuple[int, ...]
    reference_count: int
    pca_mean: Floats
    pca_components: Floats
    gmm_weights: Floats
    gmm_means: Floats
    gmm_variances: Floats
    pca_variances: Floats | None = None

    def folded(self) -> FloatModel:
        """The same model, with the input scale and the whitening inside its PCA."""
        components = self.pca_components * self.input_scale
        if self.whiten and self.pca_variances is not None:
            components = components / np.sqrt(self.pca_variances)[:, None]
        return FloatModel(
            self.preprocessing,
            self.pca_mean / self.input_scale,
            components,
            self.gmm_weights / self.gmm_weights.sum(),
            self.gmm_means,
            self.gmm_variances,
        )

    def to_npz(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **self._entries())
        return buffer.getvalue()

    def to_json(self) -> str:
        return json.dumps(self._entries(), default=np.ndarray.tolist) + "\n"

    def _entries(self) -> dict[str, Any]:
        return {"version": VERSION} | {k: v for k, v in vars(self).items() if v is not None}


def parse_float_model(data: bytes) -> StatedModel:
    if data.startswith(MAGIC):
        raise InputError("is a model file already, and can be used as it is")
    zipped = data.startswith(b"PK")
    entries = read_npz(io.BytesIO(data), MAX_FLOAT_MODEL_BYTES) if zipped else _read_json(data)
    entries = {name.strip().lower(): value for name, value in entries.items()}
    _check_names(entries)
    preprocessing = str(_single(entries, "preprocessing", "US").astype(str)).strip().lower()
    if preprocessing not in PREPROCESSINGS:
        raise InputError(f"preprocessing is {preprocessing!r}; give {_REQUIRED['preprocessing']}")
    whiten = _single(entries, "whiten", "buif")
    if whiten not in (0, 1):
        raise InputError(f"whiten is {whiten}; give {_REQUIRED['whiten']}")
    input_scale = _array(entries, "input_scale", ())
    _check_positive("input_scale", input_scale)

    _check_swapped_shapes(entries)
    k, d = _shape(entries)
    arrays = {
        name: _array(entries, name, s) for name, s in _shapes(k, d).items() if name in entries
    }
    if whiten:
        if "pca_variances" not in arrays:
            raise InputError("whiten is true, which needs pca_variances: one for each axis")
        _check_positive("pca_variances", arrays["pca_variances"])
    point_counts, reference_count = _rates(entries, k, d)
    model = StatedModel(
        preprocessing, float(input_scale), bool(whiten), point_counts, reference_count, **arrays
    )
    _check_mixture(model)
    return model


def _read_json(data: bytes) -> Entries:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"neither an .npz file nor JSON: {error}") from error
    if not isinstance(document, dict):
        raise InputError("the JSON must be one object, with an entry for each array")
    entries = {}
    for name, value in document.items():
        try:
            entries[name] = np.asarray(value)
        except ValueError:
            raise InputError(f"the rows of {name} have different lengths") from None
    return entries


def _check_names(entries: Entries) -> None:
    if "projection" in entries and "penalty" in entries:
        raise InputError(
            "these are integer tables; an export in the format 'floats' can be imported"
        )
    if "version" in entries and _array(entries, "version", ()) != VERSION:
        raise InputError(f"layout version {entries['version']} is not {VERSION}, which we read")
    problems = [
        f"{name} is missing ({what})" for name, what in _REQUIRED.items() if name not in entries
    ]
    if unknown := sorted(entries.keys() - {*_REQUIRED, *_OPTIONAL}):
        problems.append(
            f"the layout has no {', '.join(map(repr, unknown[:12]))}; "
            f"its optional entries are {', '.join(_OPTIONAL)}"
        )
    if problems:
        raise InputError("; ".join(problems))


def _single(entries: Entries, name: str, kinds: str) -> NDArray[Any]:
    if entries[name].size != 1 or entries[name].dtype.kind not in kinds:
        raise InputError(f"{name} must be one value: {_REQUIRED[name]}")
    return entries[name].reshape(())


def _check_swapped_shapes(entries: Entries) -> None:
    """Name the two arrays, if the shapes are wrong and exchanging those makes them all right."""
    shapes = {name: entries[name].squeeze().shape for name in _shapes(0, 0) if name in entries}

    def fit(shapes: dict[str, tuple[int, ...]]) -> bool:
        wanted = _shapes(*(*shapes["gmm_means"], 0, 0)[:2])
        return all(wanted[name] == shape for name, shape in shapes.items())

    pairs = [
        f"{first} and {second}"
        for first, second in combinations(shapes, 2)
        if fit(shapes | {first: shapes[second], second: shapes[first]})
    ]
    if pairs and not fit(shapes):
        raise InputError(f"by their shapes, {', or '.join(pairs)} are swapped")


def _shapes(k: int, d: int) -> dict[str, tuple[int, ...]]:
    return {
        "pca_mean": (DESCRIPTOR_LENGTH,),
        "pca_components": (d, DESCRIPTOR_LENGTH),
        "pca_variances": (d,),
        "gmm_weights": (k,),
        "gmm_means": (k, d),
        "gmm_variances": (k, d),
    }


def _shape(entries: Entries) -> tuple[int, int]:
    """k and d, from the two arrays that give them whichever way round they are stored."""
    weights, components = entries["gmm_weights"], entries["pca_components"]
    if components.ndim != 2 or DESCRIPTOR_LENGTH not in components.shape:
        raise InputError(
            f"pca_components has shape {components.shape}, not (d, {DESCRIPTOR_LENGTH})"
        )
    if weights.squeeze().ndim != 1:
        raise InputError(f"gmm_weights has shape {weights.shape}, not (k,)")
    k, d = weights.size, components.size // DESCRIPTOR_LENGTH
    check_shape(k, d)
    return k, d


def _array(entries: Entries, name: str, shape: tuple[int, ...]) -> Floats:
    array = entries[name]
    if array.dtype.kind not in "uif":
        raise InputError(f"{name} must hold numbers only")
    # MATLAB and OpenCV store a vector as a matrix with one row or column.
    if array.squeeze().shape != shape:
        raise InputError(
            f"{name} has shape {array.shape}, not {shape}{_shape_cause(name, array.shape, shape)}"
        )
    values = array.astype(np.float64).reshape(shape)
    _refuse(name, values, ~(np.abs(values) <= _LARGEST), "values must be finite in float32")
    return values


def _shape_cause(name: str, found: tuple[int, ...], wanted: tuple[int, ...]) -> str:
    if len(wanted) == 2 and found == wanted[::-1]:
        row = "axis" if name == "pca_components" else "Gaussian"
        return f": it is transposed; store one row per {row}"
    if name == "gmm_variances" and found[-2:] == (wanted[1], wanted[1]):
        return ": these are full covariances, and the codec takes diagonal ones"
    if name == "gmm_variances" and found == wanted[:1]:
        return ": repeat a spherical Gaussian's variance for each axis"
    if name.startswith("gmm_"):
        return ", which the sizes of gmm_weights and pca_components call for"
    return ""


def _refuse(name: str, values: Floats, wrong: NDArray[np.bool_], why: str) -> None:
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0])
        place = "".join(f"[{index}]" for index in first)
        others = f" (the first of {wrong.sum()})" if wrong.sum() > 1 else ""
        raise InputError(f"{name}{place} is {values[first]:g}{others}; {why}")


def _check_positive(name: str, values: Floats, least: float = 1 / _LARGEST) -> None:
    _refuse(name, values, values < 0, "it cannot be negative")
    _refuse(name, values, values < least, "it cannot be zero")


def _check_mixture(model: StatedModel) -> None:
    weights = model.gmm_weights
    if model.gmm_variances.min() < 0 < model.gmm_means.min():
        raise InputError(
            "gmm_variances has negative values and gmm_means has none: they look swapped"
        )
    _check_positive("gmm_variances", model.gmm_variances)
    if not _sums_to_one(weights):
        cause = "divide them by their sum"
        if weights.max() < 0 and _sums_to_one(np.exp(weights)):
            cause = "they look like logarithms"
        elif _sums_to_one(model.pca_mean):
            cause = "pca_mean does, so the two look swapped"
        raise InputError(f"gmm_weights sum to {weights.sum():.6g}, not to 1: {cause}")
    _check_positive("gmm_weights", weights, least=1e-300)


def _sums_to_one(values: Floats) -> bool:
    return bool(abs(values.sum() - 1) <= WEIGHT_SUM_TOLERANCE)


def _rates(entries: Entries, k: int, d: int) -> tuple[tuple[int, ...], int]:
    def counts(name: str, shape: tuple[int, ...]) -> Any:
        values = _array(entries, name, shape)
        wrong = ~np.isin(values, np.arange(1, k + 1))
        _refuse(name, values, wrong, f"a rate counts Gaussians, from 1 to {k}, and not bytes")
        return values.astype(int).tolist()

    point_counts, reference_count = default_rates(k, d)
    if "point_counts" in entries:
        point_counts = tuple(counts("point_counts", (len(POINTS),)))
    if "reference_count" in entries:
        reference_count = counts("reference_count", ())
    return point_counts, reference_count
