"""Indexes that release 1.0.0 wrote open, give its answers, and grow."""

import errno
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

import rcfc
from tests.codec.search.samples import assert_brute_force, files, save_as_version_1


@pytest.fixture(params=["with-model", "two-blocks"])
def folder(request, tmp_path):
    with tarfile.open(Path(__file__).with_name("1.0.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / request.param


@pytest.fixture
def facts(folder):
    facts = json.loads(folder.with_suffix(".json").read_text())
    return facts | {key: list(map(bytes.fromhex, facts[key])) for key in ("streams", "queries")}


def assert_released_answers(index, facts):
    index.check()
    assert [index.name(number) for number in range(len(index))] == facts["names"]
    for weights, answer in zip((None, facts["weights"]), facts["answers"], strict=True):
        assert [part.tolist() for part in index.search(facts["queries"], 40, weights)] == answer


def test_it_gives_the_same_answers_and_is_not_written_to(folder, facts):
    before, index = files(folder), rcfc.Index.open(folder)
    assert index.version == 1
    assert index.extractors == ({"opencv-sift": 35} if index.model else {})
    assert_released_answers(index, facts)
    assert files(folder) == before


def test_a_copy_has_the_present_version(folder, facts, tmp_path):
    old = rcfc.Index.open(folder)
    old.save(tmp_path / "copy")
    copy = rcfc.Index.open(tmp_path / "copy")
    assert (copy.version, copy.model, copy.extractors) == (2, old.model, old.extractors)
    assert_released_answers(copy, facts)


def test_it_grows_and_keeps_files_that_are_not_its_own(folder, facts):
    (folder / "tail-lights.bin").write_text("mine")
    (folder / "tail-7.bin").write_text("mine")
    reader, size = rcfc.Index.open(folder), len(facts["streams"])
    assert rcfc.Index.open(folder).add(facts["queries"]) == range(size, size + 6)
    grown = rcfc.Index.open(folder)
    assert (grown.version, grown.model, grown.extractors) == (2, reader.model, reader.extractors)
    assert_brute_force(grown, facts["streams"] + facts["queries"], facts["queries"], size + 6)
    left = {path.name for path in folder.glob("*.bin")}
    assert left == {"rcfc-blocks-1.bin", "tail-7.bin", "tail-lights.bin"}
    assert_released_answers(reader, facts)


def test_a_kill_at_any_step_of_the_migration_loses_nothing(folder, facts, tmp_path, monkeypatch):
    """A kill leaves the files as they are at that moment, so copy them at each step."""
    states, size = [], len(facts["streams"])

    def copy(_handle):
        states.append(shutil.copytree(folder, tmp_path / str(len(states))))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy)
        rcfc.Index.open(folder).add(facts["queries"])
    assert [rcfc.Index.open(state).version for state in states] == [1, 1, 1, 2]
    for state in states[:-1]:
        assert_released_answers(rcfc.Index.open(state), facts)
    for state, expected in zip(states, [size, size, size, size + 6], strict=True):
        assert rcfc.Index.open(state).add(facts["queries"]).start == expected
        rcfc.Index.open(state).check()
        assert len(list(state.glob("*.bin"))) == 1


def test_a_full_disk_leaves_it_as_it_was(folder, facts, monkeypatch):
    def fsync(_handle):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = files(folder) | {"lock": b""}
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(rcfc.InputError, match="No space"):
        rcfc.Index.open(folder).add(facts["queries"])
    assert files(folder) | {"lock": b""} == before


def test_damage_is_not_carried_into_the_new_version(folder, facts):
    with next(folder.glob("tail-*")).open("r+b") as file:
        file.write(b"damage")
    before = files(folder) | {"lock": b""}
    with pytest.raises(rcfc.InputError, match="damaged"):
        rcfc.Index.open(folder).add(facts["queries"])
    assert files(folder) | {"lock": b""} == before


@pytest.mark.parametrize("folder", ["with-model"], indirect=True)
def test_other_tests_imitate_that_release_exactly(folder, facts, tmp_path, model):
    save_as_version_1(tmp_path / "imitation", model, facts["streams"], facts["names"])
    assert files(tmp_path / "imitation") == files(folder)
