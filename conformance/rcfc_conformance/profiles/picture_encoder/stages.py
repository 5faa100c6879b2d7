"""The extractor's intermediate values: as adapters report them, and as vector files store them."""

import numpy as np

from rcfc.toolkit import trace_picture
from rcfc_conformance.profiles.picture_encoder.samples import Samples
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.stages import Values

FEATURES = {"keypoints": "PIC-11", "descriptors": "PIC-14"}
CLAUSES = {
    "grey": "PIC-2",
    "reduced": "PIC-3",
    "base": "PIC-4",
    "pyramid": "PIC-5",
    "candidates": "PIC-6",
    "ranked": "PIC-8",
    "histograms": "PIC-10",
    **FEATURES,
}
CANDIDATE_FIELDS = (
    *("octave", "level", "x", "y", "sigma"),
    *("strength", "sharpness", "roundness", "outdone"),
)

# Three whole pictures, six levels of octaves that add up to 4/3 of one, and the lists of features.
_VALUES_FOR_A_PIXEL = 12
_MOST_PIXELS = 160_000


def compute(samples: Samples) -> dict[str, Values]:
    trace = trace_picture(samples)
    values = {name: getattr(trace, name) for name in CLAUSES}
    # Octaves differ in size, and a stage is rectangular.
    octaves = [octave.ravel() for octave in trace.pyramid]
    return values | {"pyramid": np.concatenate([np.empty(0, np.int16), *octaves])}


def size(stored: Fields) -> int:
    """About how many numbers the stages hold, or 0 if that is too many to ask for."""
    pixels: int = stored["width"] * stored["height"]
    return _VALUES_FOR_A_PIXEL * pixels if pixels <= _MOST_PIXELS else 0
