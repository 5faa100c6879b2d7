"""The scan's vector code, for processors other than the one that runs the tests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import binding, ir

from rcfc.search.blocks import MASK_BYTES
from rcfc.search.terms import emit
from rcfc.search.vectors import I8, I32, I64, vectors_for

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
# What code that handles one lane at a time is made of.
BY_LANE = {
    X86: r"\bv?(pextr[bw]|pinsr[bw])\b|\bmovb\s+[^$\s]",
    ARM: r"\b(strb|umov)\b|\.b\[\d+\], w",
}


def assembly(triple, processor, pages):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    pointers = [element.as_pointer() for element in (I32, I8, I64, I32, I8)]
    kind = ir.FunctionType(ir.VoidType(), [*pointers, I64, I64, I64])
    function = ir.Function(ir.Module(), kind, "add_terms")
    builder = ir.IRBuilder(function.append_basic_block())
    code = vectors_for(triple, processor, "")(builder)
    emit(code, function.args[:5], function.args[5:], 4, pages)
    builder.ret_void()
    machine = binding.Target.from_triple(triple).create_target_machine(processor)
    return machine.emit_assembly(binding.parse_assembly(str(function.module)))


@pytest.mark.parametrize("pages", [0, 2])
@pytest.mark.parametrize(
    ("triple", "processor", "instruction"),
    [
        (ARM, "generic", r"tbl\s+v\d+\.16b"),
        (ARM, "apple-m1", r"tbl\s+v\d+\.16b"),
        (ARM, "neoverse-n1", r"tbl\s+v\d+\.16b"),
        (X86, "generic", "pslldq"),
        (X86, "nehalem", "pshufb"),
        (X86, "sandybridge", "vpshufb.*xmm"),
        (X86, "haswell", "vpshufb.*ymm"),
        (X86, "skylake-avx512", "vpshufb.*ymm"),
        (X86, "icelake-server", "vpexpandb.*zmm"),
    ],
)
def test_the_scan_is_vector_code(triple, processor, instruction, pages):
    text = assembly(triple, processor, pages)
    assert re.search(instruction, text)
    assert not re.search(BY_LANE[triple], text)
    assert text.count("ldrb") <= MASK_BYTES


SCRIPT = """if True:
    import numpy as np, rcfc
    from tests.codec.search.samples import *
    streams = mixed_streams(np.random.default_rng(1), 150, 40, 32)
    index = rcfc.Index(k=40, d=32)
    index.add(streams[:70])
    index.add(streams[70:])
    assert_brute_force(index, streams, streams[:5], 150)
    assert_brute_force(index, streams, streams[:5], 30, range(900, -900, -55))
"""
SETTINGS = [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CPU_NAME": "generic"}]
if binding.get_host_cpu_features().get("avx2"):
    SETTINGS += [{"NUMBA_CPU_NAME": n, "NUMBA_CPU_FEATURES": ""} for n in ("nehalem", "haswell")]


@pytest.mark.parametrize("setting", SETTINGS, ids=lambda setting: next(iter(setting.values())))
def test_same_ranking_with_other_instructions(setting):
    root = Path(__file__).parents[3]
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=root, env=os.environ | setting, check=True)
