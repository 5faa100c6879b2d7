"""The extractor as a block of hardware, on the published pictures that are small.

Every stage is written, since a design for one stage takes the stage before as its input. What
follows the descriptors is the signature encoder, which has files of its own.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rcfc import Model
from rcfc.toolkit import trace_picture
from rcfc_conformance.hardware.formats import save
from rcfc_conformance.hardware.unit import Memories, Unit, Vector
from rcfc_conformance.profiles.picture_encoder import stages
from rcfc_conformance.profiles.picture_encoder.operations import EXTRACT
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.units import label_of
from rcfc_conformance.protocol.case import Case

# Simulators are slow, so larger pictures are left out. These two stay, because no small picture
# has more than 300 keypoints to choose from, or is reduced and still has features.
_MOST_PIXELS = 2500
_LARGER = ("crowded", "colour-reduced")

# As in the table of widths in spec/extractor.md. A table of fields has the width of its widest.
EXTRACTOR = Unit(
    "extract",
    {
        "samples": "u8",
        "grey": "u8",
        "reduced": "u8",
        "base": "u14",
        "pyramid": "u14",
        "candidates": "u17",
        "ranked": "s19",
        "histograms": "u28",
        "keypoints": "u17",
        "levels": "u3",
        "descriptors": "u8",
    },
    ("width", "height", "channels", "reduced_width", "reduced_height"),
)


def write(folder: Path, model: Model, published: Sequence[Case]) -> None:
    chosen = [
        case
        for case in published
        if case.operation is EXTRACT
        and (case.input["width"] * case.input["height"] <= _MOST_PIXELS or case.name in _LARGER)
    ]
    save(folder, EXTRACTOR.files(model, list(map(_vector, chosen))))


def _vector(case: Case) -> Vector:
    samples = samples_of(case.input)
    memories: Memories = {
        **stages.compute(samples),
        "samples": np.atleast_3d(samples),
        "levels": trace_picture(samples).levels,
    }
    height, width = memories["reduced"].shape
    numbers = {**case.input, "reduced_width": width, "reduced_height": height}
    return Vector(label_of(case), memories, numbers)
