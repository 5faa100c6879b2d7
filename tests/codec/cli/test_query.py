"""`rcfc query` and `rcfc residual`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import rcfc
from rcfc.cli import main
from rcfc.inputs import read_features


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def photo(tmp_path, monkeypatch, sample_photos):
    monkeypatch.chdir(tmp_path)
    return rcfc.extract(shutil.copy(sample_photos / "coins.png", "photo.png"))


@pytest.fixture
def pair():
    run("query encode photo.png --point 1k")
    run("query decode photo.rcfq -o original.rcfc --predicted predicted.rcfc")


@pytest.mark.parametrize(("name", "point"), [("512", 512), ("2kB", 2048), ("8192", 8192)])
def test_the_commands_give_what_the_library_gives(photo, model, name, point):
    report = json.loads(run(f"query encode photo.png --point {name} --json").stdout)
    packet = Path("photo.rcfq").read_bytes()
    assert packet == rcfc.encode_query(photo, model, point)
    query = rcfc.decode_query(packet, model)
    assert report["encoded"][0]["global_bytes"] == query.global_bytes
    line = "query decode photo.rcfq -o s.rcfc --predicted p.rcfc --features f.npz --json"
    assert json.loads(run(line).stdout)["point"] == point
    assert Path("s.rcfc").read_bytes() == bytes(query.signature)
    assert Path("p.rcfc").read_bytes() == bytes(query.predicted)
    stored = read_features(Path("f.npz"))
    assert np.array_equal(stored.descriptors, query.features.descriptors)
    assert np.array_equal(stored.keypoints, query.features.keypoints)


def test_bare_descriptors_and_a_bad_file_in_one_batch(photo):
    np.save("rows.npy", photo.descriptors)
    Path("broken.jpg").write_bytes(b"no")
    result = run("query encode rows.npy broken.jpg -o out/ --form fixed --corrections 5", 2)
    assert "no positions" in result.stderr
    assert "broken.jpg" in result.stderr
    assert "global_bytes 36" in run("query decode out/rows.rcfq").stdout


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("query encode photo.png --corrections 3", 2, "--form fixed"),
        ("query encode photo.png --point 3k", 2, "3k"),
        ("query decode photo.rcfq --model k256d32 -o x.rcfc", 1, "wrong-model"),
        ("query decode original.rcfc --json", 1, '"valid": false'),
        ("query decode photo.rcfq -o photo.rcfq", 2, "also an input"),
        ("query decode photo.rcfq -o x.rcfc --predicted x.rcfc", 2, "same file"),
        ("query decode photo.rcfq -o x.rcfc --features x.bin", 2, "suffix"),
        ("query decode photo.rcfq -o photo.png", 2, "named like"),
        ("residual make original.rcfc predicted.rcfc -o x.rcfc", 2, "ends in .rcfr"),
        ("residual make original.rcfc predicted.rcfc -o photo.png", 2, "named like"),
        ("residual make original.rcfc predicted.rcfc -o x.rcfr --bytes 3", 2, "mask"),
        ("residual make original.rcfc predicted.rcfc -o x.rcfr -d 64", 1, "original.rcfc"),
        ("residual apply predicted.rcfc original.rcfc -o x.rcfc", 2, "ends in .rcfr"),
        ("residual apply r.rcfr predicted.rcfc -o x.rcfc", 2, "is a residual"),
    ],
)
def test_mistakes_name_their_cause_and_write_nothing(pair, line, status, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in run(line, status).output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_residual_restores_the_original_unless_it_is_limited(pair):
    make = "residual make original.rcfc predicted.rcfc -o r.rcfr --json"
    assert json.loads(run(make).stdout)["uncorrected_bits"] == 0
    run("residual apply predicted.rcfc r.rcfr -o restored.rcfc")
    assert Path("restored.rcfc").read_bytes() == Path("original.rcfc").read_bytes()
    for limit in ("-c 10", "--bytes 59"):
        report = json.loads(run(f"{make} {limit}").stdout)
        assert (report["bytes"], report["corrections"]) == (56, 10)
        assert report["uncorrected_bits"] > 0
