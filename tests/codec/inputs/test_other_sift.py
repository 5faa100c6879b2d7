"""The files and forms of other SIFT programs become our features, or are refused by name."""

import json
import tracemalloc

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from skimage import data

import rcfc
from rcfc.cli import main
from rcfc.core.rootsift import is_rootsift
from rcfc.inputs import (
    convert_features,
    find_files,
    read_any_descriptors,
    read_descriptors,
    read_features,
)
from rcfc.training import train_model

POINTS, FLOATS = cv2.SIFT.create(200).detectAndCompute(data.camera(), None)
PLAIN = FLOATS.astype(np.uint8)
KEYPOINTS = np.array([(*point.pt, point.size, point.angle) for point in POINTS])
X, Y, SIGMA, CLOCKWISE = *KEYPOINTS.T[:2], KEYPOINTS[:, 2] / 2, np.radians(KEYPOINTS[:, 3])
VLFEAT_BINS = PLAIN.reshape(-1, 16, 8)[:, :, [0, 7, 6, 5, 4, 3, 2, 1]].reshape(-1, 128)
COUNT = f"{len(PLAIN)} 128\n"


def unit_root(rows):
    return np.sqrt(rows / rows.sum(axis=1, keepdims=True))


def rooted(rows):
    return np.rint(512 * unit_root(rows)).clip(max=255).astype(np.uint8)


def line(values):
    return " ".join(f"{value:.7g}" for value in values) + "\n"


def lines(*columns):
    return "".join(map(line, np.column_stack(columns)))


def lowe():
    places = np.column_stack([Y, X, SIGMA, (np.pi - CLOCKWISE) % (2 * np.pi) - np.pi])
    return COUNT + "".join(
        line(place) + "".join(" " + line(row[at : at + 20]) for at in range(0, 128, 20))
        for place, row in zip(places, PLAIN, strict=True)
    )


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)))


FILES = {
    "lowe.key": lowe(),
    "opensift.sift": lowe(),
    "windows.KEY": "\ufeff" + lowe().replace("\n", "\r\n").replace(" ", "\t", 1),
    "vlfeat.sift": lines(X, Y, SIGMA, CLOCKWISE, VLFEAT_BINS).replace("\n", " \n"),
    "colmap.jpg.txt": COUNT + lines(X + 0.5, Y + 0.5, SIGMA, CLOCKWISE, PLAIN),
    "degrees.sift": lines(KEYPOINTS, PLAIN),
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content.encode())
    np.save("root.npy", rooted(PLAIN))


@pytest.mark.parametrize("name", FILES)
def test_each_programs_file_gives_the_same_features(name):
    features = read_features(name)
    assert np.array_equal(features.descriptors, PLAIN)
    assert np.allclose(features.keypoints, KEYPOINTS, atol=1e-3)
    assert features.size == (np.ceil(X.max()) + 1, np.ceil(Y.max()) + 1)


def test_the_keypoints_serve_a_query_and_take_a_stated_size():
    assert command("query", "encode", "colmap.jpg.txt").exit_code == 0
    assert command("convert", "lowe.key", "-o", "a.npz", "--size", 512, 512).exit_code == 0
    assert read_features("a.npz").size == (512, 512)
    assert "outside" in command("convert", "lowe.key", "-o", "b.npz", "--size", 99, 99).stderr


