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
from rcfc.core.product import TILE, aligned_copy, aligned_matrices, multiply
from rcfc.core.signature import capacity, pack
from rcfc.core.tables import PRECISION_SHIFTS, SignatureTables
from rcfc.errors import InputError

# Rows at a time. Working memory stays in the cache, and the sums of ENC-6 under 2⁵³ (at most 512).
_GROUP_ROWS = 304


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
    for start, group in zip(
        range(0, len(rows), _GROUP_ROWS), row_groups(rows, tables), strict=True
    ):
        for stage, values in zip(stages, group, strict=False):
            stage[start : start + _GROUP_ROWS] = values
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


def exact_costs(projected: NDArray[np.int32], tables: SignatureTables) -> Integers:
    """ENC-4, with shape (t, k). The encoder itself never holds the costs as such."""
    distances = [((y - tables.mean) ** 2 * tables.precision).sum(axis=1) for y in projected]
    shifted = np.array(distances, np.int64).reshape(-1, tables.k) >> tables.precision_shift
    return shifted + tables.penalty


class RowGroup(NamedTuple):
    """ENC-2 to ENC-6 for some consecutive descriptors. The next group overwrites the arrays."""

    preprocessed: Floats
    projected: Floats
    posteriors: Floats
    moments: Floats
    """Σγy, with shape (d, k)."""
    mass: Floats
    """Σγ."""


def row_groups(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Iterator[RowGroup]:
    prepared = _prepare(tables)
    k, d = tables.k, tables.d
    height = 0
    for start in range(0, len(descriptors), _GROUP_ROWS):
        rows = descriptors[start : start + _GROUP_ROWS]
        t = len(rows)
        if height != t + -t % TILE:
            height = t + -t % TILE
            preprocessed, sums, powers, costs, moments = aligned_matrices(
                (height, DESCRIPTOR_LENGTH),
                (height, d),
                (height, 2 * d),
                (height, k),
                (d, k),
            )
        # Rows of zeros fill up the last tile, and stay zeros in every product.
        preprocessed[t:] = powers[t:] = 0
        preprocess(rows, tables, preprocessed[:t])
        # The sums of ENC-3 stay within 2⁴².
        multiply(preprocessed, prepared.projection, sums)
        longest = kernels.finish_projection(
            sums[:t], prepared.projection_steps, prepared.offset, powers
        )
        multiply(powers, prepared.quadratic, costs)
        base, mass = prepared.constant, np.zeros(k)
        if longest > prepared.exact_length:
            base, costs[:t] = np.zeros(k), _wide_sums(powers[:t, :d], tables)
        kernels.to_posteriors(costs[:t], base, prepared.precision_steps, prepared.penalty, mass)
        multiply(powers, costs, moments, transposed=True)
        yield RowGroup(preprocessed[:t], powers[:t, :d], costs[:t], moments, mass)


def fisher_gradients(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Integers:
    """The sums Σγ(y − μ) of eq. (5), with shape (k, d) (ENC-6)."""
    gradients = np.zeros((tables.k, tables.d), np.int64)
    for group in row_groups(descriptors, tables):
        kernels.add_gradients(group.moments, group.mass, tables.mean, gradients)
    return gradients


def selection_keys(gradients: Integers, tables: SignatureTables) -> Integers:
    """ENC-8."""
    return kernels.selection_keys(gradients, _prepare(tables).factors)


def rank(gradients: Integers, tables: SignatureTables) -> NDArray[np.intp]:
    """The Gaussians whose word is not all zero, best first (ENC-8, ENC-10)."""
    return kernels.candidates(
        gradients, (-selection_keys(gradients, tables)).argsort(kind="stable")
    )


def select(gradients: Integers, tables: SignatureTables, count: int) -> NDArray[np.bool_]:
    """The k × d bit matrix of the best `count` Gaussians (ENC-7, ENC-10)."""
    matrix = gradients > 0
    if count < tables.k:
        matrix[rank(gradients, tables)[count:]] = False
    return matrix


class _Prepared(NamedTuple):
    """The tables as the kernels take them."""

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
        aligned_copy(tables.projection.T),
        np.ldexp(1.0, -tables.projection_shift),
        tables.offset.astype(np.float64),
        aligned_copy(np.hstack([-2 * tables.precision * tables.mean, tables.precision]).T),
        constant.astype(np.float64),
        room * abs(room) // int(tables.precision.max()),
        np.ldexp(1.0, -tables.precision_shift),
        tables.penalty.astype(np.float64),
        (np.reshape(roots, tables.precision.shape) * tables.gain[:, None]) >> 24,
    )


def _wide_sums(projected: Floats, tables: SignatureTables) -> Integers:
    """The sums of ENC-4 for far outliers, less the bits that every shift drops, to fit float64."""
    sums = [((y - tables.mean) ** 2 * tables.precision).sum(1) for y in projected.astype(np.int64)]
    return np.array(sums, np.int64) & np.int64(-1 << PRECISION_SHIFTS[0])


def _tables(model: Model) -> SignatureTables:
    if not isinstance(model, Model):
        raise InputError(f"expected a Model from load_model(), not {type(model).__name__}")
    return model.tables
