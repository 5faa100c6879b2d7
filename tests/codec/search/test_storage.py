import errno
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from xxhash import xxh3_64_hexdigest

import rcfc
from rcfc.search import storage
from rcfc.search.blocks import BLOCK_SIZE
from tests.codec.search.samples import assert_brute_force, mixed_streams, random_streams

K, D = 32, 32
POOL = mixed_streams(np.random.default_rng(0), 60, K, D)
STREAMS = POOL * (BLOCK_SIZE // 60 + 2)


@pytest.fixture
def folder(tmp_path):
    """An index of one full block and a tail."""
    index = rcfc.Index(k=K, d=D)
    index.add(STREAMS, map(str, range(len(STREAMS))))
    index.save(tmp_path / "index")
    return tmp_path / "index"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def python(script, *arguments):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)])


def test_appending_gives_the_same_files_as_saving_at_once(folder, tmp_path):
    rcfc.Index(k=K, d=D).save(tmp_path / "grown")
    for start, stop in ((0, 1), (1, 100), (100, BLOCK_SIZE), (BLOCK_SIZE, len(STREAMS))):
        ids = range(start, stop)
        assert rcfc.Index.open(tmp_path / "grown").add(STREAMS[start:stop], map(str, ids)) == ids
    assert files(tmp_path / "grown") == files(folder)
    opened = rcfc.Index.open(folder)
    assert opened.name(BLOCK_SIZE + 1) == str(BLOCK_SIZE + 1)
    assert_brute_force(opened, STREAMS, POOL[:3], 900)


def test_the_files_are_as_documented(tmp_path):
    index = rcfc.Index(k=8, d=16)
    index.add([bytes.fromhex("00"), bytes.fromhex("41 0102 0304")], ["", "é"])
    index.save(tmp_path)
    words, counts = np.zeros((8, 1, 2, 64), "u1"), np.zeros(64, "<u2")
    words[1, 0, :, 1], words[7, 0, :, 1], counts[1] = (1, 2), (3, 4), 2
    body, names = words.tobytes() + counts.tobytes(), b"\0\xc3\xa9\0"
    assert (tmp_path / "tail-2.bin").read_bytes() == body + names
    block = (
        f'"file":"tail-2.bin","hash":"{xxh3_64_hexdigest(body)}","names_bytes":4,'
        f'"names_hash":"{xxh3_64_hexdigest(names)}","offset":0,"references":2'
    )
    text = (
        '{"blocks":[{' + block + '}],"d":16,"format":"rcfc-index","k":8,"model":null,"version":1}'
    )
    expected = json.loads(text) | {"hash": xxh3_64_hexdigest(text.encode())}
    assert json.loads((tmp_path / "index.json").read_text()) == expected
    assert BLOCK_SIZE == 32_704


def test_size_is_within_a_tenth_of_the_bits(tmp_path):
    streams = random_streams(np.random.default_rng(0), 1000, 128, 32, 105)
    rcfc.Index().save(tmp_path)
    for start in range(0, 1000, 100):
        rcfc.Index.open(tmp_path).add(streams[start : start + 100])
    assert sum(map(len, files(tmp_path).values())) <= 1.1 * 512 * 1000


def test_a_reader_keeps_its_state_while_another_writes(folder):
    reader = rcfc.Index.open(folder)
    rcfc.Index.open(folder).add(STREAMS)
    assert_brute_force(reader, STREAMS, POOL[:1], 10)
    assert reader.add(POOL) == range(2 * len(STREAMS), 2 * len(STREAMS) + 60)


def test_opening_while_a_writer_replaces_the_tail(folder, monkeypatch):
    writer, real = rcfc.Index.open(folder), storage._map

    def late(path):
        monkeypatch.setattr(storage, "_map", real)
        writer.add(POOL)
        return real(path)

    monkeypatch.setattr(storage, "_map", late)
    rcfc.Index.open(folder).check()


