import io
import os
import stat

import pytest
from PIL import Image

from rcfc.errors import InputError, OutputExistsError
from rcfc.outputs import (
    PICTURE,
    Kind,
    check_output,
    protect_inputs,
    remove_stale,
    replacing,
    write_file,
    write_new_file,
    write_picture,
)

NOTE = Kind.starting("a note", rb"note ")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("old", [b"note old", b""])
def test_a_named_file_replaces_its_own_kind_or_an_empty_file(tmp_path, old):
    (tmp_path / "out").write_bytes(old)
    write_file(tmp_path / "out", "note new", NOTE)
    assert contents(tmp_path) == {"out": b"note new"}


@pytest.mark.parametrize("route", ["out", "link", "missing/../out"])
def test_another_kind_is_kept_by_every_route(tmp_path, route):
    (tmp_path / "out").write_bytes(b"a letter")
    (tmp_path / "link").symlink_to("out")
    for attempt in (check_output, remove_stale, lambda path, kind: write_file(path, "note ", kind)):
        with pytest.raises(InputError, match="is not a note"):
            attempt(tmp_path / route, NOTE)
    with pytest.raises(OutputExistsError):
        write_new_file(tmp_path / route, "note ")
    assert contents(tmp_path) == {"out": b"a letter", "link": b"a letter"}


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(InputError, match="is not a note"), replacing(tmp_path / "out", NOTE):
        (tmp_path / "out").write_bytes(b"a letter")
    assert contents(tmp_path) == {"out": b"a letter"}


def test_a_kind_whose_parser_fails_does_not_hold_the_file(tmp_path):
    (tmp_path / "out").write_bytes(b"\xff")
    assert not Kind("text", lambda path: bool(path.read_text("ascii"))).holds(tmp_path / "out")


def test_a_derived_name_replaces_other_content_only_by_force(tmp_path):
    path = tmp_path / "out"
    write_new_file(path, "one")
    write_new_file(path, "one")
    with pytest.raises(OutputExistsError, match="out: exists with other content"):
        write_new_file(path, "two")
    assert contents(tmp_path) == {"out": b"one"}
    write_new_file(path, "two", force=True)
    assert contents(tmp_path) == {"out": b"two"}


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    write_file(tmp_path / "out", "note old", NOTE)
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out", NOTE) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"out": b"note old"}


@pytest.mark.parametrize("stale", [False, True])
def test_the_mode_and_a_link_are_kept(tmp_path, stale):
    path, link = tmp_path / "out", tmp_path / "link"
    path.write_text("note old")
    path.chmod(0o600)
    link.symlink_to("out")
    if stale:
        remove_stale(link, NOTE)
        assert path.read_bytes() == b""
    with replacing(link, NOTE) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
        file.write(b"note new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (0o600, "note new")
    assert link.is_symlink()


def test_a_stale_output_is_removed(tmp_path):
    write_file(tmp_path / "out", "note old", NOTE)
    remove_stale(tmp_path / "out", NOTE)
    remove_stale(tmp_path / "never-written", NOTE)
    assert contents(tmp_path) == {}


def test_a_place_that_takes_no_file_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").write_text("note ")
    for path in (tmp_path, tmp_path / "file" / "out", tmp_path / ("long" * 100)):
        with pytest.raises(InputError, match="cannot write"):
            check_output(path, NOTE)
    check_output(tmp_path / "new" / "folder" / "out", NOTE)
    check_output(os.devnull, NOTE)
    assert contents(tmp_path) == {"file": b"note "}


def test_a_picture_of_ours_is_told_from_a_photo(tmp_path):
    photo, drawn, png = tmp_path / "photo.png", tmp_path / "drawn.png", io.BytesIO()
    Image.new("L", (3, 2), 7).save(png, "PNG")
    photo.write_bytes(png.getvalue())
    write_picture(drawn, png.getvalue())
    assert PICTURE.holds(drawn) and not PICTURE.holds(photo)
    with Image.open(drawn) as picture:
        assert (picture.info["Software"], picture.tobytes()) == ("rcfc", b"\7" * 6)


def test_an_input_is_protected_under_another_name(tmp_path):
    write_new_file(tmp_path / "a" / "file", b"")
    with pytest.raises(InputError, match="also an input"):
        protect_inputs(tmp_path / "a" / ".." / "a" / "file", [tmp_path / "a" / "file"])
