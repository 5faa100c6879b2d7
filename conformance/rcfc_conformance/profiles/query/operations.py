"""The operations of the `query` profile, as docs/adapters-query.md lists them.

Rate control is informative, so `encode-query` states every choice and has no budget. The coded
residual can also be asked alone, which tells its faults from those of the local part.
"""

from abc import abstractmethod
from dataclasses import replace
from types import MappingProxyType
from typing import Any, TypedDict

import numpy as np

import rcfc
from rcfc import Model
from rcfc.toolkit import (
    DESCRIPTOR_LENGTH,
    FORMS,
    HEADER_BYTES,
    LOCAL,
    POINTS,
    SIGNATURE,
    Choices,
    Grid,
    Prediction,
    local_codec,
    pack,
    parts,
    unpack_header,
    write_query,
)
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.examining import likeliest
from rcfc_conformance.profiles.query import bounds, stages
from rcfc_conformance.profiles.query.locating import Location, locate_in_coded, locate_in_query
from rcfc_conformance.profiles.signatures import (
    DESCRIPTOR_FORMS,
    ENCODER_STEPS,
    SignatureOperation,
    descriptors_of,
    signature_of,
    spec_matrix,
    spec_rows,
)
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.findings import Finding
from rcfc_conformance.protocol.messages import Fields, Hex, Request, StreamAnswer
from rcfc_conformance.protocol.operation import Operation, RequestT
from rcfc_conformance.protocol.stages import Comparison, Values
from rcfc_conformance.protocol.terms import LEAST_CAPACITY
from rcfc_conformance.specification.analysis import Analysis
from rcfc_conformance.specification.program import Program, model_file
from rcfc_conformance.specification.proof import Domain

_SLOW_STEPS = (*ENCODER_STEPS, "write_local", "read_local", "to_samples")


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


class QueryOperation(Operation[RequestT]):
    profile = "query"
    sections = (SIGNATURE, LOCAL)
    remembered = _SLOW_STEPS
    stage_gaussians = stages.GAUSSIANS

    def stage_size(self, case: Case) -> int:
        k, d = case.shape
        count = max(case.descriptor_count, len(case.expected.get("x", ())))
        return 5 * (count * DESCRIPTOR_LENGTH + k * d) if count <= LEAST_CAPACITY else 0

    def stage_clause(self, case: Case, stage: Comparison) -> str:
        assert case.model
        clause = super().stage_clause(case, stage)
        if not stage.name.endswith("_decisions"):
            return clause
        values = self.stage_values(case.request, case.model)
        return stages.clause_of_decision(stage, values, case.model) or clause


class Writing(QueryOperation[RequestT]):
    """An operation whose result holds arithmetic codes."""

    results = byte_results = ("stream",)

    @abstractmethod
    def locate(self, case: Case, got: bytes) -> Location: ...

    def locate_bytes(self, case: Case, field: str, got: bytes) -> Finding:
        finding, (place, symptom) = super().locate_bytes(case, field, got), self.locate(case, got)
        return replace(finding, clause=likeliest(symptom.support), text=f"{finding.text}: {place}")


class EncodeQuery(Writing[EncodeQueryRequest]):
    name = "encode-query"
    clause = "QRY-5"
    stages = stages.WRITING_QUERY
    files = ("descriptors",)
    input_forms = DESCRIPTOR_FORMS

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

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_encoding(analysis, domain)

    def follow(
        self, spec: Program, request: EncodeQueryRequest, model: Model | None
    ) -> StreamAnswer:
        choices = {name: value for name, value in request.items() if name != "descriptors"}
        query = spec.write_query(spec_rows(request), choices, spec_model(spec, model))
        return {"stream": query.hex()}

    def stage_values(self, request: Fields, model: Model | None) -> dict[str, Values]:
        assert model
        values = _query_stages(bytes.fromhex(self.answer(request, model)["stream"]), model)
        values["order"] = order = np.argsort(np.array(request["cells"], np.int64), kind="stable")
        coefficients = local_codec(model).analyse(descriptors_of(request)[order])
        values["coefficients"] = coefficients[np.flatnonzero(values["grades"])].astype(np.int64)
        return stages.only(values, self.stages)

    def locate(self, case: Case, got: bytes) -> Location:
        assert case.model
        return locate_in_query(
            case.request, case.model, bytes.fromhex(case.expected["stream"]), got
        )


