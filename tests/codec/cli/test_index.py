"""`rcfc index` tells the truth: each file once, as it is now, under one model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rcfc
from rcfc import photos
from rcfc.search import origins, updating
from rcfc.search.updating import Update, read_reference
from rcfc.streams import Reader
from tests.codec.cli.test_encode import run
from tests.codec.search.samples import assert_brute_force, files, random_streams, save_as_version_1

STREAMS = random_streams(np.random.default_rng(0), 9, 128, 32, 60)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, sample_photos):
    monkeypatch.chdir(tmp_path)
    Path("sig").mkdir()
    Path("photos").mkdir()
    for number in range(3):
        Path(f"sig/{number}.rcfc").write_bytes(STREAMS[number])
    for path, name in ("photos/a.png", "camera"), ("photos/b.png", "coins"), ("new.png", "chelsea"):
        Image.open(sample_photos / f"{name}.png").resize((160, 120)).save(path)


def index(arguments, status=0):
    report = json.loads(run(f"index {arguments} --json", status).stdout)
    return tuple(report[key] for key in ("added", "updated", "skipped", "references"))


def best(query):
    (result,) = json.loads(run(f"search db {query} --json").stdout)["results"]
    return Path(result["hits"][0]["name"]).name, result["hits"][0]["score"]


def reading(name):
    return {Path(name): read_reference(Reader(), None, Path(name))}


@pytest.mark.parametrize("append", ["", "--append"])
@pytest.mark.parametrize(
    "name", ["blocks.bin", "tail-lights.bin", "lock", "index.next", "index.json", "model.rcfm"]
)
def test_a_folder_of_the_users_is_refused_and_unharmed(name, append):
    Path("u").mkdir()
    Path("u", name).write_text('{"mine": 1}')
    run(f"index sig -o u {append}", 2)
    assert files(Path("u")) == {name: b'{"mine": 1}'}


def test_an_index_without_its_table_of_contents_is_refused_and_unharmed():
    run("index sig -o db")
    Path("db/index.json").unlink()
    before = files(Path("db"))
    assert "has no index.json" in run("index sig -o db --append", 2).stderr
    assert files(Path("db")) == before


def test_a_replaced_photo_is_indexed_anew_under_its_id():
    assert index("photos -o db") == (2, 0, 0, 2)
    shutil.move("photos/a.png", "old.png")
    shutil.copy("new.png", "photos/a.png")
    assert "have changed since they were indexed" in run("search db old.png").stderr
    assert index("photos -o db --append") == (0, 1, 1, 2)
    assert best("new.png") == ("a.png", 1)
    assert best("old.png")[1] < 0.5
    assert rcfc.Index.open("db").name(0).endswith("a.png")
    assert not run("search db old.png").stderr


@pytest.mark.parametrize("tick", [0, 10**12], ids=["old files", "fresh files"])
def test_a_change_is_seen_even_if_size_and_time_are_restored(monkeypatch, tick):
    monkeypatch.setattr(origins, "_TICK_NANOSECONDS", tick)
    run("index sig -o db")
    before = Path("sig/1.rcfc").stat()
    Path("sig/1.rcfc").write_bytes(STREAMS[8])
    os.utime("sig/1.rcfc", ns=(before.st_atime_ns, before.st_mtime_ns))
    # For a file to count as old, the clock of the file system must have moved on.
    while not tick and Path("sig/1.rcfc").stat().st_ctime_ns == before.st_ctime_ns:
        os.utime("sig/1.rcfc", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("sig/2.rcfc").touch()
    assert index("sig -o db --append") == (0, 1, 2, 3)
    assert_brute_force(rcfc.Index.open("db"), [STREAMS[0], STREAMS[8], STREAMS[2]], STREAMS, 3)


def test_an_untouched_file_is_not_opened(monkeypatch):
    monkeypatch.setattr(origins, "_TICK_NANOSECONDS", 0)
    run("index sig photos -o db")
    monkeypatch.setattr(origins, "digest", lambda path: pytest.fail(f"{path} was read"))
    assert index("sig photos -o db --append") == (0, 0, 5, 5)


def test_a_file_that_changes_while_it_is_read_is_refused(monkeypatch):
    monkeypatch.setattr(origins, "digest", lambda path: path.write_bytes(bytes(16)))
    with pytest.raises(rcfc.InputError, match="changed while it was read"):
        reading("sig/0.rcfc")


def test_a_file_is_in_the_index_once_whatever_its_names(tmp_path):
    Path("link").symlink_to("sig")
    Path("soft.rcfc").symlink_to("sig/0.rcfc")
    Path("hard.rcfc").hardlink_to("sig/1.rcfc")
    assert index("sig soft.rcfc -o db") == (3, 0, 1, 3)
    for name in ("link", tmp_path / "sig", "soft.rcfc hard.rcfc", "photos/../sig"):
        assert index(f"{name} -o db --append")[::3] == (0, 3)
    Path("hard.rcfc").write_bytes(STREAMS[5])
    assert index("hard.rcfc -o db --append") == (0, 1, 0, 3)


def test_a_name_that_passes_through_a_link_still_leads_to_its_file():
    Path("sig/deep").mkdir()
    Path("link").symlink_to("sig/deep")
    run("index link/../0.rcfc -o db")
    assert Path(rcfc.Index.open("db").name(0)).samefile("sig/0.rcfc")


def test_two_writers_that_both_read_a_file_add_it_once():
    run("index sig/0.rcfc -o db")
    Path("link").symlink_to("sig")
    names = ["sig/1.rcfc", "link/1.rcfc"]
    writers = [(Update([Path(name)]), rcfc.Index.open("db"), name) for name in names]
    assert [update.due(opened) for update, opened, _ in writers] == [[Path(n)] for n in names]
    for update, opened, name in writers:
        update.commit(opened, reading(name))
    assert [update.added for update, _, _ in writers] == [1, 0]
    assert len(rcfc.Index.open("db")) == 2


def test_a_slow_writer_does_not_bring_an_old_content_back():
    run("index sig/0.rcfc -o db")
    slow, stale = Update([Path("sig/1.rcfc")]), reading("sig/1.rcfc")
    Path("sig/1.rcfc").write_bytes(STREAMS[7])
    run("index sig/1.rcfc -o db --append")
    slow.commit(rcfc.Index.open("db"), stale)
    assert_brute_force(rcfc.Index.open("db"), [STREAMS[0], STREAMS[7]], STREAMS, 2)


def test_commands_that_race_to_make_an_index_add_each_file_once():
    line = [sys.executable, "-m", "rcfc", "index", "sig", "-o", "db", "--append", "--json"]
    writers = [subprocess.Popen(line, stdout=subprocess.PIPE) for _ in range(3)]
    reports = [json.loads(writer.communicate()[0]) for writer in writers]
    assert sum(report["added"] for report in reports) == len(rcfc.Index.open("db")) == 3


@pytest.mark.parametrize("inputs", ["photos", "photos -m k128d32", "sig -m k128d32"])
def test_nothing_of_a_model_joins_streams_of_an_unknown_one(inputs):
    run("index sig/0.rcfc -o db")
    before = files(Path("db"))
    assert "try --adopt-model" in run(f"index {inputs} -o db --append", 2).stderr
    assert files(Path("db")) == before


def test_an_index_adopts_a_model_when_told_to(model):
    run("index sig -o db")
    assert "goes with --model" in run("index photos -o db --append --adopt-model", 2).stderr
    Path("db/model.rcfm").write_text("mine")
    run("index photos -o db --append --adopt-model -m k128d32", 2)
    assert Path("db/model.rcfm").read_text() == "mine"
    Path("db/model.rcfm").unlink()
    assert index("photos -o db --append --adopt-model -m k128d32") == (2, 0, 0, 5)
    assert rcfc.Index.open("db").model == model


def test_photos_of_another_extractor_are_named_until_they_are_renewed(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(photos, "EXTRACTOR", "earlier")
        run("index photos sig -o db")
    assert rcfc.Index.open("db").extractors == {"earlier": 2}
    assert run("search db photos").stderr.count("2 of its references come from another") == 1
    assert "1 of its references" in run("index new.png photos/a.png -o db --append").stderr
    assert rcfc.Index.open("db").extractors == {"earlier": 1, photos.EXTRACTOR: 2}
    run("index --refresh db")
    assert rcfc.Index.open("db").extractors == {photos.EXTRACTOR: 3}
    assert not run("search db photos").stderr


@pytest.mark.parametrize("arguments", ["--refresh db", "sig photos/a.png -o db --append"])
def test_an_index_of_version_1_says_what_to_do_and_is_renewed(model, tmp_path, arguments):
    names = ["sig/0.rcfc", "sig/1.rcfc", "sig/1.rcfc", "sig/2.rcfc", "photos/a.png", "gone.rcfc"]
    stored = [STREAMS[i] for i in (0, 5, 5, 2, 6, 7)]
    save_as_version_1(Path("db"), model, stored, [tmp_path / name for name in names])
    assert run("search db sig").stderr.count("rcfc index --refresh") == 1
    assert index(arguments) == (0, 2, 2, 6)
    renewed = [STREAMS[i] for i in (0, 1, 1, 2)]
    renewed += [reading("photos/a.png").popitem()[1].stream, STREAMS[7]]
    assert_brute_force(rcfc.Index.open("db"), renewed, STREAMS, 6)
    assert not run("search db sig").stderr


def test_refreshing_converts_an_index_whose_files_are_gone(model):
    save_as_version_1(Path("db"), model, STREAMS[:1], ["0.rcfc"])
    assert updating.indexed_files(rcfc.Index.open("db")) == []
    assert index("--refresh db") == (0, 0, 0, 1)
    assert rcfc.Index.open("db").version == 2


def test_a_name_cannot_command_the_terminal_or_forge_a_line():
    Path("sig/0.rcfc").rename("sig/\x1b[2J\nforged.rcfc")
    run("index sig -o db")
    shown = run("search db sig --top 1").stdout
    assert "\x1b" not in shown and len(shown.splitlines()) == 6
