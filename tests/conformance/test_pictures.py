"""The `picture-encoder` profile, by every way in."""

import io
import json
import sys

import numpy as np
import pytest
from PIL import Image

import rcfc
import rcfc_conformance
from rcfc.photos import read_samples
from rcfc_conformance import respond
from rcfc_conformance.profiles.picture_encoder.samples import PICTURE_FORMS, samples_of
from rcfc_conformance.vectors.reading import load_vectors
from tests.conformance.commands import conform, report

CASES = {case.name: case for case in load_vectors().cases if case.operation.name == "extract"}
RCFC = [sys.executable, "-m", "rcfc"]
PER_FILE = ["run", "--profile", "picture-encoder", "--per-file"]


def adapter(change=lambda request: request, asked=None, **claim):
    def answer(request):
        if request["op"] == "hello":
            return {"profiles": ["picture-encoder"], "models": ["k128d32"], **claim}
        if asked is not None:
            asked.append({name: request[name] for name in ("op", "width", "height", "channels")})
        return respond(change(request))

    return answer


def as_bgr(request):
    if request["channels"] == 1:
        return request
    return request | {"samples": samples_of(request)[..., ::-1].tobytes().hex()}


def without_the_last_row(request):
    if request["height"] <= 640:
        return request
    return request | {
        "height": request["height"] - 1,
        "samples": samples_of(request)[:-1].tobytes().hex(),
    }


def test_every_case_is_of_the_second_edition_and_saved_runs_stay_small(tmp_path):
    found = rcfc_conformance.run(adapter(stages=True), bundle=tmp_path / "run.zip")
    assert (found.verdict, found.limited_to) == ("conforms", [])
    assert found.survivors and not found.unsearched
    cases = [each.result.case for each in found.cases]
    assert {case.edition for case in cases} == {2}
    assert max(case.input["width"] * case.input["height"] for case in cases) > 2**32 / 255
    assert max(len(json.dumps(case.input)) for case in cases) < 1_000_000
    assert rcfc_conformance.judge(tmp_path / "run.zip").conforms


def test_an_app_that_gives_only_streams_is_asked_every_picture_and_its_verdict_says_so():
    asked = []
    found = rcfc_conformance.run(adapter(asked=asked, limited_to=["streams"]))
    assert found.conforms
    assert "streams only" in found.scope
    assert found.unsearched == {"picture-encoder": ["k128d32"]}
    assert {request["op"] for request in asked} == {"encode-picture"}
    assert {f"encode-picture/k128d32/{name}" for name in CASES} <= {case.id for case in found.cases}


@pytest.mark.parametrize("fault", [as_bgr, without_the_last_row])
@pytest.mark.parametrize("limits", [[], ["streams"]])
def test_a_fault_before_the_extractor_fails(fault, limits):
    ids = ["*/colour-*", "*/size-13x641"]
    found = rcfc_conformance.run(adapter(fault, limited_to=limits), ids=ids, diagnose=False)
    assert found.verdict == "does not conform"


def test_a_device_for_luma_meets_no_colour_and_does_not_pass_its_clause():
    asked = []
    found = rcfc_conformance.run(adapter(as_bgr, asked), limited_to="grey")
    assert found.conforms
    assert "grey pictures only" in found.scope
    assert {request["channels"] for request in asked} == {1}
    assert not any(clause.cases for clause in found.clauses if clause.id == "PIC-2")


def test_an_unknown_limit_is_an_error_and_no_smaller_scope():
    with pytest.raises(rcfc.InputError, match="small: expected a limit among streams, grey"):
        rcfc_conformance.run(adapter(limited_to=["small"]))


def test_the_diagnosis_reads_a_wrong_stage():
    found = rcfc_conformance.run(adapter(as_bgr, stages=True), ids=["*/colour-s*", "*/side-12"])
    assert found.suspects[0].clause == "PIC-2"


@pytest.mark.parametrize("suffix", PICTURE_FORMS)
@pytest.mark.parametrize("name", ["size-1x1", "size-1x70001", "size-13x17", "colour-squares"])
def test_each_file_holds_the_picture_for_another_decoder(name, suffix):
    request = CASES[name].request
    image = Image.open(io.BytesIO(PICTURE_FORMS[suffix](request)))
    own = "RGB" if request["channels"] == 3 else "L"
    assert image.mode == {"png": own, "pgm": "L", "ppm": "RGB"}[suffix]
    assert image.size == (request["width"], request["height"])
    if image.mode == own:
        assert np.array_equal(image, samples_of(request))
    assert (
        rcfc.extract(np.array(image)).descriptors.tobytes().hex()
        == (CASES[name].expected["descriptors"])
    )


