"""The measures of the two papers, from rankings and a manifest's ground truth.

`hits` is one query's whole ranking, best first: True where the reference is relevant. The plain
functions give shares from 0 to 1, and `measure` gives percentages.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcfc.core.matcher import Score
from rcfc.errors import InputError
from rcfc.inputs.manifest import Manifest

RECALL_AT = (1, 10, 100, 500)
FALSE_POSITIVE_PERCENT = 1


class Ranking(NamedTuple):
    """One query's view of all the references, best first."""

    ids: NDArray[np.integer]
    """Positions in the manifest's `references`."""
    scores: NDArray[np.float64]


@dataclass(frozen=True)
class Metrics:
    map: float
    recall: dict[int, float]
    """By N, the mean share of a query's relevant references that are among its first N."""
    top4: float
    """UKBench's count: relevant references among the first four, the query itself included."""
    tpr: float | None
    """At 1% false positives, over all pairs. None if every pair is relevant."""


def rank(scores: Sequence[Score] | ArrayLike) -> Ranking:
    """Order one query's scores, ties to the earlier reference. `Score`s are compared exactly."""
    values = np.asarray(scores)
    ids = len(values) - 1 - np.argsort(values[::-1], kind="stable")[::-1]
    return Ranking(ids, values[ids].astype(np.float64))


def average_precision(hits: ArrayLike) -> float:
    """The mean of the precision at each relevant reference."""
    ranks = np.flatnonzero(hits) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def recall_at(hits: ArrayLike, n: int) -> float:
    return float(np.mean(np.flatnonzero(hits) < n))


def true_positive_rate(positives: ArrayLike, negatives: ArrayLike, omitted: int = 0) -> float:
    """The share of `positives` above the lowest threshold that at most 1% of `negatives` pass.

    `omitted` counts further negatives that score no higher than those given.
    """
    others = np.asarray(negatives)
    threshold = _highest(others, _deciding(len(others) + omitted)).min()
    return float(np.mean(np.asarray(positives) > threshold))


def measure(
    manifest: Manifest, rankings: Iterable[Ranking], depths: Sequence[int] = RECALL_AT
) -> Metrics:
    """Judge one ranking for each of `manifest.queries`, in that order.

    A query is left out of its own ranking. One without a relevant reference has no precision or
    recall, and counts only towards the false positives.
    """
    references = np.array(manifest.references)
    labels = np.unique(manifest.groups, return_inverse=True)[1]
    # Only the highest negatives can decide the threshold, so the others are just counted.
    keep, held, unrelated = _deciding(len(manifest.queries) * len(references)), 0, 0
    per_query, positives, negatives = [], [], []
    for query, (ids, scores) in zip(manifest.queries, rankings, strict=True):
        if not np.array_equal(np.sort(ids), np.arange(len(references))):
            raise InputError(f"a ranking must hold each of the {len(references)} references once")
        rows = references[ids]
        relevant = (labels[rows] == labels[query]) & bool(manifest.groups[query])
        hits, scores = relevant[rows != query], scores[rows != query]
        positives.append(scores[hits])
        negatives.append(scores[~hits])
        held, unrelated = held + len(negatives[-1]), unrelated + len(negatives[-1])
        if held > 2 * keep:
            negatives, held = [_highest(np.concatenate(negatives), keep)], keep
        if hits.any():
            recalls = (recall_at(hits, depth) for depth in depths)
            per_query.append([relevant[:4].sum(), average_precision(hits), *recalls])
    top4, precision, *recall = np.mean(per_query, axis=0).tolist()
    pairs = np.concatenate(positives), np.concatenate(negatives)
    return Metrics(
        100 * precision,
        {depth: 100 * share for depth, share in zip(depths, recall, strict=True)},
        top4,
        100 * true_positive_rate(*pairs, unrelated - held) if unrelated else None,
    )


def mean_metrics(sets: Sequence[Metrics]) -> Metrics:
    rates = [metrics.tpr for metrics in sets if metrics.tpr is not None]
    return Metrics(
        fmean(metrics.map for metrics in sets),
        {depth: fmean(metrics.recall[depth] for metrics in sets) for depth in sets[0].recall},
        fmean(metrics.top4 for metrics in sets),
        fmean(rates) if rates else None,
    )


def _deciding(negatives: int) -> int:
    """The rank of the highest negative that must not pass."""
    return negatives * FALSE_POSITIVE_PERCENT // 100 + 1


def _highest(scores: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    return np.partition(scores, -count)[-count:]
