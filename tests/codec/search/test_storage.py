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
from rcfc.search.origins import Origin
from rcfc.search.stored import MappedFile
from tests.codec.search.samples import assert_brute_force, files, mixed_streams, random_streams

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


def python(script, *arguments):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)])


def test_appending_gives_the_same_index_as_saving_at_once(folder, tmp_path):
    rcfc.Index(k=K, d=D).save(tmp_path / "grown")
    for start, stop in ((0, 1), (1, 100), (100, BLOCK_SIZE), (BLOCK_SIZE, len(STREAMS))):
        ids = range(start, stop)
        assert rcfc.Index.open(tmp_path / "grown").add(STREAMS[start:stop], map(str, ids)) == ids
    for opened in map(rcfc.Index.open, (folder, tmp_path / "grown")):
        assert opened.name(BLOCK_SIZE + 1) == str(BLOCK_SIZE + 1)
        assert_brute_force(opened, STREAMS, POOL[:3], 900)


def test_the_files_are_as_documented(tmp_path):
    index = rcfc.Index(k=8, d=16)
    index.add([bytes.fromhex("01 0506"), bytes.fromhex("41 0102 0304")], ["", "é"], extractor="x")
    index.save(tmp_path)
    starts, counts = np.array([0, 8, 18, 26, 34, 42, 50, 58], "<u4"), np.zeros(64, "<u2")
    counts[:2] = 1, 2
    runs = bytes(8) + b"\2" + bytes(7) + b"\1\2" + bytes(40) + b"\3" + bytes(7) + b"\5\3\6\4"
    words = starts.tobytes() + counts.tobytes() + runs + bytes(8 + 64 * 2)
    labels = b"\0\xc3\xa9\0" + 2 * (bytes(16) + b"\1")
    assert (tmp_path / "rcfc-blocks-1.bin").read_bytes() == words + labels
    block = (
        f'"extractors":{{"x":2}},"hash":"{xxh3_64_hexdigest(words)}",'
        f'"labels_hash":"{xxh3_64_hexdigest(labels)}","names_bytes":4,"offset":0,'
        '"origins_bytes":34,"references":2,"words_bytes":366'
    )
    text = (
        '{"blocks":[{' + block + '}],"d":16,"end":404,"format":"rcfc-index","generation":1,'
        '"k":8,"model":null,"retired":{},"version":2}'
    )
    expected = json.loads(text) | {"hash": xxh3_64_hexdigest(text.encode())}
    assert json.loads((tmp_path / "index.json").read_text()) == expected
    assert BLOCK_SIZE == 32_704


def test_size_is_near_that_of_the_streams(tmp_path):
    streams = random_streams(np.random.default_rng(0), 1000, 128, 32, 105)
    rcfc.Index().save(tmp_path)
    for start in range(0, 1000, 100):
        rcfc.Index.open(tmp_path).add(streams[start : start + 100])
    assert sum(map(len, files(tmp_path).values())) <= 1.2 * 436 * 1000


def test_a_reader_keeps_its_state_while_another_writes(folder):
    reader = rcfc.Index.open(folder)
    rcfc.Index.open(folder).add(STREAMS)
    assert_brute_force(reader, STREAMS, POOL[:1], 10)
    assert reader.add(POOL) == range(2 * len(STREAMS), 2 * len(STREAMS) + 60)


def test_opening_while_a_writer_moves_the_blocks(tmp_path, monkeypatch):
    rcfc.Index(k=K, d=D).save(tmp_path)
    writer, real, wanted = rcfc.Index.open(tmp_path), MappedFile.open, []
    writer.add(POOL)

    def late(path):
        monkeypatch.setattr(MappedFile, "open", real)
        writer.add(POOL)
        wanted.append(path)
        return real(path)

    monkeypatch.setattr(MappedFile, "open", late)
    opened = rcfc.Index.open(tmp_path)
    assert len(wanted) == 1 and not wanted[0].exists(), "the race did not happen"
    assert_brute_force(opened, POOL * 2, POOL[:3], 120)


