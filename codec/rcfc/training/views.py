"""Synthetic second views of a photo, with the keypoints that correspond.

They show training how a descriptor changes when the same thing is photographed again.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from rcfc.models.floats import Floats


def other_view(
    grey: NDArray[np.uint8], rng: np.random.Generator
) -> tuple[NDArray[np.uint8], Floats]:
    """Return the picture from another viewpoint and in other light, and the homography to it."""
    size = grey.shape[1], grey.shape[0]
    homography = _random_homography(size, rng)
    warped = cv2.warpPerspective(
        grey, homography, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    blurred = cv2.GaussianBlur(warped.astype(np.float32) / 255, (0, 0), rng.uniform(0.2, 1.1))
    gamma = 2 ** rng.uniform(-0.7, 0.7)
    light = cv2.resize(rng.uniform(0.6, 1.15, (4, 4)), size, interpolation=cv2.INTER_CUBIC)
    noise = rng.normal(0, rng.uniform(1, 4), grey.shape)
    return np.clip(255 * light * blurred**gamma + noise, 0, 255).astype(np.uint8), homography


def corresponding(
    keypoints: NDArray[np.float32], others: NDArray[np.float32], homography: Floats
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row numbers of the pairs that agree in place, size and angle after warping."""
    places = keypoints[:, 0] + 1j * keypoints[:, 1]
    radii = keypoints[:, 2] * np.exp(1j * np.radians(keypoints[:, 3]))
    centres = _warp(places, homography)
    along = _warp(places + radii, homography) - centres
    across = _warp(places + 1j * radii, homography) - centres
    sizes = np.sqrt(np.abs((along.conj() * across).imag))
    # An angle is that of a gradient, so it stays at a right angle to the warped edge.
    angles = np.degrees(np.angle(across / 1j))

    distances = np.abs(centres[:, None] - (others[:, 0] + 1j * others[:, 1]))
    first, second = np.nonzero(distances < 0.6 * sizes[:, None])
    same_size = np.abs(np.log2(sizes[first] / others[second, 2])) < 0.5
    same_angle = np.abs((angles[first] - others[second, 3] + 180) % 360 - 180) < 25
    return first[same_size & same_angle], second[same_size & same_angle]


def _random_homography(size: tuple[int, int], rng: np.random.Generator) -> Floats:
    """Any rotation, a zoom of up to √2, a slant of up to 48°, a shift and some perspective."""
    corners = np.array([0, size[0], complex(*size), 1j * size[1]])
    centre = corners.mean()
    turn, slant_axis = np.exp(2j * np.pi * rng.random(2))
    offsets = corners - centre
    offsets += rng.uniform(0, 0.2) * slant_axis * offsets.conj()
    shift = rng.normal(0, 0.1, 2) + rng.normal(0, 0.035, (4, 2))
    moved = centre + offsets * turn * 2 ** rng.uniform(-0.5, 0.5) + min(size) * shift @ [1, 1j]
    before, after = (np.column_stack([z.real, z.imag]).astype(np.float32) for z in (corners, moved))
    return np.asarray(cv2.getPerspectiveTransform(before, after), np.float64)


def _warp(places: NDArray[np.inexact], homography: Floats) -> NDArray[np.complex128]:
    x, y, w = homography @ np.stack([places.real, places.imag, np.ones(len(places))])
    return np.asarray((x + 1j * y) / w)
