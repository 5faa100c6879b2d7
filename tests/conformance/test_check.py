import re
import subprocess
import sys

import numpy as np
import pytest

import rcfc
from rcfc_conformance.vectors.reading import load_vectors
from tests.conformance.commands import conform, report


@pytest.fixture(scope="module")
def pool():
    return load_vectors().pool


@pytest.fixture
def files(tmp_path, pool, model):
    """Streams and descriptors in two mirrored folders, with one stem in both subfolders."""
    for number, name in enumerate(("a/one", "b/one", "two")):
        rows = pool[300 * number : 300 * number + 300]
        for folder in ("streams", "descriptors"):
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / "descriptors" / f"{name}.npy", rows)
        (tmp_path / "streams" / f"{name}.rcfc").write_bytes(rcfc.encode(rows, model, 256))
    return tmp_path / "streams", tmp_path / "descriptors"


def test_alone_a_stream_is_only_well_formed(files):
    text = conform("check", files[0] / "two.rcfc").stdout
    assert "well-formed; encoder not assessed (as a signature with k=128, d=32)" in text
    assert "conforms" not in text
    assert report("check", files[0], "--bytes", 255, status=1)["counts"] == {"does not conform": 3}


def test_one_bad_file_does_not_stop_the_rest(files):
    (files[0] / "cut.rcfc").write_bytes((files[0] / "two.rcfc").read_bytes()[:-1])
    document = report("check", files[0], status=1)
    assert document["counts"] == {"invalid": 1, "well-formed; encoder not assessed": 3}
    error = {"code": "truncated-words", "clause": "STR-3", "bit_offset": 2040}
    assert [stream["error"] for stream in document["streams"] if "error" in stream] == [error]
    result = conform("check", files[0] / "missing.rcfc", files[0] / "two.rcfc", status=2)
    assert "missing.rcfc: No such file" in result.stderr
    assert "two.rcfc: well-formed" in result.stdout


def test_folders_pair_up_by_name(files):
    document = report("check", files[0], "--descriptors", files[1], "--bytes", 256)
    assert (document["counts"], document["level_reached"]) == ({"conforms": 3}, "exact")
    (files[1] / "two.npy").unlink()
    result = conform("check", files[0], "--descriptors", files[1], "--bytes", 256, status=2)
    assert "needs one two.*" in result.stderr


def test_a_stream_is_not_failed_against_the_input_of_its_namesake(files):
    (files[1] / "b" / "one.npy").unlink()
    document = report("check", files[0], "--descriptors", files[1], "--bytes", 256, status=2)
    assert document["counts"] == {"conforms": 2, "not checked": 1}


def test_a_wrong_bit_is_located(files):
    stream, descriptors = files[0] / "two.rcfc", files[1] / "two.npy"
    data = bytearray(stream.read_bytes())
    data[21] ^= 0x10
    stream.write_bytes(data)
    arguments = ["check", stream, "--descriptors", descriptors, "--bytes", 256]
    (entry,) = report(*arguments, status=1)["streams"]
    (finding,) = entry["findings"]
    place = finding["gaussian"], finding["axis"], finding["bit_offset"], finding["clause"]
    assert place == (rcfc.decode(data).gaussians[1], 11, 171, "ENC-7")
    assert entry["cause"]["name"] in ("unknown", "within-margins")


def test_a_verdict_never_guesses(files, sample_photos):
    stream = files[0] / "two.rcfc"
    assert "try --bytes" in conform("check", stream, "--descriptors", files[1], status=2).stderr
    photo = ["--descriptors", sample_photos / "camera.png", "--bytes", 256]
    assert "give the descriptors" in conform("check", stream, *photo, status=2).stderr
    assert "holds no file named" in conform("check", files[1], status=2).stderr


def test_third_party_streams_are_well_formed(shared):
    assert report("check", shared / "cdvs")["counts"] == {"well-formed; encoder not assessed": 96}


def test_checking_syntax_imports_nothing_heavy(files):
    command = [sys.executable, "-v", "-m", "rcfc_conformance", "check", files[0]]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"^import '([\w.]+)'", log, re.MULTILINE))
    assert "rcfc.streams" in imported
    assert imported.isdisjoint({"numba", "cv2", "sklearn", "PIL"})
