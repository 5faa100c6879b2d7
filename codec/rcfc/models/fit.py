"""Finds the mistakes in a float model's file that leave every shape and sign valid.

However it is trained, a GMM has about the mean and the variance of its data on each axis. So those
moments must agree with the projected descriptors', and with what the file's own PCA says of them.

Our stored sample is of one SIFT, and a correct model may be for another, with other keypoints or
another order of bins. Against that sample, a misfit is therefore no fault if another SIFT explains
it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcfc.core.tables import PREPROCESSINGS
from rcfc.errors import InputError
from rcfc.models.float_file import StatedModel
from rcfc.models.floats import FloatModel, Floats

_USUAL_SCALES = {"1": 1, "1/255": 1 / 255, "1/512": 1 / 512, "255": 255, "512": 512}


class Misfit(NamedTuple):
    """Root mean squares over the axes, of the mean's error in σ and of the logarithm of σ's."""

    descriptors: float
    own_pca: float


# A right model stays under these, also on other photos and with SIFT's bins in another order.
_ORDINARY = Misfit(descriptors=0.3, own_pca=0.04)
# A mistake is named only if its correction divides the misfit by this.
_PLAINLY = 4

# In units of a descriptor's length. Seven kinds of SIFT gave a mean whose square was 0.36 to 0.78,
# 0.87 to 0.99 with the variance of 32 or 64 axes added, and a misfit of at most 2.3 times the
# distance between their mean and the sample's.
_LEAST_MEAN_SQUARE = 0.25
_ENERGY = (0.5, 1.15)
_MISFIT_PER_DISTANCE = 3
_NEARLY_ZERO = 0.05
# Another SIFT is no excuse where a known mistake would leave less than this share of the misfit.
_AS_GOOD = 0.7


def check_fit(
    stated: StatedModel, descriptors: NDArray[np.uint8], *, as_stated: bool, own_sift: bool
) -> list[str]:
    """Return warnings. Unless `as_stated`, refuse a model that plainly has a known mistake.

    `own_sift` says that the descriptors are the model's owner's, so that it must fit them.
    """
    found = misfit(stated, descriptors)
    if found.descriptors <= _ORDINARY.descriptors and found.own_pca <= _ORDINARY.own_pca:
        return []
    others = {cause: misfit(other, descriptors) for cause, other in _misreadings(stated)}
    causes = sorted((c for c in others if _mends(found, others[c])), key=others.__getitem__)
    if causes:
        message = f"the GMM does not fit as stated, and would if {', or if '.join(causes)}"
        if not as_stated:
            raise InputError(f"{message}; correct the file, or insist").suggesting(as_stated=True)
        return [message]
    is_likeliest = all(
        other.descriptors > _AS_GOOD * found.descriptors for other in others.values()
    )
    if not own_sift and is_likeliest and _suits_another_sift(stated, descriptors, found):
        return []
    if found.descriptors > _ORDINARY.descriptors:
        return [
            "the GMM does not fit the descriptors: check preprocessing, input_scale and whiten, "
            "and that the descriptors are SIFT like that which trained it"
        ]
    return []


def misfit(stated: StatedModel, descriptors: NDArray[np.uint8]) -> Misfit:
    floats = stated.folded()
    mean, variance = _moments(floats)

    def against(other_mean: Floats | float, other_variance: Floats | float) -> float:
        with np.errstate(all="ignore"):
            squares = (mean - other_mean) ** 2 / variance + np.log(
                variance / other_variance
            ) ** 2 / 4
            return float(np.sqrt(np.nan_to_num(squares, nan=np.inf).mean()))

    projected = floats.project(descriptors)
    claimed = variance if stated.pca_variances is None else stated.pca_variances
    return Misfit(
        against(projected.mean(axis=0), projected.var(axis=0)),
        against(0, 1 if stated.whiten else claimed),
    )


def _moments(floats: FloatModel) -> tuple[Floats, Floats]:
    """The mean and the variance of the whole mixture, on each axis."""
    mean = floats.weights @ floats.means
    return mean, floats.weights @ (floats.variances + (floats.means - mean) ** 2)


def _suits_another_sift(stated: StatedModel, sample: NDArray[np.uint8], found: Misfit) -> bool:
    """Whether the model describes what every SIFT is: values of one length, none negative."""
    floats = stated.folded()
    mean, variance = _moments(floats)
    rows = floats.preprocess(sample)
    length = np.linalg.norm(rows, axis=1).mean()
    scales = np.maximum(np.linalg.norm(floats.components, axis=1), np.finfo(np.float32).tiny)
    axes = floats.components / scales[:, None]
    centre = (floats.mean + (mean / scales) @ axes) / length
    energy = centre @ centre + (variance / scales**2).sum() / length**2
    distance = np.linalg.norm(centre - rows.mean(axis=0) / length)
    return bool(
        np.abs(axes @ axes.T - np.eye(len(axes))).max() < _NEARLY_ZERO
        and centre.min() > -_NEARLY_ZERO
        and centre @ centre > _LEAST_MEAN_SQUARE
        and _ENERGY[0] < energy < _ENERGY[1]
        and found.descriptors < _ORDINARY.descriptors + _MISFIT_PER_DISTANCE * distance
        and (found.own_pca < _ORDINARY.descriptors or not stated.pca_mean.any())
    )


def _mends(stated: Misfit, corrected: Misfit) -> bool:
    if any(
        after > before + _ORDINARY.own_pca for before, after in zip(stated, corrected, strict=True)
    ):
        return False
    return any(
        after <= ordinary < before and after * _PLAINLY <= before
        for before, after, ordinary in zip(stated, corrected, _ORDINARY, strict=True)
    )


def _misreadings(stated: StatedModel) -> Iterator[tuple[str, StatedModel]]:
    """Each known mistake, with the model corrected."""
    for preprocessing, (scale, factor) in product(PREPROCESSINGS, _USUAL_SCALES.items()):
        yield (
            f"preprocessing were {preprocessing!r} and input_scale {scale}",
            replace(stated, preprocessing=preprocessing, input_scale=factor),
        )
    if stated.pca_variances is not None and stated.pca_variances.min() > 0:
        other = not stated.whiten
        yield f"whiten were {str(other).lower()}", replace(stated, whiten=other)
    means, variances = stated.gmm_means, stated.gmm_variances
    yield (
        "gmm_variances, which look like σ, were squared",
        replace(stated, gmm_variances=variances**2),
    )
    yield (
        "gmm_variances, which look like 1/σ², were inverted",
        replace(stated, gmm_variances=1 / variances),
    )
    if means.min() > 0:
        yield (
            "gmm_means and gmm_variances were swapped",
            replace(stated, gmm_means=variances, gmm_variances=means),
        )
    k, d = means.shape
    if k == d:
        yield "gmm_means were transposed", replace(stated, gmm_means=means.T)
        yield "gmm_variances were transposed", replace(stated, gmm_variances=variances.T)
        yield (
            "gmm_means and gmm_variances were transposed",
            replace(stated, gmm_means=means.T, gmm_variances=variances.T),
        )
    if d == len(stated.pca_mean):
        yield (
            "pca_components were transposed",
            replace(stated, pca_components=stated.pca_components.T),
        )
