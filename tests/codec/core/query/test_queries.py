"""encode_query and decode_query as their users see them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcfc
from rcfc.core.query import Choices, Grid, rate, write_query
from rcfc.core.query.header import FORMS, HEADER_BYTES, MAX_SENT, model_id, stated_model_id
from rcfc.core.query.local_tables import LocalTables, local_tables
from rcfc.core.tables import POINTS
from rcfc.geometry import verify
from rcfc.models import SHIPPED
from tests.codec.core.query.toy import toy_tables
from tests.fuzz import targets

LEAST_RATIOS = dict(zip(POINTS, (1, 1, 1.1, 2, 3, 6), strict=True))
LOSSLESS = ("auto", "full", "fixed", "coded")


@pytest.fixture(scope="module")
def photo(sample_photos):
    return rcfc.extract(sample_photos / "astronaut.png")


def round_trip(features, model, *arguments):
    return rcfc.decode_query(rcfc.encode_query(features, model, *arguments), model)


@pytest.mark.parametrize("point", POINTS)
def test_every_photo_is_lossless_within_budget_and_smaller(eval_features, model, point):
    full = sent = 0
    for name, features in eval_features.items():
        packet = rcfc.encode_query(features, model, point)
        query = rcfc.decode_query(packet, model)
        signature = rcfc.encode(features.descriptors, model, model.point_bytes[point])
        assert bytes(query.signature) == signature, name
        assert len(packet) <= point, name
        assert query.global_bytes <= len(signature), name
        full, sent = full + len(signature), sent + query.global_bytes
    assert full / sent >= LEAST_RATIOS[point]


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("form", LOSSLESS)
def test_each_lossless_form_of_each_model(photo, name, form):
    model = rcfc.load_model(name)
    for point, size in model.point_bytes.items():
        packet = rcfc.encode_query(photo, model, point, form)
        query = rcfc.decode_query(packet, model)
        assert len(packet) <= point
        assert query.point == point
        assert form in ("auto", query.form)
        assert bytes(query.signature) == rcfc.encode(photo.descriptors, model, size)
        assert query.predicted.data == rcfc.encode(query.features.descriptors, model, size)
        assert bytes(query) == packet


@given(
    st.integers(0, 2),
    st.sampled_from(["photo", "noise", "burst", "extremes"]),
    st.sampled_from([0, 1, 2, 40, 300, 2400]),
    st.one_of(st.sampled_from(POINTS), st.integers(512, 65535)),
    st.sampled_from(LOSSLESS),
)
def test_any_descriptors_stay_lossless_and_within_budget(number, kind, count, budget, form):
    model, rng = targets.models()[number], np.random.default_rng(budget)
    rows = {
        "photo": targets.pool()[:count],
        "noise": rng.integers(0, 256, (count, 128)),
        "burst": targets.pool()[[7] * count],
        "extremes": 255 * rng.integers(0, 2, (count, 1)).repeat(128, axis=1),
    }[kind]
    packet = rcfc.encode_query(rows, model, budget, form)
    query = rcfc.decode_query(packet, model)
    assert len(packet) <= budget
    assert query.point == max(point for point in POINTS if point <= budget)
    assert bytes(query.signature) == rcfc.encode(rows, model, model.point_bytes[query.point])
    assert len(query.features) <= min(count, MAX_SENT)


def test_the_default_is_the_smallest_form_and_spends_the_saving(photo, model):
    for point in POINTS:
        best, full = round_trip(photo, model, point), round_trip(photo, model, point, "full")
        assert best.global_bytes <= len(rcfc.encode_residual(best.signature, best.predicted))
        assert best.global_bytes <= full.global_bytes
        assert len(bytes(best)) >= 0.97 * point
        if point >= 2048:
            assert best.local_bytes > full.local_bytes


def test_a_right_prediction_sends_no_global_part(model):
    query = round_trip(np.empty((0, 128), np.uint8), model)
    assert (query.form, query.global_bytes, len(query.signature)) == ("skipped", 0, 0)
    assert len(bytes(query)) == HEADER_BYTES + 1


def test_rate_control_falls_back_when_no_pass_fits(photo, model, monkeypatch):
    monkeypatch.setattr(rate, "PASSES", 1)
    monkeypatch.setattr(rate._Job, "likely_global_bytes", lambda job: 0)
    for form in LOSSLESS:
        packet = rcfc.encode_query(photo, model, 1024, form)
        assert len(packet) <= 1024
        assert len(rcfc.decode_query(packet, model).features) > 50


def test_each_correction_brings_the_signature_nearer(photo, model):
    original = rcfc.decode(rcfc.encode(photo.descriptors, model, model.point_bytes[1024]))
    distances = []
    for count in range(model.k + 1):
        choices = Choices(1024, "fixed", 200, Grid(), [0] * 100, count)
        query = rcfc.decode_query(write_query(photo.descriptors, model, choices), model)
        assert query.global_bytes <= (model.k + model.d * count) // 8
        distances.append(int((query.signature.matrix ^ original.matrix).sum()))
    assert set(query.predicted.gaussians) != set(original.gaussians)
    assert distances == sorted(distances, reverse=True)
    assert distances[0] > 0 == distances[-1]


def test_lossy_forms(photo, model):
    skipped = round_trip(photo, model, 2048, "skipped")
    assert (skipped.global_bytes, skipped.signature) == (0, skipped.predicted)
    assert round_trip(photo, model, 2048, "fixed", 10).global_bytes == 16 + 10 * 4


def test_local_descriptors_improve_with_the_budget_and_verify(photo, model):
    errors = []
    for point in (4096, 8192, 16384):
        query = round_trip(photo, model, point)
        features = query.features
        assert (len(features), features.size) == (len(photo), photo.size)
        gaps = ((features.descriptors[:, None] / 1 - photo.descriptors) ** 2).sum(axis=2)
        moved = features.keypoints[:, :2] - photo.keypoints[gaps.argmin(axis=1), :2]
        assert np.quantile(np.abs(moved), 0.95) <= query.header.cell / 2
        assert verify(features, photo).inliers >= 0.9 * verify(photo, photo).inliers
        errors.append(gaps.min(axis=1).mean())
    assert errors[0] > 2 * errors[1] > 8 * errors[2]


@pytest.mark.parametrize("form", FORMS)
def test_every_truncation_and_extension_is_rejected(photo, model, form):
    packet = rcfc.encode_query(photo, model, 1024, form)
    assert stated_model_id(packet) == model_id(model)
    for wrong in [packet[:size] for size in range(len(packet))] + [packet + b"\0"]:
        assert stated_model_id(wrong) is None
        with pytest.raises(rcfc.StreamError, match=r"truncated|trailing"):
            rcfc.decode_query(wrong, model)


@pytest.mark.parametrize("corrections", [0, 10, 128, "fewer"])
def test_a_coded_residual_can_correct_only_the_worst_gaussians(photo, model, corrections):
    packet = rcfc.encode_query(photo, model, 1024, "coded", corrections)
    query = rcfc.decode_query(packet, model)
    original = rcfc.decode(rcfc.encode(photo.descriptors, model, model.point_bytes[1024]))
    fixed = rcfc.encode_residual(original, query.predicted, corrections)
    assert query.signature == rcfc.apply_residual(query.predicted, fixed)
    assert (query.form, bytes(query)) == ("coded", packet)
    assert len(packet) <= 1024


def test_fewer_corrections_make_a_residual_smaller_than_the_signature(photo, model):
    sizes = {
        corrections: rcfc.decode_query(
            rcfc.encode_query(photo, model, 512, "fixed", corrections), model
        ).global_bytes
        for corrections in (None, "fewer")
    }
    assert sizes["fewer"] == model.point_bytes[512] - 4 < model.point_bytes[512] < sizes[None]


def test_only_the_two_sections_name_the_model(photo, model):
    packet = rcfc.encode_query(photo, model)
    assert rcfc.decode_query(memoryview(packet), model.with_weights([1] * 33)).form == "coded"
    retrained = model.with_section("LOCL", bytes(replace(local_tables(model), noise_floor=1)))
    for other in (rcfc.load_model("k256d32"), retrained):
        with pytest.raises(rcfc.StreamError, match="wrong-model"):
            rcfc.decode_query(packet, other)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"budget": 511}, "512 to 65,535"),
        ({"budget": 65536}, "512 to 65,535"),
        ({"budget": 4096.0}, "whole number"),
        ({"form": "lossy"}, "one of auto"),
        ({"corrections": 3}, "belong to the forms 'fixed' and 'coded'"),
        ({"form": "fixed", "corrections": -1}, "negative"),
        ({"model": "k128d32"}, "expected a Model"),
        ({"features": np.zeros((3, 64))}, "shape"),
    ],
)
def test_mistakes_are_input_errors(photo, model, arguments, cause):
    with pytest.raises(rcfc.InputError, match=cause):
        rcfc.encode_query(**{"features": photo, "model": model} | arguments)


def test_keypoints_must_fit_the_picture(photo, model):
    for changes, cause in (
        ({"size": (100, 100)}, "outside the picture"),
        ({"size": (70_000, 600)}, "sides up to"),
        ({"keypoints": photo.keypoints * np.nan}, "outside the picture"),
        ({"keypoints": photo.keypoints[:5]}, "shape"),
    ):
        with pytest.raises(rcfc.InputError, match=cause):
            rcfc.encode_query(replace(photo, **changes), model)


def test_a_model_that_cannot_make_the_query_says_why(photo, model):
    with pytest.raises(rcfc.InputError, match="no local-descriptor codec"):
        rcfc.encode_query(photo, rcfc.Model({"SIGN": model.sections["SIGN"]}))
    greedy = model.with_section("SIGN", bytes(replace(model.tables, point_counts=(128,) * 6)))
    size = HEADER_BYTES + 1 + len(rcfc.encode(photo.descriptors, model))
    with pytest.raises(rcfc.InputError, match=f"alone takes a query of {size} bytes"):
        rcfc.encode_query(photo, greedy, 512, "full")


@pytest.mark.parametrize(
    "changes",
    [
        {"level": 25},
        {"cells": [4800]},
        {"cells": [0, 0, 0]},
        {"trusts": (0, 128)},
        {"point": 500},
        {"grid": Grid(1 << 16, 480, 8)},
    ],
)
def test_choices_out_of_range_are_refused(toy, changes):
    choices = replace(Choices(512, "coded", 8, Grid(640, 480, 8), [0]), **changes)
    with pytest.raises(rcfc.InputError):
        write_query(targets.pool()[:2], toy, choices)


@pytest.mark.parametrize(
    "changes",
    [
        {"schedule": np.array([8])},
        {"schedule": np.array([0] * 4)},
        {"half_step": np.array([512, 0, 125])},
        {"alphabet": np.array([4, 3, 32])},
        {"alphabet": np.array([3, 4, 33])},
        {"alphabet": np.array([3, 36, 0])},
        {"flip_odds": np.zeros(48, np.int64)},
        {"centre": np.full(128, 65536)},
    ],
)
def test_tables_out_of_bounds_are_refused(changes):
    with pytest.raises(rcfc.InputError, match="LOC-1"):
        replace(toy_tables(), **changes)


@given(st.integers(0, 11), st.integers(0, 255), st.integers(0, 5000))
def test_a_damaged_section_is_refused_or_is_itself(place, value, size):
    payload = bytearray(bytes(toy_tables()))
    payload[place] = value
    for data in (bytes(payload), bytes(payload[:size])):
        try:
            tables = LocalTables.from_bytes(data)
        except rcfc.InputError:
            continue
        assert bytes(tables) == data
