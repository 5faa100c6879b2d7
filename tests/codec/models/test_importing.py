import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import rcfc
from rcfc.models.float_file import MAX_FLOAT_MODEL_BYTES
from rcfc.models.importing import import_model, sample_pictures

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


class Vendor:
    """A third party's model, computed by scikit-learn and none of our code."""

    def __init__(self, k, d, preprocessing, scale, whiten, sift=lambda rows: rows):
        self.preprocessing, self.scale = preprocessing, scale
        rows = self.feed(sift(np.concatenate(sample_pictures())))
        self.pca = PCA(d, whiten=whiten, random_state=0).fit(rows)
        self.gmm = GaussianMixture(
            k, covariance_type="diag", max_iter=5, random_state=0, reg_covar=1e-12
        ).fit(self.pca.transform(rows))
        self.entries = {
            "preprocessing": preprocessing,
            "input_scale": scale,
            "whiten": whiten,
            "pca_mean": self.pca.mean_,
            "pca_components": self.pca.components_,
            "pca_variances": self.pca.explained_variance_,
            "gmm_weights": self.gmm.weights_,
            "gmm_means": self.gmm.means_,
            "gmm_variances": self.gmm.covariances_,
        }

    def feed(self, descriptors):
        rows = descriptors.astype(float)
        root = np.sqrt(rows / rows.sum(axis=1, keepdims=True))
        return self.scale * (root if self.preprocessing == "root" else rows)

    def signs(self, descriptors):
        y = self.pca.transform(self.feed(descriptors))
        return np.einsum("ti,tij->ij", self.gmm.predict_proba(y), y[:, None] - self.gmm.means_) > 0


@pytest.fixture(scope="module")
def vendor():
    return Vendor(16, 24, "root", 1, False)


@pytest.fixture(scope="module")
def square():
    return Vendor(16, 16, "none", 1 / 512, True)


@pytest.fixture(scope="module")
def full():
    return Vendor(8, 128, "none", 1, False)


@pytest.fixture(scope="module")
def rooted():
    return Vendor(8, 32, "root", 512, True)


@pytest.fixture
def load(tmp_path):
    def load(entries, as_stated=False, **changes):
        entries = {name: value for name, value in (entries | changes).items() if value is not None}
        np.savez(tmp_path / "theirs.npz", **entries)
        return import_model(tmp_path / "theirs.npz", as_stated=as_stated)

    return load


@pytest.fixture(scope="module")
def unseen(sample_photos):
    return [rcfc.extract(sample_photos / name).descriptors for name in ("coins.png", "text.png")]


def with_value(array, place, value):
    array = array.copy()
    array[place] = value
    return array


@pytest.mark.parametrize("name", ["vendor", "square", "full", "rooted"])
def test_signs_are_those_of_the_vendors_own_code(request, name, load, unseen):
    theirs = request.getfixturevalue(name)
    imported = load(theirs.entries)
    model = imported.model
    assert imported.warnings == [] and max(imported.errors) < 0.01
    for descriptors in unseen:
        ours = rcfc.decode(rcfc.encode(descriptors, model, model.reference_bytes), model.k, model.d)
        assert len(ours) == model.tables.reference_count
        assert np.sum(ours.bits != theirs.signs(descriptors)[ours.gaussians]) <= 1


def test_reported_agreement_is_the_measured_one(vendor, tmp_path, unseen):
    """A far Gaussian coarsens the tables, so there are errors to count."""
    far = Vendor(16, 24, "root", 1, False)
    far.gmm.means_[3] = 300
    np.savez(tmp_path / "far.npz", **far.entries)
    imported = import_model(tmp_path / "far.npz", iter(unseen), as_stated=True)
    model = imported.model
    streams = [rcfc.decode(rcfc.encode(x, model, model.reference_bytes), 16, 24) for x in unseen]
    equal = sum(
        np.sum(s.bits == far.signs(x)[s.gaussians]) for s, x in zip(streams, unseen, strict=True)
    )
    assert imported.agreement.pictures == 2
    assert (
        imported.agreement.signs == 24 * imported.agreement.selected == 24 * sum(map(len, streams))
    )
    assert imported.agreement.equal_signs == equal < imported.agreement.signs
    assert imported.agreement.identical_streams < 2
    assert imported.errors.means > 0.01


