"""The golden vectors agree with the specification, and cover all of it."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rcfc
from tests.spec import oracle
from tests.spec.answers import ANSWERS, Program, golden, records
from tests.spec.mutants import mutants
from tests.spec.mutation import complaints

ROOT = oracle.SPEC.parent


@pytest.fixture(scope="module")
def program():
    return Program([oracle.source()], {})


@pytest.mark.parametrize("op", ANSWERS)
def test_the_specification_gives_every_answer_and_stage(program, op):
    vectors = [record for record in records().values() if record["op"] == op]
    assert vectors
    assert [record["id"] for record in vectors if not program.agrees(record)] == []


def test_no_operation_escapes_the_specification():
    assert {record["op"] for record in records().values()} == set(ANSWERS)


def test_a_wrong_answer_stage_or_offset_is_noticed(program):
    right = records()["encode/toy/one-descriptor"]
    keys = right["stages"]["keys"]
    assert program.agrees(right)
    assert not program.agrees(right | {"expected": {"stream": "00"}})
    assert not program.agrees(right | {"stages": {"keys": keys | {"sha256": "0" * 64}}})
    assert not program.agrees(right | {"stages": {"keys": keys | {"values": []}}})
    right = records()["decode/k8d8/reject-extra-byte"]
    assert not program.agrees(right | {"expected": right["expected"] | {"bit_offset": 0}})


def test_every_clause_has_a_vector_and_every_cited_clause_exists():
    cited = {clause for case in golden().cases for clause in case.clauses}
    assert cited == set(oracle.clauses())


def test_every_error_code_has_a_vector():
    # CDVS files are informative: no profile reads them.
    modules = (path for path in Path(rcfc.__file__).parent.rglob("*.py") if path.stem != "cdvs")
    code = "".join(path.read_text(encoding="utf-8") for path in modules)
    declared = set(re.findall(r'Fault\("([a-z-]+)", "([A-Z]+-\d+)"\)', code))
    rejections = (case.expected for case in golden().cases if "rejected" in case.expected)
    assert declared == {(reply["rejected"], reply["clause"]) for reply in rejections}
    specified = re.findall(r'"([a-z]+(?:-[a-z]+)+)"', oracle.source())
    assert set(specified) == {name for name, _ in declared}


def _python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)


def test_the_vectors_kill_every_mutant():
    result = _python("-m", "tests.spec.mutation")
    assert result.returncode == 0, result.stdout + result.stderr


def test_operators_comparisons_and_constants_are_mutated():
    statements = ast.parse("def f(x):\n    'Kept.'\n    return max(x + 2, -x) < x").body
    assert [mutant.id for mutant in mutants(statements)] == [
        "f: max(x + 2, -x) < x -> max(x + 2, -x) <= x",
        "f: max(x + 2, -x) < x -> max(x + 2, -x) >= x",
        "f: max(x + 2, -x) -> min(x + 2, -x)",
        "f: x + 2 -> x - 2",
        "f: x + 2 -> x + 3",
        "f: x + 2 -> x + 1",
        "f: max(x + 2, -x) -> max(x + 2, +x)",
    ]


def test_too_few_vectors_leave_survivors():
    script = """
from tests.spec.mutation import Trial, oracle, records
few = {name: records()[name] for name in ["decode/k8d8/ordinary"]}
print(*(name for name, killer in Trial(oracle.source(), few).killers({}) if not killer), sep="\\n")
"""
    survivors = _python("-c", script).stdout.splitlines()
    assert "read_stream: len(bits) < k -> len(bits) <= k" in survivors
    assert "read_stream: len(bits) < k -> len(bits) >= k" not in survivors


def test_the_list_of_equivalent_mutants_must_match_exactly():
    killers = {"killed": "a", "listed": None, "unlisted": None, "listed and killed": "b"}
    assert list(complaints(killers, dict.fromkeys(["listed", "listed and killed", "gone"]))) == [
        "survives: unlisted",
        "listed as equivalent, but b kills it: listed and killed",
        "listed as equivalent, but no longer exists: gone",
    ]
