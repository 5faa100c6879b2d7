"""Training gives a complete, repeatable model that retrieves, or says why it cannot."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from skimage import data

import rcfc
from rcfc.cli import main
from rcfc.core.model import SECTION_ORDER, SIGNATURE
from rcfc.models.floats import dequantise
from rcfc.photos import read_grey
from rcfc.training import fitting, sample, train_model
from rcfc.training.views import corresponding, other_view

NAMES = ["astronaut.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "rocket.jpg"]
SMALL = ["-k", "16", "-d", "16"]


@pytest.fixture(scope="module")
def photos(sample_photos):
    return [sample_photos / name for name in NAMES]


@pytest.fixture(scope="module")
def features(photos):
    return [rcfc.extract(photo) for photo in photos]


@pytest.fixture
def folder(tmp_path, features, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for number, picture in enumerate(features):
        np.save(tmp_path / "in" / f"{number}.npy", picture.descriptors)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, ["model", "train", *arguments], catch_exceptions=False)


@pytest.mark.parametrize("preprocessing", ["root", "none"])
def test_a_model_from_photos_finds_their_other_views(photos, features, preprocessing):
    model = train_model(photos, 32, 24, preprocessing=preprocessing)
    assert tuple(model.sections) == SECTION_ORDER
    assert model.tables.preprocessing == preprocessing

    def signature(picture):
        return rcfc.decode(rcfc.encode(picture.descriptors, model), k=32, d=24)

    references = [signature(picture) for picture in features]
    for number, photo in enumerate(photos):
        query = signature(rcfc.extract(np.rot90(read_grey(photo))[20:, 20:]))
        scores = [rcfc.score(query, reference, model.weights) for reference in references]
        assert scores.index(max(scores)) == number


def test_the_seed_decides_the_model(features):
    first, again, other = (train_model(features, 16, 16, seed=seed) for seed in (1, 1, 2))
    assert bytes(first) == bytes(again)
    assert first.hashes[SIGNATURE] != other.hashes[SIGNATURE]


def test_descriptors_alone_give_the_ordinary_pca(features):
    floats = dequantise(train_model(features, 8, 8))
    rows = floats.preprocess(np.concatenate([picture.descriptors for picture in features]))
    axes = np.linalg.eigh(np.cov(rows.T))[1][:, :-9:-1]
    assert np.abs(floats.components @ axes) == pytest.approx(np.eye(8), abs=0.02)


def test_the_projection_avoids_what_a_change_of_view_disturbs():
    rng = np.random.default_rng(0)
    rows = rng.integers(100, 140, (3000, 128), np.uint8)
    rows[:, 0] = rng.integers(0, 256, len(rows))
    again = rows + rng.integers(0, 4, rows.shape, np.uint8)
    again[:, 0] = rng.permutation(rows[:, 0])

    def share_of_first_component(pairs):
        floats = fitting.fit(sample.Sample(rows, pairs, []), 8, 8, "none", 0)
        return np.abs(np.corrcoef(rows[:, 0], floats.project(rows).T)[0, 1:]).max()

    pairs = np.stack([rows, again], axis=1)
    assert share_of_first_component(pairs[:0]) > 0.99
    assert share_of_first_component(pairs) < 0.2


def test_corresponding_keypoints_have_like_descriptors():
    view, homography = other_view(data.camera(), np.random.default_rng(3))
    first, second = rcfc.extract(data.camera()), rcfc.extract(view)
    here, there = corresponding(first.keypoints, second.keypoints, homography)
    distances = np.linalg.norm(
        first.descriptors[here, None].astype(float) - second.descriptors, axis=2
    )
    assert len(here) > 40
    # One blob may give a keypoint at each of two scales, and then both correspond.
    pairs = set(zip(here, there, strict=True))
    nearest = zip(here, distances.argmin(axis=1), strict=True)
    assert np.mean([pair in pairs for pair in nearest]) > 0.8


def test_the_sample_is_bounded(monkeypatch):
    monkeypatch.setattr(sample, "MAX_INPUTS", 4)
    monkeypatch.setattr(sample, "_MAX_DESCRIPTORS", 2400)
    taken = sample.collect([np.full((70_000, 128), n, np.uint8) for n in range(6)], seed=0)
    assert np.unique(taken.descriptors[:, 0], return_counts=True)[1].tolist() == [600] * 4
    assert sum(map(len, taken.pictures)) == 2400


@pytest.mark.parametrize("d", [8, 32, 128])
def test_weights_fall_to_zero_at_chance(d):
    weights = fitting.matcher_weights(d)
    assert (weights[0], weights[d // 4], weights[d // 2 :]) == (1024, 256, [0] * (d // 2 + 1))


@pytest.mark.parametrize(
    ("sources", "options", "cause"),
    [
        ([], {}, "at least 1,280 distinct descriptors, and the inputs give 0"),
        ([np.ones((5000, 128))], {}, "the inputs give 1;"),
        ([np.pad(np.indices((50, 50)).reshape(2, -1).T, [(0, 0), (0, 126)])], {}, "directions"),
        ([], {"k": 12}, "multiple of 8"),
        ([], {"preprocessing": "l2"}, "none or root"),
        ("photos", {}, "put a single one in a list"),
        (["gone.jpg"], {}, "gone.jpg"),
    ],
)
def test_what_cannot_be_trained_is_named(sources, options, cause):
    with pytest.raises(rcfc.InputError, match=cause):
        train_model(sources, **options)


def test_the_command_trains_on_a_folder(folder, features):
    result = run("in", "-o", "own.rcfm", *SMALL, "--json")
    assert result.exit_code == 0
    model = rcfc.load_model("own.rcfm")
    assert json.loads(result.stdout)["hashes"] == model.hashes
    assert model == train_model(features, 16, 16)


def test_a_bad_file_is_reported_and_the_rest_are_used(folder):
    (folder / "in" / "broken.jpg").write_bytes(b"no photo")
    result = run("in", "-o", "own.rcfm", *SMALL)
    assert result.exit_code == 2
    assert "broken.jpg" in result.stderr
    assert rcfc.load_model("own.rcfm").k == 16


def test_a_base_keeps_its_signature_section(folder, model):
    (folder / "bare.rcfm").write_bytes(bytes(rcfc.Model({SIGNATURE: model.sections[SIGNATURE]})))
    assert run("in", "--base", "bare.rcfm", "-o", "full.rcfm").exit_code == 0
    full = rcfc.load_model("full.rcfm")
    assert tuple(full.sections) == SECTION_ORDER
    assert (full.hashes[SIGNATURE], full.weights) == (model.hashes[SIGNATURE], model.weights)
    assert "nothing to train" in run("in", "--base", "full.rcfm", "-o", "again.rcfm").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "own.rcfm", "-k", "512"], "at least 5,120"),
        (["-o", "in/0.npy"], "is not a model"),
        (["-o", "own.rcfm", "--base", "k128d32", "-k", "64"], "--base fixes k"),
    ],
)
def test_a_refusal_writes_nothing(folder, arguments, cause):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    result = run("in", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
