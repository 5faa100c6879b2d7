"""The cases reach the extremes of every range, as measured in the specification's own code."""

import re
from functools import cache

import numpy as np
import pytest

import rcfc
import rcfc_conformance
from rcfc.core.query.header import unpack_header
from rcfc.core.query.local import SAMPLES, Grid, local_codec
from rcfc.core.query.local_tables import local_tables
from rcfc.models import SHIPPED
from rcfc_conformance.profiles import all_operations, get_profile
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.vectors.reading import load_vectors
from tests.conformance.probes import Probed, edited, planned
from tests.spec import oracle

FULL_SIZE = [name for name in SHIPPED if name != "toy"]


def headers(cases, operation):
    valid = (case for case in cases if case.operation.name == operation and not case.is_invalid)
    streams = (case.expected.get("stream") or case.input["stream"] for case in valid)
    return [unpack_header(bytes.fromhex(stream)) for stream in streams]


@cache
def seen_by(name):
    probed = Probed(load_vectors().models[name])
    for case in planned(name, 65535):
        if case.edition == 2 and not case.fresh:
            probed.put(case)
    return probed.seen


def ends(values):
    return min(values), max(values)


def extremes_allowed(model):
    """For each row of the tables of widths: each probe's least and largest value, by the model.

    Where no simple bound gives an end, it is the largest of the usual widths that the model passes.
    """
    tables = local_tables(model)
    grades = tables.grades(tables.top_level)
    axes = np.flatnonzero(grades)
    analysis, centre = tables.analysis[axes], tables.centre
    terms = np.stack([-analysis * centre, analysis * (4087 - centre)])
    values = (tables.alphabet - 1) * tables.half_step
    reach = values[grades[axes] - 1] @ np.abs(tables.synthesis[axes])
    sums = ((centre << 13) - reach).min(), ((centre << 13) + reach).max()
    largest = terms.max(axis=0).sum(axis=1).max()
    return {
        "sample; less the centre": {"centred": (-centre.max(), 4087 - centre.min())},
        "coefficient": {"coefficient": (terms.min(axis=0).sum(axis=1).min(), largest)},
        "`half`; the dividend": {"half": ends(tables.half_step << 10), "dividend": (0, largest)},
        "`value`": {"value": (-values.max(), values.max()), "distance": (0, 2**31)},
        "`sums`": {"sum": sums},
        "sample before its clamp; the byte": {"sample": [(n + 4096) >> 13 for n in sums]},
        "`grid`; `shift`": {"grid": (0, 65535**2), "shift": (0, 31)},
        "`cell` before its test": {"cell": (0, 2**48)},
        "`width`": {"width": (256, 2**31)},
        "`unit`": {"unit": (256, 2**16)},
        "`low`; a digit": {"digit": (0, 511 if model.name in SHIPPED else 256)},
        "a magnitude; a row's sum with the floor": {
            "magnitude": (0, 2**32),
            "whole": (tables.noise_floor, 2**34),
        },
        "a doubt": {"doubt": (4, oracle.spec.quarter_log(tables.noise_floor)), "context": (0, 47)},
    }


@pytest.mark.parametrize("name", ["k128d32", "root-k8d8"])
def test_each_row_of_the_tables_of_widths_is_driven_to_what_the_model_allows(name):
    pages = (oracle.pages()[page] for page in ("query-local.md", "query-arithmetic.md"))
    tables = "".join(page.partition("## Widths")[2] for page in pages)
    rows = set(re.findall(r"^\|[^|]*\| ([^|]+) \|", tables, re.MULTILINE)) - {"value", "---"}
    allowed, seen = extremes_allowed(load_vectors().models[name]), seen_by(name)
    assert rows == set(allowed)
    if name not in SHIPPED:
        # Positions depend on no model, and the small ones leave them to the others.
        del allowed["`grid`; `shift`"], allowed["`cell` before its test"]
    short = {
        probe: (ends(seen[probe]), (low, high))
        for probes in allowed.values()
        for probe, (low, high) in probes.items()
        if min(seen[probe]) > low or max(seen[probe]) < high
    }
    assert short == {}


