"""Reading wrong residuals: whether the rows are wrong, or their number, or the choice of them."""

from collections.abc import Iterator

import numpy as np

import rcfc
from rcfc import StreamError
from rcfc.toolkit import capacity
from rcfc_conformance.profiles.examining import Support, Symptom, Trait, each
from rcfc_conformance.profiles.signature_examiner import SYNTAX, SignatureExaminer, invalid_stream
from rcfc_conformance.profiles.signatures import signature_of, signatures_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result


def wrong_residual(case: Case, data: bytes) -> Symptom:
    try:
        theirs = rcfc.decode(data, *case.shape)
    except StreamError as error:
        return invalid_stream(error, "RES-2")
    original, predicted = signatures_of(case.input, "original", "predicted")
    flips = original.matrix ^ predicted.matrix
    ours = signature_of(case.input, case.expected["stream"])
    if not np.array_equal(theirs.bits, flips[theirs.gaussians]):
        support = {"RES-1": 1, "STR-2": 0.4, "STR-1": 0.3, "RES-2": 0.2}
        return Symptom("a correction is not the XOR of the two rows", support)
    if len(theirs) != len(ours):
        support = {"RES-2": 1, "ENC-9": 0.8, "RES-1": 0.4, "ENC-10": 0.2, "STR-1": 0.1}
        return Symptom("each correction is right, but their number is not", support)
    if sorted(theirs.bits.sum(axis=1)) == sorted(ours.bits.sum(axis=1)):
        text = "other rows with just as many flipped bits are corrected"
        return Symptom(text, {"RES-2": 1, "ENC-10": 0.6})
    support = {"RES-2": 1, "ENC-10": 0.2, "RES-1": 0.2}
    return Symptom("rows with fewer flipped bits are corrected", support)


class MakeResidualExaminer(SignatureExaminer):
    steps = ("RES-1", "ENC-9", "ENC-10", *SYNTAX[:2])

    def symptom(self, result: Result) -> Symptom:
        data = result.reply.bytes_of("stream") if result.reply else None
        return super().symptom(result) if data is None else wrong_residual(result.case, data)

    def traits(self, case: Case) -> Iterator[Trait]:
        yield from super().traits(case)
        budget, corrections = case.input["budget"], case.input["corrections"]
        spare = capacity(budget, *case.shape) - corrections
        yield Trait("the budget", budget, ("ENC-9",))
        yield Trait("`corrections`", corrections, ("RES-2",))
        yield Trait("the budget's capacity less `corrections`", spare, ("RES-2", "ENC-9"))


class ApplyResidualExaminer(SignatureExaminer):
    steps = ("RES-1", *SYNTAX)

    def symptom(self, result: Result) -> Symptom:
        assert result.reply
        try:
            rcfc.decode(result.reply.bytes_of("stream") or b"", *result.case.shape)
        except StreamError as error:
            return invalid_stream(error, "RES-3")
        support = {"RES-3": 1, "RES-1": 0.7, "STR-1": 0.3, "STR-2": 0.3}
        return Symptom("the result is not the XOR of prediction and residual", support)

    def rejecting(self, case: Case) -> Support:
        return each(SYNTAX, 0.7) | {"RES-3": 1}
