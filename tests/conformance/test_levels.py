"""The judge against the formulas of spec/levels.md, and on streams at each side of its rules."""

from dataclasses import replace

import numpy as np
import pytest

import rcfc
from rcfc.core.signature import pack, stream_size
from rcfc.models.floats import dequantise, quantise
from rcfc_conformance.profiles.signature_encoder import first_edition
from rcfc_conformance.profiles.signature_encoder.levels import Assessment, Reference
from rcfc_conformance.profiles.signature_encoder.margins import compute_margins, selection_merits
from tests.conformance.peers import float_adapter, golden


def by_the_formulas(rows, model):
    """τ, q and δ, term by term and with no shortcut. Indices are t, i and j."""
    tables, trace = model.tables, rcfc.trace(rows, model)
    p, mu, y = tables.precision, tables.mean, trace.projected[:, None].astype(float)
    gamma, u = trace.posteriors[..., None] / 2**24, trace.gradients / 2**24
    sigma = np.sqrt(2.0 ** (tables.precision_shift[:, None] + 15) / (p * np.log(2)))
    z, ordinary = (y - mu) / sigma, 2**20 if tables.preprocessing == "root" else 2**21
    length = np.maximum(np.linalg.norm(trace.preprocessed.astype(float), axis=1), ordinary)
    e = 3 / 2 + length[:, None, None] / 2.0**tables.projection_shift

    def over_axes(values):
        return values.sum(axis=2, keepdims=True)

    rho = np.sqrt(over_axes((z * e / sigma) ** 2)) + over_axes((z**2 + 1) / (4 * p))
    rho += 2**-22 * over_axes((y**2 + mu**2) / sigma**2) + 2**-14
    with np.errstate(over="ignore"):
        growth = np.expm1((1 - 2 * gamma) * rho + (gamma * rho).sum(axis=1, keepdims=True))
    delta = np.minimum(1, (gamma + 2**-24) * growth + 2**-24 + np.where(gamma < 2**-16, gamma, 0))
    tau = gamma * e + delta * (abs(y - mu) + e) + 2**-24 * len(rows) * gamma * (abs(y) + abs(mu))
    tau = tau.sum(axis=0)

    scale = dequantise(model).weights[:, None] ** 0.5 * sigma
    g = u / scale
    h, norm = tau / scale + abs(g) * (1 / (4 * p) + 2**-14), np.linalg.norm(g)
    q = abs(g).sum(axis=1) - (g**2).sum(axis=1) / (2 * norm)
    slack = h.sum(axis=1) + (g**2).sum(axis=1) * np.linalg.norm(h) / (2 * norm**2)
    return tau, q, slack + 2**-20 * model.d * abs(g).max()


@pytest.mark.parametrize("name", ["k128d32", "toy", "raw-k32d32", "broad-k8d128", "narrow-k8d8"])
def test_margins_are_those_of_the_specification(name):
    model, pool = golden().models[name], golden().pool
    rows = np.vstack([pool[:340], pool[:5], np.full((1, 128), 255, np.uint8)])
    margins = compute_margins(rows, model)
    found = margins.tau, *selection_merits(margins.g, margins.h)
    for ours, expected in zip(found, by_the_formulas(rows, model), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-6)


@pytest.mark.parametrize("name", ["k128d32", "raw-k32d32"])
@pytest.mark.parametrize("count", [1, 10, 300])
def test_any_model_that_rounds_to_the_tables_is_tolerated(name, count):
    """An import's rounding is drawn afresh each time, and every gradient is checked, not signs."""
    rng, rows = np.random.default_rng(count), golden().pool[:count]
    base = dequantise(golden().models[name])
    for _ in range(10):
        moved = {
            field: getattr(base, field) * rng.uniform(0.999, 1.001, getattr(base, field).shape)
            for field in ("components", "means", "variances")
        }
        real = replace(base, **moved)
        margins = compute_margins(rows, quantise(real))
        g = real.fisher_vector(rows) * np.sqrt(count)
        assert np.all(abs(g - margins.g) < margins.h)
        merits, slack = selection_merits(margins.g, margins.h)
        theirs = float_adapter.least_error(g) * np.linalg.norm(g) / 2
        assert np.all(abs(theirs - merits) < slack)


@pytest.fixture
def reference(model):
    return Reference(golden().pool[:300], model, stream_size(60, model.k, model.d))


def matrix_of(reference):
    return rcfc.decode(reference.stream).matrix


def test_a_sign_may_differ_only_within_its_margin(reference):
    margins, matrix = reference.margins, matrix_of(reference)
    shares = np.where(matrix.any(axis=1)[:, None], abs(margins.u) / margins.tau, np.nan)
    for level, side in ("tolerant", shares < 1), ("interoperable", shares >= 1):
        nearest = np.nanargmin(np.where(side, abs(shares - 1), np.nan))
        place, flipped = np.unravel_index(nearest, shares.shape), matrix.copy()
        flipped[place] ^= 1
        assessment = reference.assess(pack(flipped))
        (finding,) = assessment.findings
        assert (assessment.level, assessment.margin) == (level, shares[place])
        assert (finding.aspect, finding.gaussian, finding.axis) == ("signs", *place)
        changed = int.from_bytes(pack(flipped)) ^ int.from_bytes(reference.stream)
        assert finding.bit_offset == 8 * len(reference.stream) - changed.bit_length()


@pytest.mark.parametrize(
    ("kept", "level"),
    [(60, "exact"), (59, "interoperable"), (30, "interoperable"), (29, "none"), (0, "none")],
)
def test_edition_1_allowed_a_short_stream_down_to_half_its_room(reference, kept, level):
    matrix = matrix_of(reference)
    matrix[np.flatnonzero(matrix.any(axis=1))[kept:]] = 0
    data = pack(matrix)
    findings = first_edition.regrade(reference, data, reference.assess(data).findings)
    assert Assessment(tuple(findings)).level == level


def test_syntax_and_budget_hold_at_every_level(reference):
    longer = rcfc.encode(reference.descriptors, reference.model, reference.budget + 4)
    for data, aspect in (reference.stream + b"\0", "syntax"), (longer, "budget"):
        assessment = reference.assess(data)
        assert (assessment.level, assessment.findings[0].aspect) == ("none", aspect)


def test_no_descriptors_tolerate_only_the_empty_signature(reference):
    blank = replace(reference, descriptors=reference.descriptors[:0])
    assert blank.assess(bytes(16)).level == "exact"
    assert blank.assess(b"\x80" + bytes(18) + b"\1").level == "interoperable"
