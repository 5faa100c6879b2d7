"""`rcfc.encode` to a finished stream, against each peer's Fisher vector after a NumPy PCA.

One thread. The descriptors are those of scikit-image's sample photos. The peers also compute
variance gradients, and neither select nor pack.
"""

import tracemalloc
from functools import partial

import numpy as np
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

import rcfc
from rcfc.models.floats import dequantise
from tests.benchmarks.harness import Row, race, sample_photos
from tests.conformance.peers import FISHERS, floats_of


def scikit_image(floats):
    """A function from descriptors to scikit-image's Fisher vector."""
    mixture = GaussianMixture(len(floats.weights), covariance_type="diag")
    mixture.weights_, mixture.means_ = floats.weights, floats.means
    mixture.covariances_ = floats.variances
    mixture.precisions_cholesky_ = floats.variances**-0.5
    return lambda descriptors: fisher_vector(floats.project(descriptors), mixture)


def peak_memory(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run():
    pool = np.concatenate([rcfc.extract(photo).descriptors for photo in sample_photos()])
    for name in ("k128d32", "k512d32"):
        model = rcfc.load_model(name)
        floats = dequantise(model)
        vlfeat = partial(lambda model, rows: FISHERS["vlfeat"](rows, model), floats_of(model))
        peers = {"scikit-image": scikit_image(floats), "VLFeat": vlfeat}
        for count in (30, 300, 30_000):
            rows = np.resize(pool, (count, 128))
            ours = partial(rcfc.encode, rows, model, model.reference_bytes)
            seconds, *others = race(ours, *(partial(peer, rows) for peer in peers.values()))
            for peer, theirs in zip(peers, others, strict=True):
                note = f"peak memory {peak_memory(ours) / 1e6:.2f} MB"
                job = f"{name}, {count:,} descriptors"
                yield Row(job, seconds, peer, theirs, 3 if count == 300 else 2, note)
