import numpy as np
import pytest

import rcfc
from rcfc.training.local import add_local_codec
from rcfc_conformance.vectors.special_models import special_models
from tests.fuzz.targets import pool


def bare(rows):
    return rcfc.Features(rows, np.zeros((len(rows), 4), np.float32), (0, 0))


@pytest.mark.parametrize("number", range(7))
def test_any_model_gets_a_codec_that_converges_on_unseen_descriptors(number):
    base = special_models(pool())[number]
    model = add_local_codec(base, [bare(pool()[100:]), bare(pool()[:0])])
    assert model.hashes["SIGN"] == base.hashes["SIGN"]
    rows = pool()[:100]
    query = rcfc.decode_query(rcfc.encode_query(rows, model, 16384), model)
    assert bytes(query.signature) == rcfc.encode(rows, model, model.point_bytes[16384])
    assert np.abs(query.features.descriptors / 1 - rows).mean() < 0.5


@pytest.mark.parametrize("rows", [np.zeros((1, 128), "u1"), np.repeat([[0], [255]], 128, axis=1)])
def test_degenerate_training_data_still_gives_lossless_queries(model, toy, rows):
    for base in (model, toy):
        trained = add_local_codec(base, [bare(rows)])
        query = rcfc.decode_query(rcfc.encode_query(pool()[:50], trained), trained)
        assert bytes(query.signature) == rcfc.encode(pool()[:50], base, base.point_bytes[4096])


def test_no_descriptors_are_refused(model):
    with pytest.raises(rcfc.InputError, match="no descriptors"):
        add_local_codec(model, [])
