from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_curve

from rcfc import InputError, Score
from rcfc.evaluation.metrics import (
    Ranking,
    average_precision,
    measure,
    rank,
    recall_at,
    true_positive_rate,
)
from rcfc.inputs.manifest import Manifest


def manifest(groups, queries, references):
    files = tuple(Path(str(number)) for number in range(len(groups)))
    return Manifest(Path("set.csv"), files, tuple(groups), tuple(queries), tuple(references))


def test_precision_and_recall():
    hits = [False, True, False, False, True]
    assert average_precision(hits) == pytest.approx((1 / 2 + 2 / 5) / 2)
    assert [recall_at(hits, n) for n in (1, 2, 4, 5, 500)] == [0, 0.5, 0.5, 1, 1]


def test_ties_go_to_the_earlier_reference():
    assert rank([0.5, 2, 0.5, 2, -1]).ids.tolist() == [1, 3, 0, 2, 4]
    # 1 / √2 and 3 / √18 are equal, and differ in floating point.
    tied = [Score(1, 1, 2, 8), Score(3, 1, 18, 8)]
    for scores in tied, tied[::-1]:
        assert rank([Score(0, 1, 0, 8), *scores]).ids.tolist() == [1, 2, 0]


def test_at_most_one_percent_of_the_negatives_pass():
    assert true_positive_rate([197, 197.5, 198, 500], np.arange(200)) == 0.75
    assert true_positive_rate([197, 197.5, 198, 500], np.arange(199)) == 0.75
    assert true_positive_rate([98, 99], np.arange(99)) == 0.5
    assert true_positive_rate([0, 0], np.zeros(500)) == 0


def test_a_small_set_by_hand():
    #         both  both  ref  ref  ref  query with nothing relevant
    groups = ["a", "a", "a", "", "b", ""]
    scores = [[9, 5, 1, 7, 3], [4, 9, 8, 2, 2], [0, 0, 0, 6, 0]]
    metrics = measure(manifest(groups, [0, 1, 5], range(5)), map(rank, scores), depths=[1, 2])
    assert metrics.map == pytest.approx(100 * ((1 / 2 + 2 / 4) / 2 + 1) / 2)
    assert metrics.recall == {1: 25, 2: 75}
    assert metrics.top4 == (2 + 3) / 2
    assert metrics.tpr == 25


def test_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    groups = np.arange(200) // 4
    relevant = groups[:, None] == groups
    scores = rng.normal(2 * relevant)
    metrics = measure(manifest(groups.astype(str), range(200), range(200)), map(rank, scores))

    others = ~np.eye(200, dtype=bool)
    truth, scores = relevant[others].reshape(200, -1), scores[others].reshape(200, -1)
    false, true, _ = roc_curve(truth.ravel(), scores.ravel(), drop_intermediate=False)
    assert metrics.map == pytest.approx(
        100 * average_precision_score(truth, scores, average="samples")
    )
    assert metrics.tpr == pytest.approx(100 * true[false <= 0.01].max())


def test_no_rate_without_unrelated_pairs():
    assert measure(manifest("aa", [0], [1]), [rank([1.0])]).tpr is None


def test_a_shortlist_is_no_ranking():
    with pytest.raises(InputError, match="each of the 2 references once"):
        measure(manifest("aab", [0], [1, 2]), [Ranking(np.array([0]), np.array([1.0]))])
