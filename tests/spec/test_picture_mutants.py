"""The published pictures kill the extractor's mutants, but for the harmless and the recorded."""

import itertools
import random

import numpy as np
import pytest

from rcfc_conformance.profiles.picture_encoder import PROFILE, bounds, stages
from rcfc_conformance.profiles.picture_encoder.equivalents import EQUIVALENTS
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.faults import ROUND_SHIFT, STORED, SUM, VALUE
from tests.spec.oracle import spec
from tests.spec.picture_bench import Exam
from tests.spec.picture_mutation import CASES, follow_hints, proof, reasons, record

EXTREMES = [name for name in CASES if name.startswith("extreme-")]


def test_every_mutant_is_harmless_or_killed_or_on_record():
    assert record(follow_hints()) == PROFILE.standing_search()


def test_the_quick_bench_gives_the_verdicts_of_the_plain_one():
    case, bench = CASES["size-13x17"], Bench()
    exam = Exam(case)
    mutants = random.Random(1).sample(exam.triggered(list(reasons())), 100)
    verdicts = [exam.kills(mutant) for mutant in mutants]
    assert verdicts == [bench.kills(case, mutant) for mutant in mutants]
    assert set(verdicts) == {False, True}


def test_no_case_goes_beyond_a_proved_range():
    analysis = proof().analysis
    assert not analysis.unused_lemmas
    sites = {site for site in analysis.ranges if site.kind in (VALUE, SUM, STORED, ROUND_SHIFT)}
    for name in [*EXTREMES, "colour-saturated", "side-45", "size-641x12"]:
        for site, seen in Exam(CASES[name]).ranges(sites).items():
            for ours, proved in zip(seen, analysis.ranges[site], strict=True):
                assert ours.is_empty or ours.within(proved), (name, site.id)


def test_every_equivalent_exists_and_none_dies():
    excused = {each: [m for m in reasons() if each.applies(m)] for each in EQUIVALENTS}
    assert [each.places for each, mutants in excused.items() if not mutants] == []
    for name in ("side-12", "extreme-negative-9", "extreme-histogram"):
        exam = Exam(CASES[name])
        triggered = exam.triggered(list(itertools.chain(*excused.values())))
        assert [mutant.id for mutant in triggered if exam.kills(mutant)] == []


def blur_matrix(taps, size):
    matrix, places = np.zeros((size, size)), np.arange(size)
    for distance, tap in enumerate(taps):
        for side in (-distance, distance):
            np.add.at(matrix, (places, (places + side).clip(0, size - 1)), tap / 512)
    return matrix


def responses(difference, weights):
    """For the two levels of a difference, every 1-D filter that these weights make of an earlier
    level. Longer lines only repeat these, and the second half of a line mirrors the first."""
    pairs = []
    for size in range(12, 30):
        first = blur_matrix(spec.LEVEL_TAPS[difference - 1], size) if difference else np.eye(size)
        levels = np.stack([first, blur_matrix(spec.LEVEL_TAPS[difference], size) @ first])
        for place in range(1, (size + 1) // 2):
            filters = np.einsum("n,lnx->lx", weights, levels[:, place - 1 : place + 2])
            pairs.append(np.pad(filters, ((0, 0), (0, 29 - size))))
    return np.unique(np.round(pairs, 12), axis=0)


@pytest.mark.parametrize(
    ("bound", "differences", "down", "across"),
    [
        (bounds.FINEST_DIFFERENCE, [0], (0, 1, 0), (0, 1, 0)),
        (bounds.DIFFERENCE, [1, 2, 3, 4], (0, 1, 0), (0, 1, 0)),
        (bounds.CURVATURE, [1, 2, 3], (0, 1, 0), (-1, 2, -1)),
        (bounds.TWIST, [1, 2, 3], (-1, 0, 1), (-1, 0, 1)),
    ],
)
def test_no_picture_can_exceed_the_bounds_on_differences(bound, differences, down, across):
    for difference in differences:
        rows, columns = responses(difference, down), responses(difference, across)
        most = max(
            np.einsum("l,ly,clx->cyx", [-1, 1], row, columns).clip(0).sum(axis=(1, 2)).max()
            for row in rows
        )
        # Each product of two blurs, in both directions, is rounded down by less than 1.
        rounding = 2 * sum(map(len, spec.LEVEL_TAPS[max(difference - 1, 0) : difference + 1]))
        assert 255 * 64 * most + rounding * np.abs(np.outer(down, across)).sum() <= bound


def test_the_cases_reach_the_top_bit_of_the_stages():
    """Where a width of the specification is wider, it has room that no picture was found to use."""
    found = [stages.compute(samples_of(case.input)) for case in CASES.values()]

    def ends(stage, field=slice(None)):
        values = np.concatenate(
            [one[stage][..., field].ravel() for one in found if one[stage].size]
        )
        return int(values.min()), int(values.max())

    assert (
        ends("grey") == ends("reduced") == ends("descriptors") == ends("keypoints", 3) == (0, 255)
    )
    # A blur never lowers its result when a sample rises, so white gives the greatest.
    white = stages.compute(np.full((12, 12), 255, np.uint8))
    for stage in ("base", "pyramid"):
        assert ends(stage) == (0, white[stage].max())
    assert ends("candidates", 0) == (0, 5)
    assert ends("candidates", 5)[0] == 81
    assert ends("candidates", 7) == (48, 256)
    for field, bits in ((0, 15), (1, 15), (2, 17)):
        assert ends("keypoints", field)[1].bit_length() == bits
    assert ends("histograms")[1].bit_length() >= 25
    assert ends("ranked", 9)[1].bit_length() >= 17
    assert max(len(one["candidates"]) for one in found) > 10_000