BAD = {
    "cut.key": (lowe()[:-300], "truncated: it states .* and part of another"),
    "long.key": (lowe().replace(COUNT, "5 128\n"), "too long: it states 5 features"),
    "header.key": (COUNT, "truncated"),
    "slip.key": (COUNT + "1 2 3 O\n", "line 2, column 4: 'O' is not a number"),
    "gap.key": (lowe().replace(" 0 ", " ", 1), "line 10: feature 0 does not have"),
    "cut.txt": (FILES["colmap.jpg.txt"][:-30], r"line \d+ has 1\d\d values"),
    "cut.sift": (FILES["vlfeat.sift"][:-30], r"line \d+ has 1\d\d values"),
    "nan.sift": (lines(X * np.nan, Y, SIGMA, CLOCKWISE, PLAIN), "finite"),
    "oxford.sift": ("128\n1\n" + line(range(133)), "unsupported layout"),
    "surf.key": ("1 64\n" + line(range(68)), "unsupported layout"),
    "visualsfm.sift": ("SIFTV4.0\1\0\0\0", "VisualSFM's binary file"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name):
    (tmp_path / name).write_text(BAD[name][0])
    with pytest.raises(rcfc.InputError, match=f"{name}: .*{BAD[name][1]}"):
        read_features(name)


def test_a_file_without_features_is_no_error(tmp_path):
    (tmp_path / "none.key").write_text("0 128\n")
    assert read_descriptors("none.key").shape == (0, 128)


def test_features_beside_their_photo_are_not_a_second_picture(tmp_path):
    (tmp_path / "root.npy").rename("lowe.jpg")
    assert [path.name for path in find_files([tmp_path]).files] == ["lowe.jpg"]


def test_convert_takes_the_order_of_bins_from_the_user_first():
    np.save("bare.npy", VLFEAT_BINS)
    assert command("convert", "bare.npy", "--bin-order", "vlfeat", "-o", "a.npy").exit_code == 0
    assert np.array_equal(np.load("a.npy"), PLAIN)
    assert command("convert", "vlfeat.sift", "--bin-order", "opencv", "-o", "b.npy").exit_code == 0
    assert np.array_equal(np.load("b.npy"), VLFEAT_BINS)


@pytest.mark.parametrize(
    "words",
    [
        "encode root.npy",
        "query encode root.npy",
        "index root.npy -o index",
        "match root.npy lowe.key",
        "model train root.npy -k 8 -d 8 -o own.rcfm",
    ],
)
def test_no_command_takes_the_root_twice(words):
    result = command(*words.split())
    assert result.exit_code == 2
    assert "root.npy: these descriptors are RootSIFT" in result.stderr


def test_the_library_names_rootsift_and_the_normative_encoder_takes_it():
    model = rcfc.load_model("k128d32")
    with pytest.raises(rcfc.InputError, match=r"RootSIFT.*rcfc convert"):
        read_descriptors("root.npy")
    with pytest.raises(rcfc.InputError, match="RootSIFT"):
        train_model([rooted(PLAIN)], 8, 8)
    with pytest.warns(UserWarning, match="RootSIFT"):
        rcfc.encode_query(rooted(PLAIN), model)
    assert rcfc.encode(read_any_descriptors("root.npy"), model, 256)


def test_a_model_that_takes_no_root_takes_rootsift():
    more = cv2.SIFT.create().detectAndCompute(data.grass(), None)[1]
    np.save("more.npy", rooted(more))
    model = train_model(["root.npy", "more.npy"], 8, 8, preprocessing="none")
    assert np.array_equal(read_descriptors("root.npy", model=model), rooted(PLAIN))


def test_convert_undoes_the_root_of_bytes_floats_and_colmaps_text(tmp_path):
    np.save("unit.npy", unit_root(FLOATS))
    (tmp_path / "root.txt").write_text(COUNT + lines(X, Y, SIGMA, CLOCKWISE, rooted(PLAIN)))
    for source in ["root.npy"], ["unit.npy", "--unit-length"], ["root.txt"]:
        result = command("convert", *source, "-o", "plain.npy", "--json", "--force")
        assert json.loads(result.stdout)["rootsift"]
        assert "RootSIFT" in result.stderr
        assert np.abs(read_descriptors("plain.npy") - FLOATS).max() <= 3
    assert command("convert", "root.npy", "--no-rootsift", "-o", "same.npy").exit_code == 0
    assert np.array_equal(np.load("same.npy"), rooted(PLAIN))
    np.save("one.npy", rooted(PLAIN[:1]))
    stated = convert_features("one.npy", rootsift=True).features.descriptors
    assert np.abs(stated - FLOATS[:1]).max() <= 3


@pytest.mark.parametrize("name", ["astronaut", "brick", "coins", "grass", "moon", "page", "text"])
def test_rootsift_is_told_from_plain_sift(name):
    picture = getattr(data, name)()
    opencv = cv2.SIFT.create(300).detectAndCompute(picture, None)[1].astype(np.uint8)
    for plain in opencv, rcfc.extract(picture).descriptors:
        assert is_rootsift(rooted(plain))
        assert not any(is_rootsift(plain[:count]) for count in (0, 1, 3, 10, 50, 300))


def test_crafted_bytes_are_not_taken_for_rootsift():
    rng = np.random.default_rng(0)
    for top in range(1, 257):
        assert not is_rootsift(rng.integers(0, top, (200, 128), np.uint8))
        assert not is_rootsift(np.full((9, 128), top - 1, np.uint8))


def test_signed_floats_get_one_message():
    signed = np.random.default_rng(0).normal(size=(5, 128))
    np.save("signed.npy", signed / np.linalg.norm(signed, axis=1, keepdims=True))
    encoding = command("encode", "signed.npy").stderr
    converting = command("convert", "signed.npy", "--unit-length", "-o", "a.npy").stderr
    assert "SIFT has no negative values" in converting
    assert converting.splitlines()[0].partition("signed.npy")[2] in encoding
    assert "--unit-length" not in encoding


def test_a_long_table_costs_little_more_memory_than_its_bytes(tmp_path):
    (tmp_path / "long.csv").write_text(lines(PLAIN).replace(" ", ",") * 250)
    tracemalloc.start()
    rows = read_descriptors("long.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(rows, np.tile(PLAIN, (250, 1)))
    assert peak < rows.nbytes + (12 << 20)


def test_a_slip_far_down_a_table_is_named_by_its_line(tmp_path):
    table = lines(PLAIN[:100]) * 50
    (tmp_path / "remark.txt").write_text(table + "# remark\n" + table)
    assert np.array_equal(read_descriptors("remark.txt"), np.tile(PLAIN[:100], (100, 1)))
    for slip, cause in ("x", "line 5001, column 1"), ("300", "descriptor 5000 has 300"):
        (tmp_path / "slip.txt").write_text(table + slip + " 0" * 127)
        with pytest.raises(rcfc.InputError, match=cause):
            read_descriptors("slip.txt")


@pytest.mark.parametrize("start", ["", lines(PLAIN)], ids=["zeros", "rows then zeros"])
def test_a_huge_file_of_zeros_is_refused_unread(tmp_path, start):
    with (tmp_path / "zeros.csv").open("w") as file:
        file.write(start)
        file.truncate(6 << 30)
    assert "not a text table" in command("convert", "zeros.csv", "-o", "a.npy").stderr


def test_convert_keeps_another_file_unless_forced(tmp_path):
    assert command("convert", "lowe.key", "-o", "root.npy").exit_code == 2
    assert np.array_equal(np.load("root.npy"), rooted(PLAIN))
    (tmp_path / "notes.txt").write_text("Buy milk")
    assert command("convert", "lowe.key", "-o", "notes.txt", "--force").exit_code == 2
    assert command("convert", "lowe.key", "-o", "root.npy", "--force").exit_code == 0
    assert np.array_equal(np.load("root.npy"), PLAIN)
