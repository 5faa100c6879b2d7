"""Descriptors to a signature stream: clauses ENC-1 to ENC-10."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcfc.core import encoder_kernels as kernels
from rcfc.core.encoder_kernels import GROUP_ROWS, Floats, Integers, Prepared
from rcfc.core.features import DESCRIPTOR_LENGTH, as_descriptors
from rcfc.core.model import Model
from rcfc.core.product import TILE_COLUMNS, blank_matrix, rounded_up
from rcfc.core.signature import capacity, pack
from rcfc.core.tables import SignatureTables
from rcfc.errors import InputError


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
    for start, group in zip(range(0, len(rows), GROUP_ROWS), row_groups(rows, tables), strict=True):
        for stage, values in zip(stages, group, strict=True):
            stage[start : start + GROUP_ROWS] = values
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


def preprocess(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Floats:
    """ENC-2."""
    rows = np.empty((len(descriptors), DESCRIPTOR_LENGTH))
    kernels.preprocess(_read_only(descriptors), tables.preprocessing == "root", rows)
    return rows


def exact_costs(projected: NDArray[np.int32], tables: SignatureTables) -> Integers:
    """ENC-4, with shape (t, k). The encoder itself never holds the costs as such."""
    distances = [((y - tables.mean) ** 2 * tables.precision).sum(axis=1) for y in projected]
    shifted = np.array(distances, np.int64).reshape(-1, tables.k) >> tables.precision_shift
    return shifted + tables.penalty


class RowGroup(NamedTuple):
    """ENC-2 to ENC-5 for some consecutive descriptors. The next group overwrites the arrays."""

    preprocessed: Floats
    projected: Floats
    posteriors: Floats


def row_groups(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Iterator[RowGroup]:
    work, mass = kernels.new_workspace(tables.k, tables.d), np.zeros(tables.k)
    for start in range(0, len(descriptors), GROUP_ROWS):
        group = _read_only(descriptors[start : start + GROUP_ROWS])
        kernels.find_posteriors(group, _prepare(tables), work, mass)
        t = len(group)
        yield RowGroup(
            work.preprocessed[:t, :DESCRIPTOR_LENGTH],
            work.powers[:t, : tables.d],
            work.posteriors[:t, : tables.k],
        )


def fisher_gradients(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Integers:
    """The sums Σγ(y − μ) of eq. (5), with shape (k, d) (ENC-6)."""
    return kernels.sum_gradients(_read_only(descriptors), _prepare(tables))


def selection_keys(gradients: Integers, tables: SignatureTables) -> Integers:
    """ENC-8."""
    return kernels.selection_keys(gradients, _key_factors(tables))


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


@lru_cache(maxsize=16)
def _prepare(tables: SignatureTables) -> Prepared:
    constant = (tables.precision * tables.mean**2).sum(axis=1)
    # By the triangle inequality, √Σ p(|y| + |mean|)² ≤ √(max p) · ‖y‖ + √Σ p · mean².
    room = math.isqrt(2**53) - math.isqrt(int(constant.max())) - 2
    return Prepared(
        tables.preprocessing == "root",
        _padded(tables.projection.T),
        np.ldexp(1.0, -tables.projection_shift),
        tables.offset.astype(np.float64),
        _padded(np.hstack([-2 * tables.precision * tables.mean, tables.precision]).T),
        constant.astype(np.float64),
        float(room * abs(room) // int(tables.precision.max())),
        np.ldexp(1.0, -tables.precision_shift),
        tables.penalty.astype(np.float64),
        tables.mean,
        tables.precision,
    )


@lru_cache(maxsize=16)
def _key_factors(tables: SignatureTables) -> Integers:
    roots = [math.isqrt(value << 32) for value in tables.precision.ravel().tolist()]
    factors: Integers = (np.reshape(roots, tables.precision.shape) * tables.gain[:, None]) >> 24
    return factors


def _padded(table: Integers) -> Floats:
    matrix = blank_matrix(len(table), rounded_up(table.shape[1], TILE_COLUMNS))
    matrix[:, : table.shape[1]] = table
    return matrix


def _read_only(descriptors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """One array type for the kernels, or Numba would compile them again for each other."""
    view = np.ascontiguousarray(descriptors).view()
    view.flags.writeable = False
    return view


def _tables(model: Model) -> SignatureTables:
    if not isinstance(model, Model):
        raise InputError(f"expected a Model from load_model(), not {type(model).__name__}")
    return model.tables
