"""The makers of hard cases serve any valid model, and what is proved of their ranges is true."""

from dataclasses import replace

import numpy as np
import pytest

import rcfc
from rcfc.core.query.header import unpack_header
from rcfc.core.query.local_tables import local_tables
from rcfc_conformance.generation import recipe_for
from rcfc_conformance.profiles import all_operations, get_profile
from rcfc_conformance.profiles.draws import seeded
from rcfc_conformance.profiles.query.hard import SHAPES
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.profiles.random_requests import FuzzScope, RequestDrawer
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.runner.planning import Selection, make_plan
from rcfc_conformance.specification.proof import Domain
from rcfc_conformance.specification.trial import trial_for
from rcfc_conformance.vectors.reading import load_vectors
from rcfc_conformance.vectors.records import check_ids
from rcfc_conformance.vectors.special_models import with_extreme_codec
from tests.conformance.probes import edited, planned

PROFILES = ["signature-decoder", "matcher", "residual", "weighted-matcher", "query"]


def with_local(name, source="root-k8d8", **changes):
    models = load_vectors().models
    tables = replace(local_tables(models[source]), **changes)
    return models[name].with_section("LOCL", bytes(tables))


ODD_MODELS = {
    "no levels": lambda: with_local("twins-k16d8", schedule=np.zeros(0, np.int64)),
    "no weights": lambda: with_local("faint-k8d8", analysis=np.zeros((7, 128), np.int64)),
    "wide words": lambda: with_extreme_codec(load_vectors().models["broad-k8d128"]),
    "another's codec": lambda: with_local("odd-k24d40", "k128d32", noise_floor=0),
}


@pytest.mark.parametrize("kind", ODD_MODELS)
def test_an_odd_model_gets_its_cases(kind, monkeypatch):
    for limit in ("transitions._LOCAL_ROUNDS", "transitions._CODED_ROUNDS", "contexts._BATCHES"):
        monkeypatch.setattr(f"rcfc_conformance.profiles.query.hard.{limit}", 3)
    model = ODD_MODELS[kind]()
    recipe = recipe_for(model, {}, "1")
    for profile in filter(lambda p: p.serves(model), map(get_profile, PROFILES)):
        fresh = profile.fresh_cases("1", [model], recipe.pool, 300)
        cases = [*profile.published_cases(recipe), *fresh]
        check_ids(cases)
        assert {case.edition for case in cases} == {1, 2}
        assert all(case.expected for case in cases)


def test_a_huge_model_fills_the_global_part_and_no_more(model):
    tables, copies = model.tables, {}
    for name in ("mean", "precision", "precision_shift", "penalty", "gain"):
        copies[name] = np.concatenate([getattr(tables, name)] * 16)
    huge = model.with_section("SIGN", bytes(replace(tables, k=2048, **copies)))
    maker = Maker(rcfc.Model(huge.sections, "huge"), seeded("huge"), load_vectors().pool)
    cases = [case for shape in SHAPES for case in shape(maker, 300)]
    valid = (case for case in cases if "stream" in case.input and not case.is_invalid)
    headers = [unpack_header(bytes.fromhex(case.input["stream"])) for case in valid]
    assert max(header.global_bytes for header in headers) == 65535


@pytest.mark.parametrize("name", ["k128d32", "toy"])
@pytest.mark.parametrize("profile", PROFILES)
def test_no_mutant_that_is_called_harmless_gives_a_wrong_answer(profile, name):
    """Those that act on a case are run on it: on all cases, or for queries on a sample."""
    claim = Claim((profile,), models=(name,))
    plan = make_plan(load_vectors(), claim, Selection(), fresh=False)
    trial = trial_for(plan.cases, Domain(plan.scope.models[0], 65535))
    assert len(trial.harmless) > len(trial.alive) / 2
    harmless = [m for m in trial.harmless if not m.clause.startswith(("MOD", "ENC", "LOC-1"))]
    cases = [case for case in plan.cases if case.edition == 2]
    if profile == "query":
        names = ("far-apart", "beyond-grid-by-a-carry", "halves", "doubts-103", "digit-511")
        cases = [case for case in cases if case.name in names]
    for case in cases:
        acting = trial.bench.triggered(case, harmless)
        assert [mutant.id for mutant in acting if trial.bench.kills(case, mutant)] == []


@pytest.mark.parametrize(
    "edit",
    [
        ("int(value > 0)", "int(value > 1)"),
        ("round_shift(value * reciprocal, 37)", "value * reciprocal >> 37"),
        ("(1 << 61) // sum(likelihoods)", "((1 << 62) // sum(likelihoods) + 1) >> 1"),
        ("isqrt(precisions[j] << 32)", "(isqrt(precisions[j] << 32) + 1)"),
        ("-prediction.keys[i])", "(-prediction.keys[i], -i))"),
    ],
)
def test_a_claim_of_queries_alone_is_held_to_the_encoders_arithmetic(model, edit):
    spec = edited(model, edit, quick=False)
    loaded = spec.QueryModel(bytes(model))

    def is_wrong(case):
        request = case.request
        rows = np.frombuffer(bytes.fromhex(request["descriptors"]), np.uint8).reshape(-1, 128)
        prediction = spec.Prediction(rows.tolist(), loaded, request["point"])
        original = spec.read_stream(bytes.fromhex(request["original"]), *case.shape)
        trusts = request["mask_trust"], request["sign_trust"]
        code = spec.write_coded(original, prediction, trusts, loaded.local)
        return code.hex() != case.expected["stream"]

    aimed = "near-tie" if "precisions" in edit[0] else ("tie", "predicting")
    cases = [case for case in planned("k128d32") if case.operation.name == "make-coded"]
    short = (case for case in cases if case.descriptor_count <= 24)
    assert any(is_wrong(case) for case in short if case.name.startswith(aimed))


def test_fuzzing_reaches_the_longest_queries_within_a_capacity(model):
    """Hypothesis's draws change with the modules that are loaded, so the seeds are given here."""

    class Hard(RequestDrawer):
        def wants_hard_shape(self):
            return True

    scope, found = FuzzScope([model], False, 300, load_vectors().pool), []
    draw_request = get_profile("query").random[all_operations()["decode-query"]]
    for number in range(24):
        request = draw_request(Hard(lambda _, seed=number: seed, scope, model, model.k, model.d))
        found.append(unpack_header(bytes.fromhex(request["stream"])))
    assert max(header.local_bytes for header in found) >= 2**15
    assert max(header.descriptor_count for header in found) <= 300
