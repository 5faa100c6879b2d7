"""The interoperable level as users meet it: in a run, a bundle, a diff, pytest and a check."""

import json
import re
import zipfile
from functools import cache

import numpy as np
import pytest

import rcfc
import rcfc_conformance
from rcfc.inputs.forms import from_vlfeat_order
from rcfc.toolkit import encode_png
from rcfc_conformance.profiles.measures.views import photos
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.measures import Trial
from rcfc_conformance.pytest_plugin import LIST_SETTINGS, SETTINGS
from rcfc_conformance.pytest_plugin.session import Session
from rcfc_conformance.reports.junit import render_junit
from rcfc_conformance.reports.terminal import summary_lines
from rcfc_conformance.runner.planning import Selection, make_plan
from rcfc_conformance.runner.verdict import judge_record
from tests.conformance.calibration import encoders
from tests.conformance.calibration.encoders import OF_DESCRIPTORS, FloatEncoder
from tests.conformance.calibration.measuring import take
from tests.conformance.commands import conform, report
from tests.conformance.peers import as_handler, golden, record_of

MPEG, BY_INDEX = OF_DESCRIPTORS["MPEG's cut-off and rule"], OF_DESCRIPTORS["selection by index"]
MEASUREMENT = "fresh/encode/k128d32/fidelity"
ALARMING = re.compile(r"margin|wrong|fault|fail(s|ed)|missing|\bnone\b")
load_model = cache(rcfc.load_model)


def adapter(encode):
    def answer(request):
        if request["op"] == "hello":
            return {
                "profiles": ["signature-encoder"],
                "models": ["k128d32"],
                "max_descriptors": 300,
            }
        return {"stream": encode(descriptors_of(request), load_model(), request["budget"]).hex()}

    return answer


by_index = adapter(BY_INDEX)


@cache
def run(encode, level="interoperable", **options):
    return rcfc_conformance.run(adapter(encode), level=level, seed="1", **options)


@pytest.mark.parametrize(
    ("name", "costliest"),
    [
        ("MPEG's cut-off and rule", None),
        ("means and 1/σ in float16", None),
        ("means and 1/σ in int8", None),
        ("selection by index", "selection"),
        ("selection at random", "selection"),
        ("selection worst first", "selection"),
        ("half of the words", "selection"),
        ("hard assignment", "signs"),
        ("a quarter of the descriptors", "signs"),
    ],
)
def test_fidelity_tells_harmless_departures_from_the_rest(name, costliest, model):
    encode = OF_DESCRIPTORS[name]
    found = take(
        Trial.draw(FIDELITY, model, "1", ()),
        lambda case: encode(descriptors_of(case.input), model, case.input["budget"]),
    )
    assert found.outcome == ("fail" if costliest else "pass")
    assert costliest in (None, found.costliest)


def test_a_pass_gives_its_figures_and_reads_as_a_pass():
    passed = run(MPEG)
    assert (passed.verdict, passed.level_reached) == ("not certified", "interoperable")
    (entry,) = json.loads(json.dumps(passed.as_json()))["measurements"]
    assert (entry["id"], entry["pictures"], entry["pass_mark"]) == (MEASUREMENT, 64, 0.97)
    assert 0.999 < entry["value"] < 1
    assert 0 < entry["uncertainty"] < 0.001
    text = "\n".join(summary_lines(passed))
    assert f"{entry['value']:.4f} ± {entry['uncertainty']:.4f}" in text
    assert (ALARMING.search(text), passed.worst_margin) == (None, None)


