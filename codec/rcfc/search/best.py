"""The best references of a query, while references are offered in order of id.

Those that beat the bar are appended to the query's candidates, which have room for about twice as
many as are wanted. When that runs out they are sorted, the worse half goes and the bar rises. The
sort is stable, so ties go to the earlier reference.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rcfc.jit import kernel
from rcfc.search.blocks import LANES, Floats, Integers

_KEY, _ID, _NUMERATOR, _COUNT = range(4)
"""The rows of a query's candidates. float64 holds the last three exactly."""
_ROWS = 4
_FILLED, _BAR = range(2)
"""The items of a query's tally."""
_NO_BAR = -1e20
_SIEVE_MARGIN = 1e-5
_MAX_INSERTION = 24

Order = NDArray[np.uint32]


@kernel
def no_candidates(queries: int, top: int) -> tuple[Floats, Floats]:
    """The candidates and the tally of each query, before any reference."""
    tallies = np.zeros((queries, 2))
    for query in range(queries):
        tallies[query, _BAR] = _NO_BAR
    return np.empty((queries, _ROWS, 2 * top + LANES)), tallies


@kernel
def offer(
    numerators: NDArray[np.int32],
    counts: NDArray[np.uint16],
    size: int,
    first_id: int,
    candidates: Floats,
    tally: Floats,
) -> None:
    """Offer the first `size` references of some strips."""
    passed = np.empty(LANES, np.bool_)
    top = (candidates.shape[1] - LANES) // 2
    filled, bar = int(tally[_FILLED]), tally[_BAR]
    for strip in range(len(numerators)):
        lanes, first = min(LANES, size - strip * LANES), first_id + strip * LANES
        if bar == _NO_BAR:
            # All pass, and a loop without a test becomes vector code.
            for lane in range(lanes):
                numerator, count = numerators[strip, lane], counts[strip, lane]
                _note(candidates, filled + lane, first + lane, numerator, count)
            filled += lanes
        else:
            # A sieve in single precision, with a margin well above its rounding.
            rough_bar, any_passed = np.float32(bar - abs(bar) * _SIEVE_MARGIN), False
            for lane in range(LANES):
                rough = np.float32(numerators[strip, lane])
                passed[lane] = rough * abs(rough) >= rough_bar * np.float32(counts[strip, lane])
                any_passed |= passed[lane]
            for lane in range(lanes if any_passed else 0):
                if passed[lane]:
                    numerator, count = numerators[strip, lane], counts[strip, lane]
                    filled += _note(candidates, filled, first + lane, numerator, count) > bar
        if filled > 2 * top:
            order, kept = _best_first(candidates[_KEY], filled, top), np.empty(top)
            for row in range(_ROWS):
                for place in range(top):
                    kept[place] = candidates[row, order[place]]
                for place in range(top):
                    candidates[row, place] = kept[place]
            filled, bar = top, candidates[_KEY, top - 1]
    tally[_FILLED], tally[_BAR] = filled, bar


@kernel
def _note(candidates: Floats, place: int, reference: int, numerator: int, count: int) -> float:
    """Write down a candidate. Return its key, which orders one query's scores exactly (MAT-2)."""
    at, divisor = np.uint64(place), max(float(count), 1.0)
    key = float(numerator) * abs(float(numerator)) / divisor
    candidates[_KEY, at], candidates[_ID, at] = key, reference
    candidates[_NUMERATOR, at], candidates[_COUNT, at] = numerator, divisor
    return key


def merge(shards: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Join the candidates and tallies of consecutive shards, for `finish`."""
    parts, tallies = zip(*shards, strict=True)
    joined, totals = np.concatenate(parts, axis=2), np.sum(tallies, axis=0)
    for query, total in enumerate(totals[:, _FILLED].astype(int)):
        filled = [part[query, :, : int(tally[query, _FILLED])] for part, tally in shards]
        joined[query, :, :total] = np.concatenate(filled, axis=1)
    return joined, totals


@kernel
def finish(
    candidates: Floats, tallies: Floats, bounds: Integers, unit: int, ids: Integers, scores: Floats
) -> None:
    """Fill `ids` and `scores`, best first. Query q selects bounds[q + 1] − bounds[q] Gaussians."""
    top = ids.shape[1]
    divisors = np.empty(top)
    for query in range(len(candidates)):
        ours, found, values = candidates[query], ids[query], scores[query]
        order = _best_first(ours[_KEY], int(tallies[query, _FILLED]), top)
        for place in range(top):
            chosen = order[place]
            found[place], values[place] = ours[_ID, chosen], ours[_NUMERATOR, chosen]
            divisors[place] = ours[_COUNT, chosen]
        scale = unit * unit * max(bounds[query + 1] - bounds[query], 1)
        for place in range(top):
            # One division of exact operands, as in Score.__float__.
            root = math.sqrt(values[place] * values[place] / (scale * divisors[place]))
            values[place] = root if values[place] >= 0 else -root


@kernel
def _best_first(keys: Floats, filled: int, top: int) -> Order:
    """Positions among the first `filled` keys. The first `top` are in stable, falling order.

    A sort that compares would take longer than the whole scan of a small index. This one deals the
    keys into buckets of equal width, deals crowded buckets again, and finishes by insertion.
    """
    order, space = np.empty(filled, np.uint32), np.empty((3, filled), np.uint32)
    dealt, buckets, ends = space[0], space[1], space[2]
    for place in range(filled):
        order[place] = place
    pending = np.empty((filled // _MAX_INSERTION + 1, 2), np.int64)
    pending[0, 0], pending[0, 1], waiting, settled = 0, filled, 1, top
    while waiting:
        waiting -= 1
        start, stop = pending[waiting, 0], pending[waiting, 1]
        part = order[start:stop]
        if not _deal(keys, part, dealt, buckets, ends):
            continue
        begin = start
        for bucket in range(len(part)):
            end = start + int(ends[bucket])
            if end - begin > _MAX_INSERTION:
                pending[waiting, 0], pending[waiting, 1] = begin, end
                waiting += 1
            if end >= top:
                settled = top if end - begin > _MAX_INSERTION else end
                break
            begin = end
    for place in range(1, settled):
        moving, hole = order[place], np.uint64(place)
        while hole and keys[order[hole - np.uint64(1)]] < keys[moving]:
            order[hole] = order[hole - np.uint64(1)]
            hole -= np.uint64(1)
        order[hole] = moving
    return order


@kernel
def _deal(keys: Floats, part: Order, dealt: Order, buckets: Order, ends: Order) -> bool:
    """Sort `part` into as many buckets, and leave their `ends`. Return False if all keys tie."""
    size, high, low = len(part), keys[part[0]], keys[part[0]]
    for place in range(size):
        high, low = max(high, keys[part[place]]), min(low, keys[part[place]])
    if high == low:
        return False
    # The highest key goes to the first bucket and the lowest to the last, so each deal splits.
    scale = (size - 0.5) / (high - low)
    for place in range(size):
        dealt[place], ends[place] = part[place], 0
    for place in range(size):
        buckets[place] = np.int32((high - keys[dealt[place]]) * scale)
        ends[buckets[place]] += 1
    total = np.uint32(0)
    for bucket in range(size):
        total, ends[bucket] = total + ends[bucket], total
    for place in range(size):
        end = ends[buckets[place]]
        part[end], ends[buckets[place]] = dealt[place], end + 1
    return True
