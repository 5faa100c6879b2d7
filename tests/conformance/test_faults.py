"""Every faulty implementation fails, and is named rightly or not at all."""

import json
import re
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import rcfc
from rcfc_conformance.cli import main
from rcfc_conformance.diagnosis.names import REPLAYS, name_causes
from rcfc_conformance.profiles import predictions, weighted_matcher
from rcfc_conformance.profiles.matcher import causes as matcher
from rcfc_conformance.profiles.residual import causes as residual
from rcfc_conformance.profiles.signature_encoder import causes as encoder
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.runner.planning import Selection, make_plan
from rcfc_conformance.runner.verdict import judge_record
from tests.conformance import commands, peers
from tests.conformance.faults import ENCODERS, FAULTS, handler_of, profile_of
from tests.conformance.faults.causes import causes_of
from tests.conformance.faults.encoders import FloatEncoder, IntegerEncoder
from tests.conformance.faults.other_faults import PROFILES, Codec
from tests.conformance.ours import answer
from tests.conformance.peers import as_handler, golden, judge_suite

ROOT = Path(__file__).parents[2]
LEAST, ALL = ("k128d32",), None
# Right for as long as d is 32.
NEEDS_ALL_MODELS = {"matcher/always-32-bits"}
# These move too few bits of k128d32 to be told from their neighbours, or of any model.
FAINT = {"float/largest-l1", "integer/largest-l1", "matcher/square-roots"}
TOO_FAINT = {"float/zero-counts-as-positive"}
# With all models, each fault runs in one kind of arithmetic.
ONE_OF_EACH = list({fault.split("/")[1]: fault for fault in reversed(ENCODERS)}.values())


@cache
def planned(profile, models):
    """One plan for all faults, so that each case's margins are computed once."""
    claim = Claim((profile,), models=models, max_descriptors=300)
    return make_plan(golden(), claim, Selection(), seed="faults")


def record_of(handle, profile, models):
    return peers.record_of(handle, planned(profile, models))


def at_level(record, level):
    return replace(record, plan=replace(record.plan, selection=Selection(level=level)))


def names(results):
    """The causes that are named for these results, less the one that names no fault."""
    return {cause.name for cause in name_causes(results).values()} - {"within-margins"}


def assert_fails_by_its_own_name(fault, models, faint):
    record = record_of(handler_of(fault), profile_of(fault), models)
    judgement = judge_record(record)
    assert judgement.verdict == "does not conform"
    assert {result.outcome for result in judgement.results} <= {"pass", "fail"}
    found = names(judgement.results)
    assert found == causes_of(fault) or (faint and not found)
    return judgement


