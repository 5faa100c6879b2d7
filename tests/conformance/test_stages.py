"""Stages are the specification's, and a wrong one is found whether or not the result is wrong."""

from functools import cache

import numpy as np
import pytest

import rcfc_conformance
from rcfc_conformance.drivers.serving import respond
from rcfc_conformance.profiles import all_operations
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.runner.stage_sample import stage_sample
from tests.conformance.peers import golden

OPS = all_operations()
STAGES = [(op.name, stage) for op in OPS.values() for stage in op.stages]
LEAST = {"profiles": "signature-encoder", "models": "k128d32", "max_descriptors": 300}


@cache
def case_with_every_stage(op):
    cases = [c for c in golden().cases if c.operation.name == op and not c.is_invalid]
    for case in sorted(cases, key=OPS[op].stage_size):
        if OPS[op].stage_size(case):
            values = OPS[op].stage_values(case.request, case.model)
            if values.keys() == OPS[op].stages.keys() and all(v.size for v in values.values()):
                return case, values
    raise AssertionError(f"no case of {op} has every stage")


@pytest.mark.parametrize(("op", "first"), STAGES)
def test_the_first_wrong_stage_fails_a_right_result(op, first):
    case, values = case_with_every_stage(op)
    stages = {name: array.tolist() for name, array in values.items()}
    assert judge(case, Reply(case.expected, stages), "exact").outcome == "pass"
    names = list(OPS[op].stages)
    for name in names[names.index(first) :]:
        array = values[name].astype(np.int64)
        array.flat[-1] += 1
        stages[name] = array.tolist()
    result = judge(case, Reply(case.expected, stages), "exact")
    assert result.outcome == "fail"
    assert result.findings[0].text.startswith(f"{first} diverges first, in 1 of")
    # Stages that came unasked decide nothing.
    assert judge(case, Reply({**case.expected, "stages": stages}), "exact").outcome == "pass"


def test_stages_that_agree_point_past_themselves():
    case, values = case_with_every_stage("encode")
    for last, clause in ("projected", "ENC-4"), ("keys", "ENC-10"):
        reply = Reply({"stream": "ff"}, {last: values[last].tolist()})
        finding = judge(case, reply, "exact").findings[0]
        assert finding.text == f"all agree up to {last}, so the fault comes later"
        assert finding.clause == clause


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ([[1, 2, 3]], "keys has the shape (1, 3), not ("),
        ([[1], [2, 3]], "keys is no rectangular array"),
        ("12", "keys is no rectangular array"),
        ([None], "keys is no rectangular array"),
        ([2**70], "keys[0] is 1.18"),
        ([10**400], "keys is no rectangular array"),
    ],
)
def test_a_malformed_stage_is_described(keys, text):
    case, _ = case_with_every_stage("encode")
    assert text in judge(case, Reply(case.expected, {"keys": keys}), "exact").findings[0].text


def test_wrong_keys_with_right_streams_stop_only_an_exact_pass(tmp_path):
    def other_keys(request):
        reply = respond(request)
        if request.get("stages"):
            reply["stages"] = {"keys": [key + key // 10**6 for key in reply["stages"]["keys"]]}
        return reply

    report = rcfc_conformance.run(other_keys, bundle=tmp_path / "run.zip", **LEAST)
    assert (report.verdict, report.level_reached) == ("does not conform", "tolerant")
    assert {finding.clause for case in report.failures for finding in case.findings} == {"ENC-8"}
    assert rcfc_conformance.judge(tmp_path / "run.zip", diagnose=False).counts == report.counts
    again = rcfc_conformance.run(other_keys, ids=report.failures[0].id, seed=report.seed, **LEAST)
    assert again.verdict == "does not conform"
    assert rcfc_conformance.run(other_keys, level="tolerant", **LEAST).exit_status == 0


def test_the_sample_has_every_operation_and_model_and_is_bounded():
    sample = stage_sample(golden().cases)
    chosen = [case for case in golden().cases if case.id in sample]
    assert {(c.operation, c.model) for c in chosen} == {
        (c.operation, c.model) for c in golden().cases if c.operation.stages
    }
    assert len(chosen) <= 60 * len({op for op, _ in STAGES})