def test_a_measure_fails_a_run_whose_every_case_passes(tmp_path):
    failed = run(BY_INDEX)
    assert (failed.exit_status, failed.level_reached, failed.failures) == (1, "none", [])
    assert "Most is lost to selection" in "\n".join(summary_lines(failed))
    (clause,) = (clause for clause in failed.clauses if clause.id == "LVL-7")
    assert (clause.passed, clause.cited) == (0, 1)
    assert [change.id for change in rcfc_conformance.diff(run(MPEG), failed).broke] == [MEASUREMENT]
    assert not rcfc_conformance.diff(failed, run(MPEG)).regressed

    (tmp_path / "known.txt").write_text(f"{MEASUREMENT} selects by index")
    again = run(BY_INDEX, ids=MEASUREMENT, known_failures=tmp_path / "known.txt")
    assert (again.verdict, again.measurements) == ("not certified", failed.measurements)
    junit = render_junit(again)
    assert b"<skipped" in junit
    assert b"<failure" not in junit


def test_extreme_inputs_are_held_to_syntax_and_budget_and_no_more():
    def on_few(change):
        def encode(rows, model, budget):
            stream = rcfc.encode(rows, model, budget)
            return change(stream) if len(rows) == 1 else stream

        return run(encode)

    assert on_few(lambda stream: bytes(16)).exit_status == 0
    broken = on_few(lambda stream: stream + b"\1")
    assert (broken.exit_status, broken.measurements[0].outcome) == (1, "pass")


def test_only_the_level_that_is_asked_for_is_measured_and_claimed():
    strict = run(BY_INDEX, "tolerant")
    assert (strict.level_reached, strict.measurements) == ("none", [])
    assert not [case.id for case in strict.cases if "/view-" in case.id]


@pytest.mark.parametrize(
    ("encode", "causes"),
    [
        (MPEG, {"posterior-cut-off", "selection-by-standard-deviation"}),
        (OF_DESCRIPTORS["posteriors under 0.01 dropped"], {"posterior-cut-off"}),
        (OF_DESCRIPTORS["means and 1/σ in int8"], {"low-precision-tables"}),
        (OF_DESCRIPTORS["means and 1/σ in float16"], {"low-precision-tables"}),
        (OF_DESCRIPTORS["1% of the signs flipped"], {"unknown"}),
        (FloatEncoder(assign=lambda p: p**0.97 / (p**0.97).sum(1, keepdims=True)), {"unknown"}),
    ],
)
def test_economies_are_named_at_the_tolerant_level_and_other_slips_are_not(encode, causes):
    assert {cause.name for cause in run(encode, "tolerant").causes} == causes


def test_a_bundle_is_measured_again_and_cannot_shed_its_views(tmp_path):
    first = run(MPEG, bundle=tmp_path / "run.zip")
    assert rcfc_conformance.judge(tmp_path / "run.zip").measurements == first.measurements
    with (
        zipfile.ZipFile(tmp_path / "run.zip") as old,
        zipfile.ZipFile(tmp_path / "cut.zip", "w") as new,
    ):
        stored = json.loads(old.read("run.json"))
        stored["views"].popitem()
        for name in old.namelist():
            new.writestr(name, json.dumps(stored) if name == "run.json" else old.read(name))
    cut = rcfc_conformance.judge(tmp_path / "cut.zip")
    assert (cut.exit_status, cut.counts["not run"]) == (1, 1)


@pytest.mark.parametrize(("encode", "level"), [(BY_INDEX, "interoperable"), (MPEG, "none")])
def test_a_run_of_edition_1_keeps_the_old_rule(encode, level):
    claim = Claim(("signature-encoder",), models=("k128d32",), max_descriptors=300)
    plan = make_plan(
        golden(),
        claim,
        Selection(level="interoperable", ids=("*/photo-*", "*/budget-*")),
        seed="1",
        edition=1,
    )
    judgement = judge_record(record_of(as_handler(encode), plan))
    assert judgement.measurements == []
    assert bool(judgement.failures) == (level == "none")
    assert level in {result.level for result in judgement.results}


