"""The interoperability matrix, on a small set of descriptor files."""

import json
import shlex
import sys
from dataclasses import asdict

import numpy as np
import pytest

import rcfc
from rcfc.evaluation.metrics import measure, rank
from rcfc.inputs.manifest import read_manifest
from rcfc_conformance.drivers import crashed
from rcfc_conformance.matrix import comparison
from rcfc_conformance.matrix.comparison import Comparison, Party, check_party
from rcfc_conformance.protocol.claim import Claim
from tests.conformance import commands
from tests.conformance.faults import handler_of
from tests.conformance.ours import answer
from tests.conformance.peers import InProcess, command_of, golden

ALL = ("signature-encoder", "signature-decoder", "matcher")
GROUPS, VIEWS = 8, 3


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """The views of a group share an eighth of their descriptors, so retrieval is not perfect."""
    folder, pool, rng = tmp_path_factory.mktemp("set"), golden().pool, np.random.default_rng(0)
    lines = ["path,group,role"]
    for group in range(GROUPS):
        common = rng.choice(pool, 10)
        for view in range(VIEWS):
            np.save(folder / f"{group}-{view}.npy", np.vstack([common, rng.choice(pool, 70)]))
            lines.append(f"{group}-{view}.npy,{group},{'reference' if view else 'query'}")
    (folder / "set.csv").write_text("\n".join(lines))
    return read_manifest(folder / "set.csv")


def ours(request, model):
    return answer(request["op"], request, model)


def party(name, profiles=ALL, **handlers):
    def handle(request, model):
        return handlers.get(request["op"], ours)(request, model)

    return Party(name, Claim(profiles), InProcess(handle, Claim(profiles)))


def run(manifest, model, *parties):
    descriptors = [np.load(file) for file in manifest.files]
    report = Comparison(manifest, descriptors, model, 256, 436, lambda items, *_: items).run(
        parties
    )
    return {(pair.queries, pair.receiver): asdict(pair) for pair in report.pairs}


def test_exact_implementations_agree_and_lose_nothing(manifest, model):
    def signature(file, budget):
        return rcfc.decode(rcfc.encode(np.load(manifest.files[file]), model, budget))

    references = [signature(file, 436) for file in manifest.references]
    scores = [[rcfc.score(signature(q, 256), r) for r in references] for q in manifest.queries]
    expected = measure(manifest, map(rank, scores)).map
    assert 30 < expected < 100

    twin = party("twin")
    pairs = run(manifest, model, twin)
    assert [(pair["map"], pair["map_lost"]) for pair in pairs.values()] == [(expected, 0)] * 4
    figures = "identical", "signs", "selection", "decoding", "rankings"
    assert [pairs["rcfc", "twin"][name] for name in figures] == [100] * 5
    assert (twin.level, twin.problems) == ("exact", [])


def test_an_encoder_that_agrees_only_with_itself_loses_across_the_pair(manifest, model):
    odd = party("odd", ALL[:1], encode=handler_of("integer/sign-bit-copied"))
    pairs = run(manifest, model, odd)
    across = pairs["rcfc", "odd"]
    assert (across["identical"], across["signs"], across["selection"]) == (0, 0, 100)
    assert (across["references"], across["matcher"], across["rankings"]) == ("odd", "rcfc", None)
    assert pairs["odd", "odd"]["map_lost"] == 0
    assert min(across["map_lost"], pairs["odd", "rcfc"]["map_lost"]) > 20
    assert (odd.level, len(odd.problems)) == ("none", GROUPS * VIEWS)


def test_the_receivers_own_decoder_and_matcher_are_used(manifest, model):
    faults = {"decode": "signature-decoder/lsb-first", "rank": "matcher/worst-first"}
    server = party("server", ALL[1:], **{op: handler_of(fault) for op, fault in faults.items()})
    pairs = run(manifest, model, server)
    assert list(pairs) == [("rcfc", "rcfc"), ("rcfc", "server")]
    pair = pairs["rcfc", "server"]
    assert (pair["references"], pair["matcher"], pair["identical"]) == ("rcfc", "server", None)
    assert (pair["decoding"], pair["rankings"]) == (0, 0)
    assert pair["map_lost"] > 20


