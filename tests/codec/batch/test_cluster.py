"""A real Dask cluster on loopback: `dask scheduler` and `dask worker` with two processes."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, WorkerPlugin

import rcfc
from rcfc.batch import map_files, workers
from rcfc.cli import main
from rcfc.search.blocks import BLOCK_SIZE
from tests.codec.search.samples import mixed_streams

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client. Nannies restart the workers that the tests kill."""
    folder = tmp_path_factory.mktemp("cluster")
    common = ["--scheduler-file", folder / "scheduler.json", "--host", "127.0.0.1"]
    common += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"], ["worker", "--nworkers", "2", "--nthreads", "1"]]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(folder)}
    started = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *common], cwd=folder, env=environment
        )
        for role in roles
    ]
    try:
        with Client(scheduler_file=str(common[1]), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait(30)


class KillOnce(WorkerPlugin):
    """Ends, without warning, the first worker that starts a task."""

    def __init__(self, fuse):
        self.fuse = fuse

    def transition(self, key, start, finish, **_):
        if finish == "executing":
            try:
                self.fuse.unlink()
            except FileNotFoundError:
                return
            os._exit(1)


@pytest.fixture(params=["steady", "worker killed"])
def address(request, cluster, tmp_path_factory):
    fuse = tmp_path_factory.mktemp("fuse") / "fuse"
    if request.param == "worker killed":
        fuse.touch()
        cluster.register_plugin(KillOnce(fuse), name="kill")
    yield cluster.scheduler.address
    assert not fuse.exists()


def test_encoding_gives_the_same_streams(address, tmp_path, monkeypatch, sample_photos):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    rng = np.random.default_rng(0)
    for number in range(20):
        np.save(f"in/{number}.npy", rng.integers(0, 90, (30, 128)))
    Path("in/bad.npy").touch()
    results = []
    for options in (["-o", "local"], ["-o", "remote", "--cluster", address]):
        inputs = ["in", str(sample_photos / "camera.png")]
        result = CliRunner().invoke(main, ["encode", *inputs, "--json", *options])
        assert result.exit_code == 2
        assert [Path(f["input"]).name for f in json.loads(result.stdout)["failed"]] == ["bad.npy"]
        results.append({path.name: path.read_bytes() for path in Path(options[1]).iterdir()})
    assert len(results[0]) == 21
    assert results[0] == results[1]


def test_search_over_shards_gives_the_same_ranking(address, tmp_path):
    rng = np.random.default_rng(0)
    pool = mixed_streams(rng, 500, 32, 32)
    index = rcfc.Index(k=32, d=32)
    index.add([pool[i] for i in rng.integers(500, size=2 * BLOCK_SIZE + 99)])
    index.save(tmp_path / "index")
    expected = index.search(pool[:5], 300)
    for searched in (rcfc.Index.open(tmp_path / "index"), index):
        assert np.array_equal(searched.search(pool[:5], 300, cluster=address), expected)


def test_the_work_runs_on_the_workers(cluster):
    outcomes = map_files(process_id, "abcd", cluster=cluster.scheduler.address)
    assert os.getpid() not in {outcome.result() for outcome in outcomes}


def process_id(_path):
    return os.getpid()


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(rcfc.InputError, match="no Dask scheduler answers"):
            list(map_files(str, ["a"], cluster=f"127.0.0.1:{reserved.getsockname()[1]}"))
