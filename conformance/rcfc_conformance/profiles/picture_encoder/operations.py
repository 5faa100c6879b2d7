"""The operations `extract`, from a picture to its features, and `encode-picture`, on to a stream.

Features show every bit that the extractor computes. A stream shows far less, but it is all that a
finished product may be able to give.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypedDict

import rcfc
from rcfc import Model, StreamError
from rcfc.toolkit import DESCRIPTOR_LENGTH, SIGNATURE, counted, trace_picture
from rcfc_conformance.profiles.picture_encoder import bounds, following, stages
from rcfc_conformance.profiles.picture_encoder.samples import (
    PICTURE_FORMS,
    Picture,
    picture_fields,
    samples_of,
    without_tile,
)
from rcfc_conformance.profiles.signatures import ENCODER_STEPS, SignatureOperation
from rcfc_conformance.protocol.case import NO_SHAPE, Case, make_case
from rcfc_conformance.protocol.comparing import value_difference
from rcfc_conformance.protocol.findings import Finding, check_budget, syntax_finding
from rcfc_conformance.protocol.messages import Fields, Hex, Reply, Request, StreamAnswer
from rcfc_conformance.protocol.operation import Operation, RequestT
from rcfc_conformance.protocol.stages import Comparison, Values
from rcfc_conformance.protocol.terms import INTEROPERABLE, Level
from rcfc_conformance.specification.program import Program

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis
    from rcfc_conformance.specification.proof import Domain

# A vector file shows the stages of a picture this small. Elsewhere their hashes must do.
_PIXELS_SHOWN = 200


class PictureRequest(Request):
    width: int
    height: int
    channels: int
    samples: Hex


class EncodePictureRequest(PictureRequest):
    budget: int


class FeaturesAnswer(TypedDict):
    width: int
    height: int
    keypoints: list[list[int]]
    descriptors: Hex


class PictureOperation(Operation[RequestT]):
    profile = "picture-encoder"
    files = ("samples",)
    input_forms = PICTURE_FORMS
    exported_forms = ("png",)
    has_levels = True

    def expand(self, stored: Fields) -> Fields:
        return without_tile(stored)

    def stage_values(self, request: Fields, model: Model | None) -> dict[str, Values]:
        values = stages.compute(samples_of(request))
        return {name: values[name] for name in self.stages}

    def stage_size(self, case: Case) -> int:
        return stages.size(case.input)


class Extract(PictureOperation[PictureRequest]):
    name = "extract"
    clause = "PIC-14"
    results = ("width", "height", "keypoints", "descriptors")
    byte_results = ("descriptors",)
    has_shape = False
    unused_fields = ("k", "d", "budget")
    stages = stages.CLAUSES
    remembered = following.EXTRACTOR_STEPS

    def compute(self, request: PictureRequest, model: Model | None) -> FeaturesAnswer:
        trace = trace_picture(samples_of(request))
        height, width = trace.reduced.shape
        return {
            "width": width,
            "height": height,
            "keypoints": trace.keypoints.tolist(),
            "descriptors": trace.descriptors.tobytes().hex(),
        }

    def follow(self, spec: Program, request: PictureRequest, model: Model | None) -> FeaturesAnswer:
        (width, height), keypoints, descriptors = following.features(spec, request)
        return {
            "width": width,
            "height": height,
            "keypoints": [[one[key] for key in ("x", "y", "sigma", "angle")] for one in keypoints],
            "descriptors": b"".join(descriptors).hex(),
        }

    def explore(self, analysis: "Analysis", domain: "Domain") -> None:
        bounds.explore(analysis)

    def assess(self, case: Case, reply: Reply, level: Level) -> Iterator[Finding]:
        """Only the first wrong field is reported, since each later one follows from it."""
        for finding in super().assess(case, reply, level):
            yield finding
            return

    def locate_value(self, case: Case, field: str, got: object) -> Finding:
        text, _ = value_difference(case.expected[field], got)
        if field != "keypoints":
            return Finding(field, "PIC-3", f"{text}, in the reduced picture")
        return Finding(field, "PIC-11", text)

    def locate_bytes(self, case: Case, field: str, got: bytes) -> Finding:
        ours = bytes.fromhex(case.expected[field])
        if len(got) != len(ours):
            return Finding(field, self.clause, f"has {len(got)} bytes, not {len(ours)}")
        wrong = [place for place, byte in enumerate(got) if byte != ours[place]]
        number, component = divmod(wrong[0], DESCRIPTOR_LENGTH)
        text = (
            f"{counted(len(wrong), 'byte')} wrong; component {component} of descriptor {number} "
            f"is {got[wrong[0]]}, not {ours[wrong[0]]}"
        )
        return Finding(field, self.clause, text, bit_offset=8 * wrong[0])

    def stage_clause(self, case: Case, stage: Comparison) -> str:
        """PIC-6 says where the candidates are, and PIC-7 what their fields hold."""
        return "PIC-7" if stage.name == "candidates" and stage.fits else self.stages[stage.name]

    def stored_stages(self, case: Case) -> Fields:
        samples, stored = samples_of(case.input), {}
        for name, values in stages.compute(samples).items():
            digest = hashlib.sha256(values.astype(">i8").tobytes()).hexdigest()
            shown = {"values": values.tolist()} if samples.size <= _PIXELS_SHOWN else {}
            stored[name] = {"sha256": digest} | shown
        return stored


class EncodePicture(
    PictureOperation[EncodePictureRequest], SignatureOperation[EncodePictureRequest]
):
    name = "encode-picture"
    clause = "ENC-10"
    sections = (SIGNATURE,)
    stages = stages.FEATURES
    remembered = (*following.EXTRACTOR_STEPS, *ENCODER_STEPS)

    def compute(self, request: EncodePictureRequest, model: Model | None) -> StreamAnswer:
        assert model
        descriptors = trace_picture(samples_of(request)).descriptors
        return {"stream": rcfc.encode(descriptors, model, request["budget"]).hex()}

    def follow(
        self, spec: Program, request: EncodePictureRequest, model: Model | None
    ) -> StreamAnswer:
        return {"stream": following.stream(spec, request, model).hex()}

    def assess(self, case: Case, reply: Reply, level: Level) -> Iterator[Finding]:
        """Any valid stream within the budget leaves the interoperable level open (LVL-6)."""
        data = reply.bytes_of("stream")
        if data is None or data.hex() == case.expected["stream"]:
            yield from super().assess(case, reply, level)
            return
        try:
            rcfc.decode(data, *case.shape)
        except StreamError as error:
            yield syntax_finding(error)
            return
        yield from filter(None, [check_budget(data, case.input["budget"])])
        yield replace(self.locate_bytes(case, "stream", data), level=INTEROPERABLE)


EXTRACT, ENCODE_PICTURE = Extract(), EncodePicture()


def extract_case(name: str, clauses: Sequence[str], looks_for: str, picture: Picture) -> Case:
    case = make_case(name, EXTRACT, clauses, looks_for, NO_SHAPE, 1, **picture_fields(picture))
    return replace(case, edition=2)


def stream_case(
    name: str,
    picture: Picture,
    model: Model,
    budget: int,
    looks_for: str = "",
    clauses: Sequence[str] = ("PIC-1", "ENC-10"),
) -> Case:
    fields = picture_fields(picture) | {"budget": budget}
    case = make_case(name, ENCODE_PICTURE, clauses, looks_for, model, 1, **fields)
    return replace(case, edition=2)
