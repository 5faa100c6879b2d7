"""Descriptors to a signature stream: clauses ENC-1 to ENC-10."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcfc.core import encoder_kernels as kernels
from rcfc.core.encoder_kernels import Floats, Integers
from rcfc.core.features import DESCRIPTOR_LENGTH, as_descriptors
from rcfc.core.model import Model
from rcfc.core.signature import capacity, pack
from rcfc.core.tables import PRECISION_SHIFTS, SignatureTables
from rcfc.errors import InputError

# Rows at a time. Working memory stays in the cache, and the sums of ENC-6 under 2⁵³ (at most 512).
_BLOCK = 320


@dataclass(frozen=True, eq=False)
class Trace:
    """The value after each stage of the encoder, in the units of the specification."""

    preprocessed: NDArray[np.int32]
    projected: NDArray[np.int32]
    posteriors: NDArray[np.int32]
    gradients: Integers
    keys: Integers
    stream: bytes


def encode(descriptors: ArrayLike, model: Model, budget: int | None = None) -> bytes:
    """Encode t × 128 bytes of SIFT in at most `budget` bytes. None keeps every Gaussian."""
    tables = _tables(model)
    count = capacity(budget, tables.k, tables.d)
    return pack(select(fisher_gradients(as_descriptors(descriptors), tables), tables, count))


def trace(descriptors: ArrayLike, model: Model, budget: int | None = None) -> Trace:
    """Encode, and keep every intermediate value. Memory grows with t × k."""
    tables = _tables(model)
    count = capacity(budget, tables.k, tables.d)
    rows = as_descriptors(descriptors)
    stages = [np.empty((len(rows), n), np.int32) for n in (DESCRIPTOR_LENGTH, tables.d, tables.k)]
    for start, block in zip(range(0, len(rows), _BLOCK), blocks(rows, tables), strict=True):
        for stage, values in zip(stages, block, strict=False):
            stage[start : start + _BLOCK] = values
    preprocessed, projected, posteriors = stages
    gradients = fisher_gradients(rows, tables)
    return Trace(
        preprocessed,
        projected,
        posteriors,
        gradients,
        selection_keys(gradients, tables),
        pack(select(gradients, tables, count)),
    )


def preprocess(
    descriptors: NDArray[np.uint8], tables: SignatureTables, out: Floats | None = None
) -> Floats:
    """ENC-2."""
    rows = np.empty((len(descriptors), DESCRIPTOR_LENGTH)) if out is None else out
    # One array type for the kernel, or Numba compiles it again for read-only input.
    view = descriptors.view()
    view.flags.writeable = False
    kernels.preprocess(view, tables.preprocessing == "root", rows)
    return rows


class Block(NamedTuple):
    """ENC-2 to ENC-5 for some consecutive descriptors. The next block overwrites the arrays."""

    preprocessed: Floats
    projected: Floats
    posteriors: Floats
    mass: Floats
    """The sum of each Gaussian's posteriors."""


def blocks(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Iterator[Block]:
    prepared = _prepare(tables)
    k, d = tables.k, tables.d
    # One allocation: several of this size make the allocator return and fault in pages every call.
    space = np.empty(min(len(descriptors), _BLOCK) * (DESCRIPTOR_LENGTH + 2 * d + k))
    for start in range(0, len(descriptors), _BLOCK):
        rows = descriptors[start : start + _BLOCK]
        t, first = len(rows), rows.size
        second = first + t * 2 * d
        preprocessed = preprocess(rows, tables, space[:first].reshape(t, -1))
        powers = space[first:second].reshape(t, -1)
        sums = space[second : second + t * k].reshape(t, k)
        # The sums of ENC-3 stay within 2⁴², so every BLAS gives them exactly.
        longest = kernels.finish_projection(
            preprocessed @ prepared.projection, prepared.projection_steps, prepared.offset, powers
        )
        if longest <= prepared.exact_length:
            np.matmul(powers, prepared.quadratic, out=sums)
            base = prepared.constant
        else:
            sums[:] = _wide_sums(powers[:, :d], tables)
            base = np.zeros(k)
        mass = np.zeros(k)
        kernels.to_posteriors(sums, base, prepared.precision_steps, prepared.penalty, mass)
        yield Block(preprocessed, powers[:, :d], sums, mass)


def fisher_gradients(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Integers:
    """The sums Σγ(y − μ) of eq. (5), with shape (k, d) (ENC-6)."""
    gradients = np.zeros((tables.k, tables.d), np.int64)
    for _, projected, posteriors, mass in blocks(descriptors, tables):
        kernels.add_gradients(posteriors.T @ projected, mass, tables.mean, gradients)
    return gradients


def selection_keys(gradients: Integers, tables: SignatureTables) -> Integers:
    """ENC-8."""
    return kernels.selection_keys(gradients, _prepare(tables).factors)


def rank(gradients: Integers, tables: SignatureTables) -> NDArray[np.intp]:
    """The Gaussians whose word is not all zero, best first (ENC-8, ENC-10)."""
    order = np.argsort(-selection_keys(gradients, tables), kind="stable")
    return order[(gradients > 0).any(axis=1)[order]]


def select(gradients: Integers, tables: SignatureTables, count: int) -> NDArray[np.bool_]:
    """The k × d bit matrix of the best `count` Gaussians (ENC-7, ENC-10)."""
    matrix = gradients > 0
    if count < tables.k:
        matrix[rank(gradients, tables)[count:]] = False
    return matrix


class _Prepared(NamedTuple):
    """The tables as the kernels and BLAS take them."""

    projection: Floats
    projection_steps: Floats
    offset: Floats
    quadratic: Floats
    """Times (y, y²), plus `constant`, this gives Σ precision · (y − mean)²."""
    constant: Floats
    exact_length: float
    """Up to this ‖y‖², the magnitudes of those terms sum to less than 2⁵³."""
    precision_steps: Floats
    penalty: Floats
    factors: Integers


@lru_cache(maxsize=16)
def _prepare(tables: SignatureTables) -> _Prepared:
    constant = (tables.precision * tables.mean**2).sum(axis=1)
    # By the triangle inequality, √Σ p(|y| + |mean|)² ≤ √(max p) · ‖y‖ + √Σ p · mean².
    room = math.isqrt(2**53) - math.isqrt(int(constant.max())) - 2
    roots = [math.isqrt(value << 32) for value in tables.precision.ravel().tolist()]
    return _Prepared(
        np.ascontiguousarray(tables.projection.T, np.float64),
        2.0**-tables.projection_shift,
        tables.offset.astype(np.float64),
        np.hstack([-2 * tables.precision * tables.mean, tables.precision]).T.astype(float, "C"),
        constant.astype(np.float64),
        room * abs(room) // int(tables.precision.max()),
        2.0**-tables.precision_shift,
        tables.penalty.astype(np.float64),
        np.reshape(roots, tables.precision.shape) * tables.gain[:, None] >> 24,
    )


def _wide_sums(projected: Floats, tables: SignatureTables) -> Integers:
    """The sums of ENC-4 for far outliers, less the bits that every shift drops, to fit float64."""
    sums = [((y - tables.mean) ** 2 * tables.precision).sum(1) for y in projected.astype(np.int64)]
    return np.array(sums) & -(1 << PRECISION_SHIFTS[0])


def _tables(model: Model) -> SignatureTables:
    if not isinstance(model, Model):
        raise InputError(f"expected a Model from load_model(), not {type(model).__name__}")
    return model.tables
