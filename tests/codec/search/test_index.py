import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcfc
from rcfc.search import best
from rcfc.search.blocks import BLOCK_SIZE
from tests.codec.search.samples import assert_brute_force, mixed_streams, random_streams


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def filled(references, k=128, d=32):
    index = rcfc.Index(k=k, d=d)
    index.add(references)
    return index


@pytest.mark.parametrize(("k", "d"), [(128, 32), (8, 8), (40, 24), (512, 32), (16, 128)])
@pytest.mark.parametrize("weighted", [False, True])
def test_ranks_as_brute_force(rng, k, d, weighted):
    references = mixed_streams(rng, 200, k, d)
    opposite = rcfc.Signature.from_matrix(np.ones((k, d), np.uint8)), np.eye(1, d).repeat(k, 0)
    references += [bytes(opposite[0]), bytes(rcfc.Signature.from_matrix(opposite[1] > 0))]
    weights = [1024, *rng.integers(-1024, 1025, d).tolist()] if weighted else None
    index = filled(references, k, d)
    queries = [bytes(k // 8), *references[-2:], *mixed_streams(rng, 4, k, d)]
    assert_brute_force(index, references, queries, 1000, weights)
    assert_brute_force(index, references, queries[2:3], 17, weights)


def test_ranks_real_photos_with_the_models_weights(model, eval_features):
    pictures = list(eval_features.values())[:300]
    references = [rcfc.encode(p.descriptors, model, 436) for p in pictures]
    queries = [rcfc.encode(p.descriptors, model, 256) for p in pictures[::60]]
    for weights in (None, model.weights):
        assert_brute_force(filled(references), references, queries, 50, weights)


def test_largest_sums_do_not_overflow():
    full = bytes(rcfc.Signature.from_matrix(np.ones((2048, 128), np.uint8)))
    references = [full[:256] + b"\x01" * (len(full) - 256), full]
    for weights in (None, [1024] + [-1024] * 128):
        assert_brute_force(filled(references, 2048, 128), references, [full] * 3, 2, weights)


def test_true_ties_at_different_rates_go_to_the_earlier():
    # 8 / √2 = 24 / √18, which the textbook formula splits.
    def stream(rows, shared):
        matrix = np.zeros((40, 8), np.uint8)
        matrix[:shared] = matrix[40 - rows + shared :] = 1
        return bytes(rcfc.Signature.from_matrix(matrix))

    references = [stream(18, 3), stream(2, 1)] * 2
    ids, scores = filled(references, 40, 8).search([stream(3, 3)], 3)
    assert ids.tolist() == [[0, 1, 2]]
    assert len(set(scores[0])) == 1


@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_ties_across_blocks_and_threads(rng, jobs):
    pool = mixed_streams(rng, 150, 128, 32)
    references = [pool[i] for i in rng.integers(150, size=2 * BLOCK_SIZE + 70)]
    queries = random_streams(rng, 3, 128, 32, 105)
    assert_brute_force(filled(references), references, queries, 1500, jobs=jobs)


def test_many_queries_keep_their_rows(rng):
    references = random_streams(rng, 700, 128, 32, 105)
    ids, scores = filled(references).search(references, top=1, jobs=3)
    assert ids.ravel().tolist() == list(range(700))
    assert (scores == 1).all()


def test_nothing_to_search(rng):
    streams = mixed_streams(rng, 3, 128, 32)
    assert_brute_force(rcfc.Index(), [], streams, 5)
    assert_brute_force(filled(streams), streams, [], 5)
    assert_brute_force(filled(streams), streams, streams, 0)


def test_adding_in_pieces_with_and_without_names(rng):
    references = mixed_streams(rng, 300, 128, 32)
    index = rcfc.Index()
    assert index.add(references[:1], ["é\n\udcff"]) == range(1)
    assert index.add([]) == range(1, 1)
    assert index.add(map(rcfc.decode, references[1:70])) == range(1, 70)
    index.add(map(bytearray, references[70:]), map(str, range(70, 300)))
    assert [index.name(i) for i in (0, 1, 69, 70, 299)] == ["é\n\udcff", "", "", "70", "299"]
    assert_brute_force(index, references, references[:4], 300)


def test_an_invalid_stream_adds_nothing(rng):
    references = random_streams(rng, 2000, 128, 32, 105)
    index = filled(references[:10])
    with pytest.raises(rcfc.StreamError, match=r"stream 1500: .*truncated-words"):
        index.add([*references[500:], references[0][:-1]])
    with pytest.raises(rcfc.StreamError, match=r"b: .*zero-word"):
        index.add([references[40], references[0][:-4] + bytes(4)], ["a", "b"])
    index.add([bytes(16)])
    assert_brute_force(index, [*references[:10], bytes(16)], references[39:42], 50)


@given(st.lists(st.sampled_from([0, 0, 1, 3, 128]), max_size=8).map(bytes))
def test_accepts_exactly_what_decode_accepts(data):
    def verdict(function):
        try:
            function()
        except rcfc.StreamError as error:
            return error.code, error.bit_offset

    streams = [b"\x01\x00\x01", data, b"\x00"]
    assert verdict(lambda: filled(streams, 8, 16)) == verdict(lambda: rcfc.decode(data, 8, 16))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.add(bytes(16)), "put one in a list"),
        (lambda index: index.search(bytes(16)), "put one in a list"),
        (lambda index: index.add(["a.rcfc"]), "bytes, not str"),
        (lambda index: index.add([bytes(16)], ["a", "b"]), "1 streams but 2 names"),
        (lambda index: index.add([bytes(16)], ["a\0"]), "NUL"),
        (lambda index: index.add([bytes(16)], [1]), "strings"),
        (lambda index: index.add([rcfc.decode(bytes(16), 128, 64)]), "d=64"),
        (lambda index: index.search([], -1), "0 or more"),
        (lambda index: index.search([], 1, [1, 2]), "33 whole numbers"),
        (lambda index: index.name(-1), "no reference"),
        (lambda _: rcfc.Index(128), "Model"),
        (lambda _: rcfc.Index(k=12), "multiple of 8"),
    ],
)
def test_a_callers_mistake(call, message):
    with pytest.raises(rcfc.InputError, match=message):
        call(rcfc.Index())


