"""The measures against the formulas of spec/levels.md, their pictures, and the rule of LVL-9."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest

import rcfc
from rcfc.core.model import SIGNATURE
from rcfc.models.floats import dequantise
from rcfc_conformance.profiles.measures import views
from rcfc_conformance.profiles.measures.fidelity import Losses, fidelity, losses
from rcfc_conformance.profiles.measures.retention import Tally
from rcfc_conformance.profiles.signature_encoder.margins import compute_margins, fisher_vector
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY
from rcfc_conformance.protocol.measures import Estimate
from tests.conformance.calibration.encoders import FloatEncoder
from tests.conformance.peers import golden


def test_the_photos_are_credited_and_small():
    credits = (views.PHOTOS / "CREDITS.md").read_text(encoding="utf-8")
    assert len(views.photos()) == 64
    assert [name for name in views.photos() if f"`{name}.jpg`" not in credits] == []
    assert sum(path.stat().st_size for path in views.PHOTOS.iterdir()) < 4_000_000


def test_other_samples_stop_the_measure(monkeypatch):
    read = views.read_samples
    monkeypatch.setattr(views, "read_samples", lambda path: read(path) | 1)
    with pytest.raises(rcfc.InputError, match="cannot measure"):
        views.photos.__wrapped__()


def test_a_seed_gives_the_same_views_for_ever():
    """Saved runs are planned again from their seeds, so this hash must never change."""
    drawn = b"".join(views.view_of_photo("seed", "query", n)[1].tobytes() for n in range(8))
    assert hashlib.sha256(drawn).hexdigest()[:16] == "a6bd8a184532969f"
    first, second = (views.view_of_photo(seed, "query", 0)[1] for seed in "ab")
    assert (first != second).mean() > 0.9


def code(signature):
    return (2.0 * signature.matrix - 1) * signature.matrix.any(axis=1, keepdims=True)


def test_fidelity_is_the_share_of_the_inner_product(model):
    rows = golden().pool[:300]
    theirs = rcfc.decode(FloatEncoder("posterior", flips=0.05, words=0.9)(rows, model, 256))
    ours, g = rcfc.decode(rcfc.encode(rows, model, 256)), dequantise(model).fisher_vector(rows)
    lost, best = losses(fisher_vector(rows, model), ours, theirs), np.vdot(code(ours), g)
    assert 1 - sum(lost) == pytest.approx(np.vdot(code(theirs), g) / best, abs=1e-4)
    assert 1 - lost.selection == pytest.approx(abs(g[theirs.gaussians]).sum() / best, abs=1e-4)
    inverted = rcfc.Signature.from_matrix((code(ours) < 0).astype(np.uint8))
    assert sum(losses(g, ours, inverted)) == pytest.approx(1)


def test_the_uncertainty_is_two_and_a_half_standard_errors():
    estimate = fidelity([Losses(0.1, 0), Losses(0, 0.3)] * 8)
    assert estimate.value == pytest.approx(0.8)
    assert estimate.uncertainty == pytest.approx(2.5 * 0.1 / np.sqrt(15))
    assert estimate.costs == pytest.approx({"signs": 0.05, "selection": 0.15})


def test_retention_is_the_share_of_the_contrast(model):
    photos = dict(zip("abcdefgh", golden().pool.reshape(8, 300, 128), strict=True))
    others = {name: [rows[100:], rows[::2]] for name, rows in photos.items()}
    tally, contrasts = Tally(model, others.__getitem__), []

    def signature(rows, budget):
        return rcfc.decode(rcfc.encode(rows, model, budget))

    def contrast(query, photo):
        scores = {
            name: np.mean([float(rcfc.score(query, signature(x, 436))) for x in some])
            for name, some in others.items()
        }
        return scores.pop(photo) - np.mean(list(scores.values()))

    for name, rows in photos.items():
        theirs = signature(rows[:80], 256)
        tally.add(name, name, rows[:200], 256, theirs)
        contrasts.append([contrast(theirs, name), contrast(signature(rows[:200], 256), name)])
    (a, b), estimate = np.transpose(contrasts), tally.retention()
    assert estimate.value == pytest.approx(a.sum() / b.sum())
    error = np.std(a - estimate.value * b, ddof=1) / np.sqrt(8) / b.mean()
    assert estimate.uncertainty == pytest.approx(2.5 * error)
    assert sum(estimate.costs.values()) == pytest.approx(1 - estimate.value)


@pytest.mark.parametrize(
    ("value", "uncertainty", "pictures", "tolerant", "outcome"),
    [
        (0.5, 0.0, 1, True, "pass"),
        (1.0, 0.0, 15, False, "undecided"),
        (0.1, 0.0, 15, False, "undecided"),
        (0.981, 0.01, 16, False, "pass"),
        (0.979, 0.01, 63, False, "undecided"),
        (0.961, 0.01, 63, False, "undecided"),
        (0.959, 0.01, 16, False, "fail"),
        (0.979, 0.01, 64, False, "fail"),
    ],
)
def test_deciding(value, uncertainty, pictures, tolerant, outcome, model):
    estimate = Estimate(value, uncertainty, pictures, {"signs": 1 - value})
    assert FIDELITY.conclude(model, estimate, tolerant).outcome == outcome


def test_a_weight_too_small_for_a_float_leaves_the_margins_finite(toy):
    tables = replace(toy.tables, penalty=np.array([0] + [2**32 - 1] * 7))
    margins = compute_margins(golden().pool[:20], rcfc.Model({SIGNATURE: bytes(tables)}, "light"))
    assert np.isfinite([margins.g, margins.h]).all()


def test_each_measure_vector_has_the_outcome_that_it_was_built_for():
    cases = [case for case in golden().cases if case.operation.name == "measure"]
    assert len(cases) == 10
    for case in cases:
        assert case.name.split("-")[1] == case.expected["outcome"], case.id
        assert case.operation.answer(case.request, case.model) == case.expected, case.id
