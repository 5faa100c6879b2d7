"""A vendor's test of two lines, run by pytest in a folder of its own."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

import rcfc_conformance
from tests.conformance.commands import UNRULY

EMPTY = "test_conforms[decode/k8d8/empty]"


@pytest.fixture
def vendor(tmp_path):
    (tmp_path / "test_codec.py").write_text(
        "def test_conforms(rcfc_case):\n    rcfc_case.check()\n"
    )

    def run(behaviour, *options, status=0, **claim):
        adapter = [f"--rcfc-adapter={shlex.join([*UNRULY, behaviour])}"] if behaviour else []
        result = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", *adapter, *options],
            cwd=tmp_path,
            env=os.environ | {"HELLO": json.dumps(claim)},
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    return run


def test_each_case_is_a_test_under_its_id_and_collection_asks_none(vendor):
    collected = re.findall(r"test_conforms\[(.*)\]", vendor("always-hang", "--collect-only"))
    # Each has a seed of its own, which decides the order of the fresh cases.
    assert sorted(collected) == sorted(c.id for c in rcfc_conformance.run([*UNRULY, "right"]).cases)


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_a_failure_shows_our_findings(vendor, options):
    text = vendor("wrong", *options, status=1)
    assert re.search(r"^1 failed, \d\d+ passed", text, re.MULTILINE)
    assert f"FAILED test_codec.py::{EMPTY}" in text
    assert "gaussians: has 1 entries, not 0 [STR-1]" in text


def test_k_selects(vendor):
    assert re.search(r"\d+ passed, \d+ deselected", vendor("wrong", "-k", "reject"))


def test_what_cannot_be_tested_fails(vendor):
    assert "Model mine is claimed" in vendor("right", status=1, models=["toy", "mine"])
    assert "give either --rcfc-adapter" in vendor(None, status=1)


def test_a_function_and_known_failures_from_the_ini_file(vendor, tmp_path):
    (tmp_path / "known.txt").write_text("score/k8d8/largest")
    settings = "function = rcfc_conformance:respond", "model = toy", "profile = matcher"
    lines = ["[pytest]", *(f"rcfc_{line}" for line in settings), "rcfc_known_failures = known.txt"]
    (tmp_path / "pytest.ini").write_text("\n".join(lines))
    assert "FAILED test_codec.py::test_conforms[score/k8d8/largest]" in vendor(None, status=1)


def test_other_projects_load_nothing_of_the_suite(vendor, tmp_path):
    (tmp_path / "test_codec.py").write_text(
        "import sys\n"
        "def test_other():\n"
        "    ours = {name for name in sys.modules if name.startswith(('rcfc', 'numpy', 'numba'))}\n"
        "    assert ours == {'rcfc_conformance', 'rcfc_conformance.pytest_plugin'}\n"
    )
    vendor(None)
