"""Every table of spec/extractor-example.md, and the extractor's constants, against its code."""

import math
import re

from tests.spec.oracle import pages, spec


def pixel(x, y):
    is_yellow = 5 <= x <= 9 and 4 <= y <= 8 and x + y <= 15
    return (250, 200, 40) if is_yellow else (20, 30, 60 + 8 * x)


def test_the_worked_example():
    grey = spec.to_grey([[pixel(x, y) for x in range(14)] for y in range(12)])
    base = spec.base_picture(grey)
    pyramid = spec.build_pyramid(base)
    *_, cube = spec.find_extrema(spec.subtract_levels(pyramid[0]))[2]
    candidates = spec.find_candidates(pyramid)
    ranked = spec.rank_candidates(candidates, 14, 12)
    histograms = [spec.angle_histogram(one, pyramid) for one in ranked]
    keypoints = spec.rank_keypoints(ranked, histograms)
    patch = spec.descriptor_patch(keypoints[0], base, pyramid)
    descriptor = spec.describe(keypoints[0], base, pyramid)

    rows = re.findall(r"^\| PIC-\d+ \|.*\| ([\d ]+) \|$", pages()["extractor-example.md"], re.M)
    assert [list(map(int, row.split())) for row in rows] == [
        grey[6],
        spec.blur_line([row[5] << 6 for row in grey], (118, 121, 16, 1)),
        base[6],
        [level[6][7] for level in pyramid[0]],
        *(cube[start : start + 9] for start in (0, 9, 18)),
        *(list(one.values()) for one in candidates),
        [one["cost"] for one in ranked],
        histograms[0][:8],
        [value for peak in spec.find_angles(histograms[0]) for value in peak],
        [one["angle"] for one in keypoints],
        [one["cost"] for one in keypoints],
        [patch[place] for place in [(0, 0), (1, 0), (0, 1), (1, 1)]],
        spec.split_gradient(patch, 0, 0),
        spec.pool(patch)[40:48],
        *(descriptor[start : start + 32] for start in range(0, 128, 32)),
    ]


def test_the_tables_are_what_the_argument_on_widths_takes_them_to_be():
    assert {sum(taps) for taps in spec.LEVEL_TAPS} == {256}
    assert max(sum(weights) for _, weights in spec.CELLS) == 253
    for angle in range(-64, 320):
        assert spec.sine(angle) == round(1024 * math.sin(angle * math.pi / 128))
