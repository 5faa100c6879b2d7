"""The `encode` operation, and `judge`, whose vectors bind a judge of edition 1 of the levels."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypedDict
from weakref import WeakKeyDictionary

import rcfc
from rcfc import InputError, Model
from rcfc.toolkit import DESCRIPTOR_LENGTH, SIGNATURE
from rcfc_conformance.profiles.signature_encoder import bounds, first_edition, following, stages
from rcfc_conformance.profiles.signature_encoder.levels import Assessment, Reference
from rcfc_conformance.profiles.signatures import (
    DESCRIPTOR_FORMS,
    ENCODER_STEPS,
    SignatureOperation,
    descriptors_of,
)
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.findings import Finding
from rcfc_conformance.protocol.messages import Fields, Hex, Reply, Request, StreamAnswer
from rcfc_conformance.protocol.operation import Operation
from rcfc_conformance.protocol.stages import Values
from rcfc_conformance.protocol.terms import LEAST_CAPACITY, RUNS, Level
from rcfc_conformance.specification.program import Program

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis
    from rcfc_conformance.specification.proof import Domain

_references: WeakKeyDictionary[Case, Reference] = WeakKeyDictionary()


class EncodeRequest(Request):
    descriptors: Hex
    budget: int


class JudgeRequest(EncodeRequest):
    stream: Hex


class JudgeAnswer(TypedDict):
    level: Level


class Encode(SignatureOperation[EncodeRequest]):
    name = "encode"
    profile = "signature-encoder"
    clause = "ENC-10"
    files = ("descriptors",)
    sections = (SIGNATURE,)
    stages, stage_gaussians = stages.CLAUSES, stages.GAUSSIANS
    has_levels = True
    input_forms = DESCRIPTOR_FORMS
    remembered = ENCODER_STEPS

    def compute(self, request: EncodeRequest, model: Model | None) -> StreamAnswer:
        assert model
        return {"stream": rcfc.encode(descriptors_of(request), model, request["budget"]).hex()}

    def stage_values(self, request: Fields, model: Model | None) -> dict[str, Values]:
        assert model
        return stages.compute(descriptors_of(request), model)

    def stage_size(self, case: Case) -> int:
        (k, d), count = case.shape, case.descriptor_count
        size = count * (DESCRIPTOR_LENGTH + d + 2 * k) + k * d
        return size if 0 < count <= LEAST_CAPACITY else 0

    def expand(self, stored: Fields) -> Fields:
        if RUNS not in stored:
            return stored
        rows = descriptors_of(stored).repeat(stored[RUNS], axis=0)
        request = {name: value for name, value in stored.items() if name != RUNS}
        return request | {"descriptors": rows.tobytes().hex()}

    def descriptor_count(self, case: Case) -> int:
        return sum(case.input[RUNS]) if RUNS in case.input else super().descriptor_count(case)

    def follow(self, spec: Program, request: EncodeRequest, model: Model | None) -> StreamAnswer:
        return {"stream": following.stream(spec, request, model).hex()}

    def explore(self, analysis: "Analysis", domain: "Domain") -> None:
        bounds.explore(analysis, domain)

    def assess(self, case: Case, reply: Reply, level: Level) -> Iterator[Finding]:
        data = reply.bytes_of("stream")
        if data is None or data.hex() == case.expected["stream"]:
            yield from super().assess(case, reply, level)
            return
        reference = reference_of(case)
        if reference.stream.hex() != case.expected["stream"]:
            raise InputError(f"our own codec fails {case.id}, so this installation cannot judge")
        yield from reference.assess(data).findings

    def regrade_for_edition_1(
        self, case: Case, reply: Reply, findings: Iterable[Finding]
    ) -> Iterable[Finding]:
        return first_edition.regrade(reference_of(case), reply.bytes_of("stream") or b"", findings)

    def stored_stages(self, case: Case) -> Fields:
        return {} if RUNS in case.input else stages.stored(case)


class Judge(Operation[JudgeRequest]):
    name = "judge"
    profile = ""
    clause = "LVL-1"
    files = ("stream", "descriptors")
    results = ("level",)
    sections = (SIGNATURE,)

    def compute(self, request: JudgeRequest, model: Model | None) -> JudgeAnswer:
        assert model
        reference = Reference(descriptors_of(request), model, request["budget"])
        data = bytes.fromhex(request["stream"])
        findings = first_edition.regrade(reference, data, reference.assess(data).findings)
        return {"level": Assessment(tuple(findings)).level}


def reference_of(case: Case) -> Reference:
    """The same object each time, so that a case's margins are computed once."""
    if case not in _references:
        assert case.model
        rows = descriptors_of(case.request)
        _references[case] = Reference(rows, case.model, case.input["budget"])
    return _references[case]


ENCODE, JUDGE = Encode(), Judge()
