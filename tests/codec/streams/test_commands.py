import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import rcfc
from rcfc.cli import main
from rcfc.streams import pictures


@pytest.fixture
def run(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in samples.items():
        Path(name).write_bytes(data)

    def run(line, status=0):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else result.output

    return run


@pytest.fixture
def drawn(monkeypatch):
    """The arguments of each picture: title, signatures, difference and corrected."""
    calls, compose = [], pictures.compose
    monkeypatch.setattr(pictures, "compose", lambda *a: calls.append(a) or compose(*a))
    return calls


def changed(name, position, mask):
    data = bytearray(Path(name).read_bytes())
    data[position] ^= mask
    path = Path("changed").with_suffix(Path(name).suffix)
    path.write_bytes(data)
    return path


def test_decode_states_its_assumptions(run):
    Path("t.bin").write_bytes(bytes.fromhex("41 80 07"))
    assert run("decode t.bin -k 8 -d 8").splitlines() == [
        "t.bin: read as a signature with k=8, d=8: 2 Gaussians, 3 bytes",
        "    1  80",
        "    7  07",
    ]
    report = run("decode t.bin --model toy --kind residual --json")
    assert report["assumed"] == {"kind": "residual", "k": 8, "d": 8, "model": "toy"}
    assert (report["valid"], report["gaussians"], report["words"]) == (True, [1, 7], ["80", "07"])


def test_every_lossless_container_gives_the_signatures_words(run, samples):
    for name in ("a.rcfc", "a.cdvs", "full.rcfq", "fixed.rcfq", "coded.rcfq"):
        for command in ("decode", "inspect"):
            assert "".join(run(f"{command} {name} --json")["words"]) == samples["a.rcfc"][16:].hex()
            assert "80 Gaussians" in run(f"{command} {name}")
    report = run("decode coded.rcfq --json")
    assert (report["form"], report["point"]) == ("coded", 4096)


def test_a_cdvs_files_local_part_is_never_said_to_be_checked(run, samples):
    for command in ("decode", "inspect"):
        assert "local part (5 bytes) was neither decoded nor checked" in run(f"{command} a.cdvs")
    report = run("decode a.cdvs --json")
    assert "".join(report["variance_words"]) == samples["predicted.rcfc"][16:].hex()
    assert (report["mode"], report["k"], len(report["remarks"])) == (4, 512, 1)


def test_invalid_and_unreadable_files(run, samples):
    Path("cut.rcfc").write_bytes(samples["a.rcfc"][:22])
    for line in ("decode {}", "inspect {}", "diff a.rcfc {}"):
        error = run(line.format("cut.rcfc --json"), 1)["error"]
        assert (error["code"], error["clause"], error["bit_offset"]) == (
            "truncated-words",
            "STR-3",
            176,
        )
        assert "error: cut.rcfc: not a valid signature" in run(line.format("cut.rcfc"), 1)
        assert "error: missing.rcfc: " in run(line.format("missing.rcfc"), 2)
    fields = run("inspect cut.rcfc --png cut.png --json", 1)["fields"]
    listed = [(field["bit_offset"], field["width"], field["name"]) for field in fields]
    assert listed == [(0, 128, "mask"), (128, 32, "word 0"), (160, 16, "word 1")]
    assert not Path("cut.png").exists()


def test_diff_names_gaussians_and_bits(run):
    Path("a").write_bytes(bytes.fromhex("c1 11 80 07"))
    Path("b").write_bytes(bytes.fromhex("61 03 22 07"))
    report = run("diff a b -m toy --json", 1)
    assert (report["same"], report["only_first"], report["only_second"]) == (False, [0], [2])
    assert report["words"] == [
        {"gaussian": 1, "first": "80", "second": "03", "dimensions": [0, 6, 7]}
    ]
    assert "A 80  B 03  dimensions 0 6 7" in run("diff a b -m toy", 1)


def test_streams_of_one_kind_are_the_same_only_if_their_bytes_are(run, samples):
    for name in samples:
        assert run(f"diff {name} {name} --json")["same"]
    for position, key in (
        (1, "fields"),
        (3, "fields"),
        (72, "words"),
        (400, "variance_words"),
        (-1, "fields"),
    ):
        report = run(f"diff a.cdvs {changed('a.cdvs', position, 1)} --json", 1)
        assert [name for name in ("fields", "words", "variance_words") if report[name]] == [key]
    report = run("diff full.rcfq coded.rcfq --json", 1)
    assert (report["fields"]["form"], report["words"]) == (["full", "coded"], [])


def test_diff_across_kinds(run):
    assert "only their signatures were compared" in run("diff a.rcfc coded.rcfq")
    assert "flipped bits" in run("diff a.rcfc skipped.rcfq", 1)
    assert "only with another residual" in run("diff a.rcfc a.rcfr", 2)
    assert "cannot be compared" in run("diff a.rcfc a.cdvs", 2)
    selected = changed("a.cdvs", 1, 0x10)
    assert "words were not compared" in run(f"diff a.cdvs {selected}", 1)


def test_the_picture_shows_each_bit(run, samples):
    Path("$^$.rcfc").write_bytes(samples["a.rcfc"])
    run("inspect $^$.rcfc --png a.png")
    signature = rcfc.decode(samples["a.rcfc"])
    (panel,) = pictures.compose("", {"": signature}).axes
    pixels = np.asarray(Image.open("a.png").convert("L"))
    left, bottom, width, height = map(round, panel.bbox.bounds)
    cells = pixels[-bottom - height + 4 : -bottom : 8, left + 4 : left + width : 8].T
    assert np.array_equal(cells[signature.gaussians], 255 * signature.bits)
    assert np.flatnonzero(np.isin(cells, (0, 255)).any(axis=1)).tolist() == list(
        signature.gaussians
    )


def test_pictures_of_the_differential_paper(run, samples, drawn):
    original, predicted, residual = (
        rcfc.decode(samples[name]) for name in ("a.rcfc", "predicted.rcfc", "a.rcfr")
    )
    run("inspect a.rcfr --png p.png --predicted predicted.rcfc --original a.rcfc")
    _, shown, difference, corrected = drawn.pop()
    decoded = rcfc.apply_residual(predicted, samples["a.rcfr"])
    assert shown == {"original": original, "predicted": predicted, "decoded": decoded}
    assert np.array_equal(difference, original.matrix ^ predicted.matrix)
    assert corrected[difference[corrected].any(axis=1)].tolist() == residual.gaussians.tolist()

    run("inspect a.rcfr --png p.png")
    assert np.array_equal(drawn.pop()[2], residual.matrix)
    run("inspect coded.rcfq --png p.png")
    _, shown, difference, _ = drawn.pop()
    assert shown["decoded"] == original
    assert (
        np.array_equal(difference, original.matrix ^ shown["predicted"].matrix) and difference.any()
    )
    run("diff a.rcfc predicted.rcfc --png p.png", 1)
    assert np.array_equal(drawn.pop()[2], original.matrix ^ predicted.matrix)


@pytest.mark.parametrize(("k", "d"), [(8, 8), (8, 128), (2048, 8), (2048, 128)])
def test_pictures_of_extreme_and_empty_streams(run, k, d):
    Path("e").write_bytes(bytes(k // 8))
    run(f"diff e e -k {k} -d {d} --png e.png")
    assert Image.open("e.png").width >= k


def test_a_picture_never_replaces_an_input(run, samples):
    assert "so it is kept" in run("inspect a.rcfc --png a.rcfc", 2)
    assert "so it is kept" in run("diff a.rcfc predicted.rcfc --png predicted.rcfc", 2)
    assert "give --png too" in run("inspect a.rcfr --predicted a.rcfc", 2)
    assert all(Path(name).read_bytes() == data for name, data in samples.items())
