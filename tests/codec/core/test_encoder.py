import os
import platform
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rcfc
from rcfc.models import SHIPPED
from rcfc.models.floats import dequantise
from tests.spec.oracle import spec, tables_of
from tests.strategies import descriptor_sets, generators, models


def assert_equals_the_spec(descriptors, model, budget):
    tables, trace = tables_of(model), rcfc.trace(descriptors, model, budget)
    rows = descriptors.tolist()
    assert trace.preprocessed.tolist() == [spec.preprocess(row, tables) for row in rows]
    assert trace.projected.tolist() == [
        spec.project(r, tables) for r in trace.preprocessed.tolist()
    ]
    assert trace.posteriors.tolist() == [
        spec.posteriors(y, tables) for y in trace.projected.tolist()
    ]
    assert trace.gradients.tolist() == spec.sum_gradients(rows, tables)
    assert trace.keys.tolist() == spec.selection_keys(trace.gradients.tolist(), tables)
    assert rcfc.encode(descriptors, model, budget) == spec.encode(rows, tables, budget)


@settings(max_examples=150)
@given(descriptor_sets(), models(), st.none() | st.integers(2, 40))
def test_equals_the_spec_on_any_valid_model(descriptors, model, budget):
    assert_equals_the_spec(descriptors, model, budget)


@pytest.mark.parametrize("name", SHIPPED)
@settings(max_examples=8)
@given(descriptors=descriptor_sets(), extra=st.integers(0, 500))
def test_equals_the_spec_on_shipped_models(name, descriptors, extra):
    model = rcfc.load_model(name)
    assert_equals_the_spec(descriptors, model, model.k // 8 + extra)


@pytest.mark.parametrize("count", [303, 304, 305, 617])
def test_equals_the_spec_across_blocks(toy, count):
    rows = np.random.default_rng(count).integers(0, 128, (count, 128), np.uint8)
    assert_equals_the_spec(rows, toy, 5)


@settings(max_examples=10)
@given(descriptor_sets(most=1).filter(len), models())
def test_the_largest_count_does_not_overflow(descriptor, model):
    once = spec.sum_gradients(descriptor.tolist(), tables_of(model))
    trace = rcfc.trace(np.repeat(descriptor, 65_535, axis=0), model)
    assert trace.gradients.tolist() == [[65_535 * value for value in row] for row in once]
    assert trace.keys.tolist() == spec.selection_keys(trace.gradients.tolist(), tables_of(model))


@given(descriptor_sets(most=400), generators)
def test_order_is_irrelevant(model, descriptors, rng):
    shuffled = rng.permutation(descriptors)
    assert rcfc.encode(shuffled, model, 256) == rcfc.encode(descriptors, model, 256)


@given(descriptor_sets(most=30), st.integers(16, 600), st.integers(0, 300))
def test_a_smaller_budget_selects_a_subset(model, descriptors, budget, more):
    small, large = (
        rcfc.decode(rcfc.encode(descriptors, model, b)) for b in (budget, budget + more)
    )
    assert len(bytes(small)) <= budget
    assert np.array_equal(small.bits, large.matrix[small.gaussians])


def test_table_one(model, sample_photos):
    descriptors = rcfc.extract(sample_photos / "astronaut.png").descriptors
    assert list(model.point_bytes.values()) == [256, 276, 296, 336, 376, 436]
    counts = [
        len(rcfc.decode(rcfc.encode(descriptors, model, b))) for b in (16, 19, 256, 436, None)
    ]
    candidates = (rcfc.trace(descriptors, model).gradients > 0).any(axis=1).sum()
    assert counts == [0, 0, 60, 105, candidates]
    assert len(model.sections["SIGN"]) <= 26_000


@pytest.mark.parametrize("nothing", [[], np.empty((0, 128), np.uint8), np.empty((0, 128))])
def test_no_descriptors_give_the_empty_signature(model, nothing):
    assert rcfc.encode(nothing, model) == bytes(16)


@pytest.mark.parametrize(
    ("descriptors", "budget", "cause"),
    [
        (np.zeros((1, 128)), 15, "less than the 16 of the mask"),
        (np.zeros((1, 128)), 256.5, "whole number"),
        (np.zeros((65_536, 128), np.uint8), None, "over the limit"),
        (np.zeros((128, 300)), None, "transposed"),
        (np.full((1, 128), 256), None, "outside 0 to 255"),
        (np.full((1, 128), -1, np.int8), None, "view the array as uint8"),
        (np.full((1, 128), 1.5), None, "whole numbers"),
        (np.full((1, 128), np.nan), None, "NaN"),
        (np.full((1, 128), 128**-0.5), None, "unit-length"),
        ([[0] * 128, [0] * 64], None, "mixed dimensions"),
        ("photo.jpg", None, "array of numbers"),
    ],
)
def test_a_callers_mistake_is_named(model, descriptors, budget, cause):
    with pytest.raises(rcfc.InputError, match=cause):
        rcfc.encode(descriptors, model, budget)


def test_working_memory_is_bounded(model):
    rows = np.random.default_rng(0).integers(0, 90, (30_000, 128), np.uint8)
    rcfc.encode(rows[:8], model)
    tracemalloc.start()
    rcfc.encode(rows, model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


_DIGEST = """
import hashlib, numpy as np, rcfc
rows = np.random.default_rng(1).exponential(28, (320, 128)).clip(0, 255).astype(np.uint8)
rows[:2] = [[0], [255]]
for name in ("k128d32", "toy"):
    trace = rcfc.trace(rows, rcfc.load_model(name), 200)
    print(hashlib.sha256(trace.gradients.tobytes() + trace.keys.tobytes() + trace.stream).digest())
"""
_PROCESSORS = ["generic", "haswell"] if platform.machine() == "x86_64" else ["generic"]


@pytest.mark.parametrize(
    "environment",
    [
        {"NUMBA_DISABLE_JIT": "1"},
        *({"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": ""} for name in _PROCESSORS),
    ],
    ids=str,
)
def test_the_same_bits_however_they_are_computed(environment, capsys):
    exec(_DIGEST, {})
    command = [sys.executable, "-W", "error", "-c", _DIGEST]
    other = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert other.stdout == capsys.readouterr().out, other.stderr


@pytest.mark.parametrize("budget", [256, 436])
def test_signs_agree_with_floating_point(model, eval_features, budget):
    floats, differing, total = dequantise(model), 0, 0
    for features in eval_features.values():
        signature = rcfc.decode(rcfc.encode(features.descriptors, model, budget))
        signs = floats.fisher_vector(features.descriptors)[signature.gaussians] > 0
        differing += np.count_nonzero(signs != signature.bits)
        total += signs.size
    print(f"{differing} of {total} signs differ")
    assert total > 1_000_000
    assert differing <= total / 10_000
