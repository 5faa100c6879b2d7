"""Icarus Verilog recomputes each block from its files, and notices any damage to them."""

import csv
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import rcfc
from rcfc.core.tables import layout
from rcfc.models.floats import dequantise, quantise
from rcfc.models.importing import sample_pictures
from rcfc_conformance.generation import recipe_for
from rcfc_conformance.hardware import write_hardware_files
from rcfc_conformance.hardware.encoder import ENCODER
from rcfc_conformance.hardware.formats import memory_file
from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.matcher.hardware import RANKER, SCORER, WEIGHTED_SCORER
from rcfc_conformance.profiles.picture_encoder.hardware import EXTRACTOR
from rcfc_conformance.profiles.residual.hardware import APPLIER, MAKER
from rcfc_conformance.profiles.signature_decoder.hardware import DECODER
from rcfc_conformance.profiles.signature_encoder.cases import edges

pytestmark = pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")

AWKWARD_ID = 'a "quote" */ ??/ \\ é\n7'
TABLES = list(layout(8, 8))
CASE_FILES = list(ENCODER.memories)
PROFILES = ("signature-decoder", "matcher", "weighted-matcher", "residual")
# Each unit, and a case of it in which every value counts.
UNITS = [
    (DECODER, "ordinary"),
    (SCORER, "largest"),
    (WEIGHTED_SCORER, "distance-31"),
    (RANKER, "ordinary"),
    (MAKER, "lossless"),
    (APPLIER, "ordinary"),
    (EXTRACTOR, "size-13x17"),
]
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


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


def simulate_damaged(folder, name, damage, lowest=True):
    path = folder / name
    *lines, last = path.read_text().splitlines()
    if damage == "remove":
        path.unlink()
    elif damage == "shorten":
        path.write_text("\n".join(lines) + "\n")
    else:
        word, *rest = last.split()
        bit = 1 if lowest or len(word) <= 2 else 1 << 2 * len(word)
        path.write_text("\n".join([*lines, " ".join([f"{int(word, 16) ^ bit:x}", *rest])]) + "\n")
    result = simulate(folder)
    assert result.returncode != 0, (name, damage)
    assert "FAIL case" in result.stdout and "PASS" not in result.stdout
    return result


def write_units(folder, model, profiles=PROFILES):
    """Returns the cases, by id."""
    recipe, written = recipe_for(model, {}, "1"), {}
    for profile in map(get_profile, profiles):
        cases = list(profile.published_cases(recipe))
        profile.write_hardware(folder, model, cases)
        written |= {case.id: case for case in cases}
    return written


