import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

import rcfc
from rcfc.cli import main
from rcfc.cli.batch import Batch
from rcfc.streams.outputs import bare_stream


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, sample_photos):
    monkeypatch.chdir(tmp_path)
    Path("in/sub").mkdir(parents=True)
    shutil.copy(sample_photos / "coins.png", "in/a.png")


def run(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_a_photo_and_its_saved_descriptors_give_the_librarys_stream(model):
    descriptors = rcfc.extract("in/a.png").descriptors
    assert "a.rcfc: bytes 436, gaussians 105" in run("encode in/a.png").stdout
    assert Path("in/a.rcfc").read_bytes() == rcfc.encode(descriptors, model, 436)
    run("convert in/a.png -o a.csv")
    run("encode a.csv -o b.bin --bytes 304 --model k256d32")
    assert Path("b.bin").read_bytes() == rcfc.encode(descriptors, rcfc.load_model("k256d32"), 304)


def test_a_folder_with_a_bad_file_a_blank_photo_and_equal_stems():
    Image.new("L", (1, 1)).save("in/a.bmp")
    Path("in/sub/bad.jpg").write_text("no")
    shutil.copy("in/a.png", "in/sub/c.png")
    Path("in/notes.txt").write_text("no")
    result = run("encode in -o out --json", 2)
    report = json.loads(result.stdout)
    written = {Path(row["output"]).as_posix(): row["bytes"] for row in report["encoded"]}
    assert written == {"out/a.bmp.rcfc": 16, "out/a.png.rcfc": 436, "out/sub/c.rcfc": 436}
    assert written == {path.as_posix(): path.stat().st_size for path in Path().rglob("*.rcfc")}
    assert [Path(row["input"]).name for row in report["failed"]] == ["bad.jpg"]
    for text in ("a.bmp: no features", "bad.jpg: not a photo", "1 of 4 files failed", "notes.txt"):
        assert text in result.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("encode in/a.png -o in/a.png", "is also an input"),
        ("encode in/a.png -o b.jpg", "named like a photo"),
        ("encode in -o in/a.png", "need a folder"),
        ("encode in -o all.rcfc", "need a folder"),
        ("encode in --bytes 15", "less than the 16 of the mask"),
        ("encode missing.jpg", "No such file"),
        ("convert in/a.png -o in/a.png", "is also an input"),
        ("convert in/a.png -o a.xyz", "suffix must be one of"),
        ("convert in/a.png -o a.npy --unit-length", "only a descriptor file"),
    ],
)
def test_refusals_write_nothing(line, cause):
    assert cause in run(line, 2).stderr
    assert [path.name for path in Path().rglob("*.*")] == ["a.png"]


@pytest.mark.parametrize(("command", "name"), [("encode", "a.rcfc"), ("query encode", "a.rcfq")])
def test_a_vendors_stream_under_the_derived_name_is_kept_unless_forced(command, name):
    theirs = Path("in", name)
    theirs.write_bytes(bytes(16))
    assert "exists with other content, so it is kept; try --force" in run(f"{command} in", 2).stderr
    assert theirs.read_bytes() == bytes(16)
    run(f"{command} in --force")
    ours = theirs.read_bytes()
    run(f"{command} in")
    assert theirs.read_bytes() == ours != bytes(16)


def test_a_named_stream_replaces_only_a_stream_and_keeps_its_mode():
    run("encode in/a.png -o out --model k256d64")
    Path("out").chmod(0o600)
    run("encode in/a.png -o out --bytes 256")
    assert (Path("out").stat().st_size, Path("out").stat().st_mode & 0o777) == (256, 0o600)
    assert "is not a query" in run("query encode in/a.png -o out", 2).stderr
    # By chance, this letter is a valid signature with k=8, d=32.
    Path("out").write_bytes(b"A letter.")
    assert len(rcfc.decode(b"A letter.", 8, 32)) == 2
    assert not bare_stream("signature", 8, 32).holds(Path("out"))
    assert "is not a signature" in run("encode in/a.png -o out --force", 2).stderr


def test_blas_has_one_thread_during_a_batch_although_numpy_has_loaded():
    def threads(_path=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    environment = dict(os.environ)
    with threadpool_limits(2):
        assert [found for _, found in Batch(2, None).run(threads, [Path("a")])] == [{1}]
        assert threads() == {2}
    assert dict(os.environ) == environment


def test_unit_length_floats_need_the_explicit_conversion():
    np.save("unit.npy", np.full((2, 128), 128**-0.5))
    assert "rcfc convert --unit-length" in run("encode unit.npy", 2).stderr
    assert (
        json.loads(run("convert unit.npy --unit-length -o a.npy --json").stdout)["descriptors"] == 2
    )
    assert np.array_equal(np.load("a.npy"), np.full((2, 128), 45))


def test_ctrl_c_leaves_only_whole_files_and_no_workers():
    for number in range(2000):
        os.link("in/a.png", f"in/{number}.png")
    line = [sys.executable, "-m", "rcfc", "encode", "in", "-o", "out", "--jobs", "2"]
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30)[1].strip() == b"error: interrupted"
    assert process.returncode == 130
    assert len(workers) >= 2
    assert all(w.status() == psutil.STATUS_ZOMBIE for w in psutil.wait_procs(workers, 0.5)[1])
    assert {(path.suffix, path.stat().st_size) for path in Path("out").iterdir()} == {
        (".rcfc", 436)
    }
