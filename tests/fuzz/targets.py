"""What the fuzzer checks of each decoder. A target takes any bytes, and returns if they were valid.

A decoder must raise StreamError or give something that encodes to the same bytes, and it must agree
with the specification. The first byte of the input picks the model and the prediction.
"""

from functools import cache

import numpy as np

import rcfc
from rcfc.core.query.header import HEADER_BYTES, VERSION, model_id, unpack_header
from rcfc.core.signature import pack
from rcfc_conformance.generation import golden_photos
from rcfc_conformance.profiles import all_operations
from rcfc_conformance.profiles.draws import draw_descriptors, draw_signature, seeded
from rcfc_conformance.profiles.query import cases
from rcfc_conformance.profiles.query.invalid import edited
from rcfc_conformance.profiles.query.operations import prediction_of
from rcfc_conformance.specification.program import Program
from rcfc_conformance.vectors.special_models import with_extreme_codec
from tests.conformance.ours import answer
from tests.spec.oracle import spec

# Beyond this many descriptors, or with a real model, the specification is too slow to ask.
ORACLE_DESCRIPTORS = 12
PROGRAM = Program()
SHAPES = ((8, 8), (16, 24), (24, 16), (128, 32))


@cache
def models():
    toy = rcfc.load_model("toy")
    return toy, with_extreme_codec(toy), rcfc.load_model("k128d32")


@cache
def pool():
    return np.vstack(list(golden_photos().values()))


def compare_with_spec(op, request, model):
    ours = answer(op, request, model)
    ours.pop("clause", None)
    try:
        theirs = all_operations()[op].follow(PROGRAM, request, model)
    except PROGRAM.StreamError as error:
        theirs = dict(zip(("rejected", "bit_offset"), error.args, strict=True))
    assert ours == theirs


@cache
def _predicted(selector):
    return draw_signature(seeded(selector), *SHAPES[selector % len(SHAPES)])


def fixed_residual(selector, data):
    predicted = _predicted(selector)
    try:
        expected = spec.apply_residual(predicted.matrix.tolist(), data, predicted.d)
    except spec.StreamError as error:
        expected = error.args
    try:
        signature = rcfc.apply_residual(predicted, data)
    except rcfc.StreamError as error:
        found = error.code, error.bit_offset
    else:
        found = bytes(signature)
        assert rcfc.encode_residual(signature, predicted) == data
    assert found == expected
    return isinstance(found, bytes)


@cache
def _prediction(selector):
    model, point = models()[selector % 3], selector // 3 % 6
    rows = draw_descriptors(seeded(selector), pool(), selector // 64)
    request = {"descriptors": rows.tobytes().hex(), "point": point}
    return model, prediction_of(rows, model, point), request


def coded_residual(selector, data):
    model, prediction, request = _prediction(selector)
    if model.k == 8:
        compare_with_spec("apply-coded", request | {"residual": data.hex()}, model)
    try:
        matrix, trusts = prediction.read_coded(data)
    except rcfc.StreamError:
        return False
    assert prediction.write_coded(matrix, trusts) == data
    assert (rcfc.decode(pack(matrix), model.k, model.d).matrix == matrix).all()
    return True


def container(selector, data):
    model, header = models()[selector % 3], unpack_header(data)
    if selector >= 64 and len(data) >= HEADER_BYTES:
        # Mend what a mutation would hardly ever get right, so that the parts are reached.
        middle = HEADER_BYTES + header.local_bytes
        parts = data[HEADER_BYTES:middle], data[middle:]
        data = edited(data, *parts, version=VERSION, model_id=model_id(model))
    if model.k == 8 and header.descriptor_count <= ORACLE_DESCRIPTORS:
        compare_with_spec("decode-query", {"stream": data.hex()}, model)
    try:
        query = rcfc.decode_query(data, model)
    except rcfc.StreamError:
        return False
    assert bytes(query) == data
    assert query.features.descriptors.shape == (header.descriptor_count, 128)
    assert (query.features.keypoints[:, :2] < np.maximum(query.features.size, 1)).all()
    return True


TARGETS = {"fixed": fixed_residual, "coded": coded_residual, "container": container}


def seeds(name):
    """Pairs of a selector and bytes to start from."""
    if name == "container":
        for number, model in enumerate(models()):
            for case in cases.cases_for(model, seeded(name), pool()):
                if case.operation.name == "decode-query":
                    data = bytes.fromhex(case.input["stream"])
                    yield from ((number, data), (number + 66, data))
        return
    for selector in range(0, 256, 5):
        rng = seeded(name, selector)
        if name == "fixed":
            yield selector, bytes(draw_signature(rng, *SHAPES[selector % len(SHAPES)]))
        else:
            model, prediction, _ = _prediction(selector)
            yield selector, prediction.write_coded(draw_signature(rng, model.k, model.d).matrix > 0)
