"""What users stored with a release opens whole, and gives the answers that the release gave.

Each folder here was written by `record.py` under the release that it is named after. The files are
never changed: if one of these tests fails, the product has broken a promise.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import rcfc
import rcfc.cli
import rcfc_conformance.cli
from rcfc_conformance.hardware import write_hardware_files

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/said.tar.xz"))
PROGRAMS = {"rcfc": rcfc.cli.main, "rcfc-conform": rcfc_conformance.cli.main}
# The rest of a report is wording and diagnosis, which may improve.
VERDICT_KEYS = ("verdict", "conforms", "level", "level_reached", "models", "seed", "started")


def run(command, status=0):
    program, *words = command.split()
    result = CliRunner().invoke(PROGRAMS[program], words)
    assert result.exit_code == status, result.output[-2000:]
    return result.stdout


def outcomes(report):
    return {case["id"]: case["outcome"] for case in report["cases"]}


def sayings(program):
    found = (json.loads(path.read_text()) for path in sorted(Path("said").iterdir()))
    return [said for said in found if said["command"].split()[0] == program]


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def unpacked(request, tmp_path_factory):
    folder = shutil.copytree(request.param, tmp_path_factory.mktemp("released") / "files")
    for path in folder.glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
    return folder


@pytest.fixture(autouse=True)
def among_the_files(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked)


def test_streams_queries_and_the_model_decode_to_the_same():
    assert len(sayings("rcfc")) >= 12
    for said in sayings("rcfc"):
        now = json.loads(run(said["command"], said["status"]))
        assert {key: now.get(key) for key in said["output"]} == said["output"], said["command"]


def test_the_model_and_each_query_encode_again_to_their_bytes():
    own, queries = rcfc.load_model("own.rcfm"), list(Path().glob("*.rcfq"))
    assert bytes(own) == Path("own.rcfm").read_bytes()
    assert len(queries) >= 7
    for path in queries:
        model = own if path.stem == "own" else rcfc.load_model()
        assert bytes(rcfc.decode_query(path.read_bytes(), model)) == path.read_bytes()


@pytest.mark.parametrize(
    ("command", "stored"),
    [
        ("rcfc encode features.npz --bytes 256", "original.rcfc"),
        ("rcfc encode features.npz --model own.rcfm", "own.rcfc"),
        ("rcfc residual make original.rcfc predicted.rcfc", "lossless.rcfr"),
        ("rcfc residual make original.rcfc predicted.rcfc --corrections 5", "lossy.rcfr"),
        ("rcfc residual apply predicted.rcfc lossless.rcfr", "original.rcfc"),
    ],
)
def test_the_same_input_gives_the_same_stream(command, stored):
    run(f"{command} -o again/{stored}")
    assert Path("again", stored).read_bytes() == Path(stored).read_bytes()


@pytest.mark.parametrize("name", ["passing.zip", "failing.zip", "ticket.zip"])
def test_bundles_and_the_ticket_get_the_same_verdict_on_every_case(name):
    (said,) = (said for said in sayings("rcfc-conform") if name in said["command"])
    then, now = said["output"], json.loads(run(said["command"], said["status"]))
    assert outcomes(now) == outcomes(then)
    assert [now[key] for key in VERDICT_KEYS] == [then[key] for key in VERDICT_KEYS]


def test_every_case_of_the_vector_set_is_run_and_passes():
    files = [path for path in Path("vectors").glob("*.json") if path.name != "index.json"]
    stored = [case["id"] for path in files for case in json.loads(path.read_text())["cases"]]
    report = json.loads(run("rcfc-conform run --json --vectors vectors --self-test"))
    assert len(stored) > 100
    assert {outcomes(report).get(name) for name in stored} == {"pass"}


def test_hardware_files_hold_what_the_encoder_computes(tmp_path):
    def values(path):
        lines = (line.partition("//")[0].split() for line in path.read_text().splitlines())
        return [[int(word, 16) for word in line] for line in lines if line]

    stored, cases = Path("vectors/hardware"), []
    for number, (_, budget, _) in enumerate(values(stored / "cases.hex")):
        flat = bytes(value for (value,) in values(stored / f"case{number}/descriptors.hex"))
        cases.append((f"c{number}", np.frombuffer(flat, np.uint8).reshape(-1, 128), budget))
    write_hardware_files(tmp_path / "now", rcfc.load_model("vectors/models/mine.rcfm"), cases)
    names = [path.relative_to(stored) for path in stored.rglob("*.hex")]
    assert len(names) > 7 * len(cases) > 100
    for name in names:
        assert values(tmp_path / "now" / name) == values(stored / name), name