def test_the_model_is_kept_and_others_are_refused(tmp_path, model, toy):
    rcfc.Index(model).save(tmp_path)
    assert rcfc.Index.open(tmp_path).model == model
    with pytest.raises(rcfc.InputError, match="built with <Model k128d32"):
        rcfc.Index.open(tmp_path, toy)
    (tmp_path / "model.rcfm").write_bytes(bytes(toy))
    with pytest.raises(rcfc.InputError, match="damaged"):
        rcfc.Index.open(tmp_path)


def test_saving_overwrites_nothing(folder):
    for target in (folder, folder.parent, folder / "index.json"):
        with pytest.raises(rcfc.InputError, match=r"already an index|not an empty folder"):
            rcfc.Index().save(target)


@pytest.mark.parametrize("name", ["blocks.bin", f"tail-{len(STREAMS)}.bin", "index.json"])
def test_damage_is_reported(folder, name):
    path, whole = folder / name, (folder / name).read_bytes()
    versions = [whole[:-1], b""]
    for place in (0, len(whole) // 2, len(whole) - 3):
        versions.append(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
    for version in versions:
        path.write_bytes(version)
        with pytest.raises(rcfc.InputError, match="damaged"):
            rcfc.Index.open(folder).check()
    path.unlink()
    with pytest.raises(rcfc.InputError, match=name):
        rcfc.Index.open(folder)


def test_opening_reads_no_block_and_a_search_checks_each(folder):
    with (folder / "blocks.bin").open("r+b") as file:
        file.write(b"damage")
    opened = rcfc.Index.open(folder)
    for _ in range(2):
        with pytest.raises(rcfc.InputError, match=r"damaged.*blocks\.bin"):
            opened.search(POOL[:1])


def test_a_later_version_is_refused(folder):
    path = folder / "index.json"
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(rcfc.InputError, match="index format 2"):
        rcfc.Index.open(folder)


@pytest.mark.parametrize("failing", range(3))
def test_a_full_disk_changes_nothing(folder, monkeypatch, failing):
    before, calls = files(folder), iter(range(99))

    def fsync(_handle):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(rcfc.InputError, match="cannot write: No space"):
        rcfc.Index.open(folder).add(STREAMS)
    assert files(folder) == before


def test_an_invalid_stream_changes_nothing(folder):
    before = files(folder)
    with pytest.raises(rcfc.StreamError):
        rcfc.Index.open(folder).add([*STREAMS, b""])
    assert files(folder) == before


def test_a_kill_at_any_step_leaves_the_old_index_or_the_new(folder, tmp_path, monkeypatch):
    """A kill leaves the files as they are at that moment, so copy them at each step."""
    states = []

    def copy(_handle):
        states.append(Path(shutil.copytree(folder, tmp_path / str(len(states)))))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy)
        rcfc.Index.open(folder).add(STREAMS)
    sizes = [len(rcfc.Index.open(state)) for state in states]
    assert sizes == [len(STREAMS)] * 4 + [2 * len(STREAMS)]
    for state in states:
        rcfc.Index.open(state).add(POOL)
        rcfc.Index.open(state).check()
        assert len(list(state.glob("tail-*"))) == 1


WRITER = """
import sys, rcfc
index = rcfc.Index.open(sys.argv[1])
for step in range(int(sys.argv[3])):
    index.add([bytes(4)] * 3000, [sys.argv[2]] * 3000)
"""


def test_three_writers_of_which_one_is_killed(folder):
    doomed = python(WRITER, folder, "doomed", 10_000)
    try:
        while len(rcfc.Index.open(folder)) == len(STREAMS):
            with suppress(subprocess.TimeoutExpired):
                pytest.fail(f"the writer ended with status {doomed.wait(0.02)}")
        writers = [python(WRITER, folder, name, 12) for name in "ab"]
    finally:
        doomed.kill()
        doomed.wait()
    assert [writer.wait() for writer in writers] == [0, 0]
    index = rcfc.Index.open(folder)
    index.check()
    names = [index.name(i) for i in range(len(STREAMS), len(index))]
    assert names.count("a") == names.count("b") == 36_000
    assert names.count("doomed") % 3000 == 0
