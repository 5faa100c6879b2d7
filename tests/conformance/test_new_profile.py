"""One module and one line of registration are all that a profile takes."""

from xml.etree import ElementTree

import rcfc_conformance
from rcfc_conformance import profiles, respond
from tests.conformance.commands import conform


def counter(most):
    def adapter(request):
        if request["op"] == "hello":
            return {"profiles": ["counter"]}
        return {"gaussians": min(respond(request)["gaussians"], most)}

    return adapter


def test_a_new_profile_is_generated_run_fuzzed_and_reported(tmp_path, monkeypatch):
    monkeypatch.setitem(profiles.MODULES, "counter", "tests.conformance.counting_profile")

    vectors = rcfc_conformance.generate(tmp_path / "set", "toy", search=False).folder
    assert "count/k8d8/of-8" in conform("list", "--vectors", vectors, "--profile", "counter").stdout
    assert rcfc_conformance.run(counter(8), vectors=vectors).conforms
    # The golden set knows nothing of it, and must not pass it on fresh cases alone.
    assert rcfc_conformance.run(counter(8), models="toy").verdict == "incomplete"

    files = {kind: tmp_path / kind for kind in ("html", "junit", "bundle")}
    (failure,) = rcfc_conformance.run(counter(7), vectors=vectors, **files).failures
    assert (failure.id, failure.messages) == ("count/k8d8/of-8", ["gaussians: is 7, not 8 [STR-1]"])
    assert failure.id in files["html"].read_text("utf-8")
    suite = ElementTree.parse(files["junit"]).find("testsuite[@name='counter']")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert failure.id in conform("judge", files["bundle"], status=1).stdout

    found = rcfc_conformance.fuzz(counter(2), models="toy", seed="1", examples=100)
    assert found.operations[0].difference.findings == ["gaussians: is 2, not 3 [STR-1]"]