def listed(folder):
    with (folder / "clauses.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def words_of(path):
    return [line.partition("//")[0].split() for line in path.read_text().splitlines()[1:]]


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
    # The lowest bit of a case's value. That of a table can be lost in rounding.
    result = simulate_damaged(folder, f"{name}.hex", damage, lowest=not name.startswith("tables"))
    if name.startswith("case1") and "descriptors" not in name:
        assert f"FAIL case1 {name.split('/')[1]}[" in result.stdout


def test_framing():
    values = np.array([[-1, 0], [-(2**20), 2**20 - 1]])
    assert memory_file("y", values, "s21") == b"// s21 y[2][2]\n1fffff\n000000\n100000\n0fffff\n"


@needs_cc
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


@pytest.fixture(scope="module")
def units(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    cases = write_units(folder, model)
    recipe = recipe_for(model, {}, "1")
    short = [case for case in edges(model, recipe.rng(), recipe.pool) if case.repeat == 1]
    get_profile("signature-encoder").write_hardware(folder, model, short)
    pictures = get_profile("picture-encoder")
    short += [case for case in pictures.published_cases(recipe) if case.name == "size-13x17"]
    pictures.write_hardware(folder, model, short)
    for unit, _ in UNITS:
        build(folder / unit.name)
    return folder, cases | {case.id: case for case in short}


def test_every_case_is_listed_with_its_clauses_and_passes(units):
    folder, cases = units
    rows = listed(folder)
    for unit, _ in UNITS:
        own = listed(folder / unit.name)
        assert simulate(folder / unit.name).stdout.splitlines()[0] == f"PASS {len(own)} cases"
        rows += own
    found = {row["id"]: (tuple(row["clauses"].split()), row["looks_for"]) for row in rows}
    assert found == {case.id: (case.clauses, case.looks_for) for case in cases.values()}


@pytest.mark.parametrize("name", ["toy", "k64d64", "k512d32"])
def test_the_units_pass_for_other_shapes(name, tmp_path):
    write_units(tmp_path, rcfc.load_model(name))
    folders = list(tmp_path.glob("*/"))
    assert len(folders) >= 5
    for folder in folders:
        assert simulate(build(folder)).stdout.startswith("PASS"), folder.name


def test_verilog_recomputes_every_stage_of_the_small_pictures(model, tmp_path):
    write_units(tmp_path, model, ["picture-encoder"])
    folder, rows = tmp_path / "extract", listed(tmp_path / "extract")
    assert simulate(build(folder)).stdout.splitlines()[0] == f"PASS {len(rows)} cases"
    clauses = {clause for row in rows for clause in row["clauses"].split()}
    assert clauses >= {f"PIC-{number}" for number in range(1, 15)}
    index = np.array([[int(word, 16) for word in row] for row in words_of(folder / "cases.hex")])
    columns = dict(zip([*EXTRACTOR.memories, *EXTRACTOR.numbers], index.T, strict=True))
    assert columns["keypoints"].max() == 4 * 300 and set(columns["channels"]) == {1, 3}
    assert columns["keypoints"][columns["reduced_width"] < columns["width"]].any()


@pytest.mark.parametrize("name", ["decode", "apply-residual"])
def test_every_kind_of_invalid_stream_is_there(units, name):
    errors = {int(row[-2], 16) for row in words_of(units[0] / name / "cases.hex")}
    assert errors == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("damage", ["change", "shorten", "remove"])
@pytest.mark.parametrize(("unit", "case"), UNITS, ids=[unit.name for unit, _ in UNITS])
def test_a_damaged_file_of_a_unit_fails(units, tmp_path, unit, case, damage):
    folder = shutil.copytree(units[0] / unit.name, tmp_path / "copy")
    (place,) = (row["folder"] for row in listed(folder) if row["id"].endswith(f"/{case}"))
    names = [f"{place}/{name}.hex" for name in unit.memories]
    for name in [*names, *(f"tables/{name}.hex" for name in unit.tables), "cases.hex"]:
        whole = (folder / name).read_bytes()
        result = simulate_damaged(folder, name, damage)
        assert name not in names or f"FAIL {place} " in result.stdout
        (folder / name).write_bytes(whole)


@pytest.mark.parametrize(("unit", "case"), UNITS, ids=[unit.name for unit, _ in UNITS])
def test_each_column_of_the_index_counts(units, tmp_path, unit, case):
    folder = shutil.copytree(units[0] / unit.name, tmp_path / "copy")
    rows = words_of(folder / "cases.hex")
    for column in range(len(rows[0])):
        changed = [
            [f"{int(word, 16) ^ 4 * (n == column):x}" for n, word in enumerate(row)] for row in rows
        ]
        (folder / "cases.hex").write_text("\n".join(map(" ".join, changed)))
        assert "FAIL case" in simulate(folder).stdout, column


@needs_cc
@pytest.mark.parametrize("unit", [ENCODER, *(unit for unit, _ in UNITS)], ids=lambda u: u.name)
def test_a_c_header_holds_what_the_memory_files_do(units, tmp_path, unit):
    prefix = f"rcfc_{unit.name.replace('-', '_')}"
    steps = [
        f'for (n = 0; n < c->{name}_size; n++) printf("%lld ", (long long)c->{name}[n]);'
        for name in unit.memories
    ]
    steps += [f'printf("%ld ", (long)c->{name});' for name in unit.numbers]
    (tmp_path / "main.c").write_text(
        f"""
        #include <stdio.h>
        #include "{prefix}.h"
        int main(void) {{
          const struct {prefix}_case *c = {prefix}_cases;
          for (size_t n; c < {prefix}_cases + {prefix.upper()}_CASE_COUNT; c++) {{
            {chr(10).join(steps)}
            printf("%s %s ", c->id, c->clauses);
          }}
        }}
        """
    )
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wconversion", "-Werror", "-I", units[0]]
    subprocess.run(["cc", *flags, "-o", "main", "main.c"], cwd=tmp_path, check=True)

    def number(word, width):
        value, bits = int(word, 16), int(width[1:])
        return str(value - (1 << bits) if width[0] == "s" and value >> (bits - 1) else value)

    folder, expected = units[0] if unit is ENCODER else units[0] / unit.name, []
    for row, index in zip(listed(folder), words_of(folder / "cases.hex"), strict=True):
        for name, width in unit.memories.items():
            words = words_of(folder / row["folder"] / f"{name}.hex")
            expected += [number(word, width) for (word,) in words]
        numbers = index[1:2] if unit is ENCODER else index[len(unit.memories) :]
        expected += [*(number(word, "s32") for word in numbers), row["id"], *row["clauses"].split()]
    assert subprocess.check_output([tmp_path / "main"], text=True).split() == expected
