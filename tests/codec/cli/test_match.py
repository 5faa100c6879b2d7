import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import rcfc
from rcfc.cli import main
from rcfc.geometry.drawing import INLIER


def run(*arguments):
    return CliRunner().invoke(main, ["match", *map(str, arguments)], catch_exceptions=False)


def report(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, sample_photos, model):
    """a and b show one thing and c another, each as a photo, descriptors, signature and query."""
    folder = tmp_path_factory.mktemp("match")
    first = Image.open(sample_photos / "coffee.png")
    photos = first, first.rotate(25, Image.BICUBIC), Image.open(sample_photos / "camera.png")
    for name, photo in zip("abc", photos, strict=True):
        photo.save(folder / f"{name}.png", compress_level=1)
        features = rcfc.extract(folder / f"{name}.png")
        np.save(folder / f"{name}.npy", features.descriptors)
        (folder / f"{name}.rcfc").write_bytes(rcfc.encode(features.descriptors, model, 436))
        (folder / f"{name}.rcfq").write_bytes(rcfc.encode_query(features, model, 2048))
    (folder / "bare.rcfq").write_bytes(rcfc.encode_query(features.descriptors, model, 2048))
    (folder / "empty.rcfc").write_bytes(bytes(16))
    (folder / "cut.rcfc").write_bytes(b"\xff" * 20)
    (folder / "fix.rcfr").write_bytes(bytes(16))
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_a_score_by_hand(tmp_path):
    # Gaussians 0 and 1 against 1, 2 and 3. The shared words differ in one bit: 8 − 2.
    (tmp_path / "q.bin").write_bytes(bytes([0b11000000, 0xFF, 0x0F]))
    (tmp_path / "r.bin").write_bytes(bytes([0b01110000, 0x07, 0x01, 0x01]))
    line = tmp_path / "q.bin", tmp_path / "r.bin", "-k", 8, "-d", 8
    assert run(*line).stdout.endswith("cosine score: 0.306186 = 6 / (8 * sqrt(2 * 3))\n")
    found = report(*line)
    assert (found["numerator"], found["query_count"], found["reference_count"]) == (6, 2, 3)
    assert (found["match"], found["assumed"][0]["k"]) == (None, 8)


@pytest.mark.parametrize("matcher", ["cosine", "weighted"])
@pytest.mark.parametrize("suffix", ["rcfc", "npy", "png"])
def test_every_kind_of_input_gives_the_library_score(folder, model, suffix, matcher):
    a, b = (rcfc.decode((folder / f"{name}.rcfc").read_bytes()) for name in "ab")
    expected = rcfc.score(a, b, model.weights if matcher == "weighted" else None)
    found = report(f"a.{suffix}", f"b.{suffix}", "--matcher", matcher)
    assert (found["score"], found["numerator"]) == (float(expected), expected.numerator)
    assert found["match"] is (True if suffix == "png" else None)


def test_each_side_has_its_own_rate():
    found = report("a.npy", "b.npy", "--bytes", 256, "--reference-bytes", 336)
    assert (found["query_count"], found["reference_count"]) == (60, 80)


def test_queries_match_or_do_not():
    assert run("a.rcfq", "b.rcfq").stdout.splitlines()[-1].startswith("match: ")
    assert run("a.rcfq", "c.rcfq").stdout.splitlines()[-1].startswith("no match: ")
    assert report("a.rcfq", "c.png")["match"] is False
    (a, _, _), (c, _, _), _ = report("a.rcfq", "b.png")["transform"]
    assert np.degrees(np.arctan2(c, a)) == pytest.approx(-25, abs=2)


def test_a_query_without_positions_gets_no_verdict():
    assert report("bare.rcfq", "bare.rcfq")["match"] is None


def test_an_empty_signature_scores_zero():
    assert run("a.rcfc", "empty.rcfc").stdout.endswith("0.000000, since a signature is empty\n")


@pytest.mark.parametrize(
    ("line", "has_lines"),
    [
        ("a.png b.png", True),
        ("a.rcfq b.rcfq", True),
        ("a.rcfq b.rcfq --photos a.png b.png", True),
        ("a.png c.png", False),
    ],
)
def test_the_drawing_shows_the_inliers(tmp_path, line, has_lines):
    assert run(*line.split(), "--png", tmp_path / "out.png").exit_code == 0
    pixels = np.asarray(Image.open(tmp_path / "out.png"))
    assert (pixels == INLIER[::-1]).all(axis=2).any() == has_lines


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("a.rcfc cut.rcfc", 1, "cut.rcfc"),
        ("a.rcfc missing.rcfc", 2, "missing.rcfc"),
        ("a.rcfc fix.rcfr", 2, "fix.rcfr: a residual is no signature"),
        ("a.rcfc b.rcfc --bytes 256", 2, "a.rcfc: is a stream already"),
        ("a.npy b.npy --png out.png", 2, "needs local features with positions"),
        ("a.png b.png --png b.png", 2, "not a picture that rcfc drew"),
        ("a.rcfq b.rcfq --photos a.png b.png", 2, "give --png too"),
        ("a.rcfq b.rcfq --png out.png --photos a.png c.png", 2, "is not the picture"),
    ],
)
def test_refusals(folder, line, status, cause):
    result = run(*line.split())
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in result.stderr
    assert not (folder / "out.png").exists()


def test_scoring_signatures_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "rcfc", "match", "a.rcfc", "b.rcfc"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr.split()
    assert "numpy" in imports
    assert not {"numba", "cv2", "matplotlib"} & set(imports)
