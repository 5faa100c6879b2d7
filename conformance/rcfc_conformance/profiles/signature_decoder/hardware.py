"""The decoder as a block of hardware, with its invalid streams too.

A word is written as one bit a line, so that a decoder with the wrong bit order cannot hide it by
packing the word again in the same wrong order.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rcfc import Model
from rcfc_conformance.hardware.formats import save
from rcfc_conformance.hardware.unit import Memories, Unit, Vector
from rcfc_conformance.profiles.units import label_of, octets, stream_fault
from rcfc_conformance.protocol.case import Case

DECODER = Unit(
    "decode",
    {"stream": "u8", "gaussians": "u11", "words": "u1"},
    ("error", "bit_offset"),
    ("signatures.vh",),
)


def write(folder: Path, model: Model, published: Sequence[Case]) -> None:
    save(folder, DECODER.files(model, [_vector(case, model.d) for case in published]))


def _vector(case: Case, d: int) -> Vector:
    digits = "".join(case.expected.get("words", ()))
    memories: Memories = {
        "stream": octets(case.input["stream"]),
        "gaussians": np.array(case.expected.get("gaussians", ()), np.int64),
        "words": np.array(list(map(int, digits)), np.int64).reshape(-1, d),
    }
    return Vector(label_of(case), memories, stream_fault(case))
