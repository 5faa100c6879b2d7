"""Inputs on which two large keys are all but equal, so that the least error in ENC-8 swaps them.

Keys have some 45 bits, and ordinary descriptors leave neighbours a hundredth apart. Changing one
byte moves their difference by anything from that much down to nearly nothing, since most
descriptors reach the two keys only through the norm. So the best of many such changes, taken a few
times over, closes the gap.
"""

import numpy as np

import rcfc
from rcfc import Model
from rcfc.toolkit import DESCRIPTOR_LENGTH, Table, fisher_gradients, rank, selection_keys
from rcfc_conformance.profiles.draws import Descriptors, Random
from rcfc_conformance.profiles.signature_encoder.hard.crowd import Found

_STEPS = 14
# A model with more gradients than this gets fewer tries at each step.
_LARGE = 4096
_MOVES = np.array([-64, -16, -4, -1, -1, 1, 1, 4, 16, 64])

Pair = tuple[int, int]


def close_gap(
    model: Model,
    rng: Random,
    rows: Descriptors,
    pair: Pair,
    target: int,
    slack: int,
    fixed: int = -1,
) -> Descriptors:
    """Change bytes until the first key less the second is within `slack` of the target.

    No gradient of the Gaussian `fixed` changes, so an error that is known to be in it stays.
    """
    tables, rows = model.tables, rows.copy()
    tries = 256 if tables.mean.size <= _LARGE else 128

    def miss(gradients: Table) -> int:
        keys = selection_keys(gradients, tables)
        return abs(int(keys[pair[0]] - keys[pair[1]]) - target)

    for _ in range(_STEPS):
        now = rcfc.trace(rows, model)
        free = np.flatnonzero(now.posteriors[:, fixed] * (fixed >= 0) == 0)
        if (least := miss(now.gradients)) <= slack or not len(free):
            break
        chosen = free[rng.randint(0, len(free), tries, np.int64)]
        varied = rows[chosen].astype(np.int64)
        places = np.arange(tries), rng.randint(0, DESCRIPTOR_LENGTH, tries, np.int64)
        varied[places] += _MOVES[rng.randint(0, len(_MOVES), tries, np.int64)]
        varied = varied.clip(0, 255)
        then, best = rcfc.trace(varied, model), None
        for number, row in enumerate(chosen.tolist()):
            if fixed >= 0 and then.posteriors[number, fixed]:
                continue
            gradients = now.gradients.copy()
            for sign, trace, t in ((-1, now, row), (1, then, number)):
                near = np.flatnonzero(trace.posteriors[t])
                weights = sign * trace.posteriors[t, near, None].astype(np.int64)
                gradients[near] += weights * (trace.projected[t] - tables.mean[near])
            if (missed := miss(gradients)) < least:
                least, best = missed, number
        if best is not None:
            rows[chosen[best]] = varied[best]
    return rows


def cut_at_swap(model: Model, rows: Descriptors, their_keys: Table) -> Found | None:
    """The rows with the least room in which those keys keep other Gaussians than ours."""
    ours = rank(fisher_gradients(rows, model.tables), model.tables)
    swapped = ours != ours[np.lexsort((ours, -their_keys[ours]))]
    return Found(rows, int(swapped.argmax()) + 1) if swapped.any() else None


def near_tie(model: Model, rng: Random, rows: Descriptors) -> Found:
    """The closest two of the largest keys, brought as near as they go, with the cut between."""
    gradients = fisher_gradients(rows, model.tables)
    order = rank(gradients, model.tables)[: len(rows) // 2]
    if len(order) < 2:
        return Found(rows, 1)
    place = int((-np.diff(selection_keys(gradients, model.tables)[order])).argmin())
    pair = int(order[place]), int(order[place + 1])
    rows = close_gap(model, rng, rows, pair, 0, 1 << 20)
    ranking = rank(fisher_gradients(rows, model.tables), model.tables).tolist()
    return Found(rows, min((ranking.index(i) for i in pair if i in ranking), default=0) + 1)
