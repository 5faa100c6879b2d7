"""The fit behind the weights of the extractor's costs (PIC-8, PIC-11).

Run `python -m rcfc.training.ranking PHOTO...`. A logistic regression predicts, from the terms of a
keypoint's cost, whether the keypoint is found again in a synthetic second view of its photo. A
weight is what its term takes off those log-odds, in 32nds.

The weights of the specification can never change. This module records how they were made, and
serves anyone who designs an extractor of their own.
"""

import sys
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from rcfc.core.extractor import real_keypoints
from rcfc.core.extractor.detection import find_candidates
from rcfc.core.extractor.pyramid import build_pyramid
from rcfc.core.extractor.ranking import (
    ANGLE_WEIGHTS,
    CANDIDATE_WEIGHTS,
    angle_histograms,
    candidate_terms,
    find_angles,
)
from rcfc.models.floats import Floats
from rcfc.photos import Photo, read_grey
from rcfc.training.views import corresponding, other_view

# Far more than a photo keeps. They are chosen by strength and scale, and so without any weight.
_CANDIDATES = 1000
_UNITS_PER_LOG_ODDS = 32


def fit_weights(photos: Iterable[Photo], seed: int = 0) -> dict[str, float]:
    """The weight of each term of the costs, by name and not yet rounded."""
    rng = np.random.default_rng(seed)
    terms, found_again = [], []
    for photo in photos:
        grey = read_grey(photo)
        view, homography = other_view(grey, rng)
        keypoints, their_terms = _keypoints_and_terms(grey)
        found, _ = corresponding(keypoints, _keypoints_and_terms(view)[0], homography)
        terms.append(their_terms)
        found_again.append(np.isin(np.arange(len(keypoints)), found))
    regression = LogisticRegression(solver="newton-cholesky")
    regression.fit(np.concatenate(terms), np.concatenate(found_again))
    weights = -_UNITS_PER_LOG_ODDS * regression.coef_[0]
    return dict(zip(CANDIDATE_WEIGHTS | ANGLE_WEIGHTS, weights.tolist(), strict=True))


def _keypoints_and_terms(grey: NDArray[np.uint8]) -> tuple[NDArray[np.float32], Floats]:
    pyramid = build_pyramid(grey)
    candidates = find_candidates(pyramid)
    order = np.argsort(-candidates["strength"] * candidates["sigma"], kind="stable")
    candidates = candidates[order[:_CANDIDATES]]
    owners, angles, angle_terms = find_angles(angle_histograms(candidates, pyramid))
    candidates = candidates[owners]
    keypoints = np.column_stack([candidates["x"], candidates["y"], candidates["sigma"], angles])
    terms = np.hstack([candidate_terms(candidates, pyramid), angle_terms])
    return real_keypoints(keypoints), terms / 256


if __name__ == "__main__":
    for name, weight in fit_weights(sys.argv[1:]).items():
        print(f"{name}: {weight:.1f}")
