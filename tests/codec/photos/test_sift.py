"""Features are few, in a stable order, and found again in other views."""

import cv2
import numpy as np
import pytest
from skimage import data
from sklearn.linear_model import LogisticRegression

import rcfc
from rcfc.photos import read_grey, sift
from rcfc.training.views import corresponding, other_view

PHOTO = data.camera()


def test_a_photo_gives_300_features_inside_the_reduced_picture():
    features = rcfc.extract(cv2.resize(PHOTO, (1280, 960)))
    assert features.size == (640, 480)
    assert (features.descriptors.dtype, features.descriptors.shape) == (np.uint8, (300, 128))
    assert (features.keypoints.dtype, features.keypoints.shape) == (np.float32, (300, 4))
    assert (features.keypoints >= 0).all()
    assert (features.keypoints[:, [0, 1, 3]] <= [640, 480, 360]).all()


def test_a_keypoint_lies_on_its_blob():
    y, x = np.mgrid[:200, :300]
    blob = np.exp(-((x - 170) ** 2 + (y - 80) ** 2) / (2 * 6**2))
    assert rcfc.extract(blob).keypoints[0, :2] == pytest.approx([170, 80], abs=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (9, 1), (8, 8), (8, 640), (480, 640)])
def test_a_blank_picture_gives_the_empty_signature(shape):
    features = rcfc.extract(np.full(shape, 90, np.uint8))
    assert features.keypoints.shape == (0, 4)
    assert rcfc.encode(features.descriptors, rcfc.load_model("k128d32")) == bytes(16)


def test_tiny_and_thin_pictures_are_described():
    rng = np.random.default_rng(0)
    for shape in [(side, length) for side in range(1, 24) for length in (side, 300)]:
        features = rcfc.extract(rng.integers(0, 256, shape, np.uint8))
        assert len(features.descriptors) == len(features.keypoints)


def test_ties_on_a_dot_grid_neither_pass_the_limit_nor_depend_on_detection_order(monkeypatch):
    y, x = np.mgrid[:480, :640]
    grid = (x % 16 - 8) ** 2 + (y % 16 - 8) ** 2 < 12
    features = rcfc.extract(grid)
    assert len(features) == 300
    detect = sift.detect
    monkeypatch.setattr(sift, "detect", lambda grey: detect(grey)[::-1])
    again = rcfc.extract(grid)
    assert np.array_equal(again.keypoints, features.keypoints)
    assert np.array_equal(again.descriptors, features.descriptors)


def test_a_lower_limit_keeps_the_first_features():
    assert np.array_equal(
        sift.describe(PHOTO, 40).descriptors, rcfc.extract(PHOTO).descriptors[:40]
    )


def test_a_turned_photo_matches_and_another_does_not():
    model = rcfc.load_model("k128d32")
    upright, turned, other = (
        rcfc.decode(rcfc.encode(rcfc.extract(pixels).descriptors, model), k=128, d=32)
        for pixels in (PHOTO, np.rot90(PHOTO), data.coffee())
    )
    assert float(rcfc.score(upright, turned)) > 0.4
    assert float(rcfc.score(upright, other)) < 0.15


def test_the_relevance_weights_are_what_the_training_photos_give(shared):
    rng = np.random.default_rng(0)
    terms, survived = [], []
    for path in sorted((shared / "train").iterdir())[::2]:
        grey = read_grey(path)
        view, homography = other_view(grey, rng)
        found = sift.detect(grey)
        pairs = corresponding(found, sift.detect(view), homography)
        terms.append(sift.relevance_terms(found, grey.shape[::-1]))
        survived.append(np.isin(np.arange(len(found)), pairs[0]))
    fitted = LogisticRegression().fit(np.concatenate(terms), np.concatenate(survived))
    assert fitted.coef_[0] == pytest.approx(sift.RELEVANCE, abs=0.05)
