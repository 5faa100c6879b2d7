"""What goes wrong on our side is never held against an implementation."""

import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings

import rcfc_conformance
from rcfc_conformance.diagnosis import inquiry
from rcfc_conformance.vectors.reading import load_vectors
from rcfc_conformance.vectors.special_models import with_extreme_codec
from tests import strategies
from tests.conformance.commands import UNRULY, report
from tests.conformance.test_run import survivors


@pytest.mark.skipif(not (shutil.which("sh") and shutil.which("sleep")), reason="needs sh and sleep")
@pytest.mark.parametrize("jobs", [1, 3])
def test_no_case_is_killed_for_another(jobs):
    script = ["sh", "-c", "sleep 2 & sleep 0.1; echo '{\"rejected\": 1}'", "{input}"]
    options = {"profiles": "signature-decoder", "models": "toy", "ids": "decode/*/reject-*"}
    found = rcfc_conformance.run(script, per_file=True, jobs=jobs, **options)
    assert found.counts["pass"] == len(found.cases) > 10


def test_no_process_outlives_a_runner_that_is_killed(tmp_path):
    command = [sys.executable, "-m", "rcfc_conformance", "run", "--", *UNRULY, "hang", tmp_path]
    with subprocess.Popen(command) as runner:
        while len(list(tmp_path.iterdir())) < 2 and runner.poll() is None:
            time.sleep(0.05)
        runner.kill()
    assert not survivors(tmp_path)


@pytest.mark.parametrize("trouble", [ZeroDivisionError, MemoryError, KeyboardInterrupt])
def test_diagnosis_cannot_cost_the_verdict_or_the_bundle(tmp_path, monkeypatch, trouble):
    def broken(*_):
        raise trouble

    monkeypatch.setattr(inquiry, "name_causes", broken)
    document = report("run", "--bundle", tmp_path / "r.zip", "--", *UNRULY, "wrong", status=1)
    assert (document["verdict"], document["counts"]["fail"]) == ("does not conform", 1)
    assert "The verdict stands." in document["notes"][-1]
    assert report("judge", tmp_path / "r.zip", "--no-diagnosis", status=1)["notes"] == []


def test_an_adapter_that_we_cannot_start_again_has_not_failed(monkeypatch):
    started, start = [], subprocess.Popen

    def limited(*arguments, **options):
        if len(started) > 3:
            raise OSError(24, "Too many open files")
        started.append(arguments)
        return start(*arguments, **options)

    monkeypatch.setattr(subprocess, "Popen", limited)
    once = [*UNRULY, "once", "{input}", "{k}", "{d}"]
    options = {"profiles": "signature-decoder", "models": "toy", "reject_status": 3}
    found = rcfc_conformance.run(once, per_file=True, **options)
    assert (found.verdict, found.exit_status) == ("incomplete", 2)
    assert "Too many open files" in found.not_judged[0]


@settings(max_examples=2)
@given(model=strategies.models())
def test_generate_works_for_any_valid_model(tmp_path_factory, model):
    assert_generates(with_extreme_codec(model), tmp_path_factory.mktemp("set"))


def test_generate_works_for_a_small_model_with_a_real_local_codec(tmp_path, toy, model):
    # 2,047 descriptors at this codec's middle levels are more than a query can hold.
    assert_generates(toy.with_section("LOCL", model.sections["LOCL"]), tmp_path)


def assert_generates(model, folder):
    made = rcfc_conformance.generate(folder, model, search=False)
    assert len(load_vectors(folder).cases) == made.cases
    options = {"vectors": folder, "profiles": "query", "max_descriptors": 300}
    found = rcfc_conformance.run(rcfc_conformance.respond, **options)
    assert found.counts["pass"] == len(found.cases) > 100
