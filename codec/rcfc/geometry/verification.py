"""Do two sets of local features show the same thing, and which of a shortlist do?"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from rcfc.batch.workers import core_count
from rcfc.core.features import Features, as_descriptors
from rcfc.errors import InputError
from rcfc.geometry import kernels
from rcfc.geometry.kernels import Flags, Pairs, Singles
from rcfc.models import DEFAULT_MODEL, load_model
from rcfc.models.floats import Floats, dequantise

SHORTLIST = 500
MIN_INLIERS = 7
MAX_FEATURES = 4096

# Fewer pairs than this hardly ever grow into a match, so nothing is fitted to them.
_MIN_CONSENSUS = 5
# A homography bends to fit any four pairs, so it needs many more than an affine map.
_MIN_FOR_HOMOGRAPHY = 10
_REFITS = 3
# An affine map passes through any three pairs.
_FREE_PAIRS = 3
_MAX_CHANCE = 1e-4
# Of the inliers across their narrowest direction, as a standard deviation.
_MIN_SPREAD = 5.0
_CANDIDATES_PER_TASK = 32
# A row of roots is at most 255 √128 long, so its products with an axis stay under 2²⁴.
_ROOTS = np.rint(np.sqrt(255 * np.arange(256))).astype(np.float32)
_AXIS_LENGTH = 4096


@dataclass(frozen=True, eq=False)
class Prepared:
    """Features as verification takes them. Worth keeping for a picture that is used again."""

    descriptors: Singles
    places: Singles
    scale: float
    """From the picture's pixels to the unit of `places`."""


@dataclass(frozen=True, eq=False)
class Verdict:
    pairs: Pairs
    """The inliers, as rows of (query feature, reference feature)."""
    transform: Floats | None
    """The 3 × 3 map from the query's pixels to the reference's, if one was fitted."""

    @property
    def inliers(self) -> int:
        return len(self.pairs)

    @property
    def match(self) -> bool:
        return self.inliers >= MIN_INLIERS

    def __str__(self) -> str:
        return f"{'match' if self.match else 'no match'}: {self.inliers} inliers"


_NO_FIT = Verdict(np.empty((0, 2), np.int32), None)


def prepare(features: Features | Prepared) -> Prepared:
    if isinstance(features, Prepared):
        return features
    if not isinstance(features, Features):
        raise InputError(f"verification takes Features, not {type(features).__name__}")
    descriptors = as_descriptors(features.descriptors, MAX_FEATURES)
    positions = np.asarray(features.keypoints)[:, :2]
    if len(positions) != len(descriptors) or not np.isfinite(positions).all():
        raise InputError("verification needs a position for each descriptor")
    scale = kernels.SIDE / max(*features.size, 1)
    return Prepared(
        _project(descriptors),
        # Whole numbers, like the descriptors: the screening then has no rounding to differ in.
        np.rint(positions * scale).astype(np.float32, order="C"),
        scale,
    )


def verify(query: Features | Prepared, reference: Features | Prepared) -> Verdict:
    """Pair the features of two pictures, and keep the pairs that one change of view explains."""
    return _verify_each(prepare(query), [reference])[0]


def rerank(
    query: Features | Prepared, candidates: Sequence[Features | Prepared]
) -> tuple[NDArray[np.intp], list[Verdict]]:
    """Verify a shortlist, best first, on all cores.

    Returns the new order as positions in `candidates`, and each candidate's verdict. Matches come
    first, by their inliers; ties and the others keep their order.
    """
    starts = range(0, len(candidates), _CANDIDATES_PER_TASK)
    tasks = [candidates[start : start + _CANDIDATES_PER_TASK] for start in starts]
    with _blas().limit(limits=1, user_api="blas"), ThreadPoolExecutor(core_count()) as pool:
        apply = pool.map if len(tasks) > 1 else map
        verdicts = list(chain.from_iterable(apply(partial(_verify_each, prepare(query)), tasks)))
    return np.argsort([-v.inliers * v.match for v in verdicts], kind="stable"), verdicts


