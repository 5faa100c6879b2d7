"""The fast codec against the specification's own code."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcfc
from rcfc.core.query import Choices, Grid, coded, write_query
from rcfc.core.query.arithmetic import COST_UNIT, code_lengths, write_code
from rcfc.core.query.local_tables import local_tables
from rcfc_conformance.profiles.draws import seeded
from rcfc_conformance.profiles.query import cases
from tests.codec.core.query.toy import toy_tables
from tests.conformance.ours import answer
from tests.fuzz import targets
from tests.spec.oracle import SPEC, spec

models = st.integers(0, 2).map(lambda number: targets.models()[number])
descriptors = st.one_of(
    st.integers(0, 2399).map(lambda row: targets.pool()[row].tobytes()),
    st.binary(min_size=8, max_size=8).map(lambda start: start * 16),
)


@given(models, st.lists(descriptors, max_size=4), st.data())
def test_queries_are_those_of_the_specification(model, rows, data):
    def draw(low, high):
        return data.draw(st.integers(low, high))

    grid = Grid(draw(0, 65535), draw(0, 65535), draw(1, 255))
    request = grid._asdict() | {
        "descriptors": b"".join(rows).hex(),
        "cells": [draw(0, max(grid.cells - 1, 0)) for _ in range(draw(0, len(rows)))],
        "form": 3 - draw(0, 3),
        "point": draw(0, 5),
        "level": draw(0, local_tables(model).top_level),
        "corrections": draw(0, model.k),
        "mask_trust": draw(0, 127),
        "sign_trust": draw(0, 127),
    }
    targets.compare_with_spec("encode-query", request, model)
    reply = answer("encode-query", request, model)
    targets.compare_with_spec("decode-query", reply, model)
    packet = bytes.fromhex(reply["stream"])
    assert bytes(rcfc.decode_query(packet, model)) == packet


@given(st.integers(0, 60), st.integers(-3, 3), st.integers(0, 7))
def test_quarter_log_at_the_edge_of_each_step(exponent, nudge, mantissa):
    value = max((mantissa << exponent >> 2) + nudge, 0)
    assert coded._quarter_log(value) == spec.quarter_log(value)


@given(st.lists(st.tuples(st.sampled_from([1, 2, 255, 32768, 65279, 65535]), st.booleans())))
def test_a_code_is_the_specifications_and_no_longer_than_its_bound(decisions):
    listed = [([first, 65536 - first], int(symbol)) for first, symbol in decisions]
    intervals = np.array([(row[0] * s, row[s]) for row, s in listed], np.int64).reshape(-1, 2)
    code = write_code(intervals)
    assert code == spec.write_code(listed)
    assert len(code) <= code_lengths(intervals[:, 1]).sum() / COST_UNIT / 8 + 1
    reader = spec.CodeReader(code)
    assert [reader.symbol(row) for row, _ in listed] == [symbol for _, symbol in listed]
    reader.finish()


@pytest.mark.parametrize("name", targets.TARGETS)
def test_fuzz_targets_hold_on_their_seeds_and_on_damaged_ones(name):
    rng, outcomes = seeded(name), set()
    for selector, data in targets.seeds(name):
        damaged = bytearray(data + b"\0")
        damaged[rng.randint(len(damaged))] ^= 1 << rng.randint(8)
        for variant in (data, bytes(damaged[:-1]), data[:-1]):
            outcomes.add(targets.TARGETS[name](selector, variant))
    assert outcomes == {True, False}


def test_the_cases_show_every_error_of_the_specification(toy):
    found = {
        case.expected.get("rejected") for case in cases.cases_for(toy, seeded(), targets.pool())
    }
    stated = set()
    for page in ("query.md", "stream.md"):
        errors = (SPEC / page).read_text(encoding="utf-8").split("## Errors")[1].split("\n## ")[0]
        stated |= set(re.findall(r"`([a-z]+-[a-z-]+)`", errors))
    assert found == stated | {None}


def test_the_worked_example(toy):
    page = (SPEC / "query-example.md").read_text(encoding="utf-8")

    def numbers(label):
        return [int(n) for n in re.search(rf"^{label} +([\d ]+)$", page, re.MULTILINE)[1].split()]

    def stream(label):
        return bytes.fromhex(re.search(rf"^{label} +([\da-f ]+)$", page, re.MULTILINE)[1])

    def encode(trusts):
        return write_query(rows, toy, Choices(512, "coded", 16, Grid(32, 16, 8), [6], None, trusts))

    assert toy.sections["LOCL"] == bytes(toy_tables())
    rows = np.pad([numbers("first"), numbers("second")], ((0, 0), (0, 120)))
    listing = page.split("## The query")[1]
    packet = bytes.fromhex("".join(re.findall(r"^([\da-f]+)  ", listing, re.MULTILINE)))
    assert encode((32, 40)) == packet
    assert encode((0, 0))[18:] == bytes.fromhex("".join(re.findall(r"  = (.+)", page)))
    query = rcfc.decode_query(packet, toy)
    assert query.features.descriptors[0, :8].tolist() == numbers("reconstructed")
    assert query.features.keypoints.tolist() == [[16, 8, 0, 0]]
    assert bytes(query.signature) == stream("original")
    assert bytes(query.predicted) == stream("predicted")
    model = spec.QueryModel(bytes(toy))
    row = spec.Prediction(query.features.descriptors.tolist(), model, 0).gradients[0]
    assert f"{abs(row[0]) >> 12:,}" in page
    assert {doubt for _, doubt in spec.sign_beliefs(row, model.local)} == {13}


_WITHOUT_NUMBA = """
import json, sys, rcfc
from tests.conformance.ours import answer
requests, rows = json.load(sys.stdin)
replies = [answer(op, request, rcfc.load_model(name)) for op, request, name in requests]
print(json.dumps([replies, rcfc.encode_query(rows, rcfc.load_model(), 512).hex()]))
"""


def test_the_same_bytes_without_compilation(toy, model):
    pool = targets.pool()
    chosen = [c for c in cases.cases_for(toy, seeded(), pool) if c.descriptor_count < 10]
    chosen += [c for c in cases.cases_for(model, seeded(), pool) if c.id.endswith("/coded")]
    result = subprocess.run(
        [sys.executable, "-W", "error", "-c", _WITHOUT_NUMBA],
        input=json.dumps(
            [[(c.operation.name, c.request, c.model.name) for c in chosen], pool[:20].tolist()]
        ),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    expected = [[case.expected for case in chosen], rcfc.encode_query(pool[:20], model, 512).hex()]
    assert json.loads(result.stdout) == expected
