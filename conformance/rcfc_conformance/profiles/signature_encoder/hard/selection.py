"""Inputs and budgets at which the choice of Gaussians is easy to get wrong."""

import math
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from rcfc.toolkit import Floats, Table, fisher_gradients, rank, selection_keys
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.signature_encoder.hard.crowd import (
    Crowd,
    Found,
    Goal,
    descend,
)
from rcfc_conformance.profiles.signature_encoder.hard.misrounding import (
    FORMULA_FAULTS,
    KEY_FAULTS,
    Misrounding,
)
from rcfc_conformance.profiles.signature_encoder.margins import (
    Margins,
    compute_margins,
    selection_merits,
)

# Values of k × d gradients that one search may look at.
_WORK = 1 << 24
# A wrong rule must miss the margin of LVL-4 by this factor: noise of its own cannot save it.
_CLEARLY = 3


def _eq9(g: Floats, norm: float) -> Floats:
    merits: Floats = 2 * norm * np.abs(g).sum(axis=1) - (g**2).sum(axis=1)
    return merits


def _unweighted(margins: Margins) -> Floats:
    g = margins.g * np.sqrt(margins.weights)[:, None]
    return _eq9(g, float(np.linalg.norm(g)))


# Near misses of ENC-8: what each prefers, and its merit for each Gaussian.
RULES: dict[str, tuple[str, Callable[[Margins], Floats]]] = {
    "l1": ("the largest L1 norm", lambda m: np.abs(m.g).sum(axis=1)),
    "l2": ("the largest L2 norm", lambda m: (m.g**2).sum(axis=1)),
    "deviation": ("the largest standard deviation", lambda m: m.g.std(axis=1)),
    "mass": ("the largest sum of posteriors", lambda m: m.mass),
    "raw": ("eq. (9) on the raw vector", lambda m: _eq9(m.g, np.sqrt(m.mass.sum()))),
    "unweighted": ("eq. (9) without the factor 1/sqrt(w)", _unweighted),
}


def goals(crowd: Crowd) -> Iterator[Goal]:
    why = "Ties that go to the higher index, an unstable sort, or a key of 0 taken for absent."
    yield "tie-at-cut", "ENC-10", why, _tie(crowd, 0)
    why = "Ties that go to the higher index, or keys with more bits than specified."
    yield "tie-above-zero", "ENC-8 ENC-10", why, _tie(crowd, 1)
    why = "A Gaussian with no positive gradient that is written as a zero word, or takes a place."
    yield "negative-word", "ENC-10 STR-4", why, _negative_word(crowd)
    for kind, faults in (("rounding", KEY_FAULTS), ("key", FORMULA_FAULTS)):
        for fault, (clause, why) in faults.items():
            yield f"{kind}-{fault}", clause, why, _edge(crowd, Misrounding(crowd.tables, fault))
    for rule, found in _near_misses(crowd).items():
        why = f"Selection by {RULES[rule][0]}, which fails here even at the tolerant level."
        yield f"rule-{rule}", "ENC-8 LVL-4", why, found


