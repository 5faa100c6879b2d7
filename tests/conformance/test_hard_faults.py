"""Encoders with faults that ordinary inputs never show must fail a claim of one model alone.

They are written here by hand, so that the search for mutants is not its own witness. They report
no stages, and only the published cases count, so that no luck of a seed is involved.
"""

import math

import numpy as np
import pytest

import rcfc
import rcfc_conformance
from rcfc.core.signature import capacity, pack
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.vectors.reading import load_vectors

SEARCHES = {s.model: s for s in load_vectors().searches if s.profile == "signature-encoder"}


def running_sums(rows, model, fault):
    distinct, order = np.unique(rows.view("V128").ravel(), return_inverse=True)
    trace = rcfc.trace(distinct.view(np.uint8).reshape(-1, 128), model)
    y, posteriors = trace.projected.astype(np.int64), trace.posteriors.astype(np.int64)
    weighted = posteriors * np.bincount(order, minlength=len(distinct))[:, None]
    sums = weighted.T @ y - weighted.sum(axis=0)[:, None] * model.tables.mean
    if fault == "float64":
        # Only where the terms add up to 2⁵³ can a float64 differ.
        for i in np.flatnonzero(weighted.sum(axis=0) >= 2**33):
            terms = posteriors[:, i, None] * (y - model.tables.mean[i])
            sums[i] = np.cumsum(terms[order].astype(np.float64), axis=0)[-1]
    return sums << 16 >> 16 if fault == "48 bits" else sums


def narrowed(values, width):
    return values >> max(int(values.max()).bit_length() - width, 0)


def encoder(model, fault):
    tables = model.tables
    roots = np.array([[math.isqrt(p << 32) for p in row] for row in tables.precision.tolist()])
    factors = (roots * tables.gain[:, None] + ((fault == "gain") << 23)) >> 24

    def encode(request):
        sums = running_sums(descriptors_of(request), model, fault)
        sizes = narrowed(narrowed(np.abs(sums), 30) * factors, 21)
        squares = (sizes * sizes).sum(axis=1)
        norm = (math.isqrt(4 * int(squares.sum())) + (fault == "norm")) >> 1
        order = np.argsort(squares - 2 * norm * sizes.sum(axis=1), kind="stable")
        bits = sums > 0
        bits[order[bits.any(axis=1)[order]][capacity(request["budget"], model.k, model.d) :]] = 0
        return {"stream": pack(bits).hex()}

    return encode


@pytest.mark.parametrize("name", sorted(SEARCHES.keys() - {"toy"}))
@pytest.mark.parametrize(
    ("fault", "most"), [("float64", 65_535), ("48 bits", 300), ("gain", 300), ("norm", 300)]
)
def test_the_published_cases_of_one_model_expose_it(name, fault, most):
    vectors = load_vectors()
    cases = [c for c in vectors.cases if c.id.startswith(f"encode/{name}/mutant-")]
    wrong, right = (encoder(vectors.models[name], which) for which in (fault, None))
    fitting = (case for case in cases if case.descriptor_count <= most)
    case = next((case for case in fitting if wrong(case.request) != case.expected), None)
    assert case
    assert right(case.request) == case.expected


def run(fault, model, **options):
    return rcfc_conformance.run(
        encoder(model, fault), profiles=["signature-encoder"], models=["k128d32"], **options
    )


def test_sums_in_float64_fail_a_run_and_a_pass_names_its_survivors(model):
    failed = run("float64", model, seed="1")
    assert failed.verdict == "does not conform"
    assert any(not case.result.case.fresh for case in failed.failures)
    passed = run(None, model)
    assert passed.conforms
    assert [one["id"] for one in passed.as_json()["survivors"]] == [
        survivor.id for survivor in SEARCHES["k128d32"].at_capacity(65_535)
    ]
    assert passed.survivors_line.startswith(f"Survivors: {len(passed.survivors)} mutants")
    assert not passed.unsearched
