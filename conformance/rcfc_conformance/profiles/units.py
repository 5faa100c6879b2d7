"""What the profiles share in turning their cases into files for hardware."""

import numpy as np
from numpy.typing import NDArray

from rcfc_conformance.hardware.formats import Label
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Hex

ERRORS = ("truncated-mask", "truncated-words", "zero-word", "trailing-bytes")
"""The errors of a signature stream. The files number them from 1, as signatures.vh does."""


def label_of(case: Case) -> Label:
    return Label(case.id, case.clauses, case.looks_for)


def octets(data: Hex) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex(data), np.uint8)


def stream_fault(case: Case) -> dict[str, int]:
    """The numbers that say why and where a case's stream is invalid. Both are 0 for a valid one."""
    if not case.is_invalid:
        return {"error": 0, "bit_offset": 0}
    rejection = case.expected
    return {"error": ERRORS.index(rejection["rejected"]) + 1, "bit_offset": rejection["bit_offset"]}
