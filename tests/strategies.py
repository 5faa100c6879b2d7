"""Hypothesis strategies for signatures, descriptors and whole models."""

import numpy as np
from hypothesis import strategies as st

from rcfc.core.model import Model
from rcfc.core.signature import Signature
from rcfc.core.tables import PROJECTED_LIMIT, SignatureTables

shapes = st.sampled_from([(8, 8), (16, 8), (8, 24), (24, 16), (128, 32)])
generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def signatures(draw, shape):
    k, d = shape
    rng = draw(generators)
    ones, present = draw(st.sampled_from([0.1, 0.5, 1])), draw(st.sampled_from([0, 0.3, 0.8, 1]))
    return Signature.from_matrix((rng.random((k, d)) < ones) & (rng.random((k, 1)) < present))


signature_pairs = shapes.flatmap(lambda shape: st.tuples(signatures(shape), signatures(shape)))


@st.composite
def descriptor_sets(draw, most=6):
    rng = draw(generators)
    makers = {
        "zeros": lambda: np.zeros(128),
        "full": lambda: np.full(128, 255),
        "spike": lambda: np.eye(128)[rng.integers(128)] * rng.integers(1, 256),
        "extremes": lambda: rng.integers(0, 2, 128) * 255,
        "uniform": lambda: rng.integers(0, 256, 128),
        "sift": lambda: rng.exponential(28, 128).clip(0, 255),
    }
    kinds = draw(st.lists(st.sampled_from(list(makers)), max_size=most))
    return np.array([makers[kind]() for kind in kinds], np.uint8).reshape(-1, 128)


@st.composite
def models(draw):
    """Any valid tables, up to the bounds of MOD-3, whether or not they are a sensible GMM."""
    k, d = draw(st.sampled_from([(8, 8), (16, 8), (8, 24), (8, 128)]))
    rng = draw(generators)
    projection = rng.integers(-32768, 32768, (d, 128))
    if draw(st.booleans()):
        projection = np.abs(projection).clip(max=32767)
    sums = np.maximum(projection.clip(min=0).sum(1), -projection.clip(max=0).sum(1))
    shifts = np.array([(int(s) << 20).bit_length() - 19 for s in sums])
    shifts += draw(st.integers(0, 8))
    room = PROJECTED_LIMIT - 2 - (sums << 20 >> shifts)
    spread = draw(st.sampled_from([1, 100, 32767]))
    tables = SignatureTables(
        k,
        d,
        draw(st.sampled_from(["none", "root"])),
        (1,) * 6,
        1,
        projection=projection,
        projection_shift=shifts,
        offset=room * draw(st.sampled_from([-1, 0, 1])),
        mean=rng.integers(-spread - 1, spread + 1, (k, d)),
        precision=rng.integers(draw(st.sampled_from([1, 65534])), 65536, (k, d)),
        precision_shift=np.full(k, draw(st.integers(11, 47))),
        penalty=rng.integers(0, draw(st.sampled_from([1, 2**19, 2**32])), k),
        gain=rng.integers(draw(st.sampled_from([1, 2**32 - 1])), 2**32, k),
    )
    return Model({"SIGN": bytes(tables)})