def _verify_each(query: Prepared, candidates: Sequence[Features | Prepared]) -> list[Verdict]:
    ours = np.ascontiguousarray(query.descriptors.T)
    verdicts = []
    for reference in map(prepare, candidates):
        # One reference at a time: the product is still in the cache when it is scanned.
        products = reference.descriptors @ ours
        pairs, places, consensus = kernels.screen(products, query.places, reference.places)
        fitted = _fit(places, consensus) if np.count_nonzero(consensus) >= _MIN_CONSENSUS else None
        if fitted is None:
            verdicts.append(_NO_FIT)
            continue
        transform, inliers = fitted
        to_pixels = np.outer([1 / reference.scale] * 2 + [1], [query.scale] * 2 + [1])
        verdicts.append(Verdict(pairs[inliers], transform * to_pixels))
    return verdicts


def _fit(places: Singles, consensus: Flags) -> tuple[Floats, Flags] | None:
    """Fit a map to the consensus, and again to its inliers for as long as they grow."""
    ours, theirs = places[:2].T, places[2:].T
    best, inliers, most, chance = None, consensus, 0, 0.0
    for _ in range(_REFITS):
        transform = _estimate(ours[inliers], theirs[inliers])
        if transform is None:
            break
        agree, expected = kernels.agreeing(transform, places)
        if np.count_nonzero(agree) <= max(most, _FREE_PAIRS):
            break
        settled = np.array_equal(agree, inliers)
        best, inliers, most = transform, agree, int(np.count_nonzero(agree))
        chance = expected
        if settled:
            break
    if best is None or _is_coincidence(most, chance):
        return None
    if min(_spread(ours[inliers]), _spread(theirs[inliers])) < _MIN_SPREAD:
        return None
    return best, inliers


def _is_coincidence(inliers: int, expected: float) -> bool:
    """Where features are crowded, any map explains a Poisson number of pairs beyond its own."""
    surplus, mean = inliers - _FREE_PAIRS, max(expected, 1e-9)
    log_chance = surplus * math.log(mean) - mean - math.lgamma(surplus + 1)
    return surplus <= mean or log_chance > math.log(_MAX_CHANCE)


def _estimate(ours: Singles, theirs: Singles) -> Floats | None:
    if len(ours) >= _MIN_FOR_HOMOGRAPHY:
        homography = cv2.findHomography(ours, theirs)[0]
        return None if homography is None else np.asarray(homography, np.float64)
    # With a threshold that admits every pair, this is least squares.
    affine = cv2.estimateAffine2D(ours, theirs, ransacReprojThreshold=kernels.SIDE)[0]
    return None if affine is None else np.vstack([affine, [0.0, 0.0, 1.0]])


def _spread(places: Singles) -> float:
    centred = places - places.mean(axis=0, dtype=np.float64)
    return float(np.sqrt(abs(np.linalg.eigvalsh(centred.T @ centred)[0]) / len(places)))


def _project(descriptors: NDArray[np.uint8]) -> Singles:
    """Each descriptor's direction on the axes, in whole numbers that no BLAS has to round."""
    axes, origin = _axes()
    if not len(descriptors):
        return np.empty((0, len(origin)), np.float32)
    roots = np.asarray(cv2.LUT(descriptors, _ROOTS), np.float32)
    projected = roots @ axes - _lengths(roots) * origin
    return np.rint(projected * (kernels.LENGTH / _lengths(projected))).astype(np.float32)


def _lengths(rows: Singles | Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows), dtype=np.float64)
    return np.maximum(lengths, 1)[:, None]


@cache
def _axes() -> tuple[Singles, Floats]:
    """The default model's projection, and the mean descriptor under it.

    Its 32 axes ignore what a new viewpoint changes, so they pair features more reliably than all
    128 do, at a quarter of the cost. One fixed projection keeps the thresholds valid whichever
    model carried the features.
    """
    floats = dequantise(load_model(DEFAULT_MODEL))
    axes = np.rint(floats.components.T * _AXIS_LENGTH).astype(np.float32, order="C")
    return axes, floats.mean @ axes


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
