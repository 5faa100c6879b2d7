"""Each source of evidence finds the clause of a fault that has no name."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import rcfc
import rcfc_conformance
from rcfc_conformance import diagnosis
from rcfc_conformance.diagnosis import answers
from rcfc_conformance.diagnosis.differences import kind_of_difference
from rcfc_conformance.drivers.serving import respond
from rcfc_conformance.profiles import all_operations, get_profile
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.messages import Lost, Reply
from rcfc_conformance.protocol.stages import Comparison
from rcfc_conformance.reports.terminal import summary_lines
from rcfc_conformance.specification.text import titles
from tests.conformance import commands
from tests.conformance.faults.edited import Edited, small_cases

QUERY = ("encode-query", "decode-query", "make-coded", "apply-coded")
TOY = {"profiles": "signature-encoder", "models": "toy", "max_descriptors": 300}


@pytest.fixture
def with_searches(monkeypatch):
    """More time than any search here needs, so that a busy machine changes nothing."""
    monkeypatch.setattr(diagnosis, "SECONDS", 300)
    monkeypatch.setattr("rcfc_conformance.diagnosis.mutants._SECONDS_FOR_RIVALS", 0)


@pytest.fixture
def without_mutants(with_searches, monkeypatch):
    monkeypatch.setattr("rcfc_conformance.diagnosis.inquiry.choose_witnesses", lambda *_: [])


def suspects_of(results):
    found = diagnosis.diagnose(results)
    assert not found.notes
    return found.suspects


def results_of(before, after, *ops):
    return list(map(Edited(before, after).result, small_cases(*ops)))


@pytest.mark.parametrize(
    ("clause", "before", "after", "ops", "finding"),
    [
        ("LOC-6", "key=lambda t: cells[t]", "key=lambda t: (cells[t], -t)", QUERY, "symbols"),
        ("LOC-3", "alphabet * half, 0)", "alphabet * half - 1, 0)", QUERY, "is axis"),
        (
            "LOC-4",
            "to_byte(round_shift(total, 13)",
            "to_byte((total >> 13) - 3",
            QUERY,
            "component",
        ),
        ("LOC-5", "(grid // (2 * count))", "(grid // count)", QUERY, "of the positions"),
        ("ARI-1", "append(-(-low >> 24))", "append((low + width - 1) >> 24)", QUERY, "ends other"),
        ("ARI-1", "divmod(digit + carry, 256)", "divmod(digit, 256)", QUERY, "lacks a carry"),
        ("ARI-2", " or self.value >> 24", "", QUERY, "accepted"),
        ("QRY-2", "file[16:20]) ^", "file[16:20]) |", QUERY, "model_id"),
        ("ENC-9", "(8 * budget - k) // d", "(8 * budget - k) % 65536 // d", ("encode",), ""),
        ("PIC-2", "19595 * red + 38470 * green", "19595 * green + 38470 * red", ("extract",), ""),
        ("PIC-14", "length_of(values) >> 2", "length_of(values) // 5", ("extract",), ""),
    ],
)
def test_the_answers_alone_give_the_clause(clause, before, after, ops, finding):
    results = results_of(before, after, *ops)
    assert suspects_of(results)[0].clause == clause
    if finding:
        assert any(finding in f.text and f.clause == clause for r in results for f in r.findings)


def test_a_mutant_that_gives_the_same_answers_is_put_into_words(with_searches):
    results = results_of("a != b for a, b in zip(ours", "a == b for a, b in zip(ours", "score")
    first = suspects_of(results)[0]
    assert (first.clause, first.strength) == ("MAT-1", "strong")
    assert "is written `a == b`" in first.evidence[0]
    assert "gives the very same wrong answer" in first.evidence[0]


def test_thin_evidence_is_said_to_be_thin():
    case = next(case for case in small_cases("make-coded") if case.descriptor_count)
    crash = judge(case, Lost("crashed", "signal 11"), "exact")
    unanswered = diagnosis.diagnose([crash])
    assert not unanswered.suspects
    assert unanswered.notes[0].startswith("It answered no case at all")
    assert unanswered.notes[0].endswith("signal 11")
    suspects = suspects_of([crash, judge(case, Reply(case.expected), "exact")])
    assert {suspect.strength for suspect in suspects} == {"thin"}
    assert "it crashes" in suspects[0].evidence[0]
    assert suspects[0].evidence[-1].startswith("The evidence is thin")


def test_what_crashes_share_is_found():
    def fragile(request):
        if len(request.get("descriptors", "")) // 256 % 4:
            raise IndexError
        return respond(request)

    first = rcfc_conformance.run(fragile, **TOY).suspects[0]
    assert first.clause == "ENC-6"
    assert any("the number of descriptors is no multiple of 4" in e for e in first.evidence)


def test_a_stage_that_wraps_is_named(without_mutants):
    def wrapping(request):
        reply = respond(request)
        if request.get("stages") and (stages := reply["stages"]):
            stages["keys"] = [key % 2**32 for key in stages["keys"]]
        return reply

    report = rcfc_conformance.run(wrapping, **TOY)
    assert (report.suspects[0].clause, report.suspects[0].strength) == ("ENC-8", "strong")
    assert (
        "`keys` is the first that is wrong: it wraps at 32 bits" in report.suspects[0].evidence[0]
    )


@pytest.mark.parametrize("kind", [int, float])
def test_only_stages_in_real_numbers_leave_a_failure_to_the_margins(kind):
    def nearly(request):
        reply = respond(request)
        if request.get("stages") and (stages := reply["stages"]):
            reply["stages"] = {"keys": [kind(key + 1.5) for key in stages["keys"]]}
        if request["op"] == "encode":
            fields = {**request, "stages": False}
            reply["stream"] = encode.follow(edited, fields, rcfc.load_model("toy"))["stream"]
        return reply

    encode, edited = all_operations()["encode"], Edited("(x + (1 << (n - 1))) >> n", "x >> n")
    report = rcfc_conformance.run(nearly, ids=["encode/toy/least-sum", "*/toy/rounding-*"], **TOY)
    assert not report.conforms
    assert ("within-margins" in [cause.name for cause in report.causes]) == (kind is float)


def test_a_second_fault_is_told_from_one_that_is_passed_on(without_mutants):
    case = next(case for case in small_cases("encode") if case.descriptor_count == 12)
    stages = case.operation.stage_values(case.request, case.model)
    stages["gradients"] = stages["gradients"] // 2
    keys = rcfc.toolkit.selection_keys(stages["gradients"], case.model.tables)
    for error, words in (0, "later stages are as reported (`keys`)"), (1, "a fault of its own"):
        reported = {
            name: array.tolist() for name, array in (stages | {"keys": keys + error}).items()
        }
        suspects = suspects_of([judge(case, Reply(case.expected, reported), "exact")])
        assert suspects[0].clause == "ENC-6"
        assert words in " ".join(suspects[0].evidence)


RIGHT = np.random.default_rng(0).integers(-(2**50), 2**50, (5, 20))


@pytest.mark.parametrize(
    ("theirs", "words"),
    [
        ((RIGHT + 2**47) % 2**48 - 2**47, "wraps at 48 bits"),
        (RIGHT.clip(-(2**49), 2**49 - 1), "saturates at"),
        (RIGHT.astype(np.float32).astype(np.int64), "is rounded to float32"),
        (RIGHT + (RIGHT < 0), "is 1 too high where it is wrong and only below zero"),
        (RIGHT * (np.arange(20) < 16), "is wrong only in the last 4 of its 20 columns"),
        (RIGHT[::-1], "has the right values in another order"),
        (RIGHT // 2, "is 0.5 times the right value"),
        (-RIGHT, "has the opposite sign"),
        (RIGHT + 700, "is off by 700"),
    ],
)
def test_kinds_of_difference(theirs, words):
    assert words in kind_of_difference(Comparison("gradients", RIGHT, theirs))


def test_a_failure_is_shrunk_saved_and_shown_in_every_report(without_mutants, tmp_path):
    def loses_the_fifth(request):
        if rows := request.get("descriptors"):
            request["descriptors"] = rows[: 4 * 256] + rows[5 * 256 :]
        return respond(request | {"stages": False})

    files = {name: tmp_path / name for name in ("html", "junit", "bundle", "save_case")}
    report = rcfc_conformance.run(loses_the_fifth, seed="a", **TOY, **files)
    shrunk = json.loads(json.dumps(report.as_json()))["shrunk"]
    assert len(shrunk["request"]["descriptors"]) == 5 * 256
    assert shrunk["id"] in shrunk["rerun"]
    saved = {"vectors": files["save_case"], "ids": shrunk["id"], **TOY}
    assert [case.outcome for case in rcfc_conformance.run(loses_the_fifth, **saved).cases] == [
        "fail"
    ]
    assert [case.outcome for case in rcfc_conformance.run(respond, **saved).cases] == ["pass"]
    first = report.as_json()["suspects"][0]
    assert first["clause"] == "ENC-6"
    for text in (
        "\n".join(summary_lines(report)),
        *(files[n].read_text() for n in ("html", "junit")),
    ):
        assert "ENC-6 Gradients" in text
        assert "signs are wrong" in text
    assert "ENC-6" in [s.clause for s in rcfc_conformance.judge(files["bundle"]).suspects]
    with pytest.raises(rcfc.InputError, match="save_case"):
        rcfc_conformance.run(loses_the_fifth, save_case=files["save_case"], **TOY)
    silent = rcfc_conformance.run(loses_the_fifth, diagnose=False, **TOY)
    assert (silent.verdict, silent.suspects, silent.shrunk) == (report.verdict, (), None)


def test_state_is_exposed_and_the_rerun_command_still_fails(without_mutants):
    adapter = sys.executable, "-S", Path(__file__).with_name("faults") / "stale_mask.py"
    report = commands.report("run", "--model", "toy", "--", *adapter, status=1)
    assert any("left over from earlier requests" in e for e in report["suspects"][0]["evidence"])
    failure = next(iter(commands.not_passed(report).values()))
    assert "alone in a new process the case passes" in failure["rerun_note"]
    _, command, *arguments = shlex.split(failure["rerun"])
    again = commands.conform(command, *arguments, status=1)
    assert "# alone in a new process the case passes" in again.stdout


def test_check_has_suspects_unless_they_are_turned_off(model, tmp_path):
    rows = np.random.default_rng(0).integers(0, 100, (40, 128), np.uint8)
    np.save(tmp_path / "a.npy", rows)
    (tmp_path / "a.rcfc").write_bytes(rcfc.encode(rows, model, 40))
    arguments = "check", tmp_path / "a.rcfc", "--descriptors", tmp_path / "a.npy", "--bytes", 32
    assert commands.report(*arguments, status=1)["suspects"][0]["clause"] == "ENC-9"
    assert "Suspect 1: ENC-9 Budget" in commands.conform(*arguments, status=1).stdout
    assert commands.report(*arguments, "--no-diagnosis", status=1)["suspects"] == []


def test_a_source_that_breaks_costs_only_its_own_clues(monkeypatch):
    monkeypatch.setattr(answers, "rejection_clues", lambda _: 1 / 0)
    found = diagnosis.diagnose(results_of(" or self.value >> 24", "", "apply-coded"))
    assert "ZeroDivisionError" in found.notes[0]
    assert found.suspects[0].clause == "ARI-2"


@pytest.mark.parametrize("op", [op.name for op in all_operations().values() if op.profile])
def test_any_damaged_answer_is_judged_and_diagnosed(op):
    rng, operation, results = np.random.default_rng(0), all_operations()[op], []
    assert set(get_profile(operation.profile).examiner(operation).clauses) <= titles().keys()
    for case in [case for case in small_cases(op) if not case.is_invalid][:25]:
        for field, right in case.expected.items():
            wrongs = [None, [[1]], 2**70, right[:-1] if isinstance(right, list) else ""]
            if field in operation.byte_results and right:
                data = np.frombuffer(bytes.fromhex(right), np.uint8)
                noise = (rng.random((6, len(data))) < 2 / len(data)) * rng.integers(256)
                wrongs += [bytes((data ^ row).astype(np.uint8)).hex() for row in noise]
                wrongs += [right[:-2], right + "ff"]
            results += [judge(case, Reply({**case.expected, field: w}), "exact") for w in wrongs]
    for start in range(0, len(results), 200):
        assert {
            suspect.clause for suspect in suspects_of(results[start : start + 200])
        } <= titles().keys()
    assert results
