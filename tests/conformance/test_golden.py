"""What the golden set promises: the same bytes, fairness to floats, and a case for each fault."""

import json
import math

import numpy as np
import pytest
from jsonschema import Draft202012Validator

import rcfc
from rcfc.core.signature import capacity, pack
from rcfc.core.tables import PRECISION_SHIFTS, PROJECTED_LIMIT, PROJECTION_SHIFTS
from rcfc.models import SHIPPED
from rcfc.models.floats import dequantise
from rcfc_conformance.golden import golden_recipe, render_golden, unsearched
from rcfc_conformance.profiles.signature_encoder.hard.misrounding import Misrounding
from rcfc_conformance.profiles.signature_encoder.levels import Reference
from rcfc_conformance.profiles.signatures import descriptors_of, signature_of
from rcfc_conformance.protocol.terms import INTEROPERABLE, TOLERANT, reaches
from rcfc_conformance.vectors.reading import GOLDEN, load_vectors
from tests.spec import oracle

CASES = {case.id: case for case in load_vectors().cases}
MODELS = load_vectors().models


def stored_files():
    paths = (path for path in GOLDEN.rglob("*.*") if path.suffix not in (".py", ".pyc", ".typed"))
    return {path.relative_to(GOLDEN).as_posix(): path.read_bytes() for path in paths}


def test_regenerating_gives_the_same_bytes_and_reaches_every_goal():
    recipe, stored = golden_recipe(), stored_files()
    made = render_golden(recipe)
    pictures = {name for name in stored if name.startswith("pictures/")}
    assert set(stored) - pictures == {*made, "schema.json", "CREDITS.md"}
    assert [name for name in made if made[name] != stored[name]] == []
    assert all(recipe.goals["signature-encoder", name] for name in SHIPPED)
    assert {goal.model for goal in recipe.missed_goals()} & set(SHIPPED) == {"toy"}


def test_the_default_models_searches_are_there_and_up_to_date():
    missing = [p.name for p, model in unsearched(golden_recipe()) if model.name == "k128d32"]
    assert missing == [], "run python -m rcfc_conformance.golden --search"


def test_the_set_is_small_complete_and_valid_by_its_schema():
    assert sum(map(len, stored_files().values())) < 25_000_000
    Draft202012Validator.check_schema(json.loads((GOLDEN / "schema.json").read_bytes()))
    # From a folder, every file is held to the schema and every answer to our codec and judge.
    checked = load_vectors(GOLDEN)
    assert checked.complete
    assert [case.id for case in checked.cases] == list(CASES)


def test_judge_vectors_have_every_level_and_both_sides_of_each_margin():
    levels = {
        c.id.split("/")[2]: c.expected["level"]
        for c in CASES.values()
        if c.operation.name == "judge"
    }
    assert levels == {
        "exact": "exact",
        "invalid": "none",
        "over-budget": "none",
        "empty": "none",
        "room-unused": "interoperable",
        "half-full": "interoperable",
        "under-half-full": "none",
        "nearly-empty-left-out": "tolerant",
        "sign-inside-margin": "tolerant",
        "sign-outside-margin": "none",
        "swap-inside-margin": "tolerant",
        "swap-outside-margin": "interoperable",
    }