@pytest.mark.parametrize("reference", [5, BLOCK_SIZE + 5])
def test_a_renewed_reference_keeps_its_id_and_name(folder, reference):
    (new,), origin = random_streams(np.random.default_rng(1), 1, K, D, 9), Origin(1, 2, "x")
    reader = rcfc.Index.open(folder)
    rcfc.Index.open(folder).revise(lambda old: old.renewed({reference: (new, origin)})[0])
    opened = rcfc.Index.open(folder)
    assert (opened.name(reference), opened.references.origin(reference)) == (str(reference), origin)
    renewed = [*STREAMS[:reference], new, *STREAMS[reference + 1 :]]
    assert_brute_force(opened, renewed, [new, STREAMS[reference]], 900)
    assert_brute_force(reader, STREAMS, [new], 10)


def test_a_backup_of_hard_links_and_its_original_grow_apart(folder, tmp_path):
    backup = shutil.copytree(folder, tmp_path / "backup", copy_function=os.link)
    rcfc.Index.open(folder).add(POOL[:9])
    rcfc.Index.open(backup).add(POOL[9:12])
    assert_brute_force(rcfc.Index.open(folder), STREAMS + POOL[:9], POOL[:1], 10)
    assert_brute_force(rcfc.Index.open(backup), STREAMS + POOL[9:12], POOL[:1], 10)


def test_a_private_index_stays_private(folder):
    for path in folder.iterdir():
        path.chmod(0o600)
    rcfc.Index.open(folder).add(POOL)
    modes = {path.stat().st_mode & 0o777 for path in folder.iterdir() if path.name != "lock"}
    assert modes == {0o600}


def test_a_model_is_never_mixed_with_an_unknown_one(tmp_path, model):
    rcfc.Index().save(tmp_path)
    late = rcfc.Index.open(tmp_path, model)
    rcfc.Index.open(tmp_path).add([bytes(16)])
    with pytest.raises(rcfc.InputError, match="does not say which model"):
        late.add([bytes(16)])
    late.adopt_model()
    assert late.add([bytes(16)]) == range(1, 2)
    assert rcfc.Index.open(tmp_path).model == model


def test_an_empty_index_takes_the_model_of_its_first_references(tmp_path, model):
    rcfc.Index().save(tmp_path)
    rcfc.Index.open(tmp_path, model).add([bytes(16)])
    assert rcfc.Index.open(tmp_path).model == model


def test_a_creation_that_was_killed_can_be_repeated(tmp_path, monkeypatch, model):
    states, index = [], rcfc.Index(model)
    index.add([bytes(16)])

    def copy(_handle):
        states.append(shutil.copytree(tmp_path / "new", tmp_path / str(len(states))))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy)
        index.save(tmp_path / "new")
    assert [storage.is_index(state) for state in states] == [False] * 6 + [True]
    for state in states[:-1]:
        index.save(state)
        assert files(state) == files(tmp_path / "new")


def test_forged_masks_lead_nowhere_outside_the_file(tmp_path):
    index = rcfc.Index(k=K, d=D)
    index.add([bytes(4)] * 5000)
    index.save(tmp_path)
    fields = json.loads((tmp_path / "index.json").read_text())
    (block,), _ = fields["blocks"], fields.pop("hash")
    with (tmp_path / "rcfc-blocks-1.bin").open("r+b") as file:
        file.write(forged := b"\xff" * block["words_bytes"])
    block["hash"] = xxh3_64_hexdigest(forged)
    (tmp_path / "index.json").write_text(json.dumps(fields | {"hash": storage.hash_fields(fields)}))
    assert rcfc.Index.open(tmp_path).search(POOL, 3)[0].shape == (60, 3)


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


@pytest.mark.parametrize("name", ["rcfc-blocks-1.bin", "index.json"])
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
    with (folder / "rcfc-blocks-1.bin").open("r+b") as file:
        file.write(b"damage")
    opened = rcfc.Index.open(folder)
    for _ in range(2):
        with pytest.raises(rcfc.InputError, match=r"damaged.*blocks-1\.bin"):
            opened.search(POOL[:1])


def test_a_later_version_is_refused(folder):
    path = folder / "index.json"
    path.write_text(path.read_text().replace('"version": 2', '"version": 3'))
    with pytest.raises(rcfc.InputError, match="index format 3"):
        rcfc.Index.open(folder)


@pytest.mark.parametrize("failing", range(2))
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
    assert sizes == [len(STREAMS)] * 3 + [2 * len(STREAMS)]
    for state in states:
        rcfc.Index.open(state).add(POOL)
        rcfc.Index.open(state).check()
        assert len(list(state.glob("*.bin"))) == 1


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
