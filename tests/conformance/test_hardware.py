import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import rcfc
from rcfc.core.tables import layout
from rcfc.models.floats import dequantise, quantise
from rcfc.models.importing import sample_pictures
from rcfc_conformance.hardware import STAGE_WIDTHS, memory_file, write_hardware_files

pytestmark = pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")

AWKWARD_ID = 'a "quote" */ ??/ \\ é\n7'
TABLES = list(layout(8, 8))
CASE_FILES = ["descriptors", *STAGE_WIDTHS, "stream"]


def cases_for(model, rows):
    real = sample_pictures()[0][:rows]
    extremes = np.array([[0] * 128, [255] * 128, [255] + [0] * 127], np.uint8)
    half = (model.k + model.k // 2 * model.d) // 8
    return [
        ("real", real, half),
        ("again", real, None),
        ("empty", real[:0], 10**12),
        (AWKWARD_ID, extremes, half),
        ("mask-only", real[:1], model.k // 8),
    ]


def build(folder):
    line = ["iverilog", "-g2005", "-o", "testbench", "testbench.v"]
    subprocess.run(line, cwd=folder, check=True)
    return folder


def simulate(folder):
    return subprocess.run(["vvp", "testbench"], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def small(model):
    """Eight Gaussians on sixteen axes of a real model: quick, and every table matters."""
    floats = dequantise(model)
    return quantise(
        replace(
            floats,
            components=floats.components[:16],
            weights=floats.weights[:8] / floats.weights[:8].sum(),
            means=floats.means[:8, :16],
            variances=floats.variances[:8, :16],
        )
    )


@pytest.fixture(scope="module")
def built(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hardware")
    written = write_hardware_files(folder, small, cases_for(small, 6))
    assert set(written) == {path for path in folder.rglob("*") if path.is_file()}
    return build(folder)


@pytest.mark.parametrize("name", ["toy", "k128d32", "k64d64"])
def test_verilog_recomputes_every_stage(name, tmp_path):
    model = rcfc.load_model(name)
    write_hardware_files(tmp_path, model, cases_for(model, 12))
    result = simulate(build(tmp_path))
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "PASS 5 cases")


def test_the_folder_to_be_damaged_passes(built):
    assert simulate(built).returncode == 0


@pytest.mark.parametrize("damage", ["change", "shorten", "remove"])
@pytest.mark.parametrize(
    "name", [*(f"tables/{n}" for n in TABLES), *(f"case1/{n}" for n in CASE_FILES), "cases"]
)
def test_a_damaged_file_fails(built, tmp_path, name, damage):
    """Case 1 has the values of case 0, so nothing left in a memory may stand in for its files."""
    folder = shutil.copytree(built, tmp_path / "copy")
    path = folder / f"{name}.hex"
    *lines, last = path.read_text().splitlines()
    if damage == "remove":
        path.unlink()
    elif damage == "shorten":
        path.write_text("\n".join(lines) + "\n")
    else:
        # The lowest bit of a case's value. That of a table can be lost in rounding.
        word, *rest = last.split()
        bit = 1 << 2 * len(word) if name.startswith("tables") and len(word) > 2 else 1
        path.write_text("\n".join([*lines, " ".join([f"{int(word, 16) ^ bit:x}", *rest])]) + "\n")
    result = simulate(folder)
    assert result.returncode != 0
    assert "FAIL case" in result.stdout and "PASS" not in result.stdout
    if name.startswith("case1") and "descriptors" not in name:
        assert f"FAIL case1 {name.split('/')[1]}[" in result.stdout


def test_framing():
    values = np.array([[-1, 0], [-(2**20), 2**20 - 1]])
    assert memory_file("y", values, "s21") == b"// s21 y[2][2]\n1fffff\n000000\n100000\n0fffff\n"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_c_header_holds_the_inputs_and_streams(built, small, tmp_path):
    (tmp_path / "main.c").write_text(
        r"""
        #include <stdio.h>
        #include <string.h>
        #include "rcfc_cases.h"
        static void show(const void *bytes, size_t size) {
          for (size_t n = 0; n < size; n++) printf("%02x", ((const uint8_t *)bytes)[n]);
          printf("\n");
        }
        int main(void) {
          for (const struct rcfc_case *c = rcfc_cases; c < rcfc_cases + RCFC_CASE_COUNT; c++) {
            show(c->id, strlen(c->id));
            show(c->descriptors, 128 * c->descriptor_count);
            show(c->stream, c->stream_size);
            printf("%zu\n", c->budget);
          }
          return rcfc_mean[RCFC_K - 1][RCFC_D - 1] != MEAN;
        }
        """
    )
    flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", f"-DMEAN={small.tables.mean[-1, -1]}"]
    subprocess.run(["cc", *flags, "-I", built, "-o", "main", "main.c"], cwd=tmp_path, check=True)
    expected = []
    for name, rows, budget in cases_for(small, 6):
        stream = rcfc.encode(rows, small, budget)
        expected += [name.encode().hex(), rows.tobytes().hex(), stream.hex()]
        expected.append(str(min(budget or 17, 17)))
    assert subprocess.check_output([tmp_path / "main"], text=True).splitlines() == expected


def test_a_bad_case_is_named_before_anything_is_written(model, tmp_path):
    cases = [("good", np.zeros((1, 128)), None), ("tiny", np.zeros((1, 128)), 3)]
    with pytest.raises(rcfc.InputError, match="case tiny: a budget of 3 bytes"):
        write_hardware_files(tmp_path, model, cases)
    assert not list(tmp_path.iterdir())