@pytest.mark.parametrize(
    ("suffix", "limits"), [("png", ["streams"]), ("ppm", ["streams"]), ("pgm", ["streams", "grey"])]
)
def test_our_own_command_passes_one_process_per_file(suffix, limits):
    command = [*RCFC, "encode", f"{{input.{suffix}}}", "-o", "{output}", "--bytes", "{budget}"]
    document = report(
        *PER_FILE, "--id", "*/size-13x17" if suffix == "pgm" else "*/colour-squares", "--", *command
    )
    assert document["limited_to"] == limits
    assert document["counts"]["pass"] == len(document["cases"]) == 1


def test_our_own_command_reads_the_file_of_every_case(tmp_path):
    """A process for each case is slow, so the command runs here, on what an export holds."""
    from click.testing import CliRunner

    from rcfc.cli import main

    folder, ticket = tmp_path / "inputs", tmp_path / "ticket.zip"
    scope = ["--profile", "picture-encoder", "--model", "k128d32", "--limited-to", "streams"]
    conform("export", folder, "--ticket", ticket, *scope)
    for line in (folder / "cases.tsv").read_text().splitlines()[1:]:
        name, *_, budget = line.split("\t")
        words = [f"{folder}/{name}.input.png", "-o", f"{folder}/{name}.out", "--bytes", budget]
        assert CliRunner().invoke(main, ["encode", *words]).exit_code == 0
    document = report("judge", ticket, "--answers", folder)
    assert (document["verdict"], document["limited_to"]) == ("conforms", ["streams"])
    assert ticket.stat().st_size < 2_000_000


def test_a_command_that_is_told_the_operation_answers_both(tmp_path):
    script = tmp_path / "app.py"
    script.write_text(
        "import sys, json\n"
        "op, width, height, budget = sys.argv[2:]\n"
        "empty = dict(width=int(width), height=int(height), keypoints=[], descriptors='')\n"
        "sys.stdout.write(json.dumps(empty) if op == 'extract' else chr(0) * 16)\n"
    )
    command = [sys.executable, "-S", script, "{input}", "{op}", "{width}", "{height}", "{budget}"]
    document = report(*PER_FILE, "--id", "*/flat-*", "--id", "*/stream-blank", "--", *command)
    assert (document["limited_to"], document["counts"]["pass"]) == ([], 4)


def test_fuzzing_keeps_to_the_limits_and_saves_what_it_finds(tmp_path):
    asked = []
    limited = adapter(as_bgr, asked, limited_to=["grey", "streams"])
    assert not rcfc_conformance.fuzz(limited, seed="1", examples=30).differs
    assert {(request["op"], request["channels"]) for request in asked} == {("encode-picture", 1)}

    found = rcfc_conformance.fuzz(adapter(as_bgr), tmp_path / "set", seed="1", examples=60)
    assert all(operation.difference for operation in found.operations)
    replayed = rcfc_conformance.run(
        adapter(as_bgr), vectors=tmp_path / "set", ids="*/fuzz-*", diagnose=False
    )
    assert replayed.counts["fail"] == 2


def test_generate_takes_the_users_photos(tmp_path):
    small, large = samples_of(CASES["colour-squares"].input), np.zeros((1100, 1000), np.uint8)
    for name, samples in (("a.png", small), ("b.png", large)):
        Image.fromarray(samples).save(tmp_path / name)
    rcfc_conformance.generate(tmp_path / "set", "toy", descriptors=[tmp_path], search=False)
    made = {case.id: case for case in load_vectors(tmp_path / "set").cases}
    assert np.array_equal(samples_of(made["extract/any/photo-1"].input), read_samples(small))
    assert samples_of(made["extract/any/photo-2"].input).shape == (640, 582)
    assert {case.id for case in CASES.values()} <= made.keys()


GREY_ONLY = """
import json, sys, rcfc_conformance
for request in map(json.loads, sys.stdin):
    reply = rcfc_conformance.respond(request) | {"id": request["id"]}
    if request["op"] == "hello":
        reply["limited_to"] = ["grey"]
    print(json.dumps(reply), flush=True)
"""


def test_a_required_profile_is_required_whole_unless_the_user_limits_it():
    limited, asked = adapter(limited_to=["grey"]), {"ids": "*/size-1x1", "diagnose": False}
    pipe = [sys.executable, "-c", GREY_ONLY]
    required = rcfc_conformance.run(pipe, profiles="picture-encoder", **asked)
    assert (
        "It is limited to grey, and the whole of picture-encoder is required." in required.reasons
    )
    allowed = rcfc_conformance.run(pipe, profiles="picture-encoder", limited_to="grey", **asked)
    assert (required.exit_status, allowed.exit_status) == (1, 0)
    before, after = (rcfc_conformance.run(each, **asked) for each in (adapter(), limited))
    changes = rcfc_conformance.diff(before, after).changes
    assert [change.what for change in changes if change.worse] == ["limited to"]
