from pathlib import Path

import pytest

import rcfc
from rcfc.batch import plan_outputs


def plan(names, folder="out"):
    files = {Path(name): Path(name).name for name in names}
    return [path.as_posix() for path in plan_outputs(files, folder and Path(folder), ".rcfc")]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_outputs_stay_apart():
    assert plan(["x/a.jpg", "y/a.jpg"], None) == ["x/a.rcfc", "y/a.rcfc"]
    assert plan(["a.jpg", "A.png", "b.jpg"]) == ["out/a.jpg.rcfc", "out/A.png.rcfc", "out/b.rcfc"]
    assert plan(["p/x/a.jpg", "p/y/a.jpg"]) == ["out/x/a.jpg.rcfc", "out/y/a.jpg.rcfc"]


def test_names_that_cannot_be_told_apart_are_refused():
    with pytest.raises(rcfc.InputError, match=r"a\.jpg and a\.JPG would share"):
        plan(["a.jpg", "a.JPG"])


def test_no_output_replaces_an_input_under_another_name():
    Path("b.jpg").touch()
    Path("a.rcfc").symlink_to("b.jpg")
    with pytest.raises(rcfc.InputError, match="is also an input"):
        plan(["a.jpg", "b.jpg"], None)