@pytest.mark.parametrize("models", [LEAST, ALL])
def test_the_implementations_conform_until_they_are_broken(models):
    for right, level in (IntegerEncoder(), "exact"), (FloatEncoder(), "tolerant"):
        record = record_of(as_handler(right), "signature-encoder", models)
        assert judge_record(at_level(record, level)).verdict == "conforms"
    for profile in PROFILES:
        assert judge_record(record_of(Codec(), profile, models)).verdict == "conforms"


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault not in NEEDS_ALL_MODELS])
def test_fault_fails_the_least_claim(fault):
    judgement = assert_fails_by_its_own_name(fault, LEAST, fault in FAINT | TOO_FAINT)
    tolerant = judge_record(at_level(judgement.record, "tolerant"))
    assert tolerant.verdict == ("conforms" if fault.startswith("rounding") else "does not conform")
    assert names(tolerant.results) <= causes_of(fault)
    failures = [result for result in judgement.results if result.outcome == "fail"]
    for result in failures[:: len(failures) // 8 + 1]:
        assert names([result]) <= causes_of(fault), result.case.id


@pytest.mark.parametrize("fault", ONE_OF_EACH + [f for f in FAULTS if f not in ENCODERS])
def test_fault_fails_with_all_models(fault):
    assert_fails_by_its_own_name(fault, ALL, fault in TOO_FAINT)


def test_check_names_faults_from_the_stream_of_one_photo(model, sample_photos, tmp_path):
    rows = rcfc.extract(sample_photos / "astronaut.png").descriptors
    stream, descriptors, named = tmp_path / "photo.rcfc", tmp_path / "photo.npy", set()
    np.save(descriptors, rows)
    for fault, encode in ENCODERS.items():
        stream.write_bytes(encode(rows, model, 256))
        options = ["--descriptors", str(descriptors), "--bytes", "256", "--json"]
        report = json.loads(CliRunner().invoke(main, ["check", str(stream), *options]).stdout)
        name = report["streams"][0].get("cause", {"name": "unknown"})["name"]
        assert name in {"unknown", "within-margins", *causes_of(fault)}, fault
        named |= {name} & causes_of(fault)
    assert len(named) >= 20


@pytest.mark.parametrize("profile", ["signature-encoder", *PROFILES])
def test_replaying_the_published_answers_fails(profile):
    def key(request, model):
        return json.dumps(request), model

    small = [case for case in golden().cases if case.descriptor_count <= 300]
    answers = {key({"op": c.operation.name, **c.request}, c.model): c.expected for c in small}

    def replay(request, model):
        return answers.get(key(request, model), {"stream": "00" * (request["k"] // 8)})

    judgement = judge_suite(replay, profile=profile, level="tolerant", max_descriptors=300)
    assert judgement.verdict == "does not conform"
    assert names(judgement.results) == {"replays-published-answers"}


def test_an_encoder_that_stops_at_300_descriptors_is_named():
    handle = as_handler(lambda rows, model, budget: rcfc.encode(rows[:300], model, budget))
    judgement = judge_suite(handle, models=LEAST, max_descriptors=2000)
    assert names(judgement.results) == {"descriptors-dropped"}


def test_noise_gets_no_name():
    rng = np.random.default_rng(0)

    def noisy(request, model):
        data = np.frombuffer(bytes.fromhex(answer("encode", request, model)["stream"]), np.uint8)
        flips = np.packbits(rng.random(8 * len(data)) < 0.02)
        return {"stream": (data ^ flips).tobytes().hex()}

    assert not name_causes(judge_record(record_of(noisy, "signature-encoder", LEAST)).results)


@pytest.mark.parametrize("fault", ["float/words-by-rank", "residual/replaces"])
def test_fault_is_named_through_the_pipe_and_again_alone(fault, monkeypatch):
    monkeypatch.chdir(ROOT)
    # At the exact level, a floating-point encoder would also fail cases for its rounding alone.
    options = "--model", "k128d32", "--max-descriptors", 300, "--level", "tolerant"
    adapter = "--", sys.executable, "-m", "tests.conformance.faults", fault
    report = commands.report("run", *options, *adapter, status=1)
    assert {cause["name"] for cause in report["causes"]} == causes_of(fault)
    last = [case for case in report["cases"] if case["outcome"] == "fail"][-1]
    alone = commands.report(
        "run", *options, "--seed", report["seed"], "--id", last["id"], *adapter, status=1
    )
    assert [case["id"] for case in alone["cases"]] == [last["id"]]
    assert {cause["name"] for cause in alone["causes"]} <= {"unknown", *causes_of(fault)}


def test_the_manual_lists_every_cause():
    page = (ROOT / "docs" / "diagnosis.md").read_text(encoding="utf-8")
    section = page.partition("## Named causes")[2].partition("\n## ")[0]
    rows = "".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    tables = encoder.HYPOTHESES, matcher.SCORES, matcher.RANKINGS, weighted_matcher.PREDICTIONS
    causes = {
        cause for table in (*tables, residual.MAKING, residual.APPLYING) for cause, _ in table
    }
    causes |= {*predictions.LENIENCES.values(), encoder.WITHIN_MARGINS, REPLAYS}
    causes |= {encoder.precision.CUT_OFF, encoder.precision.LOW_PRECISION}
    assert set(re.findall(r"`(.*?)`", rows)) == {cause.name for cause in causes}


@pytest.mark.parametrize("capacity", [300, 2000, 65_535])
@pytest.mark.parametrize("lost", ["first", "last"])
def test_one_descriptor_too_few_of_those_claimed_fails(capacity, lost):
    kept = slice(1 - capacity, None) if lost == "first" else slice(capacity - 1)
    handle = as_handler(lambda rows, model, budget: rcfc.encode(rows[kept], model, budget))
    for seed in "abc":
        choices = {"seed": seed, "ids": ("fresh/*/count-*",), "max_descriptors": capacity}
        judgement = judge_suite(handle, level="tolerant", models=LEAST, **choices)
        assert [result.outcome for result in judgement.results] == ["fail"]


@pytest.mark.parametrize("bits", [16, 29])
def test_a_budget_kept_in_too_few_bits_fails(bits):
    handle = as_handler(lambda rows, model, budget: rcfc.encode(rows, model, budget % 2**bits))
    record = record_of(handle, "signature-encoder", LEAST)
    assert judge_record(at_level(record, "tolerant")).verdict == "does not conform"
