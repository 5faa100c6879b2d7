"""The operations on signatures, as docs/adapters.md lists them."""

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.model import SIGNATURE, WEIGHTS, Model
from rcfc.core.signature import Signature
from rcfc_conformance.operations.operation import Message, Operation

STAGES = {
    "preprocessed": "ENC-2",
    "projected": "ENC-3",
    "posteriors": "ENC-5",
    "gradients": "ENC-6",
    "keys": "ENC-8",
}


def descriptors_of(request: Message) -> NDArray[np.uint8]:
    data = bytes.fromhex(request["descriptors"])
    return np.frombuffer(data, np.uint8).reshape(-1, DESCRIPTOR_LENGTH)


def signature_of(request: Message, text: str) -> Signature:
    return rcfc.decode(bytes.fromhex(text), request["k"], request["d"])


def describe(signature: Signature) -> Message:
    """A decoder's answer. Words are strings of 0 and 1, so that bit order cannot hide."""
    digits = (signature.bits + ord("0")).tobytes().decode()
    words = [digits[start : start + signature.d] for start in range(0, len(digits), signature.d)]
    return {"gaussians": signature.gaussians.tolist(), "words": words}


def encode(request: Message, model: Model) -> Message:
    if not request.get("stages"):
        return {"stream": rcfc.encode(descriptors_of(request), model, request["budget"]).hex()}
    trace = rcfc.trace(descriptors_of(request), model, request["budget"])
    stages = {name: getattr(trace, name).tolist() for name in STAGES}
    return {"stream": trace.stream.hex(), "stages": stages}


def decode(request: Message) -> Message:
    return describe(signature_of(request, request["stream"]))


def score(request: Message, model: Model | None = None) -> Message:
    query, reference = (signature_of(request, request[side]) for side in ("query", "reference"))
    result = rcfc.score(query, reference, model.weights if model else None)
    return {
        "numerator": result.numerator,
        "query_count": result.query_count,
        "reference_count": result.reference_count,
    }


def rank(request: Message) -> Message:
    query = signature_of(request, request["query"])
    scores = [rcfc.score(query, signature_of(request, text)) for text in request["references"]]
    return {"order": sorted(range(len(scores)), key=scores.__getitem__, reverse=True)}


def make_residual(request: Message) -> Message:
    original, predicted = (signature_of(request, request[s]) for s in ("original", "predicted"))
    data = rcfc.encode_residual(
        original, predicted, request["corrections"], budget=request["budget"]
    )
    return {"stream": data.hex()}


def apply_residual(request: Message) -> Message:
    predicted = signature_of(request, request["predicted"])
    corrected = rcfc.apply_residual(predicted, bytes.fromhex(request["residual"]))
    return {"stream": bytes(corrected).hex()}


def judge(request: Message, model: Model) -> Message:
    """The level of a stream. These vectors bind judges, so they are in no profile."""
    from rcfc_conformance.levels import Reference

    reference = Reference(descriptors_of(request), model, request["budget"])
    return {"level": reference.assess(bytes.fromhex(request["stream"])).level}


OPERATIONS = (
    Operation("encode", "signature-encoder", encode, ("descriptors",), "stream", (SIGNATURE,)),
    Operation("decode", "signature-decoder", decode, ("stream",)),
    Operation("score", "matcher", score, ("query", "reference")),
    Operation("rank", "matcher", rank, ("query",)),
    Operation("make-residual", "residual", make_residual, ("original", "predicted"), "stream"),
    Operation("apply-residual", "residual", apply_residual, ("residual", "predicted"), "stream"),
    Operation(
        "weighted-score", "weighted-matcher", score, ("query", "reference"), None, (WEIGHTS,)
    ),
    Operation("judge", "", judge, ("stream", "descriptors"), None, (SIGNATURE,)),
)
