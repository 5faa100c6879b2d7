import re
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import rcfc
from rcfc_conformance.protocol.terms import EDITION
from rcfc_conformance.specification.text import pages, titles
from rcfc_conformance.vectors.reading import load_vectors
from tests.conformance.commands import UNRULY, conform, report


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def run(folder, behaviour):
    files = ["--html", folder / "r.html", "--junit", folder / "r.xml", "--bundle", folder / "r.zip"]
    return report("run", *files, "--", *UNRULY, behaviour, status=1)


@pytest.mark.parametrize(
    ("behaviour", "element"), [("wrong", "failure"), ("error", "error"), ("die", "error")]
)
def test_all_forms_agree_and_keep_the_adapters_words_as_text(tmp_path, behaviour, element):
    document = run(tmp_path, behaviour)
    assert report("judge", tmp_path / "r.zip", status=1) == document

    suites = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert len(suites.findall(".//testcase")) == len(document["cases"]) + 1
    assert len(suites.findall(f"testsuite[@name='signature-decoder']/testcase/{element}")) == 1
    assert suites.find("testsuite[@name='verdict']/testcase/failure") is not None

    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "i", "link"}
    assert [source[:22] for source in page.sources] == ["data:image/png;base64,"] * (
        behaviour == "wrong"
    )
    hashes = [*document["implementation"]["files"].values(), document["models"]["toy"]["SIGN"]]
    assert len(hashes) == 3
    for text in ("Does not conform", "<i>unruly</i>", document["seed"], "No zero word", *hashes):
        assert text in page.text


def test_a_bundle_cannot_bring_its_own_answers(tmp_path):
    run(tmp_path, "wrong")
    forged = '"expected": {"gaussians": [0], "words": ["00000001"]}, "id": "decode/k8d8/empty"'
    with (
        zipfile.ZipFile(tmp_path / "r.zip") as old,
        zipfile.ZipFile(tmp_path / "f.zip", "w") as new,
    ):
        for name in old.namelist():
            data, count = re.subn(b'"id": "decode/k8d8/empty"', forged.encode(), old.read(name))
            assert count == (name == "run.json")
            new.writestr(name, data)
    assert report("judge", tmp_path / "f.zip", status=1)["counts"]["fail"] == 1


def test_a_damaged_bundle_is_an_error(tmp_path):
    run(tmp_path, "wrong")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "r.zip").read_bytes()[:-40])
    assert "cut.zip: not a bundle" in conform("judge", tmp_path / "cut.zip", status=2).stderr


def test_a_report_replaces_no_input(tmp_path):
    (tmp_path / "known").write_text("")
    arguments = ["--known-failures", tmp_path / "known", "--html", tmp_path / "known"]
    assert "also an input" in conform("run", "--self-test", *arguments, status=2).stderr


LAB = {"lab": "<b>Lab & Co</b>", "operator": "O", "device": "Cam\x1b 2", "number": "2027-001"}


def audit(folder, command, *arguments, status=0):
    """The JSON of a command that was given the lab's fields, once all three forms agree."""
    fields = [word for name, value in LAB.items() for word in (f"--{name}", value)]
    files = "--html", folder / "a.html", "--junit", folder / "a.xml"
    document = report(command, *fields, *files, *arguments, status=status)
    page = Page((folder / "a.html").read_text(encoding="utf-8"))
    suites = ElementTree.parse(folder / "a.xml")
    properties = {each.get("name"): each.get("value") for each in suites.iter("property")}
    assert (document["lab"], document["specification"]["version"]) == (LAB, EDITION)
    assert (properties["lab"], properties["specification"]) == (LAB["lab"], str(EDITION))
    assert all(text in page.text for text in (LAB["lab"], "Cam\\x1b 2", f"version {EDITION}"))
    assert "details" not in page.tags
    assert [clause["id"] for clause in document["clauses"]] == list(titles())
    for clause in document["clauses"]:
        assert properties[f"clause {clause['id']}"] == clause["status"]
        assert f"{clause['id']}{clause['title']}{clause['status']}" in page.text
    names = [
        case.get("id") or case["file"] for case in document.get("cases") or document["streams"]
    ]
    assert all(name in page.text for name in names)
    assert set(names) < {case.get("name") for case in suites.iter("testcase")}
    assert all(each.text for kind in ("failure", "error") for each in suites.iter(kind))
    return document, {clause["id"]: clause["status"] for clause in document["clauses"]}


def test_the_specification_states_the_version_that_reports_give():
    assert f"This is version {EDITION} of the specification" in pages()["README.md"]


def test_a_run_and_its_bundle_give_an_auditor_the_same(tmp_path):
    arguments = "--bundle", tmp_path / "r.zip", "--", *UNRULY, "wrong"
    document, status = audit(tmp_path, "run", *arguments, status=1)
    assert (status["STR-1"], status["STR-4"], status["ENC-3"]) == ("failed", "passed", "not tested")
    assert document["limits"] == {"decode": {"k": [8, 8], "d": [8, 8]}}
    assert audit(tmp_path, "judge", tmp_path / "r.zip", status=1)[1] == status
    again = report("judge", tmp_path / "r.zip", "--number", "2", status=1)
    assert again["lab"] == LAB | {"number": "2"}


def test_a_check_reports_only_the_clauses_that_its_level_holds_an_encoder_to(tmp_path, model):
    np.save(tmp_path / "a.npy", rows := load_vectors().pool[:40])
    (tmp_path / "a.rcfc").write_bytes(rcfc.encode(rows, model, 256))
    _, alone = audit(tmp_path, "check", tmp_path / "a.rcfc")
    assert (alone["STR-3"], alone["ENC-7"]) == ("passed", "not tested")
    judged = tmp_path / "a.rcfc", "--descriptors", tmp_path / "a.npy", "--bytes"
    document, exact = audit(tmp_path, "check", *judged, 256)
    assert (exact["ENC-7"], exact["LVL-3"], exact["MAT-1"]) == ("passed", *["not tested"] * 2)
    assert document["limits"]["signature"]["descriptors"] == [40, 40]
    _, loose = audit(tmp_path, "check", *judged, 256, "--level", "interoperable")
    assert (loose["ENC-7"], loose["ENC-9"], loose["LVL-7"]) == ("not tested", "passed", "passed")
    assert audit(tmp_path, "check", *judged, 128, status=1)[1]["ENC-9"] == "failed"
    conform("check", tmp_path / "a.rcfc", "--html", tmp_path / "a.html", "-m", "absent", status=2)
    assert not (tmp_path / "a.html").exists()