@pytest.mark.parametrize("step", [1, 7, 64, 300])
def test_growing_in_steps_keeps_the_blocks_few(rng, step):
    references, index = mixed_streams(rng, 900, 40, 24), rcfc.Index(k=40, d=24)
    for start in range(0, 900, step):
        index.add(references[start : start + step], map(str, range(start, min(start + step, 900))))
        assert len(index.references.blocks) <= len(index).bit_length()
    assert [index.name(i) for i in range(900)] == list(map(str, range(900)))
    assert_brute_force(index, references, references[:5], 900)


@pytest.mark.parametrize("spread", ["even", "ties", "outlier", "powers", "rising"])
def test_the_sort_is_that_of_numpy(rng, spread):
    for size in (1, 2, 24, 25, 26, 300, 2000):
        keys = {
            "even": rng.normal(size=size),
            "ties": rng.integers(-2, 3, size).astype(float),
            "outlier": np.append(rng.integers(40, size=size - 1) / 7, 1e12),
            "powers": 2.0 ** rng.integers(-10, 42, size) * rng.choice([-1, 1, 1 + 2**-50], size),
            "rising": np.arange(size, dtype=float),
        }[spread]
        for top in {1, size // 3 + 1, size}:
            expected = np.argsort(-keys, kind="stable")[:top]
            assert np.array_equal(best._best_first(keys, size, top)[:top], expected)


def test_a_shard_may_have_fewer_references_than_are_wanted(rng):
    pool = random_streams(rng, 50, 128, 32, 105)
    references = [pool[i] for i in rng.integers(50, size=BLOCK_SIZE + 3)]
    assert_brute_force(filled(references), references, pool[:3], 200, jobs=2)


def test_an_invalid_query_is_named(rng):
    streams = random_streams(rng, 2, 128, 32, 60)
    with pytest.raises(rcfc.StreamError, match=r"query 1: .*trailing-bytes"):
        filled(streams).search([streams[0], streams[1] + b"\1"])
