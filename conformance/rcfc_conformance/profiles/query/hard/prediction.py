"""Cases that hold the prediction to the signature encoder's arithmetic (QRY-4).

An implementation may claim queries alone, and then gets no `encode` case. So the inputs on which a
nearly right encoder goes wrong are put to it here. A coded residual shows the sign of each gradient
of a present Gaussian. It shows the order of the keys only at a *border*: between two ranks whose
guesses or doubts differ.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from rcfc import Model
from rcfc.toolkit import MAX_SENT, Table, capacity, fisher_gradients, rank, selection_keys
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.query.hard.residuals import Draft
from rcfc_conformance.profiles.query.maker import FULL, Maker
from rcfc_conformance.profiles.signature_encoder.hard.near_ties import close_gap
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.case import Case

_NO_ARITHMETIC = ("ENC-9", "MOD-1", "MOD-4")
_TRIES = 600
_CLOSEST = 3
_TUNED_ROWS = 24
_LEAD = 1 << 20
_SWAPPED = "Keys that are slightly wrong, so that two Gaussians change places."


def borrowed(maker: Maker, unasked: Iterable[Case], most: int) -> Iterator[Case]:
    """The `encode` cases about arithmetic that have at most `most` descriptors, as queries."""
    model, borders = maker.model, _borders(maker.model)
    for case in unasked:
        # Later editions must leave these cases as they are.
        if case.operation is not ENCODE or case.edition > 2 or case.descriptor_count > most:
            continue
        name, clause, rows = (
            f"predicting-{case.name}",
            case.clauses[0],
            descriptors_of(case.request),
        )
        cut = min(capacity(case.input["budget"], model.k, model.d), model.k - 1)
        if len(rows) > MAX_SENT:
            yield _original(maker, name, clause, case.looks_for, rows, len(borders) - 1)
        elif clause not in _NO_ARITHMETIC:
            point = int(borders[:, cut - 1].argmax())
            draft = _draft(maker, rows, point)
            flips = draft.all_present(np.zeros_like(draft.guesses))
            yield draft.cases(name, clause, case.looks_for, flips)[0]


def close_keys(maker: Maker) -> Iterator[Case]:
    """Equal keys at a point's rate, and on a border the closest keys that differ."""
    model, borders = maker.model, _borders(maker.model)
    counts, ties = np.array(model.tables.point_counts), {}
    for size in (1, 3, 8):
        gaps = []
        for rows in maker.rows(size * _TRIES).reshape(_TRIES, size, -1):
            keys = _ranked_keys(rows, model)
            steps = -np.diff(keys)
            for point in np.flatnonzero(counts < len(keys)).tolist():
                if not steps[counts[point] - 1]:
                    ties[bool(keys[counts[point]])] = rows, point
            if len(seen := np.flatnonzero(borders[:, : len(steps)].any(axis=0) & (steps > 0))):
                place = seen[(keys[seen] // steps[seen]).argmax()]
                gaps.append((keys[place] // steps[place], rows, int(borders[:, place].argmax())))
        for number, (_, rows, point) in enumerate(sorted(gaps, key=lambda g: -g[0])[:_CLOSEST]):
            yield _coded(maker, f"close-keys-{size}-{number}", "ENC-8", _SWAPPED, rows, point)
    for is_above_zero, (rows, point) in sorted(ties.items()):
        name = "tie-above-zero" if is_above_zero else "tie-at-zero"
        why = "Equal keys at the point's rate that do not go to the lower index."
        yield _original(maker, name, "ENC-10", why, rows, point)
        yield _coded(maker, name, "ARI-3", why, rows, point)


def near_ties(maker: Maker, count: int) -> Iterator[Case]:
    """Two large keys on a border, with bytes changed until the least error swaps them."""
    model, borders = maker.model, _borders(maker.model)
    for number in range(count):
        rows = maker.rows(_TUNED_ROWS)
        gradients = fisher_gradients(rows, model.tables)
        order = rank(gradients, model.tables)[:_TUNED_ROWS]
        steps = -np.diff(selection_keys(gradients, model.tables)[order])
        if len(seen := np.flatnonzero(borders[:, : len(steps)].any(axis=0))):
            place = seen[steps[seen].argmin()]
            pair = int(order[place]), int(order[place + 1])
            # An error moves their difference one way, so each is put just ahead in turn.
            for side, lead in (("ahead", _LEAD), ("behind", -_LEAD)):
                rows = close_gap(model, maker.rng, rows, pair, lead, _LEAD - 1)
                # The changes may have moved both past a neighbour.
                ranks = np.isin(rank(fisher_gradients(rows, model.tables), model.tables), pair)
                point = int(borders[:, min(int(ranks.argmax()), model.k - 2)].argmax())
                yield _coded(maker, f"near-tie-{number}-{side}", "ENC-8", _SWAPPED, rows, point)


def _ranked_keys(rows: Descriptors, model: Model) -> Table:
    gradients = fisher_gradients(rows, model.tables)
    return selection_keys(gradients, model.tables)[rank(gradients, model.tables)]


def _borders(model: Model) -> NDArray[np.bool_]:
    """For each point and each rank but the last, whether a border follows it (ARI-3)."""
    margins = 2 * (np.arange(model.k) - np.array(model.tables.point_counts)[:, None]) + 1
    shifts = (np.frexp(margins)[1] - 3).clip(min=0)
    logarithms = np.sign(margins) * (4 * shifts + (abs(margins) >> shifts))
    borders: NDArray[np.bool_] = np.diff(logarithms) != 0
    return borders


def _draft(maker: Maker, rows: Descriptors, point: int) -> Draft:
    """With this trust, no doubt of the mask is clamped."""
    return Draft(maker, rows, point, (4 * maker.model.k.bit_length() + 1, 60))


def _coded(maker: Maker, name: str, clause: str, why: str, rows: Descriptors, point: int) -> Case:
    """Only the mask matters, so no Gaussian is present."""
    draft = _draft(maker, rows, point)
    return draft.cases(name, clause, why, draft.guesses)[0]


def _original(
    maker: Maker, name: str, clause: str, why: str, rows: Descriptors, point: int
) -> Case:
    """A query that is only the signature of these rows."""
    return maker.query(name, clause, why, rows, form=FULL, point=point, cells=[])[0]
