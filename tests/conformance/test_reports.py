import re
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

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
