"""`rcfc-conform diff`: a regression exits with 1, and chance never does."""

import json
import zlib

import pytest

import rcfc_conformance
from rcfc_conformance import diff, respond
from tests.conformance.commands import conform


def run(is_wrong=lambda request: False, profiles=("signature-decoder", "matcher"), **options):
    def adapter(request):
        if request["op"] == "hello":
            return {"profiles": profiles, "models": ["toy", "k128d32"]}
        return {} if is_wrong(request) else respond(request)

    return rcfc_conformance.run(adapter, diagnose=False, **options)


def on_empty(request):
    return request.get("stream") == "00"


def test_what_was_fixed_and_what_broke(tmp_path):
    for name, found in (("good", run()), ("again", run()), ("bad", run(on_empty))):
        (tmp_path / name).write_text(json.dumps(found.as_json()))
    good, again, bad = (tmp_path / name for name in ("good", "again", "bad"))
    assert conform("diff", good, again).stdout == "Nothing changed.\n"
    assert "Fixed (1):\n  decode/k8d8/empty: fail -> pass" in conform("diff", bad, good).stdout
    document = json.loads(conform("diff", good, bad, "--json", status=1).stdout)
    assert document["broke"] == [{"id": "decode/k8d8/empty", "before": "pass", "after": "fail"}]
    assert [change["what"] for change in document["changes"]] == ["verdict"]


def test_a_bug_that_comes_and_goes_among_fresh_cases_is_no_change():
    def sometimes(request):
        return zlib.crc32(request.get("stream", "").encode()) % 7 == 1

    first, *others = (run(sometimes, seed=seed) for seed in "abcdef")
    assert len({frozenset(case.id for case in each.failures) for each in others}) > 1
    for other in others:
        assert not diff(first, other).regressed
        assert not diff(first, other).fixed


def test_fresh_cases_alone_can_show_a_regression():
    good = run(on_empty)
    published = [case.result.case.input for case in good.cases if not case.id.startswith("fresh")]
    known = {request.get("stream") for request in published} - {"00"}
    bad = run(lambda request: request.get("stream") not in known)
    assert [change.id for change in diff(good, bad).broke] == ["fresh/decode/*"]
    assert [change.id for change in diff(bad, good).fixed] == ["fresh/decode/*"]


@pytest.mark.parametrize(
    ("less", "what"),
    [
        ({"profiles": ["matcher"]}, "profiles"),
        ({"models": "k128d32"}, "models"),
        ({"max_descriptors": 300}, "descriptors"),
        ({"level": "tolerant"}, "level required"),
    ],
)
def test_a_smaller_scope_or_a_lower_level_is_a_regression_and_fixes_nothing(less, what):
    before, after = run(on_empty), run(on_empty, **less)
    found = diff(before, after)
    assert what in [change.what for change in found.changes if change.worse]
    assert (found.regressed, found.fixed) == (True, [])
    assert not diff(run(**less), run()).regressed


@pytest.mark.parametrize("text", ["", "[]", '{"verdict": "conforms"}', "<html>"])
def test_a_file_that_is_no_report_is_named(tmp_path, text):
    (tmp_path / "x.json").write_text(text)
    result = conform("diff", tmp_path / "x.json", tmp_path / "x.json", status=2)
    assert "x.json: not the JSON report of a run" in result.stderr