def test_models_that_are_not_for_searching_are_measured_only_if_there_is_no_other():
    def measured(*models):
        selection = Selection(models=models, level="interoperable", max_descriptors=300)
        plan = make_plan(golden(), Claim(("signature-encoder",)), selection, seed="1")
        return [trial.model.name for trial in plan.trials]

    assert measured("k128d32", "toy", "narrow-k8d8") == ["k128d32"]
    assert measured("toy") == ["toy"]


def test_under_pytest_a_measurement_is_one_test():
    settings = dict.fromkeys(f"rcfc_{name}" for name in (*SETTINGS, "per_file"))
    settings |= {f"rcfc_{name}": () for name in LIST_SETTINGS}
    settings |= {
        "rcfc_function": "tests.conformance.test_interoperable:by_index",
        "rcfc_level": "interoperable",
    }
    session = Session(settings, "1")
    tests = {each.id: each.values[0] for each in session.parameters()}
    assert not [name for name in tests if "/view-" in name]
    with pytest.raises(pytest.fail.Exception, match="Most is lost to selection"):
        tests[MEASUREMENT].check()
    session.close()


def test_a_camera_app_with_an_extractor_of_its_own_conforms():
    extract = encoders.OF_PICTURES["ours after JPEG at quality 75"]

    def app(request):
        if request["op"] == "hello":
            return {"profiles": ["picture-encoder"], "models": ["k128d32"]}
        samples = samples_of(request)
        # JPEG holds no side over 65,500 pixels.
        rows = extract(samples[:4000, :4000])
        return {"stream": rcfc.encode(rows, load_model(), request["budget"]).hex()}

    passed = rcfc_conformance.run(app, level="interoperable", seed="1")
    assert (passed.exit_status, passed.level_reached) == (0, "interoperable")
    assert [(m.measure, m.pictures) for m in passed.measurements] == [("retention", 256)]
    assert not ALARMING.search("\n".join(summary_lines(passed)))


@pytest.mark.parametrize(
    ("encode", "costliest"),
    [
        (OF_DESCRIPTORS["a quarter of the descriptors"], "features"),
        (BY_INDEX, "selection"),
        (OF_DESCRIPTORS["10% of the signs flipped"], "signs"),
    ],
)
def test_retention_says_what_costs_the_most(encode, costliest, model):
    whole = Trial.draw(RETENTION, model, "1", ())
    found = take(
        Trial(RETENTION, model, "1", whole.cases[:32]),
        lambda case: encode(encoders.ours(samples_of(case.input)), model, case.input["budget"]),
    )
    assert (found.outcome, found.costliest) == ("fail", costliest)


@pytest.fixture(scope="module")
def sift():
    return {name: encoders.ours(grey) for name, grey in list(photos().items())[:20]}


@pytest.fixture
def supply(tmp_path, sift):
    """Write the descriptors and their streams, and return the arguments that check them."""

    def supply(stream_of, suffix=".rcfc", count=20):
        for name, rows in list(sift.items())[:count]:
            np.save(tmp_path / f"{name}.npy", rows)
            (tmp_path / f"{name}{suffix}").write_bytes(stream_of(rows))
        return "check", tmp_path, "--descriptors", tmp_path, "--level", "interoperable"

    return supply


@pytest.mark.parametrize(("encode", "status"), [(MPEG, 0), (BY_INDEX, 1)])
def test_check_agrees_with_run(encode, status, supply, model):
    arguments = *supply(lambda rows: encode(rows, model, 256)), "--bytes", 256
    document, ran = report(*arguments, status=status), run(encode)
    assert (ran.exit_status, ran.level_reached) == (status, document["level_reached"])
    assert document["measurements"][0]["costliest"] == ran.measurements[0].costliest
    text = conform(*arguments, status=status).stdout
    assert bool(ALARMING.search(text)) == bool(status)


def test_too_few_streams_give_no_verdict_unless_they_are_tolerant(supply, model):
    arguments = supply(lambda rows: BY_INDEX(rows, model, 256), count=15)
    assert report(*arguments, status=2)["verdict"] == "incomplete"
    assert "16 pictures at least, and has 15" in conform(*arguments, status=2).stdout
    arguments = supply(lambda rows: FloatEncoder()(rows, model, 256), count=15)
    assert report(*arguments)["verdict"] == "conforms"


