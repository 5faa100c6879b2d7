import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rcfc
from tests.spec.oracle import spec
from tests.strategies import shapes, signatures


@given(shapes.flatmap(signatures))
def test_round_trip(signature):
    data = bytes(signature)
    assert data == spec.write_stream(signature.matrix.tolist())
    decoded = rcfc.decode(bytearray(data), signature.k, signature.d)
    assert decoded == signature == pickle.loads(pickle.dumps(signature))
    assert np.array_equal(np.unpackbits(decoded.words, axis=1), signature.bits)


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from([0, 0, 0, 1, 3, 128, 255]), max_size=9).map(bytes) | st.binary(),
    st.sampled_from([(8, 8), (8, 16), (16, 24)]),
)
def test_any_bytes_decode_canonically_or_fail_as_the_spec_says(data, shape):
    try:
        expected = spec.read_stream(data, *shape)
    except spec.StreamError as error:
        with pytest.raises(rcfc.StreamError) as caught:
            rcfc.decode(data, *shape)
        assert (caught.value.code, caught.value.bit_offset) == error.args
    else:
        matrix = rcfc.decode(data, *shape).matrix
        assert matrix.tolist() == expected
        assert bytes(rcfc.Signature.from_matrix(matrix)) == data


def test_zero_bytes_across_two_words_are_valid():
    assert rcfc.decode(bytes.fromhex("c001000001"), 8, 16).gaussians.tolist() == [0, 1]


def test_a_stream_error_survives_pickling_and_is_no_callers_mistake():
    with pytest.raises(rcfc.StreamError) as caught:
        rcfc.decode(b"\x80\x00", 8, 8)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, copy.clause, copy.bit_offset) == ("zero-word", "STR-4", 8)
    assert not isinstance(copy, rcfc.InputError)


@pytest.mark.parametrize(
    "arguments",
    [(b"", 0, 8), (b"", 12, 8), (b"", 2056, 8), (b"", 8, 136), ("00", 8, 8), (16, 128, 32)],
)
def test_a_callers_mistake_is_an_input_error(arguments):
    with pytest.raises(rcfc.InputError):
        rcfc.decode(*arguments)
