"""The named causes of a decoder's failures: bits or bytes read from the wrong end."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.profiles.predictions import Predictions, predicted_causes
from rcfc_conformance.profiles.signature_decoder.operations import DECODE
from rcfc_conformance.profiles.signature_encoder.causes.layout import (
    BIT_ORDER,
    BYTE_ORDER,
    reorderings,
    reverse_groups,
)
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields


def _decode_reversed(unit: int, variant: int, case: Case) -> Fields:
    k, d = case.shape
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(case.input["stream"]), np.uint8))
    in_mask, in_word = reorderings(k, d, unit)[variant]
    bits = np.append(
        reverse_groups(bits[:k], unit, in_mask), reverse_groups(bits[k:], unit, in_word)
    )
    return DECODE.answer({**case.input, "stream": np.packbits(bits).tobytes().hex()}, None)


PREDICTIONS: Predictions = [
    (cause, partial(_decode_reversed, unit, variant))
    for cause, unit in ((BIT_ORDER, 1), (BYTE_ORDER, 8))
    for variant in range(1, len(reorderings(0, 0, 0)))
]


def name_causes(results: Sequence[Result]) -> dict[str, Cause]:
    return predicted_causes(results, DECODE, PREDICTIONS)
