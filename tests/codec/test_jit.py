"""The kernel cache. Modules are loaded afresh in this process, which is all a new process does."""

import errno
import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCES = {
    "jit_tables": """
import numpy as np
from typing import NamedTuple
IMPORTED, DOTTED, FOR_CALLEE, FOR_OVERLOAD, UNUSED = 1, 20, 300, 4000, 5
TABLE = np.zeros(2000, np.int64); TABLE[1000] = 50000
Pair = NamedTuple("Pair", [("a", int), ("b", int)])
""",
    "jit_callee": """
from jit_tables import FOR_CALLEE
from rcfc.jit import kernel
@kernel
def callee():
    return FOR_CALLEE + 0
""",
    "jit_extension": """
from numba.extending import overload
from jit_tables import FOR_OVERLOAD
def extended(): ...
@overload(extended)
def _compiled():
    return lambda: FOR_OVERLOAD * 1
""",
    "jit_caller": """
import jit_tables
from jit_callee import callee
from jit_extension import extended
from jit_tables import IMPORTED, TABLE
from rcfc.jit import kernel
@kernel
def total(pair):
    return IMPORTED + jit_tables.DOTTED + callee() + extended() + TABLE[1000] + pair.a
""",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    return tmp_path


def run():
    """The kernel's result, and whether it came from the cache."""
    for name in SOURCES:
        sys.modules.pop(name, None)
    caller = importlib.import_module("jit_caller")
    return caller.total(caller.jit_tables.Pair(0, 600000)), bool(caller.total.stats.cache_hits)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_kernel_is_compiled_again_after_a_change_to_anything_in_it(folder):
    assert [run(), run()] == [(54321, False), (54321, True)]
    for module, old, new, expected in [
        ("tables", "= 1,", "= 2,", 54322),
        ("tables", " 20,", " 30,", 54332),
        ("tables", " 300,", " 400,", 54432),
        ("tables", " 4000,", " 5000,", 55432),
        ("tables", "= 50000", "= 60000", 65432),
        ("tables", '("a", int), ("b", int)', '("b", int), ("a", int)', 665432),
        ("callee", "+ 0", "+ 1", 665433),
        ("extension", "* 1", "* 0", 660433),
    ]:
        edit(folder / f"jit_{module}.py", old, new)
        assert run() == (expected, False), new
    assert len(list(folder.rglob("*.nbc"))) == 2


def test_an_edit_to_anything_else_compiles_nothing(folder):
    run()
    edit(folder / "jit_tables.py", ", 5\n", ", 6\n")
    edit(folder / "jit_caller.py", "@kernel", "# A remark.\nOTHER = 1\n@kernel")
    assert run() == (54321, True)


def flip_a_bit_of_machine_code(data):
    place = data.index((54321).to_bytes(2, "little"), 32)
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], flip_a_bit_of_machine_code]
)
def test_a_damaged_file_mends_itself(folder, damage):
    run()
    (path,) = folder.rglob("*total*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(54321, False), (54321, True)]


def test_kernels_run_when_the_disk_is_full(folder, monkeypatch):
    def fail(path, _data):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert run() == (54321, False)
    assert not list((folder / "__pycache__").iterdir())


def test_kernels_run_where_no_cache_can_be_written(folder, monkeypatch):
    (folder / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(folder / "__pycache__" / "home"))
    assert [run(), run()] == [(54321, False)] * 2


def test_our_own_kernels_have_the_same_fingerprints_in_every_process():
    program = """
import importlib, pkgutil, numba, rcfc
from rcfc.jit.fingerprint import fingerprint
for module in pkgutil.walk_packages(rcfc.__path__, "rcfc."):
    if "rcfc.jit" in open(module.module_finder.find_spec(module.name).origin).read():
        for name, value in vars(importlib.import_module(module.name)).items():
            if isinstance(value, numba.core.dispatcher.Dispatcher):
                print(module.name, name, fingerprint(value, ()).hex())
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        ).splitlines()
        for seed in "12"
    )
    assert len(first) > 40 and first == second