class DecodeQuery(QueryOperation[DecodeQueryRequest], SignatureOperation[DecodeQueryRequest]):
    name = "decode-query"
    clause = "QRY-6"
    stages = stages.READING_QUERY
    files = ("stream",)
    results = tuple(DecodeQueryAnswer.__annotations__)
    byte_results = ("reconstructed", "predicted", "signature")
    signature_results = ("predicted", "signature")
    result_clauses = MappingProxyType(
        dict.fromkeys(("form", "point", "width", "height"), "QRY-1")
        | {"x": "LOC-5", "y": "LOC-5", "reconstructed": "LOC-4", "predicted": "QRY-4"}
    )

    def descriptor_count(self, case: Case) -> int:
        """A limited decoder is spared the larger valid queries. It must reject any invalid one."""
        count = unpack_header(
            bytes.fromhex(case.input["stream"][: 2 * HEADER_BYTES])
        ).descriptor_count
        return count if count > LEAST_CAPACITY and not case.is_invalid else 0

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

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_decoding(analysis, domain)

    def follow(
        self, spec: Program, request: DecodeQueryRequest, model: Model | None
    ) -> DecodeQueryAnswer:
        parts = spec.read_query(bytes.fromhex(request["stream"]), spec_model(spec, model))
        header, positions, rows, predicted, signature = parts
        return {
            "form": header["form"],
            "point": header["point"],
            "width": header["width"],
            "height": header["height"],
            "x": [x for x, _ in positions],
            "y": [y for _, y in positions],
            "reconstructed": b"".join(map(bytes, rows)).hex(),
            "predicted": predicted.hex(),
            "signature": signature.hex(),
        }

    def stage_values(self, request: Fields, model: Model | None) -> dict[str, Values]:
        assert model
        return stages.only(_query_stages(bytes.fromhex(request["stream"]), model), self.stages)

    def locate_bytes(self, case: Case, field: str, got: bytes) -> Finding:
        finding = super().locate_bytes(case, field, got)
        t, m = divmod((finding.bit_offset or 0) // 8, DESCRIPTOR_LENGTH)
        place = f"; the first is component {m} of descriptor {t}" * (field == "reconstructed")
        return replace(finding, text=finding.text + place)


class MakeCoded(Writing[MakeCodedRequest]):
    name = "make-coded"
    clause = "ARI-4"
    stages = stages.WRITING_CODED
    files = ("original", "descriptors")
    input_forms = DESCRIPTOR_FORMS

    def compute(self, request: MakeCodedRequest, model: Model | None) -> StreamAnswer:
        assert model
        original = signature_of(request, request["original"]).matrix > 0
        trusts = request["mask_trust"], request["sign_trust"]
        prediction = prediction_of(descriptors_of(request), model, request["point"])
        return {"stream": prediction.write_coded(original, trusts).hex()}

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_coded(analysis, domain, writing=True)

    def follow(self, spec: Program, request: MakeCodedRequest, model: Model | None) -> StreamAnswer:
        loaded = spec_model(spec, model)
        prediction = spec.Prediction(spec_rows(request), loaded, request["point"])
        original = spec_matrix(spec, request, request["original"])
        trusts = request["mask_trust"], request["sign_trust"]
        return {"stream": spec.write_coded(original, prediction, trusts, loaded.local).hex()}

    def stage_values(self, request: Fields, model: Model | None) -> dict[str, Values]:
        assert model
        prediction = prediction_of(descriptors_of(request), model, request["point"])
        return _coded_stages(
            prediction, bytes.fromhex(self.answer(request, model)["stream"]), model
        )

    def locate(self, case: Case, got: bytes) -> Location:
        return locate_in_coded(self.prediction(case), bytes.fromhex(case.expected["stream"]), got)

    def prediction(self, case: Case) -> Prediction:
        assert case.model
        return prediction_of(descriptors_of(case.request), case.model, case.input["point"])


class ApplyCoded(QueryOperation[ApplyCodedRequest], SignatureOperation[ApplyCodedRequest]):
    name = "apply-coded"
    clause = "ARI-4"
    stages = stages.READING_CODED
    files = ("residual", "descriptors")
    input_forms = DESCRIPTOR_FORMS

    def compute(self, request: ApplyCodedRequest, model: Model | None) -> StreamAnswer:
        assert model
        prediction = prediction_of(descriptors_of(request), model, request["point"])
        matrix, _ = prediction.read_coded(bytes.fromhex(request["residual"]))
        return {"stream": pack(matrix).hex()}

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_coded(analysis, domain, writing=False)

    def follow(
        self, spec: Program, request: ApplyCodedRequest, model: Model | None
    ) -> StreamAnswer:
        loaded = spec_model(spec, model)
        prediction = spec.Prediction(spec_rows(request), loaded, request["point"])
        matrix = spec.read_coded(bytes.fromhex(request["residual"]), prediction, loaded.local)
        return {"stream": spec.write_stream(matrix).hex()}

    def stage_values(self, request: Fields, model: Model | None) -> dict[str, Values]:
        assert model
        prediction = prediction_of(descriptors_of(request), model, request["point"])
        return _coded_stages(prediction, bytes.fromhex(request["residual"]), model)


def _query_stages(data: bytes, model: Model) -> dict[str, Values]:
    """The stages that a valid query holds, whichever way it is going."""
    header = rcfc.decode_query(data, model).header
    local_part, global_part = parts(header)
    grid = Grid(header.width, header.height, header.cell)
    part = local_codec(model).read(data[local_part], grid, header.level, header.descriptor_count)
    values = stages.of_local_part(part, model)
    prediction = prediction_of(values["reconstructed"], model, header.point)
    if FORMS[header.form] == "coded":
        return values | _coded_stages(prediction, data[global_part], model)
    return values | stages.of_prediction(prediction, model)


def _coded_stages(prediction: Prediction, data: bytes, model: Model) -> dict[str, Values]:
    decisions = prediction.intervals(*prediction.read_coded(data))
    return stages.of_prediction(prediction, model) | {"coded_decisions": decisions}


def spec_model(spec: Program, model: Model | None) -> Any:
    assert model
    return spec.load("QueryModel", model_file(model))


def prediction_of(descriptors: Descriptors, model: Model, point: int) -> Prediction:
    return Prediction(descriptors, model, model.tables.point_counts[point])


ENCODE_QUERY, DECODE_QUERY = EncodeQuery(), DecodeQuery()
MAKE_CODED, APPLY_CODED = MakeCoded(), ApplyCoded()
