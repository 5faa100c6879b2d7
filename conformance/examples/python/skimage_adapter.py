"""scikit-image's `fisher_vector` in float64 as a signature encoder.

rcfc-conform run --level tolerant -- python skimage_adapter.py
"""

from importlib.metadata import version

import numpy as np
from float_adapter import Descriptors, FloatModel, Floats, project, serve
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture


def fisher(descriptors: Descriptors, model: FloatModel) -> Floats:
    k, d = model.means.shape
    mixture = GaussianMixture(k, covariance_type="diag")
    mixture.weights_, mixture.means_ = model.weights, model.means
    mixture.covariances_, mixture.precisions_cholesky_ = model.variances, model.variances**-0.5
    vector: Floats = fisher_vector(project(descriptors, model, np.float64), mixture)
    # k gradients for the weights come first. Those for the means have the sign of eq. (5); those
    # for the variances, which follow, have the opposite of the usual one.
    return vector[k : k + k * d].reshape(k, d)


if __name__ == "__main__":
    serve("scikit-image", version("scikit-image"), fisher)
