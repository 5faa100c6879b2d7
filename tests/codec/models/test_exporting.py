import json
import shutil
import subprocess

import numpy as np
import pytest

import rcfc
from rcfc.models import SHIPPED, exporting
from rcfc.models.importing import import_model, sample_pictures
from tests.spec.oracle import spec, tables_of


@pytest.mark.parametrize("name", ["toy", "k128d32"])
def test_json_has_every_field_as_the_specification_reads_it(name):
    model = rcfc.load_model(name)
    exported = json.loads(exporting.to_json(model))
    assert vars(tables_of(model)).items() <= exported.items()
    local = spec.LocalTables(model.sections["LOCL"])
    for table in ("noise_floor", "centre", "analysis", "synthesis", "schedule", "flip_odds"):
        assert exported[f"local_{table}"] == getattr(local, table)
    assert exported["model_id"].to_bytes(4) == rcfc.encode_query([], model)[1:5]
    assert exported["hashes"] == model.hashes
    assert exported["weights"] == list(model.weights)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_c_headers_compile_together_and_hold_the_tables(model, toy, tmp_path):
    odd = rcfc.Model(toy.sections, "1 my*/modèl")
    (tmp_path / "a.h").write_text(exporting.to_c_header(model))
    (tmp_path / "b.h").write_text(exporting.to_c_header(odd))
    (tmp_path / "empty.c").write_text('#include "a.h"\nint unused;\n')
    arrays = {f"rcfc_k128d32_{n}": t for n, t in exporting.integer_tables(model).items()}
    arrays |= {f"rcfc_1_my__mod_l_{n}": t for n, t in exporting.integer_tables(odd).items()}
    writes = "".join(f"fwrite({name}, sizeof {name}, 1, stdout);" for name in arrays)
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "a.h"\n#include "a.h"\n#include "b.h"\n'
        f"int main(void) {{ {writes} fputs(RCFC_K128D32_SIGN_SHA256, stdout);\n"
        "return RCFC_K128D32_K != 128 || rcfc_k128d32_mean[127][31] != MEAN; }\n"
    )
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    flags.append(f"-DMEAN={model.tables.mean[-1, -1]}")
    subprocess.run(["cc", *flags, "-o", "main", "main.c", "empty.c"], cwd=tmp_path, check=True)
    expected = b"".join(table.tobytes() for table in arrays.values())
    assert subprocess.check_output([tmp_path / "main"]) == expected + model.hashes["SIGN"].encode()


@pytest.mark.parametrize("name", SHIPPED)
def test_floats_import_again(name, tmp_path):
    model = rcfc.load_model(name)
    floats = exporting.to_floats(model)
    (tmp_path / "m.npz").write_bytes(floats.to_npz())
    (tmp_path / "m.json").write_text(floats.to_json())
    pictures = sample_pictures()
    imported = import_model(tmp_path / "m.npz", pictures[:1])
    again = imported.model
    assert import_model(tmp_path / "m.json", pictures[:1]).model == again
    assert imported.warnings == [] or name == "toy"
    assert (again.point_bytes, again.reference_bytes) == (model.point_bytes, model.reference_bytes)
    size = model.reference_bytes
    for descriptors in pictures:
        ours, theirs = (rcfc.encode(descriptors, m, size) for m in (model, again))
        flips = np.frombuffer(ours, np.uint8) ^ np.frombuffer(theirs, np.uint8)
        assert np.unpackbits(flips).sum() <= 1