def test_json_as_people_save_it_gives_the_same_model(vendor, load, tmp_path):
    entries = {name.upper(): np.asarray(value).tolist() for name, value in vendor.entries.items()}
    entries |= {"PREPROCESSING": "Root", "PCA_MEAN": [entries["PCA_MEAN"]], "WHITEN": 0}
    (tmp_path / "m.json").write_text(json.dumps(entries, indent=1), "utf-8-sig", newline="\r\n")
    assert import_model(tmp_path / "m.json").model == load(vendor.entries).model


def test_rates(vendor, load):
    model = load(vendor.entries, point_counts=[1, 2, 3, 4, 5, 6.0], reference_count=16).model
    assert (list(model.point_bytes.values()), model.reference_bytes) == ([5, 8, 11, 14, 17, 20], 50)


def test_degenerate_gaussians_are_named_and_spoil_no_others(vendor, load):
    entries = vendor.entries
    weights = with_value(entries["gmm_weights"], 5, 1e-20)
    variances = with_value(entries["gmm_variances"], 9, 1e-14)
    imported = load(entries, gmm_weights=weights / weights.sum(), gmm_variances=variances)
    narrow, light = imported.warnings
    assert narrow.endswith("changed: 9") and light.endswith("raised: 5")
    assert imported.agreement.selected_by_both == imported.agreement.selected
    assert imported.model.tables.gain.min() >= 1 << 14


