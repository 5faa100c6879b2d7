"""The golden vectors agree with the specification, and cover all of it."""

import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest

import rcfc
from rcfc_conformance.profiles import all_operations
from rcfc_conformance.profiles.signature_encoder import following
from rcfc_conformance.profiles.signatures import spec_rows
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.text import source, titles
from rcfc_conformance.vectors.reading import GOLDEN, load_vectors

# The vectors of an operation that nobody is asked bind prose, and not the program.
ASKED = [name for name, operation in all_operations().items() if operation.profile]
BENCH = Bench()


@pytest.mark.parametrize("operation", ASKED)
def test_the_specification_gives_every_answer(operation):
    cases = [case for case in load_vectors().cases if case.operation.name == operation]
    assert cases
    for case in cases:
        expected = {key: value for key, value in case.expected.items() if key != "clause"}
        assert BENCH.answer(case) == expected, case.id


def test_the_specification_gives_every_stored_stage_of_the_encoder():
    cases, spec = {case.id: case for case in load_vectors().cases}, BENCH.right
    for stored in json.loads((GOLDEN / "encode.json").read_bytes())["cases"]:
        case = cases[stored["id"]]
        if case.repeat > 1:
            continue
        BENCH.answer(case)
        rows, tables = spec_rows(case.request), following.tables_of(spec, case.model)
        values = {"preprocessed": [spec.preprocess(row, tables) for row in rows]}
        values["projected"] = [spec.project(r, tables) for r in values["preprocessed"]]
        values["posteriors"] = [spec.posteriors(y, tables) for y in values["projected"]]
        values["gradients"] = following.gradients(spec, rows, tables)
        values["keys"] = spec.selection_keys(values["gradients"], tables)
        for name, stage in stored["stages"].items():
            digest = hashlib.sha256(np.array(values[name], ">i8").tobytes()).hexdigest()
            assert digest == stage["sha256"], (case.id, name)
            assert stage.get("values", values[name]) == values[name], (case.id, name)


def test_every_clause_has_a_vector_and_every_cited_clause_exists():
    cited = {clause for case in load_vectors().cases for clause in case.clauses}
    assert cited == set(titles())


def test_every_error_code_has_a_vector():
    # CDVS files are informative: no profile reads them.
    modules = (path for path in Path(rcfc.__file__).parent.rglob("*.py") if path.stem != "cdvs")
    code = "".join(path.read_text(encoding="utf-8") for path in modules)
    declared = set(re.findall(r'Fault\("([a-z-]+)", "([A-Z]+-\d+)"\)', code))
    rejections = (case.expected for case in load_vectors().cases if "rejected" in case.expected)
    assert declared == {(reply["rejected"], reply["clause"]) for reply in rejections}
    specified = re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source())
    assert set(specified) == {name for name, _ in declared}
