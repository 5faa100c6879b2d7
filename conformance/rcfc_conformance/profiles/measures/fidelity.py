"""Fidelity: how much of the Fisher vector a stream keeps, as a share of what ours keeps (LVL-7).

A search compares ±1 codes, and a code serves it as far as it points along the true vector. So one
inner product weighs wrong signs, poor selection and unused room on one scale, and forgives whatever
differs only where the vector is near zero.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rcfc import Signature
from rcfc.toolkit import Floats
from rcfc_conformance.protocol.measures import STANDARD_ERRORS, Estimate

PASS_MARK = 0.97
PICTURES = 64


class Losses(NamedTuple):
    """What one stream loses. Its fidelity is 1 less the two."""

    signs: float = 0.0
    selection: float = 0.0
    """By the Gaussians that it leaves out, were all its signs right."""


def losses(vector: Floats, ours: Signature, theirs: Signature) -> Losses:
    """`vector` is the k × d Fisher vector, and `ours` our stream of it at the same budget."""
    magnitudes = np.abs(vector)
    best = magnitudes[ours.gaussians].sum()
    if not best:
        return Losses(selection=float(len(theirs) > 0))
    selected = magnitudes[theirs.gaussians]
    wrong = selected[theirs.bits != (vector[theirs.gaussians] > 0)]
    # No picture may make up for another: its fidelity stays between 0 and 1.
    kept = min(selected.sum() / best, 1)
    return Losses(float(min(2 * wrong.sum() / best, kept)), float(1 - kept))


def fidelity(pictures: Sequence[Losses]) -> Estimate | None:
    """The mean over some pictures."""
    if not pictures:
        return None
    table = np.array(pictures)
    values = 1 - table.sum(axis=1)
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 1.0
    costs = dict(zip(Losses._fields, table.mean(axis=0).tolist(), strict=True))
    return Estimate(float(values.mean()), STANDARD_ERRORS * float(error), len(values), costs)
