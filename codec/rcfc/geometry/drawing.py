"""Two pictures side by side, with a line between each pair of inliers."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import Features
from rcfc.errors import InputError
from rcfc.files import PathLike
from rcfc.geometry.kernels import SIDE
from rcfc.geometry.verification import Verdict
from rcfc.outputs import write_picture

Grey = NDArray[np.uint8]

# Blue, green, red. The two inks can be told apart by colour-blind readers.
INLIER, OTHER, TEXT = (0, 140, 255), (178, 114, 0), (0, 0, 0)
_BLANK = 235
_MARGIN, _HEADING = 16, 44
_MIN_WIDTH = 320


def draw_inliers(
    path: PathLike,
    features: Sequence[Features],
    verdict: Verdict,
    photos: Sequence[Grey | None] = (None, None),
) -> None:
    """Write a PNG of the query and the reference. Without its photo, a picture is a blank frame."""
    scales = [SIDE / max(*side.size, 1) for side in features]
    frames = list(map(_frame, features, scales, photos))
    lefts = _MARGIN, 2 * _MARGIN + frames[0].shape[1]
    width = max(_MIN_WIDTH, lefts[1] + frames[1].shape[1] + _MARGIN)
    canvas = np.full((_HEADING + max(map(len, frames)) + _MARGIN, width, 3), 255, np.uint8)

    points = []
    for side, scale, frame, left in zip(features, scales, frames, lefts, strict=True):
        canvas[_HEADING : _HEADING + len(frame), left : left + frame.shape[1]] = frame[..., None]
        points.append(
            np.rint(side.keypoints[:, :2] * scale + (left, _HEADING)).astype(int).tolist()
        )
        for point in points[-1]:
            cv2.circle(canvas, point, 2, OTHER, cv2.FILLED, cv2.LINE_AA)
    for ours, theirs in verdict.pairs:
        ends = points[0][ours], points[1][theirs]
        cv2.line(canvas, ends[0], ends[1], INLIER, 1, cv2.LINE_AA)
        for point in ends:
            cv2.circle(canvas, point, 4, INLIER, cv2.FILLED, cv2.LINE_AA)
    cv2.putText(
        canvas, str(verdict), (_MARGIN, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.7, TEXT, 1, cv2.LINE_AA
    )
    write_picture(path, cv2.imencode(".png", canvas)[1].tobytes())


def _frame(features: Features, scale: float, photo: Grey | None) -> Grey:
    width, height = (max(1, round(length * scale)) for length in features.size)
    if photo is None:
        return np.full((height, width), _BLANK, np.uint8)
    if not np.allclose(np.multiply(photo.shape, SIDE / max(photo.shape)), (height, width), atol=8):
        raise InputError(
            f"a photo of {photo.shape[1]} x {photo.shape[0]} pixels is not the picture of "
            f"{features.size[0]} x {features.size[1]} that these features come from"
        )
    return np.asarray(cv2.resize(photo, (width, height)), np.uint8)
