"""A bundle is judged against the cases that it ought to hold, whatever has become of the file."""

import json
import zipfile
from pathlib import Path

import pytest

import rcfc_conformance
from rcfc_conformance import InputError, judge
from tests.conformance.commands import UNRULY, conform

RELEASED = Path(__file__).parents[1] / "released" / "1.0.0"


def edited(source, target, edit):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        stored = json.loads(old.read("run.json"))
        edit(stored)
        for name in old.namelist():
            new.writestr(name, json.dumps(stored) if name == "run.json" else old.read(name))
    return target


@pytest.fixture(scope="module", params=["golden", "generated", "released"])
def failing(request, tmp_path_factory):
    """The bundle of a run that failed, and the ids of its failures."""
    folder, vectors = tmp_path_factory.mktemp("bundle"), None
    bundle = RELEASED / "failing.zip" if request.param == "released" else folder / "run.zip"
    if request.param == "generated":
        vectors = rcfc_conformance.generate(folder / "set", "toy", search=False).folder
    if request.param != "released":
        rcfc_conformance.run([*UNRULY, "abort-on-invalid"], vectors=vectors, bundle=bundle)
    failures = {case.id for case in judge(bundle, diagnose=False).failures}
    assert failures
    return bundle, failures


@pytest.mark.parametrize("parts", [["cases"], ["responses"], ["cases", "responses"]])
def test_deleted_failures_are_not_run(failing, tmp_path, parts):
    bundle, failures = failing

    def delete(stored):
        if "cases" in parts:
            stored["cases"] = [case for case in stored["cases"] if case["id"] not in failures]
        for name in failures if "responses" in parts else ():
            del stored["responses"][name]

    found = judge(edited(bundle, tmp_path / "less.zip", delete))
    assert found.verdict == "does not conform"
    assert {case.id for case in found.cases if case.outcome == "not run"} == failures


def test_a_failure_cannot_borrow_the_request_and_reply_of_a_pass(failing, tmp_path):
    bundle, failures = failing

    def borrow(stored):
        easy = next(case for case in stored["cases"] if case["id"] not in failures)
        for case in stored["cases"]:
            if case["id"] in failures:
                case |= easy | {"id": case["id"]}
                stored["responses"][case["id"]] = stored["responses"][easy["id"]]

    assert judge(edited(bundle, tmp_path / "easy.zip", borrow)).counts["not run"] == len(failures)


def test_an_unknown_vector_set_or_a_later_format_is_refused(failing, tmp_path):
    def rename(stored):
        stored["vectors"]["sha256"] = "0" * 64

    with pytest.raises(InputError, match="vector set"):
        judge(edited(failing[0], tmp_path / "set.zip", rename))
    with pytest.raises(InputError, match="later release"):
        judge(edited(failing[0], tmp_path / "new.zip", lambda stored: stored.update(format=99)))


def test_a_flipped_bit_is_an_error_that_names_the_file_or_changes_nothing(tmp_path):
    bundle, damaged = tmp_path / "run.zip", tmp_path / "damaged.zip"
    right = rcfc_conformance.run([*UNRULY, "right"], ids="decode/*/empty", bundle=bundle)
    data, refused = bundle.read_bytes(), 0
    # The headers at both ends, where one bit can name another compression or set encryption.
    for place in (*range(40), *range(len(data) - 150, len(data))):
        for bit in (0, 2, 6):
            damaged.write_bytes(
                data[:place] + bytes([data[place] ^ (1 << bit)]) + data[place + 1 :]
            )
            try:
                assert judge(damaged).counts == right.counts
            except InputError as error:
                assert str(error).startswith(str(damaged))
                refused += 1
    assert refused > 100


def test_a_bundle_never_replaces_a_ticket(tmp_path):
    ticket = tmp_path / "ticket.zip"
    conform("export", tmp_path / "inputs", "--ticket", ticket, "--model", "toy", "--id", "*/all-0")
    before = ticket.read_bytes()
    result = conform("run", "--bundle", ticket, "--", *UNRULY, "right", status=2)
    assert "is not the bundle of a run" in result.stderr
    assert ticket.read_bytes() == before
