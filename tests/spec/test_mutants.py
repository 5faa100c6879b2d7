"""The engine that makes and runs mutants. What it spares or sets aside must really be harmless."""

import ast
import time
from functools import cache

import numpy as np
import pytest

from rcfc.toolkit import MAX_DESCRIPTORS
from rcfc_conformance.profiles.signature_encoder import following
from rcfc_conformance.profiles.signature_encoder.cases import encode_case
from rcfc_conformance.profiles.signatures import spec_rows
from rcfc_conformance.specification import faults, intervals
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.blocks import clause_of
from rcfc_conformance.specification.limits import OutOfTimeError
from rcfc_conformance.specification.mutants import all_mutants
from rcfc_conformance.specification.operators import slips
from rcfc_conformance.specification.proof import Domain, Proof
from rcfc_conformance.specification.sites import all_sites
from rcfc_conformance.specification.spans import Span
from rcfc_conformance.specification.text import titles
from rcfc_conformance.specification.trial import trial_for
from rcfc_conformance.vectors.reading import load_vectors
from tests.spec.mutation import model_cases
from tests.spec.oracle import spec, tables_of

CASES = {case.id: case for case in load_vectors().cases}
DISTANCE = "the sum `distance` in `cost`"


@cache
def mutants():
    return {mutant.id: mutant for mutant in all_mutants()}


def test_ids_are_unique_and_every_mutant_has_a_clause():
    assert len(mutants()) == len(all_mutants())
    assert {mutant.clause for mutant in all_mutants()} <= set(titles())
    assert (titles()["ENC-4"], clause_of("cost")) == ("Costs", "ENC-4")
    assert f"{DISTANCE} wraps at 48 bits, signed" in {m.sentence for m in all_mutants()}


def test_a_helper_counts_under_each_clause_that_calls_it():
    shifts = (m for m in all_mutants() if "/round_shift: " in m.id)
    assert {"ENC-2", "ENC-3", "ENC-5", "LOC-4"} <= {mutant.clause for mutant in shifts}


def test_operators_comparisons_and_constants_slip():
    (definition,) = ast.parse("def f(x):\n    'Kept.'\n    return max(x + 2, -x) < x").body
    assert [slip.after for slip in slips(definition)] == [
        "max(x + 2, -x) <= x",
        "max(x + 2, -x) >= x",
        "min(x + 2, -x)",
        "x - 2",
        "x + 3",
        "x + 1",
        "max(x + 2, +x)",
    ]


