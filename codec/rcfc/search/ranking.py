"""The exact best references of each query.

A large job is cut into shards of blocks and batches of queries, which threads or a cluster scan,
and whose candidates are then merged. A small one goes straight to the kernels: at a thousand
references, a whole search takes about as long as a few dozen lines of Python.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rcfc.batch import workers
from rcfc.core.matcher import check_weights, cosine_weights
from rcfc.search import best
from rcfc.search.blocks import Block, Floats, Integers, Octets
from rcfc.search.packing import refuse
from rcfc.search.references import References
from rcfc.search.scanning import Rows, read_queries, scan
from rcfc.search.terms import Sizes
from rcfc.search.vectors import PAGE

# Comparing fewer words than this takes less time than starting threads.
_MIN_PARALLEL_WORDS = 1 << 23
_QUERIES_PER_TASK = 64
_TASKS_PER_WORKER = 2


class _Matcher(NamedTuple):
    """The weights, as `add_terms` takes them, and what two equal words add to a numerator."""

    pages: Octets
    sizes: Sizes
    unit: int


_Shard = tuple[int, Sequence[Block]]
"""Consecutive blocks, with the id of their first reference."""


def rank(
    references: References,
    queries: Sequence[bytes],
    top: int,
    weights: Sequence[int] | None,
    jobs: int | None,
    cluster: str | None,
) -> tuple[Integers, Floats]:
    """Ids and scores, with a row for each query and a column for each of the `top` references."""
    k, d, blocks, size = references.k, references.d, references.blocks, references.size
    matcher = _matcher(None if weights is None else tuple(weights), d)
    data = np.frombuffer(b"".join(queries), np.uint8)
    valid, rows = read_queries(data, np.array([*map(len, queries)], np.int64), k, matcher.sizes[0])
    if valid < len(queries):
        raise refuse(queries[valid], k, d, f"query {valid}")
    top = min(top, size)
    ids, scores = np.empty((valid, top), np.int64), np.empty((valid, top))
    if not ids.size:
        return ids, scores
    parallel = jobs != 1 and size * len(rows[1]) >= _MIN_PARALLEL_WORDS
    if not (cluster or parallel or valid > _QUERIES_PER_TASK):
        candidates = _scan_shard(top, matcher, ((0, blocks), rows))
        best.finish(*candidates, rows[0], matcher.unit, ids, scores)
        return ids, scores
    with ExitStack() as stack:
        pool = None
        if cluster:
            pool = stack.enter_context(workers.cluster(cluster))
        elif parallel:
            pool = stack.enter_context(workers.threads(jobs or workers.core_count()))
        hands = pool.size if pool else 1
        shards = [(references.starts[a], blocks[a:b]) for a, b in _split(len(blocks), hands)]
        # Where there are fewer blocks than workers, they share the queries instead.
        batches = _split(valid, max(hands // len(shards), -(-valid // _QUERIES_PER_TASK)))
        at_once = max(1, _TASKS_PER_WORKER * hands // len(shards))
        for first in range(0, len(batches), at_once):
            some = batches[first : first + at_once]
            tasks = [(shard, _some_queries(rows, a, b)) for a, b in some for shard in shards]
            apply = pool.executor.map if pool else map
            results = iter(list(apply(partial(_scan_shard, top, matcher), tasks)))
            for a, b in some:
                candidates = best.merge([next(results) for _ in shards])
                best.finish(*candidates, rows[0][a:], matcher.unit, ids[a:b], scores[a:b])
    return ids, scores


@lru_cache(16)
def _matcher(weights: tuple[int, ...] | None, d: int) -> _Matcher:
    word_bytes = (0,) * (d // 8)
    if weights is None or (weights := check_weights(weights, d)) == tuple(cosine_weights(d)):
        return _Matcher(np.empty((0, 2, PAGE), np.uint8), (word_bytes, ()), d)
    count = int(np.flatnonzero(weights)[-1]) // PAGE + 1
    table = np.array([*weights, *[0] * PAGE][: count * PAGE], "<i2")
    pages = table.view(np.uint8).reshape(count, PAGE, 2).transpose(0, 2, 1).copy()
    return _Matcher(pages, (word_bytes, (0,) * count), weights[0])


def _split(count: int, parts: int) -> list[tuple[int, int]]:
    parts = min(parts, count)
    return list(pairwise(count * part // parts for part in range(parts + 1)))


def _some_queries(rows: Rows, start: int, stop: int) -> Rows:
    bounds, gaussians, words = rows
    first, last = bounds[start], bounds[stop]
    return bounds[start : stop + 1] - first, gaussians[first:last], words[first:last]


def _scan_shard(top: int, matcher: _Matcher, task: tuple[_Shard, Rows]) -> tuple[Floats, Floats]:
    (first_id, blocks), rows = task
    candidates = best.no_candidates(len(rows[0]) - 1, top)
    for block in blocks:
        scan(*block.words, block.size, first_id, *rows, matcher.pages, matcher.sizes, *candidates)
        first_id += block.size
    return candidates
