"""`rcfc-conform fuzz`: it finds a difference in each operation, shrinks it and saves it."""

import json
import shlex
import sys

import pytest

from rcfc_conformance import fuzz, respond
from rcfc_conformance.profiles import profile_names
from rcfc_conformance.vectors.reading import load_vectors
from tests.conformance.commands import conform

# A decoder that takes trailing zeros for padding.
LENIENT = """
import json, sys
from rcfc_conformance import respond
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "hello":
        reply = {"profiles": ["signature-decoder"], "models": ["k128d32"]}
    else:
        reply = respond(request)
        while reply.get("rejected") == "trailing-bytes" and request["stream"].endswith("00"):
            request["stream"] = request["stream"][:-2]
            reply = respond(request)
    print(json.dumps(reply | {"id": request["id"]}), flush=True)
"""


def searched(answer, profiles, examples, seed="1", output=None):
    """The report, and each request with our reply to it."""
    asked = []

    def adapter(request):
        if request["op"] == "hello":
            return {"profiles": profiles, "models": ["toy"], "max_descriptors": 300}
        asked.append((request, respond(request)))
        return answer(*asked[-1])

    return fuzz(adapter, output, seed=seed, examples=examples), asked


def right(request, reply):
    return reply


def test_a_right_implementation_meets_valid_and_invalid_input_within_its_limits():
    report, asked = searched(right, profile_names(), 40)
    assert all(each.requests > 10 and not each.difference for each in report.operations)
    assert max(len(request.get("descriptors", "")) for request, _ in asked) <= 300 * 256
    assert {(request["k"], request["d"]) for request, _ in asked if "k" in request} == {(8, 8)}
    rejecting = {request["op"] for request, reply in asked if "rejected" in reply}
    assert rejecting == {"decode", "apply-residual", "decode-query", "apply-coded"}
    assert {request["op"] for request, reply in asked if "rejected" not in reply} >= rejecting


def test_a_seed_repeats_a_search():
    first, again, other = (searched(right, ["matcher"], 10, seed)[1] for seed in "aab")
    assert first == again != other


def test_a_crash_in_every_operation_is_saved_as_a_valid_incomplete_set(tmp_path):
    report, _ = searched(lambda *_: 1 / 0, profile_names(), 5, output=tmp_path)
    assert {each.difference.outcome for each in report.operations} == {"crashed"}
    saved = load_vectors(tmp_path)
    assert not saved.complete
    assert {case.id for case in saved.cases} == {each.difference.id for each in report.operations}


def test_an_encoders_difference_shrinks_to_the_fewest_descriptors(tmp_path):
    def answer(request, reply):
        return {"stream": "00"} if len(request["descriptors"]) > 2 * 256 else reply

    searched(answer, ["signature-encoder"], 100, output=tmp_path)
    assert [case.descriptor_count for case in load_vectors(tmp_path).cases] == [3]


def test_a_claimed_model_that_cannot_be_searched_is_named(tmp_path):
    adapter = LENIENT.replace('["k128d32"]', '["toy", "mine"]').replace('== "trailing', '== "no')
    arguments = "-o", tmp_path / "found", "--examples", 5, "--", sys.executable, "-c", adapter
    assert "Not searched: Model mine" in conform("fuzz", *arguments, status=2).stdout


def test_a_difference_is_saved_and_run_replays_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adapter = ["--", sys.executable, "-c", LENIENT]
    result = conform("fuzz", "-o", "found", "--seed", "1", "--json", *adapter, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["found"]
    (case,) = load_vectors(tmp_path / "found").cases
    assert case.input["stream"] == "00" * 17
    assert json.loads(result.stdout)["operations"][0]["difference"]["id"] == case.id
    replay = conform(*shlex.split(json.loads(result.stdout)["replay"])[1:], status=1)
    assert case.id in replay.stdout


def test_no_difference_makes_no_folder(tmp_path):
    arguments = "--profile", "matcher", "--examples", 10, "--self-test"
    result = conform("fuzz", "-o", tmp_path / "found", *arguments)
    assert "No difference" in result.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--profile", "query", "--model", "faint-k8d8"],
            "has the tables that profile query needs",
        ),
        (["--model", "absent"], "no such model file"),
    ],
)
def test_a_search_that_would_test_nothing_is_refused(tmp_path, arguments, message):
    result = conform("fuzz", "-o", tmp_path / "found", *arguments, "--self-test", status=2)
    assert message in result.stderr
