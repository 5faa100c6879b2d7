"""Geometric verification of one query against a shortlist of 500, of which 4 show the same thing.

The peer is OpenCV's usual recipe on the same features: `BFMatcher.knnMatch`, a ratio test of 0.8,
then `findHomography` with `USAC_MAGSAC` where 7 pairs remain. Both sides have one thread, except
in the last row.
"""

from unittest import mock

import cv2
import numpy as np

import rcfc
from rcfc import geometry
from rcfc.photos import read_grey
from rcfc.training.views import other_view
from tests.benchmarks.harness import Row, race, sample_photos

PEER = "OpenCV matcher and MAGSAC"


def opencv_inliers(query, reference):
    neighbours = cv2.BFMatcher().knnMatch(query.descriptors, reference.descriptors, k=2)
    pairs = [(a.queryIdx, a.trainIdx) for a, b in neighbours if a.distance < 0.8 * b.distance]
    if len(pairs) < geometry.MIN_INLIERS:
        return 0
    ours, theirs = np.transpose(pairs)
    places = query.keypoints[ours, :2], reference.keypoints[theirs, :2]
    return np.count_nonzero(cv2.findHomography(*places, cv2.USAC_MAGSAC, 8.0)[1])


def as_floats(features):
    return rcfc.Features(np.float32(features.descriptors), features.keypoints, features.size)


def compare(job, query, shortlist, prepared):
    ours = [geometry.prepare(features) for features in shortlist] if prepared else shortlist
    first, *others = map(as_floats, [query, *shortlist])
    times = race(
        lambda: geometry.rerank(query, ours),
        lambda: [opencv_inliers(first, other) for other in others],
    )
    return Row(job, times[0], PEER, times[1], goal=2)


def run():
    rng = np.random.default_rng(0)
    greys = [read_grey(photo) for photo in sample_photos()]
    views = [[rcfc.extract(other_view(grey, rng)[0]) for _ in range(4)] for grey in greys]
    unrelated = [features for group in views[1:] for features in group]
    shortlist = (views[0] + unrelated * geometry.SHORTLIST)[: geometry.SHORTLIST]
    query = rcfc.extract(greys[0])
    small = rcfc.Features(query.descriptors[:45], query.keypoints[:45], query.size)

    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    with mock.patch.object(geometry.verification, "core_count", return_value=1):
        yield compare("300 features", query, shortlist, prepared=False)
        yield compare("300 features, references prepared", query, shortlist, prepared=True)
        yield compare("45 features, references prepared", small, shortlist, prepared=True)
        pair, floats = (query, shortlist[0]), (as_floats(query), as_floats(shortlist[0]))
        times = race(lambda: geometry.verify(*pair), lambda: opencv_inliers(*floats))
        yield Row("one matching pair", times[0], PEER, times[1], goal=2)
    cv2.setNumThreads(threads)
    yield compare("300 features, references prepared, all cores", query, shortlist, prepared=True)
