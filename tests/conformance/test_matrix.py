"""The interoperability matrix, on small sets of descriptor files and of pictures."""

import json
import shlex
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import rcfc
from rcfc.core.encoder import selection_keys
from rcfc.evaluation.metrics import measure, rank
from rcfc.inputs.manifest import read_manifest
from rcfc_conformance import respond, run_matrix
from rcfc_conformance.matrix import encoders, receiving
from rcfc_conformance.matrix.losses import ALLOWED_LOSS, estimate_loss
from rcfc_conformance.profiles.draws import seeded
from rcfc_conformance.profiles.measures.views import draw_view, photos
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.signatures import descriptors_of
from tests.conformance import commands
from tests.conformance.faults import handler_of
from tests.conformance.peers import command_of, golden

ALL = ("signature-encoder", "signature-decoder", "matcher")
GROUPS, VIEWS = 8, 3


def write_set(folder, groups, shared, size=80, views=VIEWS):
    pool, rng, lines = golden().pool, np.random.default_rng(0), ["path,group,role"]
    for group in range(groups):
        common = rng.choice(pool, shared)
        for view in range(views):
            rows = np.vstack([common, rng.choice(pool, size - shared)])
            np.save(folder / f"{group}-{view}.npy", rows)
            lines.append(f"{group}-{view}.npy,{group},{'reference' if view else 'query'}")
    (folder / "set.csv").write_text("\n".join(lines))
    return folder / "set.csv"


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """The views of a group share an eighth of their descriptors, so retrieval is not perfect."""
    return write_set(tmp_path_factory.mktemp("set"), GROUPS, 10)


def party(profiles=ALL, claims=(), **handlers):
    """An adapter that is ours, but for the operations given as (request, model) -> reply."""

    def adapter(request):
        if request["op"] == "hello":
            return {"profiles": profiles, **dict(claims)}
        if request["op"] in handlers:
            return handlers[request["op"]](request, rcfc.load_model())
        return respond(request)

    return adapter


def run(manifest, **adapters):
    return run_matrix(manifest, adapters, budget=256)


def problems_of(report):
    return report.implementations[-1].problems


