"""Every stage of the codec's extractor is what the specification's code gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rcfc.core import extractor
from rcfc.core.extractor import detection, reduction
from tests.codec.core.extractor.pictures import SMALL, checkerboard, noise, tiles
from tests.spec.oracle import spec


def rows(entries, *names):
    return [[entry[name] for name in names] for entry in entries]


def assert_as_specified(samples, described=None):
    """Compare all stages, and return the trace. `described` limits the descriptors compared."""
    ours = extractor.trace_picture(samples)
    grey = spec.to_grey(samples.tolist())
    assert ours.grey.tolist() == grey
    reduced = spec.reduce_picture(grey)
    assert ours.reduced.tolist() == reduced
    base = spec.base_picture(reduced)
    assert ours.base.tolist() == base
    pyramid = spec.build_pyramid(base)
    assert [octave.tolist() for octave in ours.pyramid] == pyramid
    candidates = spec.find_candidates(pyramid)
    assert ours.candidates.tolist() == [list(one.values()) for one in candidates]
    ranked = spec.rank_candidates(candidates, *spec.size_of(reduced))
    assert ours.ranked.tolist() == [list(one.values()) for one in ranked]
    histograms = [spec.angle_histogram(one, pyramid) for one in ranked]
    assert ours.histograms.tolist() == histograms
    keypoints = spec.rank_keypoints(ranked, histograms)
    assert ours.keypoints.tolist() == rows(keypoints, "x", "y", "sigma", "angle")
    descriptors = [spec.describe(one, base, pyramid) for one in keypoints[:described]]
    assert ours.descriptors[:described].tolist() == descriptors
    return ours


@pytest.mark.parametrize("name", SMALL)
def test_small_pictures(name):
    assert_as_specified(SMALL[name])


def test_the_small_pictures_reach_three_octaves_and_every_level():
    ranked = np.concatenate([extractor.trace_picture(samples).ranked for samples in SMALL.values()])
    assert set(ranked[:, 0]) == {0, 1, 2}
    assert set(ranked[:, 1]) == {1, 2, 3}


@settings(max_examples=12)
@given(st.integers(12, 40), st.integers(12, 70), st.integers(1, 9), st.integers(0, 1000))
def test_random_pictures(height, width, side, seed):
    assert_as_specified(tiles(height, width, side, seed), described=6)


@pytest.mark.parametrize("samples", [tiles(100, 130, 4), checkerboard(90, 110, 5)])
def test_more_candidates_than_are_kept(samples):
    ours = assert_as_specified(samples, described=10)
    assert len(ours.candidates) > len(ours.ranked) == len(ours.keypoints) == 300


def test_extract_gives_the_specified_result_in_pixels_and_degrees():
    size, keypoints, descriptors = spec.extract(SMALL["colour"].tolist())
    features = extractor.extract(SMALL["colour"])
    assert len(features) > 10
    assert (features.size, features.descriptors.tolist()) == (size, descriptors)
    assert features.keypoints.dtype == np.float32
    assert features.keypoints.tolist() == [
        [x / 32, y / 32, sigma / 512, angle * 45 / 32]
        for x, y, sigma, angle in rows(keypoints, "x", "y", "sigma", "angle")
    ]


@pytest.mark.parametrize("shape", [(3, 640), (3, 641), (642, 5), (7, 1280), (1931, 17), (2, 2560)])
def test_reduction(shape):
    grey = noise(*shape)
    assert extractor.reduce_picture(grey).tolist() == spec.reduce_picture(grey.tolist())


def test_a_very_long_strip_is_reduced_alike(monkeypatch):
    monkeypatch.setattr(reduction, "_LONGEST_ROW", 1000)
    grey = noise(2, 3001)
    assert extractor.reduce_picture(grey).tolist() == spec.reduce_picture(grey.tolist())


def test_candidates_beyond_the_usual_room_are_all_found(monkeypatch):
    expected = extractor.trace_picture(SMALL["colour"]).candidates
    for room in 1, len(expected) - 1, len(expected), len(expected) + 1:
        monkeypatch.setattr(detection, "_USUAL_COUNT", room)
        assert np.array_equal(extractor.trace_picture(SMALL["colour"]).candidates, expected)
