import os
import subprocess
import sys

import pytest

CALLER = "from rcfc.jit import kernel\nfrom callee import value\nprint(kernel(lambda: value())())"
CALLEE = "from rcfc.jit import kernel\n@kernel\ndef value():\n    return {}"


def run(folder, value, **environment):
    (folder / "callee.py").write_text(CALLEE.format(value))
    command = [sys.executable, "-B", folder / "caller.py"]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def test_a_change_to_a_callee_in_another_file_is_not_served_from_the_cache(folder):
    assert [run(folder, 1), run(folder, 2)] == ["1", "2"]


def test_kernels_run_where_no_cache_can_be_written(folder):
    blocked = folder / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked / "home"))
    assert run(folder, 3, **homes) == "3"
    assert not list(folder.rglob("*.nbi"))
