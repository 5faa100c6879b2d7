"""`rcfc.encode` to a finished stream, against each peer's Fisher vector after a NumPy PCA.

One thread. The peers work in float32, which is their fastest. The descriptors are those of 40
different photos, and times are for one photo. The peers also compute variance gradients, and
neither select nor pack.
"""

from functools import partial

import numpy as np
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

import rcfc
from tests.benchmarks.harness import SHARED, Row, keep_freed_memory, race
from tests.conformance.peers import FISHERS, floats_of


def in_float32(floats):
    return type(floats)(
        floats.root, *(np.ascontiguousarray(array, np.float32) for array in floats[1:])
    )


def scikit_image(floats):
    """A function from descriptors to scikit-image's Fisher vector."""
    _, centre, components, weights, means, variances = floats
    mixture = GaussianMixture(len(weights), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.covariances_ = weights, means, variances
    mixture.precisions_cholesky_ = variances**-0.5

    def encode(descriptors):
        rows = descriptors.astype(np.float32)
        rows = np.sqrt(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1))
        return fisher_vector((rows - centre) @ components.T, mixture)

    return encode


def on_each(function, inputs):
    return lambda: [function(rows) for rows in inputs]


def run():
    keep_freed_memory()
    photos = sorted((SHARED / "eval" / "holidays").glob("*.jpg"))[::10][:40]
    photos = [rcfc.extract(photo).descriptors for photo in photos]
    sizes = {30: [rows[:30] for rows in photos], 300: photos}
    sizes[30_000] = [np.resize(np.concatenate(photos), (30_000, 128))]
    for name in ("k128d32", "k512d32"):
        model = rcfc.load_model(name)
        floats = in_float32(floats_of(model))
        vlfeat = partial(lambda floats, rows: FISHERS["vlfeat"](rows, floats), floats)
        peers = {"scikit-image": scikit_image(floats), "VLFeat": vlfeat}
        ours = partial(rcfc.encode, model=model, budget=model.reference_bytes)
        for count, inputs in sizes.items():
            times = race(*(on_each(each, inputs) for each in (ours, *peers.values())))
            seconds, *others = (time / len(inputs) for time in times)
            for peer, theirs in zip(peers, others, strict=True):
                yield Row(
                    f"{name}, {count:,} descriptors",
                    seconds,
                    peer,
                    theirs,
                    3 if count == 300 else 2,
                )
