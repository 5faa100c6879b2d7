"""What any picture allows the extractor's values to be, as lemmas for the analysis of its code.

The analysis follows ranges, and so forgets how values depend on each other. Each lemma restores one
such fact. Most are rows of the specification's table of widths, which gives their reasons too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rcfc.toolkit import MAX_PIXELS
from rcfc_conformance.profiles.picture_encoder.equivalents import EQUIVALENTS
from rcfc_conformance.specification.abstract import BYTE, Items
from rcfc_conformance.specification.spans import Span

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis

_WHITE = 255 << 6
_SIDE = 640
_POSITION = Span(16, 20_432)
_VOTES = (1 << 28) - 1
_CELL_WEIGHTS = 253

# Apart from rounding, a difference and its derivatives are linear filters of an earlier level, so
# none exceeds white times the sum of its positive weights. The tests compute those sums.
FINEST_DIFFERENCE = 13_700
DIFFERENCE = 5_800
CURVATURE = 5_500
TWIST = 11_100
_SHARPNESS = 3 * DIFFERENCE + FINEST_DIFFERENCE


def explore(analysis: Analysis) -> None:
    analysis.assume(_REDUCTION | _PYRAMID | _CANDIDATES | _PATCHES | _DESCRIPTORS)
    for equivalent in EQUIVALENTS:
        analysis.excuse(equivalent.reason, equivalent.applies)
    side = Span(1, MAX_PIXELS)
    for pixel in (BYTE, Items(BYTE, 3)):
        analysis.call("extract", Items(Items(pixel, side), side))


# The long sums, as the analysis prints them.
_AREA = "sum((tall * wide * grey[y][x] for y, tall in rows for x, wide in columns))"
_BLUR = (
    "sum(((line[max(place - n, 0)] + line[min(place + n, last)]) * tap >> 9 "
    "for n, tap in enumerate(taps)))"
)
_BIN = "sum((max(min((gx * c + gy * s for c, s in flanks)), 0) for gx, gy in gradients))"
_CELL = "sum((weight * value for weight, value in zip(weights, values)))"

_REDUCTION = {
    # No side is longer than `longer`, and the weights of an area add up to width × height.
    "mean_of_area: width * height": Span(1, MAX_PIXELS),
    "mean_of_area: tall * wide": Span(1, _SIDE * _SIDE),
    f"mean_of_area: {_AREA}": Span(0, 255 * MAX_PIXELS),
    # There are `count` new pixels. Each old one under one is in the picture, and shares a unit.
    "overlaps: len(range(0, side * count, side))": Span(1, _SIDE),
    "overlaps: start // count": Span(0, MAX_PIXELS - 1),
    "overlaps: (start + side - 1) // count": Span(0, MAX_PIXELS - 1),
    "overlaps: min((old + 1) * count, start + side) - max(old * count, start)": Span(1, _SIDE),
}
_PYRAMID = {
    # A blur never exceeds its largest input, and a side of 640 can be halved five times.
    f"blur_line: {_BLUR}": Span(0, _WHITE),
    "find_candidates: len(pyramid)": Span(0, 6),
    "find_candidates: len(levels)": Span(6, 6),
    # No picture is empty.
    "blur_line: len(line) - 1": Span(0, _SIDE - 1),
    **{
        f"{function}: {side} - 1": Span(0, _SIDE - 1)
        for function in ("find_extrema", "interpolate")
        for side in ("width", "height")
    },
}
_CANDIDATES = {
    # The peak is above the values before it, and not below those after it.
    **{f"curvatures: cube[{n}]": Span(-DIFFERENCE, DIFFERENCE) for n in range(9, 18)},
    "curvatures: cube[13]": Span(81, DIFFERENCE),
    "curvatures: 2 * cube[13] - cube[12] - cube[14]": Span(1, CURVATURE),
    "curvatures: 2 * cube[13] - cube[10] - cube[16]": Span(1, CURVATURE),
    "curvatures: 2 * cube[13] - cube[12]": Span(1, 3 * DIFFERENCE),
    "curvatures: 2 * cube[13] - cube[10]": Span(1, 3 * DIFFERENCE),
    "curvatures: cube[9] - cube[11] - cube[15] + cube[17]": Span(-TWIST, TWIST),
    "measure_candidate: cube[13]": Span(81, DIFFERENCE),
    "measure_candidate: 2 * peak - cube[4]": Span(1, _SHARPNESS),
    "measure_candidate: 2 * peak - cube[4] - cube[22]": Span(1, _SHARPNESS),
    **{
        f"{place}: {expression}": Span(1, most)
        for place, most in (
            *((f"measure_candidate/vertex{copy}", _SHARPNESS) for copy in ("", "-2", "-3")),
            ("find_angles/vertex", 2 * _VOTES),
        )
        for expression in ("peak - before", "2 * peak - before", "2 * peak - before - after")
    },
    **{
        f"{place}/divide_rounding: (x + (divisor >> 1)) // divisor": span
        for place, span in (
            ("reduced_size", Span(0, _SIDE)),
            ("mean_of_area", BYTE),
            *((f"measure_candidate/vertex{copy}", Span(0, 32)) for copy in ("", "-2", "-3")),
            ("find_angles/vertex", Span(0, 32)),
        )
    },
    # Only a round extremum is measured, and 4 · xx · yy ≤ (xx + yy)².
    "measure_candidate/curvatures: 16 * xx * yy - xy * xy": Span(1, 16 * CURVATURE**2),
    "measure_candidate: (determinant << 6) // trace_squared": Span(48, 256),
    # A candidate lies inside the picture.
    "measure_candidate: 32 * column + vertex(cube[12], peak, cube[14]) << octave": _POSITION,
    "measure_candidate: 32 * row + vertex(cube[10], peak, cube[16]) << octave": _POSITION,
    "off_centre: abs(16 * position - 256 * (side - 1)) // side": BYTE,
    # `whole` is the place of the top bit.
    "rough_log: x << 8 >> whole": Span(256, 511),
    "find_angles: highest - value": Span(0, _VOTES // 5),
    "find_angles: (highest - value << 8) // highest": Span(0, 256 // 5),
}
_STEP = 3 * 5776 * 1024 >> 7
_PATCHES = {
    "sine: min(half, 128 - half)": Span(0, 64),
    # In the picture that is read, sigma is at most 5,776.
    "sample_patch: 3 * keypoint['sigma'] * cosine(angle) >> 7 + octave": Span(-_STEP, _STEP),
    "sample_patch: 3 * keypoint['sigma'] * sine(angle) >> 7 + octave": Span(-_STEP, _STEP),
    "between: first + ((second - first) * (position & 32767) >> 15)": Span(0, _WHITE),
    # These are reached only where the sample is inside, and where there is room.
    "interpolate: column + 1": Span(1, _SIDE - 1),
    "interpolate: row + 1": Span(1, _SIDE - 1),
    "weighted_gradients: room * room": Span(1, 625),
    "count_votes: len(gradients)": Span(0, 69),
    # A projection is no longer than its gradient, times the length of a flank.
    "count_votes: gx * c + gy * s": Span(-1025 * 14_089, 1025 * 14_089),
    f"count_votes: {_BIN}": Span(0, _VOTES),
}
_DESCRIPTORS = {
    # |along| + |up| is twice the difference of two samples.
    "split_gradient: along - abs(up)": Span(-2 * _WHITE, 2 * _WHITE),
    f"pool/pool_line: {_CELL}": Span(0, 2 * _WHITE * _CELL_WEIGHTS**2),
    f"pool/pool_line-2: {_CELL}": Span(0, 2 * _WHITE * _CELL_WEIGHTS),
    "normalise: len(sums)": Span(128, 128),
    "normalise: (value >> 8) * (181 if m & 1 else 128)": Span(0, (1 << 30) - 1),
    # `narrow` leaves at most the bits that it is asked to, and no value exceeds the length.
    "narrow: value >> shift": Span(0, 4095),
    "normalise: value * factor": Span(0, 1 << 25),
}
