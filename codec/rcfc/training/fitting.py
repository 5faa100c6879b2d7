"""From a sample of descriptors to a floating-point model, and the matcher's weights."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from rcfc.core.matcher import MAX_WEIGHT, cosine_weights
from rcfc.errors import InputError
from rcfc.models.floats import FloatModel, Floats
from rcfc.training.sample import Sample

MIN_PER_GAUSSIAN = 10
_MIN_PAIRS = 1_000

_MAX_ROWS = 200_000
# The fit holds a few arrays of one float per descriptor and Gaussian.
_MAX_POSTERIORS = 1 << 25
_ITERATIONS = 25
# Both are shares of a mean variance, so that they hold for either preprocessing.
_CHANGE_FLOOR = 0.05
_VARIANCE_FLOOR = 0.02


def fit(sample: Sample, k: int, d: int, preprocessing: str, seed: int) -> FloatModel:
    """Fit the projection and the mixture. Raises InputError if the sample cannot support them."""
    distinct = np.unique(sample.descriptors.view("V128")).view(np.uint8).reshape(-1, 128)
    needed = MIN_PER_GAUSSIAN * max(k, d)
    if len(distinct) < needed:
        raise InputError(
            f"k={k}, d={d} needs at least {needed:,} distinct descriptors, and the inputs give "
            f"{len(distinct):,}; add inputs or choose a smaller model"
        )
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(distinct))[: max(needed, min(_MAX_ROWS, _MAX_POSTERIORS // k))]
    untrained = FloatModel(preprocessing, *np.empty((5, 0)))
    rows = untrained.preprocess(distinct[chosen])

    whitening = _change_whitening(sample.pairs, untrained)
    pca = PCA(d, svd_solver="covariance_eigh").fit(rows @ whitening)
    if pca.explained_variance_[-1] < 1e-9 * pca.explained_variance_[0]:
        raise InputError(f"the descriptors vary in fewer than d={d} directions; choose a smaller d")
    mean, components = rows.mean(axis=0), pca.components_ @ whitening
    projected = ((rows - mean) @ components.T).astype(np.float32)
    del rows

    mixture = GaussianMixture(
        k,
        covariance_type="diag",
        reg_covar=_VARIANCE_FLOOR * float(pca.explained_variance_.mean()),
        max_iter=_ITERATIONS,
        random_state=rng.integers(2**32),
    )
    # Threads would add up the k-means start in an order that changes from run to run.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Retrieval settles long before EM.
        mixture.fit(projected)
    # A Gaussian that lost its descriptors keeps the weight of one, which the tables can hold.
    weights = np.maximum(mixture.weights_.astype(np.float64), 1 / len(projected))
    return FloatModel(
        preprocessing,
        mean,
        components,
        weights / weights.sum(),
        mixture.means_.astype(np.float64),
        mixture.covariances_.astype(np.float64),
    )


def matcher_weights(d: int) -> list[int]:
    """Square eq. (10)'s term, and ignore words that agree no better than chance."""
    return [round(MAX_WEIGHT * (max(0, term) / d) ** 2) for term in cosine_weights(d)]


def _change_whitening(pairs: NDArray[np.uint8], model: FloatModel) -> Floats:
    """Return the symmetric map after which a change of view moves descriptors equally every way.

    PCA then finds the directions that tell features apart best, not merely those that vary most.
    Without enough pairs this is the identity, and the PCA is the ordinary one.
    """
    if len(pairs) < _MIN_PAIRS:
        return np.eye(128)
    changes = model.preprocess(pairs[:, 0]) - model.preprocess(pairs[:, 1])
    variances, axes = np.linalg.eigh(changes.T @ changes)
    whitening: Floats = axes / np.sqrt(variances / variances.mean() + _CHANGE_FLOOR) @ axes.T
    return whitening
