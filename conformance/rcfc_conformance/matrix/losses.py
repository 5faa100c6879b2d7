"""What a pair's loss of mAP shows, on a set that is only a sample of the queries to come.

One query in 40 moves the mAP by up to 2.5 points, so on a small set the measured loss is mostly
luck. A pair is therefore judged by bounds on its loss, and is left undecided when they lie on both
sides of what is allowed.

The bounds come from a Bayesian bootstrap: the groups are weighed again many times, with random
weights. Groups are weighed and not queries, because the views of one object succeed or fail
together. One further group is imagined for each bound, the worst for the upper and the best for the
lower (Gaffke's bound). Without it, ten easy queries that all succeed would prove that nothing is
lost. With it, that takes about 120 groups.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rcfc.toolkit import Floats
from rcfc_conformance.matrix.parties import Party
from rcfc_conformance.matrix.results import Basis
from rcfc_conformance.profiles.draws import seeded
from rcfc_conformance.protocol.measures import UNDECIDED, MeasuredOutcome
from rcfc_conformance.protocol.terms import EXACT, FAIL, INTEROPERABLE, PASS, TOLERANT, reaches

ALLOWED_LOSS = 2.5
"""In points of mAP. The pass marks of the interoperable level are calibrated to it."""
_RISK = 0.05
"""The chance that the true loss lies beyond one bound."""
_DRAWS = 2000


class Loss(NamedTuple):
    measured: float
    least: float
    most: float


def estimate_loss(ours: Floats, theirs: Floats, groups: Sequence[str]) -> Loss:
    """From the average precision of each query, in percent, with us alone and with the pair."""
    _, labels, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.bincount(labels, ours - theirs)
    rng = seeded("matrix")
    # For each draw: the weighed sum of the losses, and of the queries.
    table = np.column_stack([sums, sizes])
    lost, weight = np.array([rng.exponential(size=len(table)) @ table for _ in range(_DRAWS)]).T
    imagined = rng.exponential(sizes.mean(), _DRAWS)

    def bound(extreme: float, quantile: float) -> float:
        return float(np.quantile((lost + imagined * extreme) / (weight + imagined), quantile))

    greatest_gain = 100 - ours.min()
    return Loss(float(sums.sum() / len(ours)), bound(-greatest_gain, _RISK), bound(100, 1 - _RISK))


def judge_pair(
    loss: Loss, sender: Party, holder: Party, receiver: Party
) -> tuple[Loss, MeasuredOutcome, Basis | None]:
    """The loss, the verdict and its basis. `holder` made the references that `receiver` ranked.

    Where the set is too small, the levels of the two encoders may still show that little is lost.
    """
    is_sound = not any(party.problems for party in (sender, holder, receiver))
    levels = sender.level, holder.level
    if is_sound and levels == (EXACT, EXACT):
        # The same streams give the same ranking, whatever the query.
        return Loss(0.0, 0.0, 0.0), PASS, "streams"
    if loss.least > ALLOWED_LOSS:
        return loss, FAIL, "mAP"
    if loss.most <= ALLOWED_LOSS:
        return loss, PASS, "mAP"
    if is_sound and all(_vouches(party, loss) for party in (sender, holder)):
        return loss, PASS, "levels"
    return loss, UNDECIDED, None


def _vouches(party: Party, loss: Loss) -> bool:
    """Whether a party's level shows that any measured loss beyond the allowed one is luck.

    The level measures an extractor only against ours, on synthetic views. That does not outweigh
    real pictures that say otherwise.
    """
    has_other_features = party.input == "pictures" and not reaches(party.level, TOLERANT)
    if has_other_features and loss.measured > ALLOWED_LOSS:
        return False
    return reaches(party.level, INTEROPERABLE)