def worst_gaussians(request, model):
    """Exact signs, and the worst of the Gaussians that the descriptors fill well."""
    trace = rcfc.trace(descriptors_of(request), model)
    matrix = rcfc.decode(trace.stream).matrix
    filled = trace.posteriors.sum(axis=0) >= 2**23
    order = np.lexsort((selection_keys(trace.gradients, model.tables), ~filled))
    matrix[order[(8 * request["budget"] - model.k) // model.d // 2 :]] = 0
    return {"stream": bytes(rcfc.Signature.from_matrix(matrix))}


def one_sign_wrong(request, model):
    """Beyond the tolerant level, and harmless."""
    stream = bytearray.fromhex(respond(request)["stream"])
    stream[-1] ^= 1
    return {"stream": stream}


def test_exact_implementations_agree_and_lose_nothing(manifest, model):
    listed = read_manifest(manifest)

    def signature(file, budget):
        return rcfc.decode(rcfc.encode(np.load(listed.files[file]), model, budget))

    references = [signature(file, 436) for file in listed.references]
    scores = [[rcfc.score(signature(q, 256), r) for r in references] for q in listed.queries]
    expected = measure(listed, map(rank, scores)).map
    assert 30 < expected < 100

    report = run(manifest, twin=party())
    figures = [(pair.map, pair.map_lost, pair.map_lost_bounds) for pair in report.pairs]
    assert figures == [(pytest.approx(expected), 0, (0, 0))] * 4
    pair = report.pair("rcfc", "twin")
    assert [pair.identical, pair.signs, pair.selection, pair.decoding, pair.rankings] == [100] * 5
    assert (report.verdict, report.implementations[1].level) == ("pass", "exact")


def test_the_map_is_that_of_evaluate_with_distractors_and_both_roles(manifest):
    rows = [line.split(",") for line in manifest.read_text().splitlines()[1:]]
    lines = [f"{path},{group if n < 19 else ''},both" for n, (path, group, _) in enumerate(rows)]
    both = manifest.with_name("both.csv")
    both.write_text("\n".join(["path,group,role", *lines]))
    listed, model = read_manifest(both), rcfc.load_model()
    signatures = [rcfc.decode(rcfc.encode(np.load(file), model, 436)) for file in listed.files]
    rankings = (rank([rcfc.score(query, each) for each in signatures]) for query in signatures)
    report = run_matrix(both, {"twin": party()})
    assert report.pairs[-1].map == pytest.approx(measure(listed, rankings).map)
    assert report.groups == 6


def test_an_encoder_that_agrees_only_with_itself_loses_across_the_pair(manifest):
    report = run(manifest, odd=party(ALL[:1], encode=handler_of("integer/sign-bit-copied")))
    across = report.pair("rcfc", "odd")
    assert (across.identical, across.signs, across.selection) == (0, 0, 100)
    assert (across.references, across.matcher, across.rankings) == ("odd", "rcfc", None)
    assert report.pair("odd", "odd").map_lost == 0
    for pair in across, report.pair("odd", "rcfc"):
        assert (pair.verdict, pair.basis) == ("fail", "mAP") and pair.map_lost > 20
    assert (report.verdict, report.implementations[1].level) == ("fail", "none")


def test_the_worst_gaussians_fail_even_where_the_set_is_too_easy_to_show_a_loss(tmp_path):
    report = run(write_set(tmp_path, GROUPS, 78), worst=party(ALL[:1], encode=worst_gaussians))
    pair = report.pair("worst", "rcfc")
    assert (pair.signs, pair.map_lost, pair.verdict) == (100, 0, "undecided")
    (problem,) = problems_of(report)
    assert report.verdict == "fail" and "Most is lost to selection" in problem.message


@pytest.mark.parametrize(
    ("groups", "verdict", "basis"),
    [(4, "undecided", None), (8, "pass", "levels"), (130, "pass", "mAP")],
)
def test_the_size_of_the_set_decides_what_a_harmless_encoder_can_show(
    tmp_path, groups, verdict, basis
):
    report = run(
        write_set(tmp_path, groups, 30, size=31, views=2),
        near=party(ALL[:1], encode=one_sign_wrong),
    )
    pair = report.pair("near", "rcfc")
    assert (pair.map_lost, pair.verdict, pair.basis, report.verdict) == (0, verdict, basis, verdict)


def test_no_loss_in_n_groups_bounds_the_loss_at_three_in_n():
    perfect = np.full(300, 100.0)
    assert estimate_loss(perfect, perfect, range(300)).most == pytest.approx(1, abs=0.1)
    # The views of one object are no further evidence.
    assert estimate_loss(perfect, perfect, np.arange(300) // 10).most == pytest.approx(9.5, abs=1)


@pytest.mark.parametrize("groups", [10, 40, 200])
def test_a_pair_at_the_limit_is_seldom_passed_or_failed_by_luck(groups):
    """Of its queries, 7.5% lose half their precision and 2.5% gain as much."""
    rng, ours, decided = np.random.default_rng(groups), np.full(groups, 50.0), []
    for _ in range(60):
        theirs = rng.choice([0, 50, 100], groups, p=[0.075, 0.9, 0.025])
        loss = estimate_loss(ours, theirs, range(groups))
        decided.append(not loss.least <= ALLOWED_LOSS < loss.most)
    assert np.mean(decided) <= 0.1


def test_the_receivers_own_decoder_and_matcher_are_used(manifest):
    faults = {"decode": "signature-decoder/lsb-first", "rank": "matcher/worst-first"}
    report = run(manifest, server=party(ALL[1:], **{op: handler_of(f) for op, f in faults.items()}))
    _, pair = report.pairs
    assert (pair.references, pair.matcher, pair.identical) == ("rcfc", "server", None)
    assert (pair.decoding, pair.rankings, pair.verdict) == (0, 0, "fail")
    assert pair.map_lost > 20


def test_a_large_set_is_ranked_in_excerpts_with_the_same_result(manifest, monkeypatch):
    whole, lengths = run(manifest, twin=party()), []

    def count(request, _):
        lengths.append(len(request["references"]))
        return respond(request)

    for name, value in {"REFERENCES_SENT": 0, "SHORTEST_EXCERPT": 6, "MAX_RANKED": 15}.items():
        monkeypatch.setattr(receiving, name, value)
    assert run(manifest, twin=party(rank=count)).pairs == whole.pairs
    assert lengths == [15, 15] + [6] * (GROUPS - 2)
    wrong = run(manifest, server=party(rank=handler_of("matcher/worst-first"))).pairs[-1]
    assert wrong.rankings == 0 and wrong.map_lost > 20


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
def test_a_useless_answer_is_reported_and_costs_accuracy(manifest, op, reply, outcome):
    report = run(manifest, broken=party(**{op: lambda *_: reply}))
    pair = report.pair("rcfc", "broken")
    assert {(problem.op, problem.outcome) for problem in problems_of(report)} == {(op, outcome)}
    assert (pair.identical if op == "encode" else pair.rankings) == 0
    assert pair.map_lost > 20 and report.verdict == "fail"


def test_an_implementation_that_keeps_dying_is_asked_no_more(manifest):
    report = run(manifest, dying=party(ALL[:1], encode=lambda *_: sys.exit(3)))
    outcomes = [problem.outcome for problem in problems_of(report)]
    assert outcomes == ["crashed"] * 5 + ["not run"] * (GROUPS * VIEWS - 5)


@pytest.mark.parametrize(
    ("adapters", "message"),
    [
        ({"acme": party(["residual"])}, "acme: claims none"),
        ({"acme": party(claims={"models": ["toy"]})}, "does not claim the model k128d32"),
        ({"acme": "./missing {input} {output}"}, "acme: .*missing"),
        ({"acme": [sys.executable, "{input}", "{nothing}"]}, "{nothing} has no value"),
        ({"acme": party(["picture-encoder"])}, "acme: encodes only pictures"),
        ({}, "one implementation at least"),
    ],
)
def test_what_cannot_take_part_is_refused(manifest, adapters, message):
    with pytest.raises(rcfc.InputError, match=message):
        run(manifest, **adapters)


def test_more_descriptors_than_are_claimed_are_refused(tmp_path):
    manifest = write_set(tmp_path, 1, 10)
    np.save(tmp_path / "0-1.npy", golden().pool[:301])
    with pytest.raises(rcfc.InputError, match=r"0-1\.npy: has 301 descriptors, and a takes 300"):
        run(manifest, a=party(claims={"max_descriptors": 300}))


def write_pictures(folder, groups, mode="L"):
    lines = ["path,group,role"]
    for name, grey in list(photos().items())[:groups]:
        for role in ("query", "reference"):
            view = draw_view(grey, seeded(name, role))[:240, :320]
            Image.fromarray(view).convert(mode).save(folder / f"{name}-{role}.png")
            lines.append(f"{name}-{role}.png,{name},{role}")
    (folder / "set.csv").write_text("\n".join(lines))
    return folder / "set.csv"


def from_pictures(describe, **claims):
    """An app that puts some extractor before our encoder."""

    def encode(request, model):
        return {"stream": rcfc.encode(describe(samples_of(request)), model, request["budget"])}

    return party(["picture-encoder"], claims, **{"encode-picture": encode})


def default_sift(samples):
    _, rows = cv2.SIFT_create().detectAndCompute(samples, None)
    return np.empty((0, 128)) if rows is None else rows


def test_each_party_uses_its_own_extractor_and_the_others_get_our_descriptors(tmp_path):
    adapters = {
        "twin": party([*ALL, "picture-encoder"]),
        "server": party(ALL[:1]),
        "near": from_pictures(lambda samples: rcfc.extract(samples).descriptors[:-1]),
        "sift": from_pictures(default_sift),
    }
    report = run(write_pictures(tmp_path, 12), **adapters)
    assert [(each.input, each.level) for each in report.implementations[1:]] == [
        ("pictures", "exact"),
        ("descriptors", "exact"),
        ("pictures", "interoperable"),
        ("pictures", "none"),
    ]
    assert [report.pair(name, "rcfc").verdict for name in adapters][:3] == ["pass"] * 3
    assert report.pair("sift", "rcfc").map_lost > ALLOWED_LOSS
    (problem,) = problems_of(report)
    assert report.verdict == "fail" and "Most is lost to features" in problem.message


@pytest.mark.parametrize(
    ("limit", "claims", "shape"),
    [
        (10**7, {}, (700, 1400, 3)),
        (10**7, {"limited_to": ["grey"]}, (700, 1400)),
        (10**6, {}, (700, 1400)),
        (10**5, {}, (320, 640)),
    ],
)
def test_a_picture_is_sent_whole_if_it_can_be(tmp_path, monkeypatch, limit, claims, shape):
    manifest, seen = write_pictures(tmp_path, 1, "RGB"), set()
    for path in tmp_path.glob("*.png"):
        Image.open(path).resize((1400, 700)).save(path, compress_level=1)

    def describe(samples):
        seen.add(samples.shape)
        return rcfc.extract(samples).descriptors

    monkeypatch.setattr(encoders, "MAX_SAMPLES", limit)
    report = run(manifest, app=from_pictures(describe, **claims))
    assert (seen, report.implementations[1].level) == ({shape}, "exact")


def test_the_command_runs_an_app_once_for_each_picture(tmp_path):
    ours = shlex.join([sys.executable, "-m", "rcfc", "encode"])
    adapter = f"app={ours} {{input.png}} -o {{output}} --bytes {{budget}}"
    report = commands.report("matrix", write_pictures(tmp_path, 1), "--adapter", adapter)
    app = report["implementations"][1]
    assert (report["verdict"], app["input"], app["level"]) == ("pass", "pictures", "exact")


def test_the_command_runs_adapters_over_the_pipe(manifest):
    mpeg = shlex.join(command_of("skimage", "--rule", "mpeg"))
    twin = shlex.join([sys.executable, "-m", "rcfc_conformance", "serve"])
    options = "--adapter", f"mpeg={mpeg}", "--adapter", f"twin={twin}", "--bytes", 256
    report = commands.report("matrix", manifest, *options)
    assert [p["level"] for p in report["implementations"]] == ["exact", "interoperable", "exact"]
    (pair,) = (p for p in report["pairs"] if (p["queries"], p["receiver"]) == ("mpeg", "twin"))
    assert 80 < pair["selection"] < 100
    assert (pair["decoding"], pair["rankings"]) == (100, 100)


def test_the_command_shows_a_crash_and_draws_the_failure(manifest, tmp_path):
    hello = json.dumps({"id": "hello", "profiles": ALL[:1]})
    dying = shlex.join([sys.executable, "-c", f"input(); print({hello!r}, flush=True); input()"])
    name, png = r"$\x$", tmp_path / "matrix.png"
    options = "--adapter", f"{name}={dying}", "--png", png
    text = commands.conform("matrix", manifest, *options, status=1).stdout
    assert f"rcfc for {name}" in text and "Verdict: fail." in text
    assert f"Problems of {name}: encode: crashed (5), encode: not run (19)" in text
    red, _, blue = np.asarray(Image.open(png).convert("RGB"), int).T
    assert 0.25 < np.mean(red > blue + 60) < 0.6, "three cells of the four are red"

    commands.conform("matrix", manifest, "--adapter", "x=./missing", "--png", png, status=2)
    assert not png.exists(), "a drawing of an earlier run must not stand for this one"


def test_a_set_that_is_too_small_is_no_pass_and_no_failure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manifest = write_set(tmp_path, 2, 78)
    reference = rcfc.encode(np.load("0-0.npy"), rcfc.load_model(), 256)
    Path("always.rcfc").write_bytes(reference)
    script = "import shutil, sys; shutil.copy('always.rcfc', sys.argv[2])"
    adapter = f"same={shlex.join([sys.executable, '-S', '-c', script])} {{input.npy}} {{output}}"
    text = commands.conform("matrix", manifest, "--adapter", adapter, status=2).stdout
    assert "With queries in 2 groups, the set is too small" in text
    assert "Verdict: undecided." in text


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
    assert message in commands.conform("matrix", manifest, *options, status=2).stderr
