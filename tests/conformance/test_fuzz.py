"""`rcfc-conform fuzz`: it finds a difference in each operation, shrinks it and saves it."""

import json
import sys

import pytest

from rcfc_conformance.cases.arbitrary import Scope
from rcfc_conformance.claim import Claim
from rcfc_conformance.drivers import Driver, Response, crashed
from rcfc_conformance.fuzzing import plan_searches, render_differences
from rcfc_conformance.terms import CRASHED, EXACT, PROFILES
from rcfc_conformance.vectors import load_vectors, write_files
from tests.conformance.commands import conform
from tests.spec.answers import golden

SCOPE = Scope([golden().models["toy"]], False, 300, golden().pool)

# A decoder that takes trailing zeros for padding.
LENIENT = """
import json, sys
from rcfc_conformance.operations import answer
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "hello":
        reply = {"profiles": ["signature-decoder"], "models": ["k128d32"]}
    else:
        reply = answer("decode", request, None)
        while reply.get("rejected") == "trailing-bytes" and request["stream"].endswith("00"):
            request["stream"] = request["stream"][:-2]
            reply = answer("decode", request, None)
    print(json.dumps(reply | {"id": request["id"]}), flush=True)
"""


class InProcess(Driver):
    def __init__(self, respond):
        self.respond, self.cases = respond, []

    def hello(self):
        return Claim(PROFILES)

    def ask(self, case, wire_id, stages=False):
        self.cases.append(case)
        return self.respond(case)

    def close(self):
        pass


def searched(respond, profiles, examples, seed="1"):
    driver, searches = InProcess(respond), list(plan_searches(SCOPE, profiles, required=True))
    for search in searches:
        search.run(driver, EXACT, seed, examples)
    return searches, driver.cases


def right(case):
    return Response(case.expected)


def test_a_right_implementation_meets_valid_and_invalid_input_within_its_limits():
    searches, cases = searched(right, PROFILES, 40)
    assert all(search.asked > 10 and not search.difference for search in searches)
    assert max(case.descriptor_count for case in cases) <= 300
    assert {case.shape for case in cases} == {(8, 8)}
    rejecting = {case.op for case in cases if "rejected" in case.expected}
    assert rejecting == {"decode", "apply-residual", "decode-query", "apply-coded"}
    assert {case.op for case in cases if "rejected" not in case.expected} >= rejecting


def test_a_seed_repeats_a_search():
    first, again, other = ([c.id for c in searched(right, ["matcher"], 10, s)[1]] for s in "aab")
    assert first == again != other


def test_a_crash_in_every_operation_is_saved_as_a_valid_incomplete_set(tmp_path):
    searches, _ = searched(lambda case: crashed("gone"), PROFILES, 5)
    assert {search.difference.outcome for search in searches} == {CRASHED}
    cases = [search.difference.case for search in searches]
    write_files(tmp_path, render_differences(cases, SCOPE, "1"))
    saved = load_vectors(tmp_path)
    assert not saved.complete
    assert {case.id for case in saved.cases} == {case.id for case in cases}


def test_an_encoders_difference_shrinks_to_the_fewest_descriptors():
    def respond(case):
        return Response({"stream": "00"}) if case.descriptor_count > 2 else right(case)

    (search,), _ = searched(respond, ["signature-encoder"], 100)
    assert search.difference.case.descriptor_count == 3


def test_a_difference_is_saved_and_run_replays_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adapter = ["--", sys.executable, "-c", LENIENT]
    result = conform("fuzz", "-o", "found", "--seed", "1", "--json", *adapter, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["found"]
    (case,) = load_vectors(tmp_path / "found").cases
    assert case.input["stream"] == "00" * 17
    assert json.loads(result.stdout)["operations"][0]["difference"]["id"] == case.id
    replay = conform("run", "--vectors", "found", "--id", "*/fuzz-*", *adapter, status=1)
    assert case.id in replay.stdout


def test_no_difference_makes_no_folder(tmp_path):
    arguments = "--profile", "matcher", "--examples", 10, "--self-test"
    result = conform("fuzz", "-o", tmp_path / "found", *arguments)
    assert "No difference" in result.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--profile", "query", "--model", "faint-k8d8"], "has the tables for query"),
        (["--model", "absent"], "no such model file"),
    ],
)
def test_a_search_that_would_test_nothing_is_refused(tmp_path, arguments, message):
    result = conform("fuzz", "-o", tmp_path / "found", *arguments, "--self-test", status=2)
    assert message in result.stderr
