"""The `make-residual` and `apply-residual` operations.

Both limits of a residual are always given, and are large where the specification has none, so that
an adapter needs no notion of an absent field.
"""

import rcfc
from rcfc import Model
from rcfc_conformance.profiles.signatures import SignatureOperation, signature_of, signatures_of
from rcfc_conformance.protocol.messages import Hex, Request, StreamAnswer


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


class ApplyResidual(SignatureOperation[ApplyResidualRequest]):
    name = "apply-residual"
    profile = "residual"
    clause = "RES-3"
    files = ("residual", "predicted")

    def compute(self, request: ApplyResidualRequest, model: Model | None) -> StreamAnswer:
        predicted = signature_of(request, request["predicted"])
        corrected = rcfc.apply_residual(predicted, bytes.fromhex(request["residual"]))
        return {"stream": bytes(corrected).hex()}


MAKE_RESIDUAL, APPLY_RESIDUAL = MakeResidual(), ApplyResidual()
