"""The operations of the `query` profile, as docs/adapters-query.md lists them.

Rate control is informative, so `encode-query` states every choice and has no budget. The coded
residual can also be asked alone, which tells its faults from those of the local part.
"""

from typing import TypedDict

import rcfc
from rcfc import Model
from rcfc.toolkit import (
    FORMS,
    LOCAL,
    POINTS,
    SIGNATURE,
    Choices,
    Grid,
    Prediction,
    pack,
    write_query,
)
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.signatures import (
    DESCRIPTOR_FORMS,
    SignatureOperation,
    descriptors_of,
    signature_of,
)
from rcfc_conformance.protocol.messages import Hex, Request, StreamAnswer
from rcfc_conformance.protocol.operation import Operation


class PredictionRequest(Request):
    descriptors: Hex
    point: int


class TrustsRequest(PredictionRequest):
    mask_trust: int
    sign_trust: int


class EncodeQueryRequest(TrustsRequest):
    cells: list[int]
    form: int
    level: int
    cell: int
    width: int
    height: int
    corrections: int


class MakeCodedRequest(TrustsRequest):
    original: Hex


class ApplyCodedRequest(PredictionRequest):
    residual: Hex


class DecodeQueryRequest(Request):
    stream: Hex


class DecodeQueryAnswer(TypedDict):
    form: int
    point: int
    width: int
    height: int
    x: list[int]
    y: list[int]
    reconstructed: Hex
    predicted: Hex
    signature: Hex


class EncodeQuery(Operation[EncodeQueryRequest]):
    name = "encode-query"
    profile = "query"
    clause = "QRY-5"
    files = ("descriptors",)
    input_forms = DESCRIPTOR_FORMS
    results = byte_results = ("stream",)
    sections = (SIGNATURE, LOCAL)

    def compute(self, request: EncodeQueryRequest, model: Model | None) -> StreamAnswer:
        assert model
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


class DecodeQuery(SignatureOperation[DecodeQueryRequest]):
    name = "decode-query"
    profile = "query"
    clause = "QRY-6"
    files = ("stream",)
    results = tuple(DecodeQueryAnswer.__annotations__)
    byte_results = ("reconstructed", "predicted", "signature")
    signature_results = ("predicted", "signature")
    sections = (SIGNATURE, LOCAL)

    def compute(self, request: DecodeQueryRequest, model: Model | None) -> DecodeQueryAnswer:
        assert model
        query = rcfc.decode_query(bytes.fromhex(request["stream"]), model)
        x, y = query.features.keypoints[:, :2].T.astype(int).tolist()
        return {
            "form": query.header.form,
            "point": query.header.point,
            "width": query.header.width,
            "height": query.header.height,
            "x": x,
            "y": y,
            "reconstructed": query.features.descriptors.tobytes().hex(),
            "predicted": bytes(query.predicted).hex(),
            "signature": bytes(query.signature).hex(),
        }


class MakeCoded(Operation[MakeCodedRequest]):
    name = "make-coded"
    profile = "query"
    clause = "ARI-4"
    files = ("original", "descriptors")
    input_forms = DESCRIPTOR_FORMS
    results = byte_results = ("stream",)
    sections = (SIGNATURE, LOCAL)

    def compute(self, request: MakeCodedRequest, model: Model | None) -> StreamAnswer:
        assert model
        original = signature_of(request, request["original"]).matrix > 0
        trusts = request["mask_trust"], request["sign_trust"]
        prediction = prediction_of(descriptors_of(request), model, request["point"])
        return {"stream": prediction.write_coded(original, trusts).hex()}


class ApplyCoded(SignatureOperation[ApplyCodedRequest]):
    name = "apply-coded"
    profile = "query"
    clause = "ARI-4"
    files = ("residual", "descriptors")
    input_forms = DESCRIPTOR_FORMS
    sections = (SIGNATURE, LOCAL)

    def compute(self, request: ApplyCodedRequest, model: Model | None) -> StreamAnswer:
        assert model
        prediction = prediction_of(descriptors_of(request), model, request["point"])
        matrix, _ = prediction.read_coded(bytes.fromhex(request["residual"]))
        return {"stream": pack(matrix).hex()}


def prediction_of(descriptors: Descriptors, model: Model, point: int) -> Prediction:
    return Prediction(descriptors, model, model.tables.point_counts[point])


ENCODE_QUERY, DECODE_QUERY = EncodeQuery(), DecodeQuery()
MAKE_CODED, APPLY_CODED = MakeCoded(), ApplyCoded()
