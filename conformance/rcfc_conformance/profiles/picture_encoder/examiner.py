"""Reading the failures of a picture encoder, and cropping a picture that fails."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

import rcfc
from rcfc import StreamError
from rcfc.toolkit import to_grey
from rcfc_conformance.profiles.examining import Earlier, Examiner, Support, Symptom, Trait, each
from rcfc_conformance.profiles.picture_encoder import stages
from rcfc_conformance.profiles.picture_encoder.samples import picture_fields, samples_of
from rcfc_conformance.profiles.picture_encoder.stages import CANDIDATE_FIELDS
from rcfc_conformance.profiles.picture_encoder.symptoms import (
    DESCRIBING,
    QUOTA,
    REDUCED_SIDE,
    WrongFeatures,
    features_in,
)
from rcfc_conformance.profiles.signature_examiner import OVER_BUDGET, invalid_stream
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.specification.program import Program

_EXTRACTING = tuple(f"PIC-{number}" for number in range(1, 15))
_ENCODING = (*(f"ENC-{number}" for number in range(1, 11)), "STR-1", "STR-2")
# The clauses that share a stage with the one that it is listed under.
_ALSO: dict[str, Support] = {
    "grey": {"PIC-1": 0.2},
    "base": {"PIC-5": 0.4},
    "pyramid": {"PIC-4": 0.15},
    "candidates": {"PIC-6": 0.5, "PIC-7": 0.7},
    "histograms": {"PIC-9": 1},
    "descriptors": each(DESCRIBING) | {"PIC-9": 0.6},
}
_STEPS_FOR_A_PIXEL, _STEPS_FOR_A_FEATURE = 100, 12_000
# Our codec reads a larger picture again only if it has to.
_MOST_PIXELS = 1_000_000


class PictureExaminer(Examiner):
    steps: tuple[str, ...] = _EXTRACTING
    stateful = ("PIC-13", "PIC-10", "PIC-6", "PIC-5", "PIC-9", "PIC-3")

    def traits(self, case: Case) -> Iterator[Trait]:
        width, height = case.input["width"], case.input["height"]
        yield Trait("the number of channels", case.input["channels"], ("PIC-2",))
        yield Trait(
            "the excess of a side over 640",
            max(width, height, REDUCED_SIDE) - REDUCED_SIDE,
            ("PIC-3",),
        )
        yield Trait("the number of pixels", width * height, _EXTRACTING)
        yield Trait("the shorter side", min(width, height), _EXTRACTING[3:])
        yield Trait("the width", width, ("PIC-4", "PIC-5", "PIC-6"))
        yield Trait("the height", height, ("PIC-4", "PIC-5", "PIC-6"))

    def simpler(self, case: Case) -> Iterator[Fields]:
        samples = samples_of(case.input)
        pictures = [to_grey(samples)] if samples.ndim == 3 else []
        for share in (2, 4, 8, 16):
            for axis, side in enumerate(samples.shape[:2]):
                if cut := side // share:
                    pictures += [
                        np.delete(samples, part, axis) for part in (np.s_[-cut:], np.s_[:cut])
                    ]
            yield from ({**case.request, **picture_fields(picture)} for picture in pictures)
            pictures = []

    def effort(self, case: Case) -> int:
        pixels: int = case.input["width"] * case.input["height"]
        features = len(case.expected.get("keypoints", range(min(pixels // 30, QUOTA))))
        return _STEPS_FOR_A_PIXEL * pixels + _STEPS_FOR_A_FEATURE * features


class ExtractExaminer(PictureExaminer):
    restaged = tuple(stages.CLAUSES)
    remembered = ("angle_histogram", "descriptor_patch", "pool")

    def symptom(self, result: Result) -> Symptom:
        case, theirs = result.case, features_in(result.reply) if result.reply else None
        if {"width", "height"} & {finding.aspect for finding in result.findings}:
            return Symptom("the reduced picture has another size", {"PIC-3": 1, "PIC-1": 0.1})
        if theirs is None:
            return super().symptom(result)
        if case.input["width"] * case.input["height"] > _MOST_PIXELS:
            support = each(_EXTRACTING, 0.5) | {"PIC-3": 1}
            return Symptom("the features of a large picture are wrong", support)
        return WrongFeatures(samples_of(case.input), theirs).symptom()

    def stage_support(self, name: str, reported: Iterable[str]) -> Support:
        support = dict(super().stage_support(name, reported))
        for earlier, clause in stages.CLAUSES.items():
            if earlier == name or clause in support:
                support = {**_ALSO.get(earlier, {}), **support}
        return support

    def traits(self, case: Case) -> Iterator[Trait]:
        yield from super().traits(case)
        count = len(case.expected["keypoints"])
        yield Trait("the number of features", count, _EXTRACTING)
        yield Trait("the room left for features", QUOTA - count, ("PIC-8", "PIC-11"))

    def restage(self, spec: Program, case: Case, name: str, earlier: Earlier) -> object:
        if name == "grey":
            return spec.to_grey(samples_of(case.input).tolist())
        if name == "reduced":
            return spec.reduce_picture(earlier("grey"))
        if name == "base":
            return spec.base_picture(earlier("reduced"))
        if name == "pyramid":
            return [
                v
                for octave in spec.build_pyramid(earlier("base"))
                for v in np.ravel(octave).tolist()
            ]
        base = earlier("base")
        pyramid = _as_octaves(earlier("pyramid"), len(base), len(base[0]))
        if name == "candidates":
            return [list(one.values()) for one in spec.find_candidates(pyramid)]
        if name == "ranked":
            ranked = spec.rank_candidates(_named(earlier("candidates")), *spec.size_of(base))
            return [list(one.values()) for one in ranked]
        ranked = _named(earlier("ranked"))
        if name == "histograms":
            return [spec.angle_histogram(one, pyramid) for one in ranked]
        if name == "keypoints":
            keypoints = spec.rank_keypoints(ranked, earlier("histograms"))
            return [[one[key] for key in ("x", "y", "sigma", "angle")] for one in keypoints]
        by_place = {(one["x"], one["y"], one["sigma"]): one for one in ranked}
        keypoints = [
            by_place[x, y, s] | {"angle": angle} for x, y, s, angle in earlier("keypoints")
        ]
        return [spec.describe(one, base, pyramid) for one in keypoints]


def _named(rows: list[list[int]]) -> list[dict[str, int]]:
    return [dict(zip((*CANDIDATE_FIELDS, "cost"), row, strict=False)) for row in rows]


def _as_octaves(values: list[int], height: int, width: int) -> list[Any]:
    octaves = []
    while values:
        size = 6 * height * width
        octaves.append(np.reshape(values[:size], (6, height, width)).tolist())
        values, height, width = values[size:], (height + 1) // 2, (width + 1) // 2
    return octaves


class EncodePictureExaminer(PictureExaminer):
    steps = (*_EXTRACTING, *_ENCODING)
    model_clauses = ("MOD-2", "MOD-1")

    def symptom(self, result: Result) -> Symptom:
        data = result.reply.bytes_of("stream") if result.reply else None
        if data is None:
            return super().symptom(result)
        try:
            rcfc.decode(data, *result.case.shape)
        except StreamError as error:
            return invalid_stream(error, "ENC-10")
        if len(data) > result.case.input["budget"]:
            return OVER_BUDGET
        return Symptom("the stream is wrong, which any step could cause", each(self.clauses))

    def stage_support(self, name: str, reported: Iterable[str]) -> Support:
        is_last = name == "descriptors" and "keypoints" in reported
        return each(_EXTRACTING, 0.3) | each(DESCRIBING) if is_last else each(_EXTRACTING)
