"""`rcfc-conform generate`, and reading the sets that it writes."""

import hashlib
import json
import shutil

import numpy as np
import pytest

import rcfc
import rcfc_conformance
from rcfc.core.model import Model
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.vectors.reading import load_vectors
from rcfc_conformance.vectors.writing import render_vectors, safely_named
from tests.conformance.commands import conform


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A set for a user's model and files: its folder, the arguments and the report."""
    home = tmp_path_factory.mktemp("generate")
    (home / "my model (v2).rcfm").write_bytes(bytes(load_vectors().models["twins-k16d8"]))
    np.save(home / "a.npy", load_vectors().pool[:40])
    np.save(home / "blank.npy", load_vectors().pool[:0])
    arguments = ["--model", home / "my model (v2).rcfm", "--seed", "7", "--json"]
    arguments += ["--descriptors", home / "a.npy", home / "blank.npy"]
    result = conform("generate", "-o", home / "set", *arguments)
    return home / "set", arguments, json.loads(result.stdout)


def test_the_set_holds_the_users_pictures_and_what_the_report_says(made):
    folder, _, report = made
    vectors = load_vectors(folder)
    (name,) = vectors.models
    assert name == report["model"]
    assert name.startswith("my-model-v2-")
    cases = {case.id.removeprefix(f"encode/{name}/"): case for case in vectors.cases}
    assert len(cases) == report["cases"]
    assert np.array_equal(descriptors_of(cases["photo-1"].input), load_vectors().pool[:40])
    assert cases["photo-2"].descriptor_count == 0
    assert {"tie-above-zero", "zero-sum", "negative-word"} <= set(report["reached"]) <= set(cases)
    assert not set(report["missed"]) & set(cases)
    assert f"encode/{name}/zero-sum" in (folder / "hardware" / "rcfc_cases.h").read_text()
    assert (folder / "hardware" / "case1" / "gradients.hex").exists()


def test_the_search_adds_cases_and_records_what_survives(made):
    folder, _, report = made
    vectors = load_vectors(folder)
    assert json.loads(json.dumps([one.as_json() for one in vectors.searches])) == report["searches"]
    encoder = vectors.searches[0]
    assert 0 < len(encoder.survivors) < encoder.harmless < encoder.mutants
    assert any(case.name.startswith("mutant-") for case in vectors.cases)
    lines = conform("run", "--vectors", folder, "--self-test").stdout.splitlines()
    assert sum(line.startswith("Survivors: ") for line in lines) == 1


def test_run_certifies_against_it(made):
    assert "conforms" in conform("run", "--vectors", made[0], "--self-test").stdout


def test_a_seed_gives_the_same_bytes_also_into_an_empty_folder(made, tmp_path):
    conform("generate", "-o", tmp_path, *made[1])
    assert contents(tmp_path) == contents(made[0])


def test_missed_goals_are_named_and_seeds_differ(tmp_path):
    for seed in "ab":
        result = conform(
            "generate", "-o", tmp_path / seed, "--model", "toy", "--seed", seed, "--no-search"
        )
        # The toy's projection is exact, so no input can expose its rounding.
        assert "rounding-projected" in result.stdout.partition("missed")[2]
    assert len({(tmp_path / seed / "encode.json").read_bytes() for seed in "ab"}) == 2


@pytest.mark.parametrize("output", [".", "mine.txt"])
def test_a_users_files_are_never_replaced(tmp_path, output):
    (tmp_path / "mine.txt").write_text("keep")
    result = conform("generate", "-o", tmp_path / output, status=2)
    assert "not an empty folder" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["keep"]


def test_bad_descriptors_are_named_and_leave_nothing(tmp_path):
    np.save(tmp_path / "bad.npy", np.zeros((3, 64)))
    result = conform(
        "generate", "-o", tmp_path / "set", "--descriptors", tmp_path / "bad.npy", status=2
    )
    assert "bad.npy" in result.stderr
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("acme_2", "acme_2"),
        ("toy", "toy"),
        ("k128d32", "k128d32-{}"),
        ("../up", "up-{}"),
        ("模型", "model-{}"),
        ("NUL", "NUL-{}"),
        ("a.b*", "a-b-{}"),
    ],
)
def test_model_names_become_safe(toy, name, safe):
    assert safely_named(Model(toy.sections, name)).name == safe.format(toy.hashes["SIGN"][:8])


def test_two_cases_cannot_share_an_id():
    twice = [case for case in load_vectors().cases if case.id == "decode/k8d8/empty"] * 2
    with pytest.raises(rcfc.InputError, match="2 cases have the id decode/k8d8/empty"):
        render_vectors("twice", [], twice, load_vectors().pool)


@pytest.mark.parametrize(
    ("file", "before", "after", "listed", "message"),
    [
        ("decode.json", '"stream":"0000"', '"stream":"0001"', False, "it has changed"),
        ("decode.json", '"stream":"0000"', '"stream":"0001"', True, "does not give"),
        ("decode.json", '"stream":"0000"', '"stream":"000"', True, "cannot be run"),
        ("decode.json", '"stream":"0000"', '"stream":0', True, "not of type 'string'"),
        ("decode.json", "k16d8/first-bit", "k16d8/empty", True, "2 cases have the id"),
        ("decode.json", "decode/k16d8/empty", "fresh/decode/0", True, "kept for fresh"),
        ("decode.json", '{"cases"', "{cases", True, "not JSON"),
        ("encode.json", '"k":16', '"k":24', True, "not its model's"),
        ("index.json", '"format": 1', '"format": 2', False, "format"),
        ("index.json", '"decode.json"', '"../decode.json"', False, "does not match"),
    ],
)
def test_a_damaged_set_is_refused(made, tmp_path, file, before, after, listed, message):
    folder = tmp_path / "set"
    shutil.copytree(made[0], folder, ignore=shutil.ignore_patterns("hardware"))
    old = (folder / file).read_bytes()
    new = old.replace(before.encode(), after.encode(), 1)
    (folder / file).write_bytes(new)
    index = json.loads((made[0] / "index.json").read_bytes())
    if file != "index.json":
        digest = hashlib.sha256(new if listed else old).hexdigest()
        index["files"] = {"descriptors.bin": index["files"]["descriptors.bin"], file: digest} | {
            name: value for name, value in index["files"].items() if name.startswith("models/")
        }
        (folder / "index.json").write_text(json.dumps(index))
    with pytest.raises(rcfc.InputError, match=message):
        load_vectors(folder)


def test_every_form_of_a_report_names_the_hard_cases_that_its_scope_lacks(tmp_path):
    files = {"html": tmp_path / "report.html", "junit": tmp_path / "report.xml"}
    lacking = rcfc_conformance.run(None, profiles="signature-encoder", models="toy", **files)
    goal = {"profile": "signature-encoder", "model": "toy", "goal": "rounding-projected"}
    assert goal in lacking.as_json()["missed"]
    assert {(each.profile, each.model) for each in lacking.missed} == {("signature-encoder", "toy")}
    assert all("rounding-projected" in path.read_text("utf-8") for path in files.values())
    assert rcfc_conformance.run(None, profiles="matcher", models="toy").missed == []
