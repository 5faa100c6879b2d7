"""The golden vectors agree with the specification, and cover all of it."""

import re
from pathlib import Path

import pytest

import rcfc
from rcfc_conformance.profiles import all_operations
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.text import source, titles
from rcfc_conformance.vectors.reading import load_vectors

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
