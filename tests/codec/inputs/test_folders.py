import pytest

import rcfc
from rcfc.inputs import find_files


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def test_finds_each_input_once_in_order(tmp_path):
    make(tmp_path, "b.JPG", "a/é.npy", "._b.JPG", ".git/c.png", "notes.txt", "film.mov")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    files, others = find_files([tmp_path, tmp_path / "b.JPG", tmp_path / "missing.xyz"])
    assert list(files.values()) == ["a/é.npy", "b.JPG", "missing.xyz"]
    assert [path.name for path in others] == ["film.mov", "notes.txt"]


def test_text_files_are_descriptors_where_there_are_no_photos(tmp_path):
    make(tmp_path, "a.csv", "b.npy")
    assert list(find_files([tmp_path]).files.values()) == ["a.csv", "b.npy"]


def test_a_folder_without_inputs_is_an_error(tmp_path):
    make(tmp_path, "film.mov")
    with pytest.raises(rcfc.InputError, match="holds no file named"):
        find_files([tmp_path])
