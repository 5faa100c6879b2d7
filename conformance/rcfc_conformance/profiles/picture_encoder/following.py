"""The specification's answer for a picture."""

from typing import Any

from rcfc import Model
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.signature_encoder.following import tables_of
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.specification.program import Program

EXTRACTOR_STEPS = ("reduce_picture", "base_picture", "build_pyramid", "find_candidates")


def features(spec: Program, request: Fields) -> tuple[Any, Any, list[bytes]]:
    """What `spec.extract` gives, with each descriptor as bytes."""
    size, keypoints, descriptors = spec.extract(samples_of(request).tolist())
    return size, keypoints, list(map(bytes, descriptors))


def stream(spec: Program, request: Fields, model: Model | None) -> bytes:
    *_, descriptors = features(spec, request)
    return bytes(spec.encode(descriptors, tables_of(spec, model), request["budget"]))
