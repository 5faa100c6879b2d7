"""The fixed-length residual: the XOR of two signatures' matrices, in a signature's syntax."""

from typing import Final, Literal

import numpy as np

from rcfc.core.signature import (
    Bytes,
    Signature,
    capacity,
    check_comparable,
    decode,
    pack,
    whole_number,
)
from rcfc.errors import InputError

FEWER: Final = "fewer"
Corrections = int | Literal["fewer"] | None
"""The most Gaussians to correct. "fewer" is one less than the signature has, which is the paper's
rule: the residual is then smaller than the signature that it stands for."""


def correction_limit(corrections: Corrections, gaussians: int) -> int | None:
    """The limit as a number, for a signature with this many Gaussians."""
    if corrections == FEWER:
        return max(gaussians - 1, 0)
    if corrections is not None and whole_number(corrections, "the number of corrections") < 0:
        raise InputError(f"the number of corrections cannot be negative: {corrections}")
    return corrections


def encode_residual(
    signature: Signature,
    predicted: Signature,
    corrections: Corrections = None,
    *,
    budget: int | None = None,
) -> bytes:
    """Correct the Gaussians with the most flipped bits (RES-1, RES-2).

    At most `corrections` of them, and no more than fit in `budget` bytes. With neither limit the
    residual is lossless.
    """
    check_comparable(signature, predicted)
    count = capacity(budget, signature.k, signature.d)
    if (limit := correction_limit(corrections, len(signature))) is not None:
        count = min(count, limit)
    difference = signature.matrix ^ predicted.matrix
    flips = difference.sum(axis=1, dtype=np.intp)
    difference[np.argsort(-flips, kind="stable")[count:]] = 0
    return pack(difference)


def apply_residual(predicted: Signature, residual: Bytes) -> Signature:
    """Return the corrected signature. A correction can switch a Gaussian on or off (RES-3)."""
    check_comparable(predicted, predicted)
    corrections = decode(residual, predicted.k, predicted.d)
    return Signature.from_matrix(predicted.matrix ^ corrections.matrix)