@pytest.mark.parametrize(
    ("kind", "name", "operands", "result"),
    [
        (faults.VALUE, "wrap-s16", [38_782], -26_754),
        (faults.VALUE, "wrap-u8", [-1], 255),
        (faults.VALUE, "clamp-s8", [-300], -128),
        (faults.VALUE, "float32", [2**24 + 1], 2**24),
        (faults.SUM, "float64", [2**53, 1], 2**53),
        (faults.SUM, "carry-32", [2**32 - 1, 2], 1),
        (faults.STORED, "wrap-s16", [[[1], [65_535]]], [[1], [-1]]),
        (faults.SHIFT_RIGHT, "toward-zero", [-7, 1], -3),
        (faults.SHIFT_RIGHT, "count-32", [8, 33], 4),
        (faults.SHIFT_RIGHT, "up", [1, 2**40], 1),
        (faults.ROUND_SHIFT, "half-even", [10, 2], 2),
        (faults.ROUND_SHIFT, "half-even", [14, 2], 4),
        (faults.ROUND_SHIFT, "half-away", [-10, 2], -3),
        (faults.ROUND_SHIFT, "half-down", [10, 2], 2),
        (faults.DIVISION, "half-up", [5, 3], 2),
        (faults.REMAINDER, "c-remainder", [-7, 3], -1),
        (faults.ROOT, "root-nearest", [7], 3),
        (faults.MAGNITUDE, "ones-complement", [-5], 4),
        (faults.ORDER, "ties-reversed", [[0, 1, 2], lambda i: (i // 2, i)], [1, 0, 2]),
        (faults.LOOP, "tail-4", [range(6)], [0, 1, 2, 3]),
        (faults.LOOP, "stale-4", [range(6)], [0, 1, 2, 3, 4, 5, 2, 3]),
        (faults.RESULTS, "tail-4", [range(6)], [0, 1, 2, 3, 0, 0]),
        (faults.RESULTS, "stale-4", [range(6)], [0, 1, 2, 3, 0, 1]),
        (faults.TABLE, "short-zero", [[5, 6], 1], 0),
    ],
)
def test_faults_do_what_they_say(kind, name, operands, result):
    (fault,) = (fault for fault in kind.faults if fault.name == name)
    assert fault.step(*operands) == result


@pytest.mark.parametrize(("longest", "code"), [(3, [8, 0, 0, 1]), (2, [7, 0, 0, 1])])
def test_a_bounded_carry_stops_short(longest, code):
    (fault,) = (fault for fault in faults.CARRY.faults if fault.name == f"carry-{longest}")
    step, carry, written = fault.step(), 0, []
    for digit in reversed([7, 255, 255, 257]):
        carry, byte = step(digit, carry, 256)
        written.insert(0, byte)
    assert written == code


@pytest.mark.parametrize("symbol", ["+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^"])
def test_a_span_holds_every_result_of_its_operator(symbol):
    operator, rng = ast.parse(f"a {symbol} b").body[0].value.op, np.random.default_rng(1)
    apply = eval(f"lambda a, b: a {symbol} b")
    for _ in range(60):
        a, b = (Span(*sorted(rng.integers(low, 9, 2).tolist())) for low in (-9, 1))
        results = [apply(x, y) for x in range(a.low, a.high + 1) for y in range(b.low, b.high + 1)]
        assert Span(min(results), max(results)).within(intervals.operate(operator, a, b))


@pytest.mark.parametrize(
    "name", ["encode/root-k8d8/one-descriptor", "rank/k8d8/negative-and-empty"]
)
def test_a_mutant_that_is_not_triggered_answers_rightly(name):
    bench, case = Bench(), CASES[name]
    every = bench.mutants([case])
    spared = set(every) - set(bench.triggered(case, every))
    assert len(every) / 3 < len(spared) < len(every)
    assert [mutant.id for mutant in spared if bench.kills(case, mutant)] == []


def test_the_mutants_within_a_helper_are_triggered_while_its_call_is_watched():
    bench, case = Bench(), CASES["encode/root-k8d8/one-descriptor"]
    blocks = {mutant.block.label for mutant in bench.triggered(case, bench.mutants([case]))}
    assert {"project/round_shift", "preprocess/isqrt"} <= blocks


@pytest.mark.parametrize("name", ["k128d32", "raw-k32d32", "broad-k8d128", "faint-k8d8"])
def test_proved_ranges_hold_what_the_extreme_cases_reach(name):
    bench, model = Bench(), load_vectors().models[name]
    cases = [
        c for c in model_cases("signature-encoder", name) if c.name.startswith(("all", "larg"))
    ]
    analysis = Proof([cases[0].operation], Domain(model, MAX_DESCRIPTORS), bench.right).analysis
    assert not analysis.unused_lemmas or model.tables.preprocessing == "none"
    sites = [site for site in all_sites() if site.block in analysis.entered]
    for case in cases:
        for site, seen in bench.ranges(case, sites).items():
            if not seen[0].is_empty:
                assert all(map(Span.within, seen, analysis.ranges[site])), (case.id, site.id)


def test_no_case_kills_a_mutant_that_is_excused():
    cases = model_cases("signature-encoder", "root-k8d8")
    trial = trial_for(cases, Domain(cases[0].model, MAX_DESCRIPTORS))
    harmless = [mutant for mutant in trial.harmless if not mutant.is_informative]
    assert len(set(trial.harmless.values())) > 5
    for case in cases:
        acting = trial.bench.triggered(case, harmless)
        assert [mutant.id for mutant in acting if trial.bench.kills(case, mutant)] == []


@pytest.mark.parametrize(
    "name",
    [
        "preprocess/isqrt: x // root -> x * root",
        "preprocess/isqrt: root + x // root >> 1 -> root + x // root >> 0",
        "likelihood: value >> whole -> value << whole",
    ],
)
def test_a_mutant_that_runs_away_is_stopped(name):
    answer = Bench().answer(CASES["encode/k128d32/largest-values"], mutants()[name])
    assert answer["error"].startswith("RunawayError")


def test_a_deadline_is_no_wrong_answer():
    bench, case = Bench(), CASES["encode/toy/one-descriptor"]
    with pytest.raises(OutOfTimeError):
        bench.answer(case, mutants()["signs: value > 0 -> value >= 0"], time.monotonic() - 1)
    assert bench.answer(case) == case.expected


@pytest.mark.parametrize("fault", ["", "float32", "clamp-s40", "wrap-s40", "carry-32"])
def test_the_short_cut_for_long_inputs_gives_the_programs_own_sums(fault):
    model, bench = load_vectors().models["root-k8d8"], Bench()
    case = encode_case("long", "ENC-6", "", model, load_vectors().pool[:3], repeat=40)
    rows, mutant = spec_rows(case.request), mutants().get(f"{following.RUNNING_SUM} ~ {fault}")

    def both(program):
        tables = following.tables_of(program, model)
        return following.gradients(program, rows, tables), program.sum_gradients(rows, tables)

    short, plain = bench.run(case, both, mutant)
    assert short == plain
    assert (plain == spec.sum_gradients(rows, tables_of(model))) == (not fault)
