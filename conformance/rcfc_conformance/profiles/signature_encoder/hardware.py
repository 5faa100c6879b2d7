"""The `encode` cases that go to hardware.

Hardware is sized for 300 descriptors, so longer cases are left out. Simulators are slow, so only
one photo is kept.
"""

from collections.abc import Sequence
from pathlib import Path

from rcfc import Model
from rcfc_conformance.hardware.encoder import encoder_case, encoder_files, stages_header
from rcfc_conformance.hardware.formats import save
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.profiles.units import label_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY


def write(folder: Path, model: Model, published: Sequence[Case]) -> None:
    fitting = [case for case in published if case.descriptor_count <= LEAST_CAPACITY]
    spare = [case for case in fitting if case.name.startswith("photo-")][1:]
    chosen = [
        encoder_case(model, label_of(case), descriptors_of(case.request), case.input["budget"])
        for case in fitting
        if case not in spare
    ]
    save(folder, [*encoder_files(model, chosen), stages_header(model, chosen)])
