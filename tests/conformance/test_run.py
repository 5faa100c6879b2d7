"""`run` over the pipe: honest outcomes whatever the adapter does."""

import json
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from rcfc_conformance.profiles import profile_names
from tests.conformance.commands import UNRULY, conform, not_passed, report

EMPTY = "decode/k8d8/empty"


def survivors(folder):
    pids = [int(path.stem) for path in folder.glob("*.pid")]
    assert pids
    for _ in range(50):
        running = [p for p in psutil.process_iter(["status"]) if p.pid in pids]
        if not (alive := [p for p in running if p.info["status"] != psutil.STATUS_ZOMBIE]):
            break
        time.sleep(0.1)
    return alive


def test_the_self_test_conforms_and_says_what_it_is():
    document = report("run", "--self-test", "--jobs", 2)
    assert (document["verdict"], document["self_test"]) == ("conforms", True)
    assert document["level_reached"] == "exact"
    assert list(document["profiles"]) == list(profile_names())
    assert document["counts"]["pass"] == len(document["cases"]) > 1000
    assert "Self-test verdict: conforms." in conform("run", "--self-test", "--model", "toy").stdout


def test_leaving_out_a_claimed_profile_never_conforms():
    options = ["run", "--profile", "signature-decoder", "--", *UNRULY, "right"]
    assert report(*options)["verdict"] == "conforms"
    document = report(*options, env={"HELLO": '{"profiles": ["matcher", "signature-decoder"]}'})
    assert document["verdict"] == "not certified"
    assert document["reasons"] == ["Claimed but left out: matcher."]


@pytest.mark.parametrize("behaviour", ["right", "windows", "nulls", "chatter"])
def test_a_right_adapter_conforms_for_just_what_it_claims(behaviour):
    document = report("run", "--", *UNRULY, behaviour)
    assert document["verdict"] == "conforms"
    assert (
        document["scope"]
        == "profiles signature-decoder; models toy; no other k or d than those models have"
    )
    assert any(case["id"].startswith("fresh/") for case in document["cases"])


@pytest.mark.parametrize(
    ("behaviour", "outcome", "message"),
    [
        ("hang", "timed out", "no answer in 3 s"),
        ("die", "crashed", "exited with status 1; its last words: out of \\x1b[31m"),
        ("flood", "crashed", "flooded"),
        ("garbage", "crashed", "not a JSON object: Loading model..."),
        ("wrong-id", "crashed", "the id other"),
        ("error", "crashed", "it said: <script>\\x00"),
        ("unsupported", "unsupported", "it said: no"),
        ("wrong", "fail", "has 1 entries, not 0"),
        ("wrong-type", "fail", "is None, not []"),
    ],
)
def test_misbehaviour_costs_one_case_and_leaves_no_process(tmp_path, behaviour, outcome, message):
    document = report("run", "--timeout", 3, "--", *UNRULY, behaviour, tmp_path, status=1)
    assert document["verdict"] == "does not conform"
    assert list(not_passed(document)) == [EMPTY]
    case = not_passed(document)[EMPTY]
    assert case["outcome"] == outcome
    assert message in case["messages"][0]
    assert not survivors(tmp_path)


def test_a_crash_is_no_rejection():
    counts = report("run", "--", *UNRULY, "abort-on-invalid", status=1)["counts"]
    assert counts["crashed"] > 5
    assert counts["fail"] == counts["not run"] == 0


def test_an_adapter_that_never_answers_is_given_up():
    counts = report("run", "--timeout", 1.5, "--", *UNRULY, "always-hang", status=1)["counts"]
    assert counts["timed out"] == 5
    assert counts["not run"] > 5


@pytest.mark.parametrize(
    ("hello", "options"),
    [({"profiles": []}, []), ({"models": ["mine"]}, []), ({}, ["--id", "no/such"])],
)
def test_nothing_tested_is_incomplete(hello, options):
    environment = {"HELLO": json.dumps(hello)}
    document = report("run", *options, "--", *UNRULY, "right", status=2, env=environment)
    assert (document["verdict"], document["reasons"][0]) == ("incomplete", "Nothing was tested.")


@pytest.mark.parametrize("options", [["--id", "*"], ["--clause", "str"], ["--seed", "1"]])
def test_a_filter_or_a_chosen_seed_never_conforms(options):
    text = conform("run", *options, "--", *UNRULY, "right").stdout
    assert "Verdict: not certified." in text
    assert "conforms" not in text


@pytest.mark.parametrize(
    "text",
    [
        f"{EMPTY}\n",
        f'\ufeffKnown failures, 01/02/2027\r\n\r\nid;reason\r\n"{EMPTY.upper()}";slow # a/b\r\n',
        "decode/*/empty\n",
    ],
)
def test_known_failures(tmp_path, text):
    listed = tmp_path / "known.txt"
    listed.write_bytes(text.encode())
    document = report("run", "--known-failures", listed, "--", *UNRULY, "wrong")
    assert (document["verdict"], document["reasons"]) == ("not certified", ["1 known failure."])
    document = report("run", "--known-failures", listed, "--", *UNRULY, "right", status=1)
    assert document["reasons"][0].endswith("is listed as a known failure, but passes.")


def test_a_known_failure_that_is_no_case_is_an_error(tmp_path):
    (tmp_path / "known.txt").write_text("\ndecode/k8d8/emty\n")
    arguments = ["run", "--known-failures", tmp_path / "known.txt", "--self-test"]
    assert "known.txt, line 2: no case matches" in conform(*arguments, status=2).stderr


def test_the_printed_command_reruns_a_failure_alone():
    failures = not_passed(report("run", "--", *UNRULY, "abort-on-invalid", status=1))
    for name in (min(failures), max(failures)):
        _, command, *arguments = shlex.split(failures[name]["rerun"])
        again = report(command, *arguments, status=1)
        assert [(case["id"], case["outcome"]) for case in again["cases"]] == [(name, "crashed")]
    assert name.startswith("fresh/")


@pytest.mark.parametrize(
    ("command", "hello", "cause"),
    [
        (["no-such-adapter"], {}, "no-such-adapter: cannot start"),
        ([sys.executable, "-c", "print('hi')"], {}, "in answer to hello: answered with"),
        ([*UNRULY, "right"], {"profiles": ["encoder"]}, '"profiles" must list'),
        ([*UNRULY, "right"], {"max_descriptors": 10}, "must be 300 or more"),
    ],
)
def test_an_adapter_that_cannot_start_is_an_error(command, hello, cause):
    result = conform("run", "--", *command, status=2, env={"HELLO": json.dumps(hello)})
    assert cause in result.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_reports_what_it_has(tmp_path, ending):
    command = [sys.executable, "-m", "rcfc_conformance", "run", "--json", "--"]
    with subprocess.Popen(
        [*command, *UNRULY, "hang", tmp_path],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as runner:
        while len(list(tmp_path.iterdir())) < 2 and runner.poll() is None:
            time.sleep(0.05)
        runner.send_signal(ending)
        document = json.loads(runner.stdout.read())
    assert runner.returncode == 130
    assert document["verdict"] == "incomplete"
    assert document["counts"]["not run"] > 0
    assert not survivors(tmp_path)


def test_list():
    cases = report("list", "--clause", "STR-4", "--model", "toy")
    assert cases
    assert all("STR-4" in case["clauses"] and case["looks_for"] for case in cases)
    assert f"{EMPTY}\t" in conform("list").stdout
