"""Training the local-descriptor codec of a model. All of this is informative.

The codec is a transform coder. Its axes decorrelate the descriptors under a measure of error that
counts mostly what the model projects, since only that decides the prediction. Its levels refine
whichever axis has the largest weighted step, which is reverse water-filling.
"""

import math
from collections.abc import Sequence

import numpy as np

from rcfc.core.features import DESCRIPTOR_LENGTH, Features, as_descriptors
from rcfc.core.model import LOCAL, Model
from rcfc.core.query import local_tables as fixed
from rcfc.core.query.coded import MAGNITUDE_SHIFT
from rcfc.core.query.local import SAMPLES
from rcfc.core.tables import POSTERIOR_BITS, Table
from rcfc.errors import InputError
from rcfc.models.floats import Floats, table_variances

# The weight of an error outside the model's projection. It keeps the descriptors fit for matching,
# and their sum and their clipping, which the prediction also feels, near the truth.
_OTHER_WEIGHT = 0.18
# The least deviation in any direction, in samples. It keeps `analysis` within its 16 bits.
_LEAST_DEVIATION = 40
# Steps in deviations: a quarter of a bit apart, from 0.4 bits a coefficient to 7.
_STEPS = 3.5 * 2 ** (-np.arange(28) / 4)
_REACH = 7
# The noise of a predicted Gaussian is at least that of this much of one descriptor.
_LEAST_MASS = 0.25


def add_local_codec(model: Model, features: Sequence[Features]) -> Model:
    """Return `model` with a LOCL section fitted to the descriptors. Keypoints play no part."""
    centre, covariance = _moments(features, SAMPLES[model.tables.preprocessing])
    deviations = np.exp(np.log(table_variances(model.tables)).mean(axis=0) / 2)
    projection = model.tables.projection / 2.0 ** model.tables.projection_shift[:, None]
    axes, importance = _axes(projection / deviations[:, None], covariance)
    analysis = _integers(axes * 2**fixed.ANALYSIS_BITS)
    # From the rounded analysis, so that its error cancels.
    synthesis = np.linalg.pinv(analysis / 2**fixed.ANALYSIS_BITS).T * 2**fixed.SYNTHESIS_BITS
    half_step = _integers(_STEPS / 2 * 2**fixed.STEP_BITS)
    frequencies = [_frequencies(2 * half / 2**fixed.STEP_BITS) for half in half_step]
    order = np.argsort(-np.outer(importance, _STEPS), axis=None, kind="stable")
    floor = _LEAST_MASS * deviations.sum() * 2 ** (POSTERIOR_BITS - MAGNITUDE_SHIFT)
    tables = fixed.LocalTables(
        noise_floor=min(round(floor), 2**32 - 1),
        centre=_integers(centre),
        analysis=analysis,
        synthesis=_integers(synthesis.clip(-32768, 32767)),
        schedule=order // len(_STEPS),
        half_step=half_step,
        alphabet=np.array([len(row) for row in frequencies]),
        frequency=np.concatenate(frequencies),
        flip_odds=_flip_odds(),
    )
    return model.with_section(LOCAL, bytes(tables))


def _moments(features: Sequence[Features], samples: Floats) -> tuple[Floats, Floats]:
    """The samples are integers, so the sums are exact and the pictures' order does not matter."""
    count, sums, products = 0, np.zeros(DESCRIPTOR_LENGTH), np.zeros((DESCRIPTOR_LENGTH,) * 2)
    for picture in features:
        rows = samples[as_descriptors(picture.descriptors)]
        count += len(rows)
        sums += rows.sum(axis=0)
        products += rows.T @ rows
    if not count:
        raise InputError("there are no descriptors to train the local codec on")
    centre = sums / count
    covariance = products / count - np.outer(centre, centre)
    return centre, covariance + _LEAST_DEVIATION**2 * np.eye(DESCRIPTOR_LENGTH)


def _axes(projection: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Rows that give uncorrelated coefficients of deviation 1, and what an error in each costs."""
    measure = projection.T @ projection
    measure *= len(projection) / (np.trace(measure) or 1)
    measure += _OTHER_WEIGHT**2 * np.eye(DESCRIPTOR_LENGTH)
    root = np.linalg.cholesky(measure)
    variances, vectors = np.linalg.eigh(root.T @ covariance @ root)
    importance = np.sqrt(variances[::-1])
    axes = (root @ vectors[:, ::-1] / importance).T
    # An eigenvector's sign is arbitrary, and differs between libraries.
    peaks = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return axes * np.sign(peaks)[:, None], importance


def _frequencies(step: float) -> Table:
    """A Gaussian with a wider one mixed in, so that unusual pictures cost little more."""
    reach = math.ceil(_REACH / step)
    edges = (np.arange(-reach, reach + 2) - 0.5) * step / math.sqrt(2)
    shares = np.diff([0.9 * math.erf(edge / 0.95) + 0.1 * math.erf(edge / 1.5) for edge in edges])
    frequencies = np.maximum(_integers(shares / shares.sum() * (fixed.TOTAL - len(shares))), 1)
    # What rounding leaves over goes to the likeliest symbols.
    spare = fixed.TOTAL - frequencies.sum()
    frequencies += _integers(np.floor(spare * shares / shares.sum()))
    frequencies[reach] += fixed.TOTAL - frequencies.sum()
    return frequencies


def _flip_odds() -> Table:
    """A logistic curve with a heavier tail, over margins that double every four contexts."""
    margins = 2 ** (np.arange(fixed.CONTEXTS) / 4 - 6)
    margins[0] = 0
    return np.maximum(_integers(fixed.TOTAL / (1 + (1 + margins / 20) ** 20)), 1)


def _integers(values: Floats) -> Table:
    return np.rint(values).astype(np.int64)
