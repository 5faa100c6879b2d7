"""The exact best references of each query: shards are scanned in parallel, then merged."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rcfc.batch import workers
from rcfc.core.matcher import cosine_weights
from rcfc.core.signature import Signature
from rcfc.search import best, kernels
from rcfc.search.best import ID, KEY, SCORE, Floats, Integers
from rcfc.search.blocks import Source
from rcfc.search.vector import PAGE, Bytes, Form

# Comparing fewer words than this takes less time than starting threads.
_MIN_PARALLEL_WORDS = 1 << 23
_QUERIES_PER_TASK = 64
_TASKS_PER_WORKER = 2


class Matcher(NamedTuple):
    """The weights, as `vector.add_terms` takes them."""

    weights: Bytes
    unit: int
    form: Form

    @classmethod
    def of(cls, weights: tuple[int, ...] | None, d: int) -> Self:
        if weights is None or weights == tuple(cosine_weights(d)):
            return cls(np.empty((0, 2, PAGE), np.uint8), d, ((0,) * (d // 8), ()))
        pages = int(np.flatnonzero(weights)[-1]) // PAGE + 1
        table = np.array([*weights, *[0] * PAGE][: pages * PAGE], "<i2")
        split = table.view(np.uint8).reshape(pages, PAGE, 2).transpose(0, 2, 1).copy()
        return cls(split, weights[0], ((0,) * (d // 8), (0,) * pages))


class Shard(NamedTuple):
    first_id: int
    blocks: Sequence[Source]


def rank(
    blocks: Sequence[Source],
    queries: Sequence[Signature],
    top: int,
    matcher: Matcher,
    jobs: int | None,
    cluster: str | None,
) -> tuple[NDArray[np.int64], Floats]:
    """Ids and scores of shape (queries, top). `top` is at most the number of references."""
    ids, scores = np.empty((len(queries), top), np.int64), np.empty((len(queries), top))
    if not ids.size:
        return ids, scores
    starts = [0, *accumulate(block.size for block in blocks)]
    with ExitStack() as stack:
        pool = None
        if cluster:
            pool = stack.enter_context(workers.cluster(cluster))
        elif jobs != 1 and starts[-1] * sum(map(len, queries)) >= _MIN_PARALLEL_WORDS:
            pool = stack.enter_context(workers.threads(jobs or workers.core_count()))
        size = pool.size if pool else 1
        shards = [Shard(starts[a], blocks[a:b]) for a, b in _split(len(blocks), size)]
        # Where there are fewer blocks than workers, they share the queries instead.
        parts = max(size // len(shards), -(-len(queries) // _QUERIES_PER_TASK))
        batches = _split(len(queries), parts)
        scan = partial(_scan_shard, top, matcher)
        at_once = max(1, _TASKS_PER_WORKER * size // len(shards))
        for first in range(0, len(batches), at_once):
            some = batches[first : first + at_once]
            tasks = [(shard, queries[a:b]) for a, b in some for shard in shards]
            results = iter(list((pool.executor.map if pool else map)(scan, tasks)))
            for a, b in some:
                hits = np.concatenate([next(results) for _ in shards], axis=2)
                order = np.argsort(-hits[:, KEY], kind="stable")[:, :top]
                rows = np.arange(b - a)[:, None]
                ids[a:b], scores[a:b] = hits[rows, ID, order], hits[rows, SCORE, order]
    return ids, scores


def _split(count: int, parts: int) -> list[tuple[int, int]]:
    parts = min(parts, count)
    return list(pairwise(count * part // parts for part in range(parts + 1)))


def _scan_shard(top: int, matcher: Matcher, task: tuple[Shard, Sequence[Signature]]) -> Floats:
    """Each query's best hits in a shard, in order of id."""
    (first_id, sources), queries = task
    bounds: Integers = np.array([0, *accumulate(map(len, queries))], np.int64)
    gaussians = np.concatenate([query.gaussians for query in queries], dtype=np.int64)
    words = np.concatenate([query.words for query in queries]) * np.uint32(0x01010101)
    top = min(top, sum(source.size for source in sources))
    hits, state = best.no_hits(len(queries), top)
    for source in sources:
        block = source.load()
        # One array type for the kernel, whether the block is in memory or mapped.
        theirs, counts = block.words.view(), block.counts.view()
        theirs.flags.writeable = counts.flags.writeable = False
        kernels.scan(
            theirs, counts, block.size, first_id, bounds, gaussians, words, *matcher, hits, state
        )
        first_id += block.size
    best.finish(hits, state)
    return hits[..., :top]
