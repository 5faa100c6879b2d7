"""Inputs whose gradients are at zero, or so near it that one rounding decides a sign.

Posteriors span many orders of magnitude. So adding, again and again, the two descriptors that
best cancel a sum brings it from 2⁴⁰ to nearly nothing in a few steps.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from rcfc.toolkit import Table
from rcfc_conformance.profiles.signature_encoder.hard.crowd import Crowd, Found, Goal, sum_gradients
from rcfc_conformance.profiles.signature_encoder.hard.misrounding import (
    ROOT_FAULTS,
    SIGN_FAULTS,
    Misrounding,
)

_STEPS = 4
_TRIES = 200
_CHUNK = 32


def goals(crowd: Crowd) -> Iterator[Goal]:
    why = "A zero that gives a 1 bit, where a projection equals a mean."
    yield "zero-term", "ENC-7", why, _zero_term(crowd)
    why = "A zero that gives a 1 bit, or large terms that do not cancel exactly."
    yield "zero-sum", "ENC-6 ENC-7", why, _sum_of(crowd, 0)
    why = "Low bits of a gradient that are dropped, where large terms leave the least above zero."
    yield "least-sum", "ENC-6 ENC-7", why, _sum_of(crowd, 1)
    faults = (ROOT_FAULTS if crowd.tables.preprocessing == "root" else {}) | SIGN_FAULTS
    for fault, (clause, why) in faults.items():
        yield f"rounding-{fault}", clause, why, _edge(crowd, Misrounding(crowd.tables, fault))


def _zero_term(crowd: Crowd) -> Found | None:
    for gaussian in crowd.heaviest():
        deviations = crowd.projected - crowd.tables.mean[gaussian]
        fitting = (deviations == 0).any(axis=1) & (deviations > 0).any(axis=1)
        if (weights := crowd.posteriors[:, gaussian] * fitting).any():
            return Found(crowd.rows[[weights.argmax()]])
    return None


def _sum_of(crowd: Crowd, steps: int) -> Found | None:
    """Rows whose terms add up to this many of the smallest step that the model's sums can take."""
    columns = ((i, j) for j in range(crowd.model.d) for i in crowd.heaviest())
    for gaussian, axis in islice(columns, _TRIES):
        terms = crowd.terms(gaussian, axis)
        target = steps * int(np.gcd.reduce(terms))
        chosen = [int(np.abs(terms).argmax())]
        for _ in range(_STEPS):
            chosen += nearest_pair(terms, target - terms[chosen].sum())
            word = crowd.gradients(chosen)[gaussian]
            if word[axis] == target and word.max() > 0:
                return Found(crowd.rows[chosen])
    return None


def _edge(crowd: Crowd, faulty: Misrounding) -> Found | None:
    """Rows for which the faulty encoder has a different sign."""
    for row, gaussian, axis in islice(_moved_terms(crowd, faulty), _TRIES):
        terms, chosen = crowd.terms(gaussian, axis), [row]
        for _ in range(_STEPS):
            ours = crowd.gradients(chosen)
            theirs = sum_gradients(*faulty.stages(crowd.rows[chosen]), crowd.tables)
            if np.any((ours > 0) != (theirs > 0)):
                return Found(crowd.rows[chosen])
            # Aim to have the two sums on either side of zero.
            chosen += nearest_pair(terms, (1 - ours[gaussian, axis] - theirs[gaussian, axis]) >> 1)
    return None


def nearest_pair(terms: Table, wanted: int) -> list[int]:
    """Two rows whose terms come near to this sum: the nearest that is not below it, if any."""
    order = np.argsort(terms, kind="stable")
    rising = terms[order]
    partners = np.searchsorted(rising, wanted - rising).clip(max=len(terms) - 1)
    best = np.abs(rising + rising[partners] - wanted).argmin()
    return [int(order[best]), int(order[partners[best]])]


def _moved_terms(crowd: Crowd, faulty: Misrounding) -> Iterator[tuple[int, int, int]]:
    """(row, Gaussian, axis) where the fault changes a term, a few of the largest for each row."""
    # Only where y falls on both sides of the mean can terms cancel.
    lowest, highest = crowd.projected.min(axis=0), crowd.projected.max(axis=0)
    crossed = (lowest < crowd.tables.mean) & (crowd.tables.mean < highest)
    for start in range(0, len(crowd.rows), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        projected, posteriors = faulty.stages(crowd.rows[chunk])
        moved = (projected != crowd.projected[chunk]).any(axis=1)
        moved |= (posteriors != crowd.posteriors[chunk]).any(axis=1)
        for row in np.flatnonzero(moved).tolist():
            theirs = sum_gradients(projected[[row]], posteriors[[row]], crowd.tables)
            change = (np.abs(theirs - crowd.gradients([start + row])) * crossed).ravel()
            for place in np.argsort(-change, kind="stable")[:4].tolist():
                yield start + row, place // crowd.model.d, place % crowd.model.d