@pytest.mark.parametrize(
    ("op", "reply", "outcome"),
    [
        ("encode", {"stream": "ff"}, "fail"),
        ("encode", {"stream": 7}, "fail"),
        ("encode", {"error": "no memory", "stream": "00" * 16}, "crashed"),
        ("rank", {"order": [0] * 16}, "fail"),
        ("rank", {"order": [*range(15), "15"]}, "fail"),
        ("rank", {"unsupported": "later"}, "unsupported"),
    ],
)
def test_a_useless_answer_is_reported_and_costs_accuracy(manifest, model, op, reply, outcome):
    broken = party("broken", **{op: lambda *_: reply})
    pair = run(manifest, model, broken)["rcfc", "broken"]
    assert {(problem.op, problem.outcome) for problem in broken.problems} == {(op, outcome)}
    assert pair["identical" if op == "encode" else "rankings"] == 0
    assert pair["map_lost"] > 20


def test_an_implementation_that_keeps_dying_is_asked_no_more(manifest, model):
    dying = party("dying", ALL[:1])
    dying.driver.ask = lambda *_: crashed("exited with status 3")
    run(manifest, model, dying)
    outcomes = [problem.outcome for problem in dying.problems]
    assert outcomes == ["crashed"] * 5 + ["not run"] * (GROUPS * VIEWS - 5)


def test_what_is_not_claimed_or_cannot_be_sent_is_refused(manifest, model, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_RANKED", 10)
    for claim, message in (
        (Claim(("residual",)), "claims none"),
        (Claim(ALL[:1], models=("toy",)), "does not claim the model k128d32"),
        (Claim(ALL), "at most 10 references at once, not 16"),
    ):
        with pytest.raises(rcfc.InputError, match=message):
            check_party(Party("acme", claim), model, manifest, 436)


def test_the_command_runs_adapters_over_the_pipe(manifest):
    mpeg = shlex.join(command_of("skimage", "--rule", "mpeg"))
    twin = shlex.join([sys.executable, "-m", "rcfc_conformance", "serve"])
    options = "--adapter", f"mpeg={mpeg}", "--adapter", f"twin={twin}", "--bytes", 256
    report = commands.report("matrix", manifest.path, *options)
    assert [p["level"] for p in report["implementations"]] == ["exact", "interoperable", "exact"]
    (pair,) = (p for p in report["pairs"] if (p["queries"], p["receiver"]) == ("mpeg", "twin"))
    assert 80 < pair["selection"] < 100
    assert (pair["decoding"], pair["rankings"]) == (100, 100)


def test_the_command_shows_a_crash(manifest):
    hello = json.dumps({"id": "hello", "profiles": ALL[:1]})
    dying = shlex.join([sys.executable, "-c", f"input(); print({hello!r}, flush=True); input()"])
    text = commands.conform("matrix", manifest.path, "--adapter", f"x={dying}", status=1).stdout
    assert "rcfc for x" in text
    assert "Problems of x: encode: crashed (5), encode: not run (19)" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--adapter", "./adapter"], "expected NAME=COMMAND"),
        (["--adapter", "rcfc=a"], "the name rcfc is taken"),
        (["--adapter", "a=b", "--adapter", "a=c"], "the name a is taken"),
        (["--adapter", "a='b"], "No closing quotation"),
        (["--adapter", "a=b", "--bytes", "3"], "less than the 16 of the mask"),
    ],
)
def test_a_mistake_in_the_options_is_named(manifest, options, message):
    assert message in commands.conform("matrix", manifest.path, *options, status=2).stderr
