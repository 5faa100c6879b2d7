"""The `decode` operation.

Words are answered as strings of 0 and 1, so that a decoder with the wrong bit order cannot hide it
by writing the words back in the same wrong order.
"""

from types import MappingProxyType
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from rcfc import Model, Signature
from rcfc_conformance.profiles.signature_decoder import bounds
from rcfc_conformance.profiles.signatures import signature_of, spec_matrix
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.comparing import value_difference
from rcfc_conformance.protocol.findings import Finding
from rcfc_conformance.protocol.messages import Hex, Reply, Request
from rcfc_conformance.protocol.operation import Operation
from rcfc_conformance.specification.analysis import Analysis
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.proof import Domain


class DecodeRequest(Request):
    stream: Hex


class DecodeAnswer(TypedDict):
    gaussians: list[int]
    words: list[str]


class Decode(Operation[DecodeRequest]):
    name = "decode"
    profile = "signature-decoder"
    clause = "STR-2"
    files = ("stream",)
    results = ("gaussians", "words")
    result_clauses = MappingProxyType({"gaussians": "STR-1"})

    def compute(self, request: DecodeRequest, model: Model | None) -> DecodeAnswer:
        return describe(signature_of(request, request["stream"]))

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        bounds.explore(analysis, domain.model.k, domain.model.d)

    def follow(self, spec: Program, request: DecodeRequest, model: Model | None) -> DecodeAnswer:
        matrix = spec_matrix(spec, request, request["stream"])
        words = {i: "".join(map(str, row)) for i, row in enumerate(matrix) if any(row)}
        return {"gaussians": list(words), "words": list(words.values())}

    def locate_value(self, case: Case, field: str, got: object) -> Finding:
        text, place = value_difference(case.expected[field], got)
        gaussian = None if place is None else case.expected["gaussians"][place]
        return Finding(field, self.result_clause(case, field), text, gaussian=gaussian)

    def bit_matrix(self, case: Case, reply: Reply) -> NDArray[np.uint8] | None:
        matrix, fields = np.zeros(case.shape, np.uint8), reply.fields
        gaussians, words = fields.get("gaussians"), fields.get("words")
        if not (isinstance(gaussians, list) and isinstance(words, list)):
            return None
        try:
            for gaussian, word in zip(gaussians, words, strict=True):
                matrix[gaussian] = [digit == "1" for digit in word]
        except (LookupError, TypeError, ValueError):
            return None
        return matrix


def describe(signature: Signature) -> DecodeAnswer:
    digits = (signature.bits + ord("0")).tobytes().decode()
    words = [digits[start : start + signature.d] for start in range(0, len(digits), signature.d)]
    return {"gaussians": signature.gaussians.tolist(), "words": words}


DECODE = Decode()
