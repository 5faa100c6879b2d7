import json
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import rcfc
from rcfc.cli import main
from rcfc.evaluation import plots
from rcfc.inputs import read_features, write_features
from rcfc.photos import read_grey
from rcfc.search import coding
from rcfc.training.views import other_view

PHOTOS = ["astronaut.png", "camera.png", "chelsea.png", "coffee.png", "rocket.jpg"]
NAMES = [f"{group}-{view}" for group in range(len(PHOTOS)) for view in range(3)]


def run(line):
    return CliRunner().invoke(main, ["evaluate", *line.split()], catch_exceptions=False)


def report(line):
    result = run(f"{line} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, sample_photos, model):
    """Three views of each photo, as features, bare descriptors and streams, and their manifests."""
    folder, rng = tmp_path_factory.mktemp("evaluate"), np.random.default_rng(0)
    for name in NAMES:
        grey = read_grey(sample_photos / PHOTOS[int(name[0])])
        features = rcfc.extract(other_view(grey, rng)[0])
        write_features(folder / f"{name}.npz", features)
        write_features(folder / f"{name}.npy", features)
        (folder / f"{name}.rcfc").write_bytes(rcfc.encode(features.descriptors, model, 32))
    for suffix in ("npz", "npy", "rcfc"):
        rows = (f"{name}.{suffix},{name[0]},both\n" for name in NAMES)
        (folder / f"{suffix}.csv").write_text("path,group,role\n" + "".join(rows))
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.parametrize("matcher", ["cosine", "weighted"])
def test_map_is_that_of_brute_force(model, matcher):
    def signature(name, budget):
        return rcfc.decode(rcfc.encode(np.load(f"{name}.npy"), model, budget))

    weights, precisions = model.weights if matcher == "weighted" else None, []
    references = {name: signature(name, 40) for name in NAMES}
    for query in NAMES:
        ours = signature(query, 28)
        scores = {n: rcfc.score(ours, s, weights) for n, s in references.items() if n != query}
        ranking = sorted(scores, key=scores.get, reverse=True)
        first, second = (place for place, n in enumerate(ranking, 1) if n[0] == query[0])
        precisions.append((1 / first + 2 / second) / 2)
    found = report(f"npy.csv --bytes 28 --reference-bytes 40 --matcher {matcher}")
    assert found["map"] == pytest.approx(100 * np.mean(precisions))
    assert found["map"] < 95
    assert (found["query_bytes"], found["reference_bytes"]) == (28, 40)


def test_photos_and_the_defaults(sample_photos, tmp_path):
    Image.open(sample_photos / "coffee.png").rotate(20).save(tmp_path / "turned.jpg")
    Image.new("L", (50, 50)).save(tmp_path / "blank.png")
    rows = [f"{sample_photos / name},{name},reference" for name in PHOTOS[2:4]]
    rows += ["turned.jpg,coffee.png,query", "blank.png,,query"]
    (tmp_path / "set.csv").write_text("\n".join(["path,group,role", *rows]))
    result = run(f"{tmp_path / 'set.csv'} --json")
    found = json.loads(result.stdout)
    assert (found["map"], found["recall"]["1"], found["reference_bytes"]) == (100, 100, 436)
    assert "1 file(s) have no features" in result.stderr
    assert "no reference is relevant to 1 of the queries" in result.stderr


def test_streams_are_taken_as_they_are():
    assert report("rcfc.csv")["map"] == report("npy.csv --bytes 32 --reference-bytes 32")["map"]


def test_a_sweep_reads_each_file_once_and_equals_its_parts():
    with mock.patch.object(coding, "read_features", wraps=read_features) as read:
        line = "npy.csv --bytes 40,32 --bytes 40 --matcher cosine,Weighted -m k128d32 -m k256d32"
        results = report(line)["results"]
    assert (read.call_count, len(results)) == (len(NAMES), 8)
    assert results[5] == report("npy.csv --bytes 40 --matcher weighted --model k256d32")


def test_several_sets_count_alike(folder):
    (folder / "part.csv").write_text("".join((folder / "npy.csv").read_text().splitlines(True)[:7]))
    whole, part, both = (
        report(f"{m} --bytes 24") for m in ("npy.csv", "part.csv", "npy.csv part.csv")
    )
    assert whole["map"] != part["map"]
    assert both["map"] == pytest.approx((whole["map"] + part["map"]) / 2)
    assert both["sets"]["part.csv"]["map"] == part["map"]


def test_baselines():
    _, cfv, fisher = report("npy.csv --baseline cfv,fisher")["results"]
    assert (cfv["baseline"], fisher["baseline"]) == ("CFV", "Fisher vector")
    assert 436 < cfv["query_bytes"] == cfv["reference_bytes"] <= 528
    assert (fisher["query_bytes"], fisher["map"] > 95) == (4 * 128 * 32, True)


def test_forms_of_the_global_descriptor():
    line = "npz.csv --point 2k --form full,skipped,fixed,coded --corrections 5,20"
    results = report(line)["results"]
    *sizes, coded = (result["global_bytes"] for result in results)
    assert sizes == [296, 0, 16 + 4 * 5, 16 + 4 * 20]
    assert 0 < coded < 296
    assert results[0]["sets"] == results[-1]["sets"] == report("npz.csv --bytes 296")["sets"]
    assert all(1900 < result["query_bytes"] <= 2048 for result in results)


def test_mixed_operating_points():
    found = report("npz.csv --point 1k --reference-point 4k")
    assert found["sets"] == report("npz.csv --bytes 276 --reference-bytes 336")["sets"]
    assert found["query_bytes"] <= 1024 < 2048 < found["reference_bytes"] <= 4096


def test_verification_rescues_a_poor_signature():
    plain, verified = report("npz.csv --bytes 20 --reference-bytes 20 --verify --no-verify")[
        "results"
    ]
    assert (plain["verify"], verified["verify"]) == (False, True)
    assert plain["map"] < 80
    assert (verified["map"], verified["tpr"], verified["top4"]) == (100, 100, 3)


def test_the_table_and_the_plot(tmp_path):
    result = run(f"npy.csv --bytes 24,256 --recall-at 2 --png {tmp_path / 'plot.png'}")
    shared, _, head, _, *rows = result.stdout.splitlines()
    assert "model: k128d32" in shared
    cells = [
        dict(zip(*(map(str.strip, r.split("|")) for r in (head, row)), strict=True)) for row in rows
    ]
    assert [row["query B"] for row in cells] == ["24", "256"]
    assert cells[0]["R@2"] == f"{report('npy.csv --bytes 24 --recall-at 2')['recall']['2']:.1f}"
    assert Image.open(tmp_path / "plot.png").format == "PNG"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing.csv", "missing.csv"),
        ("npy.csv --bytes 8", "less than the 16 of the mask"),
        ("npy.csv --bytes 256,x", "'x' is not a valid integer"),
        ("npy.csv --point 3k", "'3k' is not one of"),
        ("npy.csv --form coded", "give --point too"),
        ("npy.csv --point 1k --form full --corrections 3", "add --form fixed"),
        ("npy.csv --verify", "0-0.npy: has no positions"),
        ("npy.csv --point 1k --verify", "0-0.npy: has no positions"),
        ("npy.csv --png npy.csv", "not a picture that rcfc drew"),
        ("npy.csv --plot-recall 5", "give --png too"),
        ("npy.csv --point 4000", "is not one of"),
        ("rcfc.csv --bytes 256", "0-0.rcfc: is a stream already"),
        ("rcfc.csv --baseline fisher", "needs descriptors"),
        ("rcfc.csv -m k128d32 -m k256d32", "give --model once"),
    ],
)
def test_refusals(line, cause):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_every_bad_file_is_named_and_nothing_is_measured(folder):
    for name in ("bad.jpg", "bad.npy"):
        (folder / name).write_text("?")
    (folder / "bad.csv").write_text(
        (folder / "npy.csv").read_text() + "bad.jpg,,both\nbad.npy,,both"
    )
    result = run("bad.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "bad.jpg" in result.stderr
    assert "bad.npy" in result.stderr


def test_points_are_typed_as_for_query_encode(tmp_path):
    measured = report("npz.csv --point 1024,1k,1KB --reference-point 512B")
    assert (measured["query"]["point"], measured["reference"]["point"]) == (1024, 512)
    line = ["query", "encode", "0-0.npz", "-o", f"{tmp_path}/", "--point", "1 KiB", "--json"]
    assert json.loads(CliRunner().invoke(main, line).stdout)["point"] == 1024


def test_a_manifest_that_is_named_twice_counts_once(folder):
    assert len(report(f"rcfc.csv npy.csv {folder}/rcfc.csv")["sets"]) == 2


def test_recall_is_plotted_against_bytes_for_each_set(tmp_path):
    (tmp_path / "few.csv").write_text(
        "path,group,role\n" + "".join(f"{Path(n).absolute()}.npy,{n[0]},both\n" for n in NAMES[:6])
    )
    line = f"npy.csv {tmp_path}/few.csv --bytes 24,64 --baseline cfv --plot-recall 2"
    with mock.patch.object(plots, "save", wraps=plots.save) as save:
        measured = report(f"{line} --png {tmp_path}/recall.png")["results"]
    panels = save.call_args.args[1].axes
    assert [(axes.get_title(), axes.get_ylabel()) for axes in panels] == [
        ("npy", "Recall@2 (%)"),
        ("few", "Recall@2 (%)"),
    ]
    for axes, name in zip(panels, measured[0]["sets"], strict=True):
        drawn = [point for curve in axes.lines for point in curve.get_xydata().tolist()]
        assert drawn == [[m["query_bytes"], m["sets"][name]["recall"]["2"]] for m in measured]
    assert Image.open(tmp_path / "recall.png").format == "PNG"
