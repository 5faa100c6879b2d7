"""The operations of the `query` profile, as docs/adapters-query.md lists them."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc.core.model import LOCAL, SIGNATURE, Model
from rcfc.core.query_header import FORMS
from rcfc.core.signature import pack
from rcfc.core.tables import POINTS
from rcfc_conformance.operations.operation import Message, Operation
from rcfc_conformance.operations.signature import descriptors_of, signature_of

if TYPE_CHECKING:
    from rcfc.core.query.coded import Prediction

_ECHOED = ("form", "point", "width", "height")


def encode_query(request: Message, model: Model) -> Message:
    from rcfc.core.query import Choices, Grid, write_query

    choices = Choices(
        POINTS[request["point"]],
        FORMS[request["form"]],
        request["level"],
        Grid(request["width"], request["height"], request["cell"]),
        request["cells"],
        request["corrections"],
        (request["mask_trust"], request["sign_trust"]),
    )
    return {"stream": write_query(descriptors_of(request), model, choices).hex()}


def decode_query(request: Message, model: Model) -> Message:
    query = rcfc.decode_query(bytes.fromhex(request["stream"]), model)
    x, y = query.features.keypoints[:, :2].T.astype(int).tolist()
    return {name: getattr(query.header, name) for name in _ECHOED} | {
        "x": x,
        "y": y,
        "reconstructed": query.features.descriptors.tobytes().hex(),
        "predicted": bytes(query.predicted).hex(),
        "signature": bytes(query.signature).hex(),
    }


def prediction_of(descriptors: NDArray[np.uint8], model: Model, point: int) -> "Prediction":
    from rcfc.core.query.coded import Prediction

    return Prediction(descriptors, model, model.tables.point_counts[point])


def make_coded(request: Message, model: Model) -> Message:
    original = signature_of(request, request["original"]).matrix > 0
    trusts = request["mask_trust"], request["sign_trust"]
    prediction = prediction_of(descriptors_of(request), model, request["point"])
    return {"stream": prediction.write_coded(original, trusts).hex()}


def apply_coded(request: Message, model: Model) -> Message:
    prediction = prediction_of(descriptors_of(request), model, request["point"])
    matrix, _ = prediction.read_coded(bytes.fromhex(request["residual"]))
    return {"stream": pack(matrix).hex()}


OPERATIONS = tuple(
    Operation(name, "query", compute, files, output, (SIGNATURE, LOCAL))
    for name, compute, files, output in (
        ("encode-query", encode_query, ("descriptors",), "stream"),
        ("decode-query", decode_query, ("stream",), None),
        ("make-coded", make_coded, ("original", "descriptors"), "stream"),
        ("apply-coded", apply_coded, ("residual", "descriptors"), "stream"),
    )
)