def test_the_coder_makes_every_transition_and_ending():
    seen = seen_by("k128d32")
    assert {2**8, 2**16, 2**24} <= seen["width"]
    for limit in (2**16, 2**24):
        assert any(0.99 * limit < width < limit for width in seen["width"])
    assert {0, 255, 256, 511} <= seen["digit"]
    assert {0, 255, 256} <= seen["last digit"]
    assert max(seen["last digit"]) > 256
    fractions = {low % 2**24 for low in seen["last low"]}
    assert 0 in fractions
    assert min(fractions - {0}) <= 2**8
    for part in ("local", "coded"):
        assert {1, 2, 3, 4, 5, 320} <= seen[part, "carried"]
    assert max(seen["coded", "held"]) > 256


def test_every_grade_has_its_edges_on_both_sides_of_zero(model):
    assert seen_by("k128d32")["edge"] >= {
        (half_step, positive, place)
        for half_step in local_tables(model).half_step.tolist()
        for positive in (False, True)
        for place in ("on", "below")
    }


def test_fresh_cases_have_every_carry_within_300_descriptors(model):
    tables = local_tables(model)
    origins = tables.analysis @ tables.centre
    probed = Probed(
        model,
        probes=(),
        to_samples=lambda row, _: tables.analysis @ SAMPLES["root"][row].astype(np.int64) - origins,
        analyse=lambda coefficients, axis, _: int(coefficients[axis]),
        reconstruct=lambda *_: None,
    )
    for case in planned("k128d32"):
        if case.name.startswith("every-carry"):
            probed.put(case)
    for part in ("local", "coded"):
        assert probed.seen[part, "carried"] >= set(range(1, 321))


def test_every_symbol_of_every_grade_is_read(model):
    tables, codec = local_tables(model), local_codec(model)
    unread = set(range(len(tables.frequency)))
    for case in planned("k128d32"):
        if case.name.startswith("symbols") and "stream" in case.input:
            data = bytes.fromhex(case.input["stream"])
            header = unpack_header(data)
            part = codec.read(data[18:], Grid(), header.level, header.descriptor_count)
            grades = tables.grades(header.level)
            unread -= set((part.symbols + tables.first_symbols[grades - 1, None])[grades > 0].flat)
    assert unread == set()


@pytest.mark.parametrize("name", FULL_SIZE)
@pytest.mark.parametrize("operation", ["encode-query", "decode-query"])
def test_a_claim_of_300_meets_the_ends_of_the_header_and_every_tail(name, operation):
    found = headers(planned(name), operation)
    assert {1, 2**15, 2**16 - 1} <= {header.local_bytes for header in found}
    counts = {header.descriptor_count for header in found}
    assert counts >= set(range(65))
    assert max(counts) == 300
    assert ends([header.cell for header in found]) == (1, 255)
    assert ends([header.level for header in found]) == (0, 3584)
    grids = [(oracle.spec.grid_of(h._asdict())[1], h.descriptor_count) for h in found]
    assert {oracle.spec.gap_shift(*grid) for grid in grids if all(grid)} == set(range(32))
    schedule = local_tables(rcfc.load_model(name)).schedule
    assert len({len(set(schedule[: header.level].tolist())) % 64 for header in found}) == 64


@pytest.mark.parametrize("name", ["k512d32", "k256d64"])
def test_a_global_part_passes_32767_bytes_where_the_model_allows_it(name):
    cases = planned(name)
    assert max(header.global_bytes for header in headers(cases, "decode-query")) >= 2**15
    written = (case.expected["stream"] for case in cases if case.operation.name == "make-coded")
    assert max(map(len, written)) >= 2 * 2**15


def test_every_trust_is_written():
    requests = [case.input for case in planned("k128d32") if case.input.get("form") == 3]
    assert {r[trust] for r in requests for trust in ("mask_trust", "sign_trust")} == set(range(128))


