"""What the examiners of operations on signature streams share: their traits, and smaller ones."""

from collections.abc import Iterator

import numpy as np

from rcfc import StreamError
from rcfc.toolkit import pack
from rcfc_conformance.profiles.examining import Examiner, Symptom, Trait, shorter
from rcfc_conformance.profiles.signatures import signature_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields

SYNTAX = ("STR-1", "STR-2", "STR-3", "STR-4")


class SignatureExaminer(Examiner):
    """For an operation whose files are all signature streams."""

    steps: tuple[str, ...] = SYNTAX[:2]
    stateful: tuple[str, ...] = SYNTAX[:2]

    def traits(self, case: Case) -> Iterator[Trait]:
        yield from super().traits(case)
        for field in self.operation.files:
            signature = signature_of(case.input, case.input[field])
            zeros = int((np.packbits(signature.bits) == 0).sum())
            yield Trait(f"the number of Gaussians in `{field}`", len(signature))
            yield Trait(f"the number of zero bytes in the words of `{field}`", zeros, ("STR-4",))

    def simpler(self, case: Case) -> Iterator[Fields]:
        return fewer_gaussians(case.input, self.operation.files)


def fewer_gaussians(request: Fields, fields: tuple[str, ...]) -> Iterator[Fields]:
    """The request with the same Gaussians left out of each of these streams."""
    matrices = {field: signature_of(request, request[field]).matrix for field in fields}
    present = np.flatnonzero(np.any(list(matrices.values()), axis=(0, 2)))
    for kept in shorter(len(present)):
        rows = np.isin(np.arange(request["k"]), present[list(kept)])[:, None]
        yield {**request, **{field: pack(rows * matrices[field]).hex() for field in fields}}


OVER_BUDGET = Symptom("the stream is over its budget", {"ENC-9": 1, "ENC-10": 0.25})


def invalid_stream(error: StreamError, chooser: str) -> Symptom:
    """`chooser` is the clause that decides which Gaussians the stream holds."""
    if error.code == "zero-word":
        support = {chooser: 1, "STR-4": 0.6, "STR-1": 0.4, "STR-2": 0.3}
        return Symptom("the stream holds a word of zeros", support)
    support = {"STR-1": 1, "STR-2": 0.7, "STR-3": 0.5, chooser: 0.2}
    return Symptom("the length of the stream does not fit its mask", support)
