"""The `make-residual` and `apply-residual` operations.

Both limits of a residual are always given, and are large where the specification has none, so that
an adapter needs no notion of an absent field.
"""

import rcfc
from rcfc import Model
from rcfc_conformance.profiles.residual import bounds
from rcfc_conformance.profiles.signatures import (
    NO_LIMIT,
    SignatureOperation,
    signature_of,
    signatures_of,
    spec_matrix,
)
from rcfc_conformance.protocol.messages import Hex, Request, StreamAnswer
from rcfc_conformance.specification.analysis import Analysis
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.proof import Domain


class MakeResidualRequest(Request):
    original: Hex
    predicted: Hex
    corrections: int
    budget: int


class ApplyResidualRequest(Request):
    predicted: Hex
    residual: Hex


class MakeResidual(SignatureOperation[MakeResidualRequest]):
    name = "make-residual"
    profile = "residual"
    clause = "RES-2"
    files = ("original", "predicted")

    def compute(self, request: MakeResidualRequest, model: Model | None) -> StreamAnswer:
        original, predicted = signatures_of(request, "original", "predicted")
        data = rcfc.encode_residual(
            original, predicted, request["corrections"], budget=request["budget"]
        )
        return {"stream": data.hex()}

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_making(analysis, domain.model.k, domain.model.d)

    def follow(
        self, spec: Program, request: MakeResidualRequest, model: Model | None
    ) -> StreamAnswer:
        pair = [spec_matrix(spec, request, request[field]) for field in ("original", "predicted")]
        limits = [None if n == NO_LIMIT else n for n in (request["corrections"], request["budget"])]
        return {"stream": spec.make_residual(*pair, request["d"], *limits).hex()}


class ApplyResidual(SignatureOperation[ApplyResidualRequest]):
    name = "apply-residual"
    profile = "residual"
    clause = "RES-3"
    files = ("residual", "predicted")

    def compute(self, request: ApplyResidualRequest, model: Model | None) -> StreamAnswer:
        predicted = signature_of(request, request["predicted"])
        corrected = rcfc.apply_residual(predicted, bytes.fromhex(request["residual"]))
        return {"stream": bytes(corrected).hex()}

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore_applying(analysis, domain.model.k, domain.model.d)

    def follow(
        self, spec: Program, request: ApplyResidualRequest, model: Model | None
    ) -> StreamAnswer:
        predicted = spec_matrix(spec, request, request["predicted"])
        residual = bytes.fromhex(request["residual"])
        return {"stream": spec.apply_residual(predicted, residual, request["d"]).hex()}


MAKE_RESIDUAL, APPLY_RESIDUAL = MakeResidual(), ApplyResidual()