MISTAKES = {
    r"gmm_variances\[2\]\[3\] is 0; it cannot be zero": lambda e: {
        "gmm_variances": with_value(e["gmm_variances"], (2, 3), 0)
    },
    r"gmm_variances\[2\]\[0\] is -1 \(the first of 24\); it cannot be negative": lambda e: {
        "gmm_variances": with_value(e["gmm_variances"], 2, -1)
    },
    r"gmm_means\[0\]\[1\] is nan": lambda e: {
        "gmm_means": with_value(e["gmm_means"], (0, 1), np.nan)
    },
    "gmm_weights sum to 2, not to 1": lambda e: {"gmm_weights": 2 * e["gmm_weights"]},
    "look like logarithms": lambda e: {"gmm_weights": np.log(e["gmm_weights"])},
    r"gmm_weights\[1\] is 0": lambda e: {"gmm_weights": np.eye(16)[0]},
    "pca_components has shape .* transposed": lambda e: {"pca_components": e["pca_components"].T},
    "gmm_means has shape .* transposed": lambda e: {"gmm_means": e["gmm_means"].T},
    "gmm_variances has shape .* transposed": lambda e: {"gmm_variances": e["gmm_variances"].T},
    "gmm_means has none: they look swapped": lambda e: {
        "gmm_means": e["gmm_variances"],
        "gmm_variances": e["gmm_means"],
    },
    "pca_mean and gmm_weights are swapped": lambda e: {
        "pca_mean": e["gmm_weights"],
        "gmm_weights": e["pca_mean"],
    },
    "pca_components and gmm_means are swapped": lambda e: {
        "pca_components": e["gmm_means"],
        "gmm_means": e["pca_components"],
    },
    "full covariances": lambda e: {"gmm_variances": np.tile(np.eye(24), (16, 1, 1))},
    "spherical": lambda e: {"gmm_variances": np.ones(16)},
    "d must be a multiple of 8": lambda e: {"pca_components": e["pca_components"][:20]},
    "input_scale is missing": lambda e: {"input_scale": None},
    "input_scale is 0": lambda e: {"input_scale": 0},
    "the layout has no 'point_count'": lambda e: {"point_count": [1] * 6},
    "preprocessing is 'l2'": lambda e: {"preprocessing": "L2"},
    "whiten must be one value": lambda e: {"whiten": "false"},
    "needs pca_variances": lambda e: {"whiten": True, "pca_variances": None},
    "counts Gaussians, from 1 to 16, and not bytes": lambda e: {"reference_count": 436},
    "version 2": lambda e: {"version": 2},
    "pca_mean must hold numbers": lambda e: {"pca_mean": e["pca_mean"].astype(str)},
    "would if preprocessing were 'root' and input_scale 1": lambda e: {"preprocessing": "none"},
    "would if whiten were false": lambda e: {"whiten": True},
    "look like σ,": lambda e: {"gmm_variances": np.sqrt(e["gmm_variances"])},
    "look like 1/σ²": lambda e: {"gmm_variances": 1 / e["gmm_variances"]},
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_named(vendor, load, message):
    with pytest.raises(rcfc.InputError, match=f"theirs.npz: .*{message}"):
        load(vendor.entries, **MISTAKES[message](vendor.entries))


@pytest.mark.parametrize(
    ("name", "entry"),
    [("square", "gmm_means"), ("square", "gmm_variances"), ("full", "pca_components")],
)
def test_a_transposed_square_array_is_named(request, load, name, entry):
    entries = request.getfixturevalue(name).entries
    transposed = entries | {entry: entries[entry].T}
    with pytest.raises(rcfc.InputError, match=f"would if {entry} were transposed"):
        load(transposed)
    assert "transposed" in load(transposed, as_stated=True).warnings[0]


def test_an_unexplained_misfit_is_only_a_warning(vendor, load):
    (warning,) = load(vendor.entries, pca_mean=-vendor.entries["pca_mean"]).warnings
    assert "does not fit the descriptors" in warning


OTHER_SIFTS = {
    "bins by angle first": lambda rows: rows.reshape(-1, 16, 8).swapaxes(1, 2).reshape(-1, 128),
    "angles from the left": lambda rows: np.roll(rows.reshape(-1, 16, 8), 4, 2).reshape(-1, 128),
    "keypoints on edges": lambda rows: rows[np.argsort(rows[:, ::8].sum(axis=1))[-400:]],
}


@pytest.mark.parametrize("preprocessing", ["root", "none"])
@pytest.mark.parametrize("sift", OTHER_SIFTS.values(), ids=OTHER_SIFTS)
def test_tables_for_another_sift_warn_only_if_they_are_wrong(sift, preprocessing, load, tmp_path):
    entries = Vendor(8, 32, preprocessing, 1, False, sift).entries | {"pca_variances": None}
    assert load(entries).warnings == []
    # The owner's descriptors are another matter: the model must fit those.
    assert "does not fit" in import_model(tmp_path / "theirs.npz", sample_pictures()).warnings[0]
    for wrong in (
        {"pca_mean": -entries["pca_mean"]},
        {"pca_mean": 0 * entries["pca_mean"]},
        {"pca_components": entries["pca_components"].T.reshape(32, 128)},
        {"input_scale": 2},
        {"input_scale": 0.5},
        {"gmm_variances": entries["gmm_variances"] ** 0.5},
        {"gmm_variances": 1 / entries["gmm_variances"]},
        {"preprocessing": "none" if preprocessing == "root" else "root"},
    ):
        assert "does not fit" in load(entries, as_stated=True, **wrong).warnings[0], list(wrong)


def test_axes_in_the_wrong_order_are_not_taken_for_another_sift(vendor, load):
    (warning,) = load(
        vendor.entries, pca_components=vendor.entries["pca_components"][::-1]
    ).warnings
    assert "does not fit the descriptors" in warning


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


def archive(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(f"{name}.npy", content)
    return buffer.getvalue()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


FILES = {
    "never unpickled": lambda: archive(gmm_means=npy(np.array([Bomb()]))),
    "neither an .npz file nor JSON": lambda: pickle.dumps(Bomb()),
    "nor JSON": lambda: b"[" * 100_000,
    "not a readable .npz": lambda: archive(gmm_means=npy(np.ones(9)))[:-30],
    "readable .npz": lambda: archive(
        a=npy(np.ones(9)).replace(b"(9,), }" + b" " * 12, b"(9000000000000,), }")
    ),
    "unpacks to over": lambda: archive(gmm_means=bytes(MAX_FLOAT_MODEL_BYTES + 1)),
    "the limit for a float model": lambda: bytes(MAX_FLOAT_MODEL_BYTES + 1),
    "rows of gmm_means have different lengths": lambda: b'{"gmm_means": [[1], [1, 2]]}',
    "one object": lambda: b"[]",
}


@pytest.mark.parametrize("message", FILES)
def test_bad_files(tmp_path, message):
    (tmp_path / "file").write_bytes(FILES[message]())
    with pytest.raises(rcfc.InputError, match=message):
        import_model(tmp_path / "file")
