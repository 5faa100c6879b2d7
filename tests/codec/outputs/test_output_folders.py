import subprocess
import sys

import pytest

from rcfc.errors import InputError
from rcfc.outputs import new_folder

# Ends as a killed process does, with no cleaning up: inside the block, or after one entry's move.
KILLED = """
import os, pathlib, sys
from rcfc.outputs import new_folder
rename = pathlib.Path.rename
pathlib.Path.rename = lambda *paths: (rename(*paths), os._exit(9))
with new_folder(sys.argv[1]) as draft:
    for name in "ab":
        (draft / name).mkdir()
        (draft / name / "old").write_text("old")
    if sys.argv[2] == "building":
        os._exit(9)
"""


def kill(folder, moment):
    assert subprocess.run([sys.executable, "-c", KILLED, folder, moment]).returncode == 9


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def build(folder):
    with new_folder(folder) as draft:
        (draft / "new").write_text("new")


@pytest.mark.parametrize(
    ("exists", "moment"), [(False, "building"), (True, "building"), (True, "moving")]
)
def test_a_folder_that_was_killed_half_way_can_be_made_again(tmp_path, exists, moment):
    if exists:
        (tmp_path / "out").mkdir()
    kill(tmp_path / "out", moment)
    assert names(tmp_path) not in ([], ["out"])
    build(tmp_path / "out")
    assert names(tmp_path) == ["out", "out/new"]


def test_what_the_user_added_after_a_kill_is_kept(tmp_path):
    kill(tmp_path, "moving")
    (moved,) = tmp_path.glob("[ab]")
    (moved / "mine").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        build(tmp_path)
    assert (moved / "mine").read_text() == "mine"


@pytest.mark.parametrize("name", ["file", ".hidden"])
def test_a_folder_with_anything_in_it_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    for target in (tmp_path, tmp_path / name, tmp_path / "missing" / ".."):
        with pytest.raises(InputError, match="not an empty folder"):
            build(target)
    assert names(tmp_path) == [name]


@pytest.mark.parametrize("output", [".", "out"])
def test_an_interrupted_folder_leaves_nothing(tmp_path, output):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / output) as draft:
        (draft / "half").write_text("half")
        raise KeyboardInterrupt
    assert names(tmp_path) == []


def test_a_run_at_work_is_not_taken_for_a_killed_one(tmp_path):
    with new_folder(tmp_path) as draft:
        (draft / "first").write_text("first")
        with pytest.raises(InputError, match="another run"):
            build(tmp_path)
    assert names(tmp_path) == ["first"]
