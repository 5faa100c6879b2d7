"""Other people's Fisher arithmetic passes the tolerant level, and never fails it falsely."""

import numpy as np
import pytest
from click.testing import CliRunner

import rcfc
from rcfc.cli import main
from tests.conformance import commands, vendor
from tests.conformance.margin_use import margin_use
from tests.conformance.peers import (
    PEERS,
    as_handler,
    command_of,
    float_adapter,
    judge_suite,
    needs_vlfeat,
    peer_encoder,
)


@pytest.mark.parametrize("peer", PEERS)
def test_adapter_conforms_through_the_pipe(peer):
    report = commands.report("run", "--level", "tolerant", "--", *command_of(peer))
    assert report["verdict"] == "conforms"
    assert report["level_reached"] == "tolerant"
    assert 0 < report["worst_margin"] < 1


@pytest.mark.parametrize("peer", PEERS)
def test_fresh_cases_pass_under_many_seeds(peer):
    for seed in map(str, range(8)):
        handle = as_handler(peer_encoder(peer))
        results = judge_suite(handle, level="tolerant", seed=seed, ids=("fresh/*",)).results
        assert len(results) > 100
        assert [(r.case.id, r.findings) for r in results if r.outcome != "pass"] == []


@pytest.mark.parametrize("peer", PEERS)
def test_every_photo_passes_with_margins_that_decide_nearly_every_sign(peer, model, eval_features):
    use = margin_use([peer], model, [features.descriptors for features in eval_features.values()])
    assert use.levels[peer].keys() == {"exact", "tolerant"}
    assert use.undecided < 0.01


@pytest.mark.parametrize("peer", PEERS)
def test_mpeg_rule_is_interoperable_and_no_more(peer):
    handle = as_handler(peer_encoder(peer, "mpeg"))
    judgement = judge_suite(
        handle, level="interoperable", max_descriptors=300, models=("k128d32", "narrow-k8d8")
    )
    assert judgement.verdict == "conforms"
    assert "interoperable" in {result.level for result in judgement.results}


def test_mpeg_rule_fails_the_tolerant_level_by_name():
    options = "--level", "tolerant", "--model", "k128d32", "--max-descriptors", 300
    report = commands.report(
        "run", *options, "--", *command_of("skimage", "--rule", "mpeg"), status=1
    )
    assert (report["verdict"], report["level_reached"]) == ("does not conform", "none")
    assert [cause["name"] for cause in report["causes"]] == ["selection-by-standard-deviation"]


@pytest.fixture(scope="module")
def vendor_sift(shared):
    """VLFeat's descriptors of some training photos, and of some others."""
    training, others = (sorted((shared / name).rglob("*.jpg")) for name in ("train", "eval"))
    return np.vstack([*map(vendor.sift, training[::12])]), [*map(vendor.sift, others[::25])]


@needs_vlfeat
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("preprocessing", ["none", "root"])
def test_vendor_who_keeps_their_own_floats_conforms(preprocessing, whiten, vendor_sift, tmp_path):
    training, pictures = vendor_sift
    floats, model, own = tmp_path / "acme.npz", tmp_path / "acme.rcfm", tmp_path / "sift"
    vendor.train(floats, training, 128, 32, preprocessing, whiten)
    own.mkdir()
    for number, rows in enumerate(pictures[:10]):
        np.save(own / f"{number}.npy", rows)

    importing = "model", "import", floats, "-o", model, "--descriptors", own
    assert CliRunner().invoke(main, list(map(str, importing))).exit_code == 0
    vectors, page = tmp_path / "vectors", tmp_path / "report.html"
    search = "--search" if whiten and preprocessing == "root" else "--no-search"
    commands.conform("generate", "--model", model, "--descriptors", own, "-o", vectors, search)
    adapter = command_of("vlfeat", "--floats", floats)
    report = commands.report(
        "run", "--vectors", vectors, "--level", "tolerant", "--html", page, "--", *adapter
    )
    assert report["verdict"] == "conforms"
    assert "conforms" in page.read_text(encoding="utf-8")

    originals = float_adapter.read_floats(floats)
    use = margin_use(["vlfeat", "skimage"], rcfc.load_model(model), pictures, originals)
    assert max(use.worst.values()) < 1
    assert all(levels.keys() <= {"exact", "tolerant"} for levels in use.levels.values())
