"""A grey picture to its most relevant SIFT features, best first.

Detection and description are separate OpenCV passes, so that only the chosen keypoints are
described. Together they cost less than one ordinary pass, whose time goes into a picture of
doubled size. The order is total: it does not depend on the order in which OpenCV's threads find
the keypoints.
"""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import Features

# The finest keypoints rarely survive a change of view, so detection runs on a smaller picture.
_DETECTION_SCALE = 0.75
_DETECTION_SIGMA = 1.4
_CONTRAST_THRESHOLD = 0.02  # Half of OpenCV's default: dull photos fill their quota too.
_SMALLEST_SIDE = 8

# A descriptor covers a wider window than OpenCV's default, and reads it from a sharper level of
# the pyramid. Both are multiples of the keypoint's own scale.
_WINDOW = 1.5
_BLUR = 0.6
_PYRAMID_SIGMA = 1.0
_PYRAMID_LAYERS = 2

# The log-odds that a keypoint is found again in another view, per column of `relevance_terms`:
# a logistic regression on synthetic views of the training photos, which the tests repeat.
RELEVANCE = np.array([-0.47, -0.44, -1.14, -0.49])


def describe(grey: NDArray[np.uint8], limit: int) -> Features:
    """Return the `limit` most relevant features of a picture, or as many as it has."""
    size = grey.shape[1], grey.shape[0]
    found = detect(grey)
    relevance = (relevance_terms(found, size) * RELEVANCE).sum(axis=1)
    keypoints = found[np.lexsort((*found.T, -relevance))[:limit], :4]
    return Features(descriptors=_descriptors(grey, keypoints), keypoints=keypoints, size=size)


def detect(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return every keypoint as a row of x, y, size, angle and response."""
    if min(grey.shape) < _SMALLEST_SIDE:
        return np.empty((0, 5), np.float32)
    scale = _DETECTION_SCALE
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    points = _sift(3, _DETECTION_SIGMA).detect(small)
    found = np.array([(*p.pt, p.size, p.angle, p.response) for p in points], np.float32)
    found = found.reshape(-1, 5)
    found[:, :2] = (found[:, :2] + 0.5) / scale - 0.5  # Whole coordinates are pixel centres.
    found[:, 2] /= scale
    return found


def relevance_terms(found: NDArray[np.float32], size: tuple[int, int]) -> NDArray[np.float64]:
    """Return, per keypoint, the quantities of which its relevance is a weighted sum."""
    x, y, diameter, _, response = found.T.astype(np.float64)
    faintness = 0.03 / response
    fineness = (4 / diameter) ** 2
    off_centre = (2 * x / size[0] - 1) ** 2 + (2 * y / size[1] - 1) ** 2
    _, place, angles = np.unique(x + 1j * y, return_inverse=True, return_counts=True)
    return np.column_stack([faintness, fineness, off_centre, angles[place] > 1])


def _descriptors(grey: NDArray[np.uint8], keypoints: NDArray[np.float32]) -> NDArray[np.uint8]:
    if not len(keypoints):
        return np.empty((0, 128), np.uint8)
    blur = _BLUR * keypoints[:, 2] / 2  # OpenCV's size is twice the Gaussian's sigma.
    levels = np.rint(_PYRAMID_LAYERS * np.log2(blur / _PYRAMID_SIGMA)).clip(min=0).astype(int)
    octaves, layers = np.divmod(levels, _PYRAMID_LAYERS)
    packed = (octaves | layers << 8).tolist()  # How OpenCV names a level of its pyramid.
    points = [
        cv2.KeyPoint(x, y, _WINDOW * diameter, angle, 0, level)
        for (x, y, diameter, angle), level in zip(keypoints.tolist(), packed, strict=True)
    ]
    return np.asarray(_sift(_PYRAMID_LAYERS, _PYRAMID_SIGMA).compute(grey, points)[1], np.uint8)


def _sift(layers: int, sigma: float) -> Any:
    return cv2.SIFT.create(
        nfeatures=0,
        nOctaveLayers=layers,
        contrastThreshold=_CONTRAST_THRESHOLD,
        edgeThreshold=10,
        sigma=sigma,
        descriptorType=cv2.CV_8U,
        enable_precise_upscale=True,
    )
