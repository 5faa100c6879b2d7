import io

import numpy as np
import pytest

import rcfc
from rcfc.inputs import WRITTEN_SUFFIXES, read_descriptors, read_features, write_features

ROWS = np.random.default_rng(0).integers(0, 256, (3, 128), np.uint8)
UNIT = ROWS / np.linalg.norm(ROWS, axis=1, keepdims=True)
NAMES = [f"d{i}" for i in range(128)]


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def vecs(rows, dtype):
    return b"".join(len(row).to_bytes(4, "little") + row.astype(dtype).tobytes() for row in rows)


def text(rows=ROWS, separator=",", cell="{}", end="\n"):
    return "".join(separator.join(map(cell.format, row)) + end for row in rows)


def changed(value):
    rows = ROWS.astype(np.float32)
    rows[1, 5] = value
    return rows


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">u2", ">i8", "f2", ">f4", "<f8"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_type_and_order(save, dtype, order):
    features = read_features(save("a.NPY", npy(ROWS.astype(dtype, order))))
    assert features.descriptors.dtype == np.uint8
    assert np.array_equal(features.descriptors, ROWS)
    assert (features.size, features.keypoints.tolist()) == ((0, 0), [[0] * 4] * 3)


GOOD = {
    "a.bvecs": vecs(ROWS, "u1"),
    "a.fvecs": vecs(ROWS, "<f4"),
    "sole.npz": npz(sift=ROWS),
    "excel.csv": "\ufeff" + text(separator=";", end="\r\n"),
    "mac.tsv": text(separator="\t", end="\r"),
    "savetxt.txt": "# 1 2 3\n" + text(separator=" ", cell="{:.18e}"),
    "aligned.txt": text(separator=" ", cell="{:5}", end=" \n"),
    "decimal-comma.csv": text(separator=";", cell="{},0"),
    "quoted.csv": text(separator=", ", cell='"{}"', end=",,\n"),
    "title.csv": "Export 2027, camera 4\n\n" + text([NAMES]) + text(end="\n,,,\n\n"),
    "pandas.csv": text([["", *range(128)], *([i, *row] for i, row in enumerate(ROWS))]),
    "reversed.csv": text([NAMES[::-1], *ROWS[:, ::-1]]),
    "noted.csv": text([[*NAMES, "note"], [*ROWS[0], "blurred"], *ROWS[1:]]),
    "numbered.csv": text([["id", *NAMES], *([i + 1, *row] for i, row in enumerate(ROWS))]),
}


@pytest.mark.parametrize("name", GOOD)
def test_files_as_people_save_them(save, name):
    assert np.array_equal(read_descriptors(save(name, GOOD[name])), ROWS)


BAD = {
    "unit.npy": (npy(UNIT), "rcfc convert --unit-length"),
    "unit.fvecs": (vecs(UNIT, "<f4"), "rcfc convert --unit-length"),
    "nan.npy": (npy(changed(np.nan)), "descriptor 1 has nan in component 5"),
    "nan.csv": (text(changed(np.nan)), "NaN"),
    "large.npy": (npy(changed(256)), "outside 0 to 255"),
    "negative.csv": (text(changed(-1)), "outside 0 to 255"),
    "fraction.npy": (npy(changed(1.5)), "whole numbers"),
    "transposed.npy": (npy(ROWS.T), "transposed"),
    "transposed.csv": (text(ROWS.T), "transposed"),
    "short.npy": (npy(ROWS)[:-1], "truncated: it is shorter than its header says"),
    "short.bvecs": (vecs(ROWS, "u1")[:-1], "1 byte short of vector 2"),
    "short.fvecs": (vecs(ROWS, "<f4")[:-1], "1 byte short of vector 2"),
    "short.npz": (npz(descriptors=ROWS)[:-1], "truncated"),
    "two.npy": (npy(ROWS) * 2, "one array per file"),
    "empty.npy": (b"", "not a readable .npy file"),
    "pickled.npy": (npy(np.array([ROWS[0], ROWS[1, :64]], object)), "never unpickled"),
    "strings.npy": (npy(ROWS.astype(str)), "integers or floats"),
    "mixed.bvecs": (vecs([ROWS[0], ROWS[1, :64]], "u1"), "mixed dimensions.*dimension 64"),
    "mixed.csv": (text([ROWS[0], ROWS[1, :64]]), "mixed dimensions: line 2 has 64"),
    "floats.bvecs": (vecs(ROWS, "<f4"), "wrong suffix"),
    "slip.csv": (text([["1O", *ROWS[0, 1:]], ROWS[1]]), "line 1, column 1: '1O' is not a number"),
    "error.csv": (text([["#N/A", *ROWS[0, 1:]], ROWS[1]]), "'#N/A' is not a number"),
    "ambiguous.csv": (text([range(128), *ROWS]), "may be a header"),
    "prose.txt": ("Holiday photos\n", "no row of numbers"),
    "wide.csv": (text().encode("utf-16"), "UTF-8"),
    "unnamed.npz": (npz(a=ROWS, b=ROWS), "no array is named descriptors"),
    "sizeless.npz": (npz(descriptors=ROWS, keypoints=np.ones((3, 2))), "named size"),
    "unequal.npz": (npz(descriptors=ROWS, keypoints=np.ones((2, 4))), "3 finite rows"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause(save, name):
    content, cause = BAD[name]
    with pytest.raises(rcfc.InputError, match=f"{name}: .*{cause}"):
        read_descriptors(save(name, content))


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
def test_round_trip_limit_and_absence(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    with pytest.raises(rcfc.InputError, match="No such file"):
        read_descriptors(path)
    for count in (0, 1, 3):
        keypoints = np.arange(4 * count, dtype=np.float32).reshape(-1, 4)
        write_features(path, rcfc.Features(ROWS[:count], keypoints, (64, 48)), force=True)
        features = read_features(path, limit=3)
        assert np.array_equal(features.descriptors, ROWS[:count])
    assert (features.size == (64, 48)) == (suffix == ".npz")
    assert np.array_equal(features.keypoints, keypoints) == (suffix == ".npz")
    with pytest.raises(rcfc.InputError, match="limit of 2 descriptors"):
        read_descriptors(path, limit=2)


def test_a_header_that_claims_terabytes_is_refused_unread(save):
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**11, 128)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    with pytest.raises(rcfc.InputError, match="shorter than its header says"):
        read_descriptors(save("a.npy", file.getvalue()))


def test_unit_length_conversion(save):
    rows = np.zeros((2, 128))
    rows[0, :3] = 0.98, 102.5 / 512, 0.0009
    converted = read_features(save("a.npy", npy(rows)), unit_length=True).descriptors
    assert converted[0, :3].tolist() == [255, 103, 0]
    assert converted.sum() == 358
    for rows, cause in ((ROWS, "descriptor 0 has length"), (-UNIT, "negative")):
        with pytest.raises(rcfc.InputError, match=cause):
            read_features(save("a.npy", npy(rows)), unit_length=True)
