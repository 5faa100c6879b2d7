"""The residual as two blocks of hardware: the one that makes it, and the one that applies it."""

from collections.abc import Sequence
from pathlib import Path

from rcfc import Model
from rcfc_conformance.hardware.formats import save
from rcfc_conformance.hardware.unit import Unit, Vector
from rcfc_conformance.profiles.residual.operations import APPLY_RESIDUAL, MAKE_RESIDUAL
from rcfc_conformance.profiles.signatures import signatures_of
from rcfc_conformance.profiles.units import label_of, octets, stream_fault
from rcfc_conformance.protocol.case import Case

MAKER = Unit(
    "make-residual",
    {"original": "u8", "predicted": "u8", "flips": "u8", "residual": "u8"},
    ("corrections", "budget"),
    ("signatures.vh",),
)
APPLIER = Unit(
    "apply-residual",
    {"predicted": "u8", "residual": "u8", "corrected": "u8"},
    ("error", "bit_offset"),
    ("signatures.vh",),
)


def write(folder: Path, model: Model, published: Sequence[Case]) -> None:
    made = [_making(case) for case in published if case.operation is MAKE_RESIDUAL]
    applied = [_applying(case) for case in published if case.operation is APPLY_RESIDUAL]
    save(folder, [*MAKER.files(model, made), *APPLIER.files(model, applied)])


def _making(case: Case) -> Vector:
    original, predicted = signatures_of(case.input, *MAKE_RESIDUAL.files)
    memories = {
        **{field: octets(case.input[field]) for field in MAKE_RESIDUAL.files},
        "flips": (original.matrix ^ predicted.matrix).sum(axis=1),
        "residual": octets(case.expected["stream"]),
    }
    return Vector(label_of(case), memories, case.input)


def _applying(case: Case) -> Vector:
    memories = {field: octets(case.input[field]) for field in APPLY_RESIDUAL.files}
    memories["corrected"] = octets(case.expected.get("stream", ""))
    return Vector(label_of(case), memories, stream_fault(case))