@pytest.mark.parametrize(("capacity", "most"), [(301, 301), (1000, 1000), (65535, 2047)])
def test_a_decoder_is_sent_as_many_descriptors_as_it_claims_and_no_more(capacity, most):
    cases = planned("k128d32", capacity)
    for operation in ("encode-query", "decode-query"):
        assert max(header.descriptor_count for header in headers(cases, operation)) == most
    assert max(case.descriptor_count for case in cases) == capacity


def test_only_a_valid_query_needs_a_capacity():
    needs = {c.name: c.descriptor_count for c in planned("k128d32", 65535) if "stream" in c.input}
    assert (needs["most-sent"], needs["count-without-data"], needs["picture"]) == (2047, 0, 0)


@pytest.mark.parametrize("name", FULL_SIZE)
def test_long_lists_of_references_have_ties(name):
    cases = [case for case in planned(name, profile="matcher") if "references" in case.input]
    for fresh, least in ((False, 2**8), (True, 2**16)):
        longest = max((c.input["references"] for c in cases if c.fresh == fresh), key=len)
        assert len(longest) > least > 20 * len(set(longest))


@pytest.mark.parametrize("profile", ["signature-decoder", "matcher", "residual", "query"])
def test_the_same_seed_gives_the_same_fresh_cases_under_ids_of_their_own(profile, toy):
    first, second = (
        list(get_profile(profile).fresh_cases("7", [toy], load_vectors().pool, 300)) for _ in "12"
    )
    assert [case.input for case in first] == [case.input for case in second]
    assert len({case.id for case in first}) == len(first)


SHORT_CARRY = (
    "        carry, byte = divmod(digit + carry, 256)\n",
    "        run = run + 1 if code and carry else 0\n"
    "        carry, byte = divmod(digit + carry * (run <= 2), 256)\n"
    "        run *= digit < 256\n",
)
SIGN_AND_MAGNITUDE = (
    "    half = half_step << 10\n",
    "    half = half_step << 10\n    coefficient -= coefficient < 0\n",
)
SIGNED_LENGTH = (
    'middle = HEADER_BYTES + header["local_bytes"]',
    'middle = HEADER_BYTES + (header["local_bytes"] ^ 32768) - 32768',
)


@pytest.mark.parametrize(
    ("edit", "operation"),
    [
        (SHORT_CARRY, "make-coded"),
        (SHORT_CARRY, "encode-query"),
        (SIGN_AND_MAGNITUDE, "encode-query"),
        (SIGNED_LENGTH, "decode-query"),
    ],
)
def test_a_fault_fails_a_claim_of_one_model_with_no_stages(model, edit, operation):
    """The faulty program answers until it is first wrong, and our quicker codec does the rest."""
    spec, wrong = edited(model, edit), []
    loaded = spec.QueryModel(bytes(model))

    def faulty(request, right):
        if operation == "decode-query":
            data = bytes.fromhex(request["stream"])
            try:
                spec.split_query(data, spec.read_header(data, loaded))
            except spec.StreamError:
                return right if "rejected" in right else {"rejected": "length"}
            return right
        rows = descriptors_of(request).tolist()
        if operation == "encode-query":
            return {"stream": spec.write_query(rows, request, loaded).hex()}
        original = spec.read_stream(bytes.fromhex(request["original"]), model.k, model.d)
        prediction = spec.Prediction(rows, loaded, request["point"])
        trusts = request["mask_trust"], request["sign_trust"]
        return {"stream": spec.write_coded(original, prediction, trusts, loaded.local).hex()}

    def adapter(request):
        if request["op"] == "hello":
            return {"profiles": ["query"], "models": ["k128d32"], "max_descriptors": 300}
        right = all_operations()[request["op"]].answer(request, model)
        if request["op"] != operation or wrong:
            return right
        if (answer := faulty(request, right)) != right:
            wrong.append(answer)
        return answer

    report = rcfc_conformance.run(adapter, diagnose=False)
    assert report.verdict == "does not conform"
    (failed,) = (case for case in report.cases if case.outcome != "pass")
    assert failed.outcome == "fail"
    assert not failed.id.startswith("fresh/")
