from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcfc
from tests.spec.oracle import spec
from tests.strategies import signature_pairs


@given(signature_pairs, st.none() | st.integers(0, 140), st.none() | st.integers(16, 600))
def test_equals_the_spec(pair, corrections, budget):
    original, predicted = pair
    matrices = original.matrix.tolist(), predicted.matrix.tolist()
    data = rcfc.encode_residual(original, predicted, corrections, budget=budget)
    assert data == spec.make_residual(*matrices, original.d, corrections, budget)
    corrected = bytes(rcfc.apply_residual(predicted, data))
    assert corrected == spec.apply_residual(matrices[1], data, original.d)


@given(signature_pairs)
def test_each_correction_helps_and_all_are_lossless(pair):
    original, predicted = pair
    differing = np.count_nonzero((original.matrix ^ predicted.matrix).any(axis=1))
    distances = []
    for count in range(differing + 2):
        data = rcfc.encode_residual(original, predicted, count)
        assert 8 * len(data) == original.k + original.d * min(count, differing)
        distances.append(np.sum(rcfc.apply_residual(predicted, data).matrix ^ original.matrix))
    assert all(later < earlier for earlier, later in pairwise(distances[:-1]))
    assert distances[-2:] == [0, 0]
    assert rcfc.apply_residual(predicted, rcfc.encode_residual(original, predicted)) == original


def test_bad_input():
    empty = rcfc.decode(b"\0", 8, 8)
    with pytest.raises(rcfc.InputError, match="negative"):
        rcfc.encode_residual(empty, empty, -1)
    with pytest.raises(rcfc.StreamError, match="zero-word"):
        rcfc.apply_residual(empty, b"\x80\0")