@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_model_meets_every_count_and_rate(name):
    model = MODELS[name]
    cases = [
        case for case in CASES.values() if case.operation.name == "encode" and case.model is model
    ]
    assert {0, 1, 300, 333, 65_535} <= {case.descriptor_count for case in cases}
    budgets = {case.input["budget"] for case in cases}
    assert {model.k // 8, *model.point_bytes.values(), model.reference_bytes} <= budgets


@pytest.mark.parametrize("name", [name for name in MODELS if name not in SHIPPED])
def test_special_models_are_consistent_mixtures(name):
    tables, weights = MODELS[name].tables, dequantise(MODELS[name]).weights
    assert weights.min() > 1e-5
    products = tables.gain * np.sqrt(weights * 2.0**tables.precision_shift)
    assert products == pytest.approx(products[0], rel=2e-5)


def test_special_models_reach_the_bounds():
    broad, narrow = MODELS["broad-k8d128"].tables, MODELS["narrow-k8d8"].tables
    assert {PROJECTION_SHIFTS[0], PROJECTION_SHIFTS[-1]} <= set(broad.projection_shift)
    assert broad.precision_shift.max() == PRECISION_SHIFTS[-1]
    assert narrow.precision_shift.min() == PRECISION_SHIFTS[0]
    case = CASES["encode/broad-k8d128/largest-count"]
    trace = rcfc.trace(descriptors_of(case.input), case.model)
    y = trace.projected.astype(np.int64)
    assert np.abs(y).max() > 0.99 * PROJECTED_LIMIT
    assert ((y[:, None] - broad.mean) ** 2 * broad.precision).sum(axis=2).max() > 2**62
    assert np.abs(trace.gradients).max() * case.repeat > 2**57


def eq9(g, floats):
    return 2 * np.linalg.norm(g) * np.abs(g).sum(axis=1) - (g**2).sum(axis=1)


def float_assessment(case, rule=eq9):
    floats = dequantise(case.model)
    g = floats.fisher_vector(descriptors_of(case.input if case.repeat > 1 else case.request))
    g *= math.sqrt(case.repeat)
    order = np.argsort(-rule(g, floats), kind="stable")
    bits = g > 0
    bits[order[bits.any(axis=1)[order]][capacity(case.input["budget"], *case.shape) :]] = False
    return Reference(descriptors_of(case.request), case.model, case.input["budget"]).assess(
        pack(bits)
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_float64_encoder_is_tolerant_on_every_case(name):
    cases = (c for c in CASES.values() if c.operation.name == "encode" and c.model.name == name)
    assessments = {case.id: float_assessment(case) for case in cases}
    assert {
        key: a.findings for key, a in assessments.items() if not reaches(a.level, TOLERANT)
    } == {}


@pytest.mark.parametrize("name", [name for name in SHIPPED if name != "toy"])
@pytest.mark.parametrize(
    ("rule", "merit"),
    {
        "l1": lambda g, _: np.abs(g).sum(axis=1),
        "l2": lambda g, _: np.linalg.norm(g, axis=1),
        "deviation": lambda g, _: g.std(axis=1),
        "raw": lambda g, _: -((np.abs(g) - 1) ** 2).sum(axis=1),
        "unweighted": lambda g, floats: eq9(g * np.sqrt(floats.weights)[:, None], floats),
    }.items(),
)
def test_near_miss_rules_fail_the_tolerant_level(name, rule, merit):
    assert float_assessment(CASES[f"encode/{name}/rule-{rule}"], merit).level == INTEROPERABLE


HELPERS = """
from numpy import float32 as single
def nearest_root(x): return (isqrt(4 * x) + 1) >> 1
def half_away(x, n): return round_shift(abs(x), n) * (1 if x > 0 else -1)
def half_even(x, n): return round(x / 2**n)
def floor_shift(x, n): return x >> n
def near(x, n): return round_shift(x, n) if n else x
def narrow_near(rows, width):
    shift = max(max(map(max, rows)).bit_length() - width, 0)
    return [[near(value, shift) for value in row] for row in rows]
"""
# Each fault as an edit of the specification's text, so that the search is not its own witness.
EDITS = {
    "rounding-byte-root": ("isqrt(x << 32)", "nearest_root(x << 32)"),
    "rounding-sum-root": ("factor = isqrt(", "factor = nearest_root("),
    "rounding-preprocessed": ("round_shift(isqrt(x << 32)", "floor_shift(isqrt(x << 32)"),
    "rounding-projected": ("round_shift(sum(p *", "floor_shift(sum(p *"),
    "rounding-half-away": ("round_shift(sum(p *", "half_away(sum(p *"),
    "rounding-half-even": ("round_shift(sum(p *", "half_even(sum(p *"),
    "rounding-cost": ("(distance >> tables", "near(distance, tables"),
    "rounding-polynomial": ("((value * fraction) >> 16)", "near(value * fraction, 16)"),
    "rounding-likelihood": ("value >> whole", "near(value, min(whole, 32))"),
    "rounding-reciprocal": ("(1 << 61) // sum(likelihoods)", "near(2**62 // sum(likelihoods), 1)"),
    "rounding-posterior": ("round_shift(value * reciprocal", "floor_shift(value * reciprocal"),
    "rounding-first-narrowing": ("narrow([[abs", "narrow_near([[abs"),
    "rounding-precision-root": ("isqrt(precisions[j]", "nearest_root(precisions[j]"),
    "rounding-second-narrowing": ("narrow(magnitudes, 21)", "narrow_near(magnitudes, 21)"),
    "rounding-keys": ("(-merits[i], i)", "(-single(merits[i]), i)"),
    "key-norm-once": ("2 * norm", "norm"),
    "key-norm-thrice": ("2 * norm", "4 * norm"),
    "zero-term": ("int(value > 0)", "int(value >= 0)"),
    "zero-sum": ("int(value > 0)", "int(value > 0 or (value == 0 and any(row)))"),
    "least-sum": ("int(value > 0)", "int(value > 1)"),
    "tie-at-cut": ("(-merits[i], i)", "(-merits[i], -i)"),
    "tie-above-zero": ("(-merits[i], i)", "(-merits[i], -i if merits[i] else i)"),
    "negative-word": ("enumerate(matrix) if any(row)]", "enumerate(matrix) if merits[i]]"),
}


@pytest.mark.parametrize("name", EDITS)
def test_each_subtle_fault_changes_a_stream_of_the_default_model(name, model):
    case, (before, after) = CASES[f"encode/k128d32/{name}"], EDITS[name]
    assert case.descriptor_count <= 300
    assert oracle.source().count(before) == 1
    faulty = oracle.run(oracle.source().replace(before, after) + HELPERS)
    rows = descriptors_of(case.input).tolist()
    stream = faulty.encode(rows, oracle.tables_of(model), case.input["budget"])
    assert stream.hex() != case.expected["stream"]


@pytest.mark.parametrize("name", MODELS)
def test_the_search_starts_from_the_right_arithmetic(name):
    rows, model = load_vectors().pool[:20], MODELS[name]
    trace, arithmetic = rcfc.trace(rows, model), Misrounding(model.tables, None)
    projected, posteriors = arithmetic.stages(rows)
    assert np.array_equal(projected, trace.projected)
    assert np.array_equal(posteriors, trace.posteriors)
    assert np.array_equal(arithmetic.keys(trace.gradients), trace.keys)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("true-ties", lambda n, q, r: n / (32 * math.sqrt(q * r))),
        ("true-ties", lambda n, q, r: n / math.sqrt(r)),
        ("true-ties", lambda n, q, r: n / 32 / math.sqrt(q) / math.sqrt(r)),
        ("true-ties", lambda n, q, r: np.float32(n) / np.sqrt(np.float32(q * r))),
        ("closest-scores", lambda n, q, r: np.float32(n / math.sqrt(q * r))),
        ("negative-and-empty", lambda n, q, r: n * n / max(r, 1)),
    ],
)
def test_inexact_rankings_fail(name, value):
    case = CASES[f"rank/k128d32/{name}"]
    query = signature_of(case.input, case.input["query"])
    scores = [rcfc.score(query, signature_of(case.input, r)) for r in case.input["references"]]
    values = [value(s.numerator, s.query_count, s.reference_count) for s in scores]
    assert sorted(range(len(values)), key=lambda n: -values[n]) != case.expected["order"]
