"""Features are the same however they are computed, lie where they should, and are found again."""

import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features
from skimage import data

import rcfc
from rcfc.core import extractor
from rcfc.photos import read_grey
from tests.codec.core.extractor.pictures import SMALL, discs, noise, tiles

PHOTO = data.camera()


def digest(pictures):
    result = hashlib.sha256()
    for trace in map(extractor.trace_picture, pictures):
        for stage in trace.reduced, *trace.pyramid, trace.candidates, trace.keypoints:
            result.update(stage.astype("<i4").tobytes())
        result.update(trace.descriptors.tobytes())
    return result.hexdigest()[:16]


def test_the_features_of_a_photo_never_change():
    # These are what the specification's code gives. It takes too long to run here.
    assert digest([PHOTO]) == "550cc57440386bdf"
    assert digest([np.tile(data.astronaut()[:400], (1, 2, 1))]) == "fdf6db43e6cb54df"


@pytest.mark.parametrize(
    ("environment", "pictures"),
    [
        ({"NUMBA_DISABLE_JIT": "1"}, "SMALL.values()"),
        ({"NUMBA_CPU_NAME": "generic"}, "[*SMALL.values(), PHOTO]"),
        (
            {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}
            if get_host_cpu_features().get("avx2")
            else {},
            "[*SMALL.values(), PHOTO]",
        ),
    ],
    ids=["no JIT", "generic", "AVX2"],
)
def test_the_same_bits_on_any_processor(environment, pictures):
    program = f"from tests.codec.core.extractor.test_features import *; print(digest({pictures}))"
    other = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", program],
        cwd=Path(__file__).parents[4],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert other.stdout.strip() == digest(eval(pictures)), other.stderr


def test_the_same_bits_on_many_threads():
    pictures = [[PHOTO[n:, 3 * n :]] for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(digest, pictures)) == list(map(digest, pictures))


def test_no_result_depends_on_what_memory_held_before(monkeypatch):
    expected = digest(SMALL.values())
    dirt, empty = noise(1, 9973), np.empty

    def dirty(*arguments):
        array = empty(*arguments)
        array.view(np.uint8)[...] = np.resize(dirt, array.view(np.uint8).shape)
        return array

    monkeypatch.setattr(np, "empty", dirty)
    assert digest(SMALL.values()) == expected


def test_the_layout_of_an_array_does_not_matter_and_it_is_left_alone():
    turned = tiles(60, 700, 5).T[::-1]
    before = turned.copy()
    assert digest([turned]) == digest([before])
    assert np.array_equal(turned, before) and turned.flags.writeable
    assert not np.shares_memory(read_grey(PHOTO), PHOTO)


def test_a_photo_gives_300_features_inside_the_reduced_picture():
    features = rcfc.extract(PHOTO[:384].repeat(3, axis=0).repeat(3, axis=1))
    assert features.size == (640, 480)
    assert (features.descriptors.dtype, features.descriptors.shape) == (np.uint8, (300, 128))
    assert (features.keypoints.dtype, features.keypoints.shape) == (np.float32, (300, 4))
    assert (features.keypoints >= 0).all()
    assert (features.keypoints[:, [0, 1, 3]] < [639, 479, 360]).all()
    assert np.linalg.norm(features.descriptors, axis=1) == pytest.approx(512, abs=4)


@pytest.mark.parametrize("sigma", [2.5, 6, 15])
def test_a_keypoint_has_the_place_and_the_scale_of_its_blob(sigma):
    y, x = np.mgrid[:200, :300]
    blob = np.exp(-((x - 170.3) ** 2 + (y - 90.6) ** 2) / (2 * sigma**2))
    x, y, size, _ = rcfc.extract(blob).keypoints[0]
    assert (x, y) == pytest.approx((170.3, 90.6), abs=0.04 * sigma)
    # A difference takes its scale from the sharper of its two levels, as in OpenCV.
    assert size == pytest.approx(2 * sigma / 2 ** (1 / 6), rel=0.05)


def test_an_angle_runs_from_x_toward_y():
    lit_from_below = discs(80, 80, (40, 40, 5, 60)) + 2 * np.arange(80, dtype=np.uint8)[:, None]
    assert rcfc.extract(lit_from_below).keypoints[0, 3] == pytest.approx(90, abs=3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (9, 1), (12, 12), (12, 640), (480, 640)])
def test_a_blank_picture_gives_the_empty_signature(shape, model):
    features = rcfc.extract(np.full(shape, 90, np.uint8))
    assert features.keypoints.shape == (0, 4)
    assert rcfc.encode(features.descriptors, model) == bytes(16)


@pytest.mark.parametrize("samples", [noise(4, 4, 4), noise(0, 4), noise(4, 4)[0], np.ones((4, 4))])
def test_only_samples_are_taken(samples):
    with pytest.raises(rcfc.InputError):
        extractor.extract(samples)


def test_a_turned_photo_matches_and_another_does_not(model):
    upright, turned, other = (
        rcfc.decode(rcfc.encode(rcfc.extract(pixels).descriptors, model), k=128, d=32)
        for pixels in (PHOTO, np.rot90(PHOTO), data.coffee())
    )
    assert float(rcfc.score(upright, turned)) > 0.4
    assert float(rcfc.score(upright, other)) < 0.15
