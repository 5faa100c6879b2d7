"""Whatever is claimed, asked for or supplied is judged, or is named and stops the pass."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

import rcfc
import rcfc_conformance
from rcfc_conformance.vectors.reading import load_vectors
from tests.conformance.commands import UNRULY, conform, not_passed, report


def hello(**claim):
    return {"HELLO": json.dumps(claim)}


@pytest.mark.parametrize("absent", ["k128d32.rcfm", "mine", "0" * 64])
def test_a_claimed_model_that_the_set_lacks_is_named_in_every_report(tmp_path, absent):
    page, junit, bundle = (tmp_path / name for name in ("r.html", "r.xml", "r.zip"))
    arguments = "--html", page, "--junit", junit, "--bundle", bundle, "--", *UNRULY, "right"
    text = conform("run", *arguments, status=2, env=hello(models=["toy", absent])).stdout
    document = report("judge", bundle, status=2)
    assert (document["verdict"], document["conforms"]) == ("incomplete", False)
    error = ElementTree.parse(junit).find("testsuite[@name='verdict']/testcase/error")
    for said in (text, page.read_text("utf-8"), error.text, *document["not_judged"]):
        assert f"Model {absent} is claimed" in said


def test_only_the_user_narrows_a_claim():
    options = "--model", "toy", "--", *UNRULY, "right"
    assert report("run", *options, env=hello(models=["toy", "mine"]))["conforms"]


@pytest.mark.parametrize("profiles", [[], ["query"], ["query", "matcher"]])
def test_a_profile_that_no_model_serves_is_no_pass(profiles):
    found = rcfc_conformance.run(rcfc_conformance.respond, models="raw-k32d32", profiles=profiles)
    assert (found.verdict, found.exit_status) == ("incomplete", 2)
    assert any("profile query" in sentence for sentence in found.not_judged)


@pytest.mark.parametrize("options", [["--id", "decode/*", "--id", "decoed/*"], ["--clause", "ENC"]])
def test_a_filter_that_finds_nothing_is_named(options):
    document = report("run", *options, "--", *UNRULY, "right", status=2)
    assert options[-1] in document["not_judged"][-1]


@pytest.mark.parametrize("profile", ["signature-encoder", "query"])
def test_a_required_capacity_is_not_lowered_to_the_claim(profile):
    sizes = []

    def small(request):
        if request["op"] == "hello":
            return {"profiles": [profile], "models": ["toy"], "max_descriptors": 300}
        sizes.append(len(request.get("descriptors", "")) // 256)
        return rcfc_conformance.respond(request)

    assert rcfc_conformance.run(small, max_descriptors=300).conforms
    found = rcfc_conformance.run(small, max_descriptors=1000)
    assert found.verdict == "does not conform"
    assert "It claims 300 descriptors, and 1,000 are required." in found.reasons
    assert max(sizes) <= 300


def test_a_required_profile_must_be_claimed():
    options = "--profile", "signature-decoder", "--profile", "matcher", "--", *UNRULY, "right"
    assert report("run", *options, status=1)["profiles"]["matcher"]["unsupported"] > 0


def test_a_model_file_must_match_in_every_section(tmp_path, toy):
    (tmp_path / "other.rcfm").write_bytes(bytes(toy.with_weights([1] * 9)))
    result = conform("run", "--model", tmp_path / "other.rcfm", "--self-test", status=2)
    assert "the vector set has only" in result.stderr


@pytest.mark.parametrize(
    "failing",
    [
        ["--", "false"],
        ["--model", "absent", "--", *UNRULY, "right"],
        ["--known-failures", "absent.txt", "--", *UNRULY, "right"],
        ["--vectors", "absent", "--", *UNRULY, "right"],
        ["--level", "bogus", "--", *UNRULY, "right"],
        [],
    ],
)
def test_no_report_of_an_earlier_pass_survives_a_run_that_failed(tmp_path, failing):
    files = [
        word for kind in ("html", "junit", "bundle") for word in (f"--{kind}", tmp_path / kind)
    ]
    conform("run", *files, "--", *UNRULY, "right")
    assert len(list(tmp_path.iterdir())) == 3
    conform("run", *files, *failing, status=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("more", [[], ["--verbos"]])
def test_judge_keeps_a_bundle_that_is_given_in_the_place_of_its_input(tmp_path, more):
    conform("run", "--bundle", tmp_path / "run.zip", "--", *UNRULY, "right")
    conform("judge", *more, "--bundle", tmp_path / "run.zip", status=2)
    conform("judge", tmp_path / "run.zip")


def test_one_wrong_output_leaves_no_pass_under_the_others(tmp_path):
    conform("run", "--junit", tmp_path / "r.xml", "--", *UNRULY, "right")
    (tmp_path / "notes.html").write_text("mine")
    files = "--html", tmp_path / "notes.html", "--junit", tmp_path / "r.xml"
    conform("judge", tmp_path / "absent.zip", *files, status=2)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.html": "mine"}


@pytest.mark.parametrize(
    "line",
    [
        "{}   unlike fresh/* which must pass",
        "{}, fresh/*",
        "- {}",
        "FAIL {}",
        "7;slow;{};see fresh/*",
        "{}\n// decode/*",
    ],
)
def test_the_words_of_a_reason_excuse_nothing(tmp_path, line):
    listed = tmp_path / "known.txt"
    listed.write_text(line.format("decode/k8d8/reject-extra-zero"))
    options = "--known-failures", listed, "--", *UNRULY, "abort-on-invalid"
    failures = not_passed(report("run", *options, status=1))
    assert [name for name, case in failures.items() if case["known"]] == [
        "decode/k8d8/reject-extra-zero"
    ]


def test_an_id_in_the_middle_of_prose_is_not_guessed_at(tmp_path):
    (tmp_path / "known.txt").write_text("decode/k8d8/empty  is slow,\n  unlike score/* and others")
    result = conform("run", "--known-failures", tmp_path / "known.txt", "--self-test", status=2)
    assert "line 2: score/* may be an entry or part of a reason" in result.stderr


@pytest.fixture
def pairs(tmp_path, model):
    """Five descriptor files and their streams, in two folders."""
    for folder in ("streams", "descriptors"):
        (tmp_path / folder).mkdir()
    for number in range(5):
        rows = load_vectors().pool[number * 20 :][:20]
        np.save(tmp_path / "descriptors" / f"p{number}.npy", rows)
        (tmp_path / "streams" / f"p{number}.rcfc").write_bytes(rcfc.encode(rows, model, 256))
    (tmp_path / "descriptors" / "README.txt").write_text("Taken in spring.")
    return tmp_path / "streams", "--descriptors", tmp_path / "descriptors", "--bytes", 256


def test_descriptors_without_a_stream_are_named_and_stop_the_pass(pairs):
    assert report("check", *pairs)["conforms"]
    for number in range(1, 5):
        (pairs[0] / f"p{number}.rcfc").unlink()
    for streams in (pairs[0], pairs[0] / "p0.rcfc"):
        result = conform("check", streams, *pairs[1:], status=2)
        assert all(f"p{number}.npy: no stream" in result.stderr for number in range(1, 5))
        assert "This is no pass" in result.stdout
    assert not report("check", *pairs, status=2)["conforms"]
    assert report("check", *pairs, "--partial")["conforms"]


def test_check_follows_linked_folders_and_names_broken_links(pairs, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (pairs[0] / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "junk.rcfc").write_bytes(b"junk")
    assert report("check", pairs[0], status=1)["counts"]["invalid"] == 1
    (tmp_path / "elsewhere" / "junk.rcfc").unlink()
    (tmp_path / "elsewhere").rmdir()
    assert "linked: a link that cannot be followed" in conform("check", pairs[0], status=2).stderr
