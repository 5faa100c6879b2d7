import json
import operator
import pickle
from dataclasses import replace

import numpy as np
import pytest

import rcfc
from rcfc.core.query.local_tables import local_tables
from rcfc.models import SHIPPED, shipped_path
from tests.spec.oracle import spec


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_models_read_as_the_spec_says(name):
    model, data = rcfc.load_model(name), shipped_path(name).read_bytes()
    assert bytes(model) == data
    assert pickle.loads(pickle.dumps(model)) == model == rcfc.load_model(shipped_path(name))
    sections = spec.read_sections(data)
    assert sections == dict(model.sections)
    assert tuple(spec.read_weights(sections["WGHT"], model.d)) == model.weights
    assert len(sections["SIGN"]) == 18 + 261 * model.d + 4 * model.k * model.d + 9 * model.k


def test_any_damage_is_refused(toy):
    data = bytes(toy)
    damaged = [data[:size] for size in range(0, len(data), 7)] + [data + b"\0"]
    damaged += [data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :] for i in range(len(data))]
    for variant in damaged:
        with pytest.raises(rcfc.InputError):
            rcfc.Model.from_bytes(variant)


@pytest.mark.parametrize(
    ("table", "value", "cause"),
    [
        ("projection_shift", 0, "shift is outside"),
        ("projection_shift", 14, "overflow"),
        ("offset", 2**20 - 2**15 - 1 - 16384, "overflow"),
        ("precision_shift", 10, "shift is outside"),
        ("precision_shift", 48, "shift is outside"),
        ("precision", 0, "is zero"),
        ("gain", 0, "is zero"),
        ("mean", 32768, "int16"),
    ],
)
def test_tables_outside_the_bounds_are_refused(toy, table, value, cause):
    with pytest.raises(rcfc.InputError, match=cause):
        replace(toy.tables, **{table: np.full_like(getattr(toy.tables, table), value)})


def test_errors_name_the_file(tmp_path):
    with pytest.raises(rcfc.InputError, match=r"k128d33: no such model file.*k128d32"):
        rcfc.load_model("k128d33")
    path = tmp_path / "huge.rcfm"
    path.write_bytes(bytes(17 << 20))
    with pytest.raises(rcfc.InputError, match=r"huge\.rcfm: larger than"):
        rcfc.load_model(path)


def test_nothing_that_is_reached_from_a_model_can_be_changed(model):
    local = local_tables(model)
    for change in (
        lambda: operator.setitem(model.hashes, "SIGN", ""),
        lambda: model.hashes.update(SIGN=""),
        lambda: model.hashes.clear(),
        lambda: operator.setitem(model.sections, "SIGN", b""),
        lambda: setattr(model, "name", "other"),
        lambda: delattr(model, "k"),
        lambda: setattr(model.tables, "k", 8),
        lambda: setattr(local, "noise_floor", 0),
    ):
        with pytest.raises((TypeError, AttributeError)):
            change()
    values = [*vars(model.tables).values(), *vars(local).values()]
    tables = [value for value in values if not isinstance(value, int | str | tuple)]
    assert len(tables) == 16
    for table in tables:
        with pytest.raises(ValueError, match="WRITEABLE"):
            table.flags.writeable = True
    assert json.loads(json.dumps(model.hashes)) == pickle.loads(pickle.dumps(model.hashes))
