"""Reading a decoder's failures. Its findings already tell the mask from the words."""

from rcfc_conformance.profiles.examining import Support
from rcfc_conformance.profiles.signature_examiner import SYNTAX, SignatureExaminer
from rcfc_conformance.protocol.case import Case


class DecodeExaminer(SignatureExaminer):
    steps = SYNTAX

    def rejecting(self, case: Case) -> Support:
        return {"STR-3": 1, "STR-4": 1, "STR-1": 0.7, "STR-2": 0.3}