def test_a_stream_with_no_budget_is_judged_at_its_own_size(supply, model):
    arguments = supply(lambda rows: MPEG(rows, model, 100 + int(rows[0].sum()) % 100))
    assert "judged at their own sizes" in conform(*arguments).stdout
    conform(*arguments, "--bytes", 256, status=1)
    assert report(*supply(lambda rows: bytes(16)), status=1)["measurements"][0]["value"] == 0


def cdvs(stream, mode, flags=0b010):
    """A file with variance words and some bytes for its local part."""
    header = (1 << 61) | (mode << 53) | (flags << 50) | (3 << 48) | (640 << 32) | (480 << 16) | 300
    return header.to_bytes(8) + stream + bytes(len(stream) - 64) + b"local"


def test_the_mean_words_of_cdvs_files_are_judged(supply, tmp_path):
    model, stated = load_model("k512d32"), ("--model", "k512d32")
    arguments = supply(lambda rows: cdvs(MPEG(rows, model, 700), 4), ".cdvs")
    assert report(*arguments, *stated)["level_reached"] == "interoperable"
    assert report(*arguments, *stated, "--bytes", 304)["verdict"] == "conforms"
    assert "k=512" in conform(*arguments, status=2).stderr

    supply(lambda rows: cdvs(BY_INDEX(rows, model, 700), 3), ".cdvs")
    assert report(*arguments, *stated, status=1)["measurements"][0]["outcome"] == "fail"
    supply(lambda rows: cdvs(MPEG(rows, model, 304), 3), ".cdvs")
    conform(*arguments, *stated, "--bytes", 2048)
    conform(*arguments, *stated, "--bytes", 300, status=1)

    supply(lambda rows: cdvs(MPEG(rows, model, 304), 1, 0b100), ".cdvs", count=1)
    assert "24 bits" in conform(*arguments, *stated, status=2).stderr
    supply(lambda rows: cdvs(MPEG(rows, model, 304), 3)[:100], ".cdvs", count=1)
    cut = report(*arguments, *stated, status=1)["streams"][0]
    assert (cut["error"]["code"], cut["findings"][0]["clause"]) == ("truncated-words", "CDVS-2")


@pytest.mark.parametrize("read", [np.asarray, from_vlfeat_order])
def test_a_file_of_vlfeat_may_be_encoded_as_stored_or_in_our_order(read, sift, model, tmp_path):
    rows, source, stream = sift["bagel"], tmp_path / "a.sift", tmp_path / "a.rcfc"
    np.savetxt(source, np.hstack([np.ones((len(rows), 4)), rows]), "%d")
    stream.write_bytes(rcfc.encode(read(rows), model, 256))
    checked = rcfc_conformance.check(stream, descriptors=source, budget=256)
    assert checked.conforms
    assert any("as they are stored" in note for note in checked.notes) == (read is np.asarray)
    stream.write_bytes(rcfc.encode(read(rows)[:100], model, 256))
    assert rcfc_conformance.check(stream, descriptors=source, budget=256).exit_status == 1


def test_check_measures_retention_on_the_users_pictures(sift, model, tmp_path):
    def check(encode):
        for name, rows in sift.items():
            (tmp_path / f"{name}.png").write_bytes(encode_png(photos()[name]))
            (tmp_path / f"{name}.rcfc").write_bytes(encode(rows, model, 256))
        return rcfc_conformance.check(
            tmp_path, pictures=tmp_path, budget=256, level="interoperable"
        )

    assert check(MPEG).conforms
    failed = check(OF_DESCRIPTORS["a quarter of the descriptors"])
    assert (failed.exit_status, failed.measurements[0].costliest) == (1, "features")
