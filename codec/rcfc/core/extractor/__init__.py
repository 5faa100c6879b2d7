"""Samples of a picture to its features, bit for bit: the clauses PIC of the specification.

Everything here is integer arithmetic, so the result is the same on every processor, with any
number of threads, and with the JIT off. The steps have the specification's names.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rcfc.core.extractor.description import describe
from rcfc.core.extractor.detection import Records, find_candidates
from rcfc.core.extractor.patches import TURN
from rcfc.core.extractor.pyramid import BASE, LEVELS, Samples, build_pyramid, level_number
from rcfc.core.extractor.ranking import Integers, angle_histograms, rank_candidates, rank_keypoints
from rcfc.core.extractor.reduction import Picture, reduce_picture, to_grey
from rcfc.core.features import Features

__all__ = [
    "PictureTrace",
    "extract",
    "real_keypoints",
    "reduce_picture",
    "to_grey",
    "trace_picture",
]

_PLACE = ("x", "y", "sigma", "angle")
# What one unit of each of those is in `Features`, whose size is 2σ.
_UNITS = (1 / 32, 1 / 32, 2 / 1024, 360 / TURN)


@dataclass(frozen=True, eq=False)
class PictureTrace:
    """The value after each stage of the extractor, in the units of the specification."""

    grey: Picture
    """From `to_grey`."""
    reduced: Picture
    """From `reduce_picture`."""
    base: Samples
    """From `base_picture`."""
    pyramid: list[NDArray[np.int16]]
    """From `build_pyramid`: for each octave an array of shape (6, height, width)."""
    candidates: Integers
    """From `find_candidates`: rows of the nine fields of PIC-7, in its order."""
    ranked: Integers
    """From `rank_candidates`: rows of those nine fields and the cost."""
    histograms: NDArray[np.int32]
    """From `angle_histogram`: 32 bins for each row of `ranked`."""
    keypoints: Integers
    """From `rank_keypoints`: rows of x, y, sigma and angle."""
    levels: Integers
    """From `rank_keypoints` too: rows of the octave and the level, which `describe` reads."""
    descriptors: NDArray[np.uint8]
    """From `describe`: 128 bytes for each keypoint."""

    @property
    def features(self) -> Features:
        return _features(self.reduced, self.keypoints, self.descriptors)


def extract(samples: Picture) -> Features:
    """The features of uint8 samples of shape (height, width) or (height, width, 3), best first."""
    reduced = reduce_picture(to_grey(samples))
    pyramid = build_pyramid(reduced)
    ranked, costs = rank_candidates(find_candidates(pyramid), pyramid)
    keypoints = rank_keypoints(ranked, costs, angle_histograms(ranked, pyramid))
    return _features(reduced, _table(keypoints, _PLACE), describe(keypoints, pyramid))


def trace_picture(samples: Picture) -> PictureTrace:
    """Extract, and keep every intermediate value."""
    grey = to_grey(samples)
    reduced = reduce_picture(grey)
    pyramid = build_pyramid(reduced)
    candidates = find_candidates(pyramid)
    ranked, costs = rank_candidates(candidates, pyramid)
    histograms = angle_histograms(ranked, pyramid)
    keypoints = rank_keypoints(ranked, costs, histograms)
    octaves = [
        np.stack([pyramid.picture(level_number(octave, level)) for level in range(LEVELS)])
        for octave in range(pyramid.octaves)
    ]
    return PictureTrace(
        grey,
        reduced,
        pyramid.picture(BASE).copy(),
        octaves,
        _table(candidates),
        np.column_stack([_table(ranked), costs]),
        histograms,
        _table(keypoints, _PLACE),
        _table(keypoints, ("octave", "level")),
        describe(keypoints, pyramid),
    )


def real_keypoints(keypoints: Integers) -> NDArray[np.float32]:
    """Rows of x, y, sigma and angle as `Features` has them, in pixels and degrees. It is exact."""
    return (keypoints * _UNITS).astype(np.float32)


def _table(records: Records, names: tuple[str, ...] = ()) -> Integers:
    return np.column_stack([records[name] for name in names or records.dtype.names or ()])


def _features(reduced: Picture, keypoints: Integers, descriptors: NDArray[np.uint8]) -> Features:
    height, width = reduced.shape
    return Features(descriptors, real_keypoints(keypoints), (width, height))
