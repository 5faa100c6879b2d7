"""The two ways in that use plain files: one process per file, and offline."""

import json
import sys

import numpy as np
import pytest

import rcfc
from rcfc.inputs import read_descriptors
from tests.conformance.commands import UNRULY, conform, report

DECODER = ["--profile", "signature-decoder", "--model", "toy"]
ONCE = [*UNRULY, "once", "{input}", "{k}", "{d}"]


def test_per_file_rejects_only_by_the_stated_status():
    options = ["--per-file", *DECODER, "--jobs", 2]
    assert report("run", *options, "--reject-status", 3, "--", *ONCE)["verdict"] == "conforms"
    counts = report("run", *options, "--", *ONCE, status=1)["counts"]
    assert counts["crashed"] > 5
    assert counts["fail"] == 0


@pytest.mark.parametrize("suffix", ["bvecs", "npy", "txt"])
def test_per_file_gives_descriptors_in_common_formats(tmp_path, suffix):
    copy = [sys.executable, "-c", "import shutil, sys; shutil.copy(*sys.argv[1:])"]
    options = ["--per-file", "--seed", "s", "--id", "fresh/encode/k128d32/0"]
    for name, placeholder in (("raw", "{input}"), (f"rows.{suffix}", f"{{input.{suffix}}}")):
        conform("run", *options, "--", *copy, placeholder, tmp_path / name, status=1)
    raw = (tmp_path / "raw").read_bytes()
    assert raw
    assert read_descriptors(tmp_path / f"rows.{suffix}").tobytes() == raw


def test_per_file_drives_an_existing_encoder():
    encoder = [sys.executable, "-m", "rcfc", "encode", "{input.npy}", "-o", "{output}"]
    options = ["--per-file", "--seed", "s", "--id", "fresh/encode/k128d32/1"]
    assert report("run", *options, "--", *encoder, "--bytes", "{budget}")["counts"]["pass"] == 1


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("pass", "crashed"),
        ("while True: print('x' * 9999)", "crashed"),
        ("while True: 0", "timed out"),
    ],
)
def test_per_file_without_an_answer(code, outcome):
    options = ["--per-file", "--timeout", 2, "--seed", "s", "--id", "fresh/encode/k128d32/0"]
    command = [sys.executable, "-c", code, "{input}", "{output}"]
    assert report("run", *options, "--", *command, status=1)["counts"][outcome] == 1


def test_per_file_names_a_bad_template():
    assert "needs {input}" in conform("run", "--per-file", "--", "true", status=2).stderr
    result = conform("run", "--per-file", "--", "true", "{input}", "{bytez}", status=2)
    assert "{bytez} has no value" in result.stderr


def export(tmp_path, name="inputs"):
    folder, ticket = tmp_path / name, tmp_path / f"{name}.zip"
    options = ["--model", "toy", "--max-descriptors", 300]
    conform("export", folder, "--ticket", ticket, *options)
    return folder, ticket


def encode_all(folder):
    for line in (folder / "cases.tsv").read_text().splitlines()[1:]:
        name, _, model, _, _, count, budget = line.split("\t")
        rows = np.fromfile(folder / f"{name}.descriptors.bin", np.uint8).reshape(int(count), 128)
        stream = rcfc.encode(rows, rcfc.load_model(folder / f"models/{model}.rcfm"), int(budget))
        (folder / f"{name}.out").write_bytes(stream)


def test_offline_round_trip(tmp_path):
    folder, ticket = export(tmp_path)
    assert "has no ID.out" in conform("judge", ticket, "--answers", folder, status=2).stderr
    encode_all(folder)
    document = report("judge", ticket, "--answers", folder, "--bundle", tmp_path / "run.zip")
    assert document["verdict"] == "conforms"
    assert "up to 300 descriptors" in document["scope"]
    assert report("judge", tmp_path / "run.zip") == document
    exported = b"".join(p.name.encode() + p.read_bytes() for p in folder.glob("*.*"))
    assert document["seed"].encode() not in exported
    assert b"fresh" not in exported

    missing, wrong, rejected, *_ = folder.glob("*.out")
    missing.unlink()
    wrong.write_bytes(b"\x80")
    rejected.rename(rejected.with_suffix(".rejected"))
    counts = report("judge", ticket, "--answers", folder, status=1)["counts"]
    assert (counts["not run"], counts["fail"]) == (1, 2)


def test_each_export_has_fresh_cases_and_ids_of_its_own(tmp_path):
    first, second = (
        {path.name: path.read_bytes() for path in export(tmp_path, name)[0].glob("*.bin")}
        for name in "ab"
    )
    assert not set(first) & set(second)
    # There are 13 ordinary ones and 4 hard ones, of which a seed may not reach `round-trip`.
    assert len(set(first.values()) - set(second.values())) in (16, 17)
    request = json.loads(next((tmp_path / "a").glob("*.request.json")).read_text())
    assert set(request) == {"id", "op", "model", "model_file", "k", "d", "descriptors", "budget"}


def test_export_destroys_nothing(tmp_path):
    folder, ticket = export(tmp_path)
    for arguments, cause in (
        ([folder, "--ticket", tmp_path / "new.zip"], "not an empty folder"),
        ([tmp_path / "new", "--ticket", ticket], "exists already"),
        ([tmp_path / "new", "--ticket", tmp_path / "new" / "t.zip"], "secret seed"),
    ):
        assert cause in conform("export", *arguments, status=2).stderr
