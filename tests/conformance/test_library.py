"""The suite as a vendor calls it from Python."""

import json

import numpy as np
import pytest

import rcfc
import rcfc_conformance
from rcfc_conformance import respond
from rcfc_conformance.vectors.reading import load_vectors
from tests.conformance.commands import UNRULY, report

DECODER = {"profiles": ["signature-decoder"], "models": ["toy"]}


def test_the_library_and_the_command_give_one_report():
    found = rcfc_conformance.run([*UNRULY, "wrong"], seed="1")
    document = report("run", "--seed", "1", "--", *UNRULY, "wrong", status=1)
    assert json.loads(json.dumps(found.as_json())) == document | {"started": found.started}
    (failure,) = found.failures
    assert (failure.id, failure.outcome, found.conforms) == ("decode/k8d8/empty", "fail", False)
    assert failure.findings[0].aspect == "gaussians"


def test_a_function_may_answer_with_bytes_and_leave_hello_to_the_caller(toy, tmp_path):
    def encoder(request):
        rows = np.frombuffer(bytes.fromhex(request.pop("descriptors")), np.uint8).reshape(-1, 128)
        return {"stream": rcfc.encode(rows, toy, request["budget"])}

    scope = {"profiles": ["signature-encoder"], "models": ["toy"], "max_descriptors": 300}
    found = rcfc_conformance.run(encoder, bundle=tmp_path / "run.zip", **scope)
    assert (found.verdict, found.implementation.name) == ("conforms", "encoder")
    assert rcfc_conformance.judge(tmp_path / "run.zip").conforms
    with pytest.raises(rcfc_conformance.Error, match="answer it, or state the profiles"):
        rcfc_conformance.run(encoder)


@pytest.mark.parametrize("trouble", [lambda: 1 / 0, lambda: exit(3), lambda: None, object])
def test_a_function_that_breaks_loses_one_case_and_says_how_to_run_it_again(trouble):
    def decoder(request):
        if request["op"] == "hello":
            return DECODER
        return trouble() if request["stream"] == "00" else respond(request)

    (failure,) = rcfc_conformance.run(decoder).failures
    assert (failure.id, failure.outcome) == ("decode/k8d8/empty", "crashed")
    again = eval(failure.rerun, {"rcfc_conformance": rcfc_conformance, "decoder": decoder})
    assert [(case.id, case.outcome) for case in again.cases] == [(failure.id, "crashed")]


def test_an_interrupt_reaches_the_caller_with_what_was_finished():
    def decoder(request):
        if request.get("stream") == "8080":
            raise KeyboardInterrupt
        return DECODER if request["op"] == "hello" else respond(request)

    with pytest.raises(KeyboardInterrupt) as caught:
        rcfc_conformance.run(decoder)
    assert (caught.value.report.verdict, caught.value.report.counts["pass"]) == ("incomplete", 1)


@pytest.mark.parametrize(
    "options",
    [
        {"level": "close"},
        {"profiles": "encoder"},
        {"max_descriptors": 7},
        {"jobs": 0},
        {"models": "x"},
    ],
)
def test_a_callers_mistake_is_an_error_that_names_no_flag(options):
    with pytest.raises(rcfc_conformance.Error) as caught:
        rcfc_conformance.run(respond, **options)
    assert "--" not in str(caught.value)


def test_check_returns_each_streams_verdict(tmp_path, model):
    np.save(tmp_path / "a.npy", rows := load_vectors().pool[:50])
    (tmp_path / "a.rcfc").write_bytes(rcfc.encode(rows, model, 256))
    assert not rcfc_conformance.check(tmp_path).conforms
    found = rcfc_conformance.check([tmp_path], descriptors=tmp_path, budget=256, model="k128d32")
    assert (found.conforms, found.streams[0].level_reached) == (True, "exact")
    assert rcfc_conformance.check(tmp_path, descriptors=tmp_path, budget=128).exit_status == 1
