import os

import pytest

import rcfc
from rcfc.inputs import find_files
from rcfc.inputs.folders import file_identity, list_files


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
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
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(rcfc.InputError, match="holds no file named"):
        find_files([tmp_path])


def test_every_entry_is_accounted_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(tmp_path, "in/z/a.rcfc", "in/z.rcfc", "in/.b.rcfc", "in/c.log", "away/d.RCFC")
    for link, target in ("a", "z"), ("far", "../away"), ("gone", "nowhere"), ("self", "self"):
        (tmp_path / "in" / link).symlink_to(target)
    os.mkfifo("in/pipe.rcfc")
    listing = list_files(["in"], {".rcfc"})
    assert list(listing.files.values()) == ["far/d.RCFC", "z/a.rcfc", "z.rcfc"]
    assert listing.other_kinds == ["in/c.log"]
    assert listing.hidden == ["in/.b.rcfc"]
    assert listing.repeats == {"in/a": "in/z"}
    assert list(listing.unreadable) == ["in/gone", "in/pipe.rcfc", "in/self"]


def test_a_folder_that_cannot_be_listed_is_named(tmp_path, monkeypatch):
    make(tmp_path, "a.npy", "shut/b.npy")
    scandir = os.scandir

    def refusing(folder):
        # Permissions would not stop a test that runs as root.
        if folder.endswith("shut"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert list(list_files([tmp_path], {".npy"}).unreadable) == [str(tmp_path / "shut")]
    with pytest.raises(rcfc.InputError, match="shut: cannot list the folder: Permission denied"):
        find_files([tmp_path])


def test_a_broken_link_is_left_for_the_reader_to_report(tmp_path):
    make(tmp_path, "a.npy")
    (tmp_path / "disk").symlink_to("unplugged")
    assert list(find_files([tmp_path]).files.values()) == ["a.npy", "disk"]


def test_overlapping_inputs_give_each_file_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(tmp_path, "in/sub/a.npy")
    inputs = ["in/sub", "in", "in", tmp_path / "in", "in/sub/../sub/a.npy"]
    assert list_files(inputs, {".npy"}).files == {"in/sub/a.npy": "a.npy"}


def test_all_names_of_a_file_have_one_identity(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(tmp_path, "in/sub/a", "in/b", "b")
    (tmp_path / "link").symlink_to("in/sub")
    (tmp_path / "hard").hardlink_to("in/b")
    names = ["in/b", tmp_path / "in/b", "hard", "link/../b"]
    assert len(set(map(file_identity, names))) == 1
    assert file_identity("b") != file_identity("link/../b")
    assert file_identity("none") == file_identity(tmp_path / "none") != file_identity("other")
