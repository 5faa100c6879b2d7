import cv2
import numpy as np
import pytest

import rcfc
from rcfc import geometry
from rcfc.photos import read_grey
from rcfc.training.views import other_view

SIZE = 640, 480
PHOTOS = ["astronaut.png", "camera.png", "chelsea.png", "coffee.png", "rocket.jpg"]


@pytest.fixture(scope="module")
def views(sample_photos):
    """For each photo: its features, those of another view, and the homography between them."""
    rng = np.random.default_rng(1)
    greys = [read_grey(sample_photos / name) for name in PHOTOS]
    others = [other_view(grey, rng) for grey in greys]
    return [
        (rcfc.extract(grey), rcfc.extract(other), homography)
        for grey, (other, homography) in zip(greys, others, strict=True)
    ]


def placed(positions, size=SIZE):
    """Features at these positions. Feature i has the same descriptor in every call."""
    descriptors = np.random.default_rng(0).integers(0, 120, (len(positions), 128), np.uint8)
    keypoints = np.pad(np.array(positions, np.float32).reshape(-1, 2), ((0, 0), (0, 2)))
    return rcfc.Features(descriptors, keypoints, size)


def grid(count):
    """Positions well apart, in no order."""
    cells = np.random.default_rng(2).permutation(12 * 9)[:count]
    return np.column_stack([cells % 12, cells // 12]) * 50.0 + 30


def warp(positions, homography):
    return cv2.perspectiveTransform(np.float64(positions)[None], homography)[0]


def test_views_match_and_other_photos_do_not(views):
    found = [[geometry.verify(query, other).match for _, other, _ in views] for query, *_ in views]
    assert np.array_equal(found, np.eye(len(views)))


def test_inliers_and_transform_are_the_true_ones(views):
    for query, other, homography in views:
        verdict = geometry.verify(query, other)
        ours = query.keypoints[verdict.pairs[:, 0], :2]
        theirs = other.keypoints[verdict.pairs[:, 1], :2]
        assert np.linalg.norm(warp(ours, homography) - theirs, axis=1).max() < 16
        assert np.abs(warp(ours, homography) - warp(ours, verdict.transform)).mean() < 1.5


def test_the_unit_of_the_positions_does_not_matter():
    positions = grid(40)
    verdict = geometry.verify(
        placed(positions / 4, (160, 120)), placed(positions * 8, (5120, 3840))
    )
    assert verdict.inliers == 40
    assert np.allclose(warp(positions / 4, verdict.transform), positions * 8, atol=0.1)


@pytest.mark.parametrize("count", [geometry.MIN_INLIERS - 1, geometry.MIN_INLIERS])
def test_the_threshold(count):
    verdict = geometry.verify(placed(grid(count)), placed(grid(count)[:, ::-1] * [-1, 1] + 500))
    assert (verdict.inliers, verdict.match) == (count, count == geometry.MIN_INLIERS)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda p: p * [-1, 1] + [640, 0], id="mirrored"),
        pytest.param(lambda p: p * [1, 0.25], id="flattened"),
        pytest.param(lambda p: p * [1, 0] + 100, id="onto a line"),
        pytest.param(lambda p: p * 0.13, id="shrunk"),
        pytest.param(lambda p: p * 0 + 100, id="onto a point"),
        pytest.param(lambda p: np.random.default_rng(3).permutation(p), id="shuffled"),
    ],
)
def test_equal_descriptors_in_an_impossible_layout_do_not_match(change):
    first, second = placed(grid(60)), placed(change(grid(60)))
    assert not geometry.verify(first, second).match
    assert not geometry.verify(second, first).match


def test_a_line_of_features_proves_nothing():
    line = placed([(20 * step, 200 + step % 2 * 4) for step in range(30)])
    assert not geometry.verify(line, line).match


def test_features_at_one_place_count_once():
    crowded = placed(np.repeat(grid(5), 8, axis=0))
    assert geometry.verify(crowded, crowded).inliers == 5


def test_one_reference_feature_serves_one_query_feature():
    reference = placed(grid(5))
    copies = rcfc.Features(
        np.repeat(reference.descriptors, 3, axis=0),
        placed(np.repeat(grid(5), 3, axis=0) + np.tile([[0, 0], [7, 0], [0, 7]], (5, 1))).keypoints,
        SIZE,
    )
    assert geometry.verify(copies, reference).inliers == 5


@pytest.mark.parametrize("count", [0, 1, 3])
def test_too_few_features(count):
    few, many = placed(grid(count)), placed(grid(50))
    for pair in (few, many), (many, few), (few, few):
        verdict = geometry.verify(*pair)
        assert (verdict.match, verdict.inliers, verdict.transform) == (False, 0, None)


def test_rerank_puts_matches_first_and_keeps_the_rest_in_order():
    counts = [3, 10, 6, 30, 10, 0] * 12
    order, verdicts = geometry.rerank(placed(grid(50)), [placed(grid(count)) for count in counts])
    assert [verdict.match for verdict in verdicts] == [count >= 10 for count in counts]
    assert order.tolist() == sorted(range(72), key=lambda i: -counts[i] * (counts[i] >= 10))
    assert geometry.rerank(placed(grid(50)), [])[0].tolist() == []


def test_verdicts_depend_on_neither_threads_nor_random_state(views):
    query = views[0][0]
    alone = [geometry.verify(query, other) for _, other, _ in views]
    cv2.setRNGSeed(99)
    _, together = geometry.rerank(query, [geometry.prepare(other) for _, other, _ in views] * 20)
    for first, second in zip(alone * 20, together, strict=True):
        assert np.array_equal(first.pairs, second.pairs)
        assert np.array_equal(first.transform, second.transform)


def test_unusable_features_are_refused():
    good = placed(grid(10))
    for bad, cause in [
        (good.descriptors, "takes Features"),
        (rcfc.Features(good.descriptors, good.keypoints[:4], SIZE), "a position for each"),
        (rcfc.Features(good.descriptors, good.keypoints * np.nan, SIZE), "a position for each"),
        (placed(np.zeros((5000, 2))), "over the limit"),
    ]:
        with pytest.raises(rcfc.InputError, match=cause):
            geometry.verify(good, bad)


@pytest.mark.parametrize(("count", "side"), [(300, 90), (3000, 480)])
def test_crowded_features_do_not_match_by_chance(count, side):
    rng = np.random.default_rng(4)

    def crowd():
        keypoints = rng.uniform(0, side, (count, 4)).astype(np.float32)
        return rcfc.Features(rng.integers(0, 120, (count, 128), np.uint8), keypoints, SIZE)

    query = crowd()
    _, verdicts = geometry.rerank(query, [query, *(crowd() for _ in range(20))])
    assert [verdict.match for verdict in verdicts] == [True] + [False] * 20
