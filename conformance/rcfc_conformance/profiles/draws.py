"""Seeded random inputs for the cases of every profile.

Only integers are drawn, from a generator whose stream is frozen, so a seed gives the same bytes on
every machine and in every release. Vector sets and saved runs rely on that.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from rcfc import Signature

# NumPy promises a frozen stream for this generator alone.
Random = np.random.RandomState
Descriptors = NDArray[np.uint8]

# Most cases have at most this many words, so that a large k does not swell the files.
FEW_WORDS = 24


def seeded(*labels: object) -> Random:
    """An independent generator for each tuple of labels."""
    digest = hashlib.sha256("/".join(map(str, labels)).encode()).digest()
    return Random(np.frombuffer(digest, "<u4"))


def between(rng: Random, low: int, high: int) -> int:
    """A whole number from `low` to `high`, both included."""
    return int(rng.randint(low, high + 1, dtype=np.int64))


def draw_descriptors(rng: Random, pool: Descriptors, count: int) -> Descriptors:
    """Real descriptors with a little noise, so that no table of known rows can answer them."""
    rows = pool[rng.randint(0, len(pool), count, dtype=np.int64)].astype(np.int64)
    noisy: Descriptors = (rows + rng.randint(-3, 4, rows.shape, np.int64)).clip(0, 255)
    return noisy.astype(np.uint8)


def draw_signature(rng: Random, k: int, d: int, count: int | None = None) -> Signature:
    """A signature with `count` Gaussians, or any number."""
    count = between(rng, 0, k) if count is None else count
    words = rng.randint(0, 2, (count, d), np.uint8)
    words[np.arange(count), rng.randint(0, d, count, np.int64)] = 1
    matrix = np.zeros((k, d), np.uint8)
    matrix[rng.permutation(k)[:count]] = words
    return Signature.from_matrix(matrix)


def draw_neighbour(rng: Random, signature: Signature) -> Signature:
    """A signature like this one: some bits flipped, some Gaussians dropped and some added."""
    k, d = signature.k, signature.d
    flips = rng.randint(0, 16, (k, d), np.int64) < rng.randint(0, 5, (k, 1), np.int64)
    matrix = (signature.matrix ^ flips) * signature.matrix.any(axis=1, keepdims=True)
    replaced = rng.randint(0, 4, k, np.int64) == 0
    matrix[replaced] = draw_signature(rng, k, d, k // 2).matrix[replaced]
    return Signature.from_matrix(matrix)


def some_signature(rng: Random, k: int, d: int) -> Signature:
    return draw_signature(rng, k, d, min(k // 2, FEW_WORDS))


def some_neighbour(rng: Random, signature: Signature) -> Signature:
    """Like `draw_neighbour`, with few added Gaussians."""
    matrix = draw_neighbour(rng, signature).matrix
    added = np.setdiff1d(np.flatnonzero(matrix.any(axis=1)), signature.gaussians)
    matrix[rng.permutation(added)[FEW_WORDS // 4 :]] = 0
    return Signature.from_matrix(matrix)


def with_bits(k: int, d: int, *places: tuple[int, int | slice]) -> Signature:
    """The signature with just these (Gaussian, axes) set."""
    matrix = np.zeros((k, d), np.uint8)
    for place in places:
        matrix[place] = 1
    return Signature.from_matrix(matrix)
