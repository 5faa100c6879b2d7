import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcfc
from tests.spec.oracle import spec
from tests.strategies import signature_pairs, signatures


def integers(score):
    return score.numerator, score.query_count, score.reference_count


@given(signature_pairs)
def test_equals_the_spec_and_is_symmetric(pair):
    first, second = pair
    score = rcfc.score(first, second)
    assert integers(score) == spec.score(first.matrix.tolist(), second.matrix.tolist(), first.d)
    assert score == rcfc.score(second, first)
    root = (len(first) * len(second)) ** 0.5
    assert float(score) == pytest.approx(root and score.numerator / first.d / root)
    assert float(rcfc.score(first, first)) == bool(len(first))


@given(signatures((8, 8)), st.lists(signatures((8, 8)), max_size=12))
def test_weighted_scores_order_as_the_spec_says(toy, query, references):
    scores = [rcfc.score(query, reference, toy.weights) for reference in references]
    expected = [
        spec.weighted_score(query.matrix.tolist(), r.matrix.tolist(), toy.weights)
        for r in references
    ]
    assert list(map(integers, scores)) == expected
    assert sorted(range(len(scores)), key=scores.__getitem__, reverse=True) == spec.rank(expected)


def test_true_ties_are_equal_where_a_root_would_split_them():
    first, second = rcfc.Score(1, 1, 2, 8), rcfc.Score(3, 1, 18, 8)
    assert 1 / 2**0.5 != 3 / 18**0.5
    assert first == second
    assert float(first) == float(second)


def test_mistakes_are_named():
    empty = rcfc.decode(b"\0", 8, 8)
    with pytest.raises(rcfc.InputError, match="cannot be compared"):
        rcfc.score(empty, rcfc.decode(b"\0", 8, 16))
    with pytest.raises(rcfc.InputError, match="from decode"):
        rcfc.score(b"\0", empty)
    with pytest.raises(rcfc.InputError, match="9 whole numbers"):
        rcfc.score(empty, empty, [1, 0])
    with pytest.raises(rcfc.InputError, match="none larger"):
        rcfc.score(empty, empty, [1] * 8 + [-2])
