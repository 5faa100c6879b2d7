import json

import numpy as np
import pytest
from click.testing import CliRunner

import rcfc
from rcfc.cli import main
from rcfc.models import SHIPPED
from rcfc.models.importing import sample_pictures


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(main, ["model", *line.split()], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return run


def test_list(run, model):
    listed = json.loads(run("list --json"))
    assert tuple(entry["name"] for entry in listed) == SHIPPED
    assert (listed[0]["reference_bytes"], listed[0]["hashes"]) == (436, model.hashes)
    _, row = run("list k128d32").splitlines()
    assert " ".join(row.split()).startswith("k128d32 128 32 root 436 256 276 296 336 376 436 SIGN")


def test_export_and_import(run, tmp_path):
    run("export k128d32 -o floats.npz")
    assert "of 16,800" in run("import floats.npz")
    (tmp_path / "floats.rcfm").write_bytes(bytes(rcfc.load_model("toy")))
    assert "floats.rcfm: exists" in run("import floats.npz", 2)
    run("import floats.npz --force")
    (tmp_path / "mine").mkdir()
    for number, descriptors in enumerate(sample_pictures()[:2]):
        np.save(tmp_path / f"mine/{number}.npy", descriptors)
    run("export k128d32 --format floats -o floats.json")
    report = json.loads(run("import floats.json -o again.rcfm --descriptors mine --json"))
    assert (report["agreement"]["pictures"], report["warnings"]) == (2, [])
    assert report["hashes"] == rcfc.load_model("floats.rcfm").hashes
    assert rcfc.load_model("again.rcfm") == rcfc.load_model("floats.rcfm")


def test_the_format_follows_the_suffix(run, tmp_path):
    run("export toy -o TOY.H")
    run("export toy -o toy.json")
    assert (tmp_path / "TOY.H").read_text() == run("export toy --format c")
    assert (tmp_path / "toy.json").read_text() == run("export toy")


def test_an_export_replaces_an_export_but_not_the_users_float_model(run, tmp_path):
    for options in ("-o a.npz", "-o a", "-o a --format c", "-o a --format floats", "-o a"):
        run(f"export toy {options}")
        run(f"export k64d64 {options}")
    with np.load(tmp_path / "a.npz") as entries:
        np.savez(tmp_path / "trained.npz", **{k: v for k, v in entries.items() if k != "version"})
    assert "is not a model that rcfc exported" in run("export toy -o trained.npz", 2)


def test_refusals_write_nothing(run, tmp_path, toy):
    (tmp_path / "m.bin").write_bytes(bytes(toy))
    run("export toy -o floats.npz")
    run("export toy -o tables.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "is also an input" in run("export m.bin -o m.bin", 2)
    assert "is not a model" in run("import floats.npz -o floats.npz", 2)
    assert "does not go in a .npz" in run("export toy --format c -o new.npz", 2)
    assert "tables.json: these are integer tables" in run("import tables.json", 2)
    assert "m.bin: is a model file already" in run("import m.bin", 2)
    assert "missing.npy" in run("import floats.npz --descriptors missing.npy", 2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_model_file_itself_can_be_exported(run, tmp_path):
    run("export k128d32 -o copy.rcfm")
    assert (tmp_path / "copy.rcfm").read_bytes() == bytes(rcfc.load_model("k128d32"))
    assert "does not go in a .rcfm" in run("export toy --format json -o new.rcfm", 2)