def _windows(crowd: Crowd, size: int) -> Iterator[tuple[slice, Table]]:
    """Runs of consecutive rows with their gradients, as many as the work allows."""
    gradients = crowd.gradients(slice(size - 1))
    for last in range(size - 1, len(crowd.rows))[: _WORK // gradients.size]:
        first = last - size + 1
        gradients += crowd.gradients([last])
        yield slice(first, last + 1), gradients
        gradients -= crowd.gradients([first])


def _tie(crowd: Crowd, least: int) -> Found | None:
    """A cut through the middle of equal keys of `least` or more: four, if any row has so many."""
    best, most = None, 1
    for rows, gradients in _windows(crowd, 1):
        keys = selection_keys(gradients, crowd.tables)[(gradients > 0).any(axis=1)]
        values, counts = np.unique(keys[keys >= least], return_counts=True)
        if counts.max(initial=0) > most:
            most = int(counts.max())
            best = Found(crowd.rows[rows], int((keys > values[counts.argmax()]).sum()) + most // 2)
        if most >= (2 if least else 4):
            break
    return best


def _negative_word(crowd: Crowd) -> Found | None:
    """A Gaussian below zero on every axis, with a key that would earn it a place."""
    for gaussian in crowd.heaviest()[:6]:
        rows = np.vstack(
            [_below_mean(crowd, gaussian), crowd.rows[crowd.posteriors[:, gaussian].argmin()]]
        )
        gradients = fisher_gradients(rows, crowd.tables)
        keys = selection_keys(gradients, crowd.tables)
        others = keys[(gradients > 0).any(axis=1)]
        if gradients[gaussian].max() < 0 and np.any(others < keys[gaussian]):
            return Found(rows, int((others >= keys[gaussian]).sum()) + 1)
    return None


def _below_mean(crowd: Crowd, gaussian: int) -> Descriptors:
    """Change one component at a time, to bring a descriptor just below a mean on every axis."""
    tables = crowd.tables
    precision, shift = tables.precision[gaussian], tables.precision_shift[gaussian]
    # About a third of σ (MOD-6).
    depth = np.array([math.isqrt(value) for value in ((5000 << shift) // precision).tolist()])
    return descend(
        tables,
        crowd.rows[crowd.posteriors[:, gaussian].argmax()],
        gaussian,
        lambda deviations: (deviations + depth).clip(0, 1 << 19) ** 2 @ precision,
        lambda deviations: np.all(deviations < -(depth // 8)),
    )


def _edge(crowd: Crowd, faulty: Misrounding) -> Found | None:
    """Rows and a cut at which the faulty keys keep other Gaussians."""
    # Few rows leave many tiny keys, and more rows leave large ones close together. The second
    # takes many Gaussians, so a small model gets fewer tries.
    for size in (1, 4, 48, 44, 40, 36, 32, 28, 24, 52, 56)[: max(2, crowd.model.k // 6)]:
        for rows, gradients in _windows(crowd, size):
            ours = rank(gradients, crowd.tables)
            keys = faulty.keys(gradients)[ours]
            theirs = ours[np.lexsort((ours, -keys))]
            if (swapped := ours != theirs).any():
                return Found(crowd.rows[rows], int(swapped.argmax()) + 1)
    return None


def _near_misses(crowd: Crowd) -> dict[str, Found | None]:
    found: dict[str, Found | None] = dict.fromkeys(RULES)
    runs = (crowd.rows[16 * n :][: (16, 6, 2)[n % 3]] for n in range(60))
    for rows in chain(runs, _rivals(crowd)):
        margins = compute_margins(rows, crowd.model)
        for rule, (_, merit) in RULES.items():
            if not found[rule] and (room := _failing_room(margins, merit(margins))):
                found[rule] = Found(rows, room)
        if all(found.values()):
            break
    return found


def _rivals(crowd: Crowd) -> Iterator[Descriptors]:
    """Pairs of rows that give two Gaussians much the same L1 norm, and different L2 norms."""
    rows = np.argsort(-crowd.posteriors.max(axis=1), kind="stable")[:1024]
    owners = crowd.posteriors[rows].argmax(axis=1)
    g = np.abs(crowd.projected[rows] - crowd.tables.mean[owners])
    g = g * crowd.posteriors[rows, owners, None] * np.sqrt(crowd.tables.precision[owners])
    g *= crowd.tables.gain[owners, None]
    sums, squares = g.sum(axis=1) + 1, (g**2).sum(axis=1) + 1
    # By how much the first row leads in L1, and the second in eq. (9).
    ahead = sums[:, None] - sums
    behind = (squares[:, None] - squares) / (2 * np.sqrt(squares[:, None] + squares)) - ahead
    promise = np.minimum(4 * ahead, behind) / sums * (owners[:, None] != owners)
    for place in np.argsort(-promise.ravel(), kind="stable")[:100].tolist():
        yield crowd.rows[rows[list(divmod(place, len(rows)))]]


def _failing_room(margins: Margins, theirs: Floats) -> int | None:
    """The least room in which choosing by these merits clearly breaks LVL-4."""
    merits, slack = selection_merits(margins.g, margins.h)
    candidates = np.flatnonzero((margins.u > 0).any(axis=1))
    order = candidates[np.argsort(-theirs[candidates], kind="stable")]
    floors = np.where(margins.certain, merits - _CLEARLY * slack, -np.inf)[order]
    worst_kept = np.minimum.accumulate((merits + _CLEARLY * slack)[order])
    best_omitted = np.maximum.accumulate(floors[::-1])[::-1]
    # The cut must be clear under their rule too, whatever the rounding of this machine.
    clear = -np.diff(theirs[order]) > 1e-3 * np.abs(theirs[order][1:])
    failing = (best_omitted[1:] > worst_kept[:-1]) & clear
    return int(failing.argmax()) + 1 if failing.any() else None
