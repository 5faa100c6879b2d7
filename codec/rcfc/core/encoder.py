"""Descriptors to a signature stream: clauses ENC-1 to ENC-10."""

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
from rcfc.core.tables import MEAN_SHIFT, PENALTY_BITS, SignatureTables
from rcfc.errors import InputError

# Rows at a time: working memory stays in the cache whatever the number of descriptors.
_BLOCK = 320
_NO_POSTERIORS = np.empty((0, 0), np.int32)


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
    preprocessed = preprocess(rows, tables)
    posteriors = np.zeros((len(rows), tables.k), np.int32)
    gradients = fisher_gradients(rows, tables, posteriors)
    return Trace(
        preprocessed.astype(np.int32),
        _project(preprocessed, _prepare(tables))[0].astype(np.int32),
        posteriors,
        gradients,
        kernels.selection_keys(gradients, tables.gain),
        pack(select(gradients, tables, count)),
    )


def preprocess(descriptors: NDArray[np.uint8], tables: SignatureTables) -> Floats:
    """ENC-2."""
    rows = np.empty((len(descriptors), DESCRIPTOR_LENGTH))
    # One array type for the kernel, or Numba compiles it again for read-only input.
    view = descriptors.view()
    view.flags.writeable = False
    kernels.preprocess(view, tables.preprocessing == "root", rows)
    return rows


def fisher_gradients(
    descriptors: NDArray[np.uint8],
    tables: SignatureTables,
    posteriors: NDArray[np.int32] = _NO_POSTERIORS,
) -> Integers:
    """The sums u of eq. (5), with shape (k, d) (ENC-2 to ENC-6)."""
    prepared = _prepare(tables)
    gradients = np.zeros((tables.k, tables.d), np.int64)
    for start in range(0, len(descriptors), _BLOCK):
        block = slice(start, start + _BLOCK)
        projected, powers = _project(preprocess(descriptors[block], tables), prepared)
        kernels.accumulate(
            projected,
            powers @ prepared.screen,
            prepared.envelope,
            prepared.means,
            prepared.scales,
            tables.penalty,
            gradients,
            posteriors[block],
        )
    return gradients


def rank(gradients: Integers, tables: SignatureTables) -> NDArray[np.intp]:
    """The Gaussians whose word is not all zero, best first (ENC-8, ENC-10)."""
    order = np.argsort(-kernels.selection_keys(gradients, tables.gain), kind="stable")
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
    steps: Floats
    offset: Floats
    means: Floats
    scales: Floats
    screen: NDArray[np.float32]
    """Times (y², y, 1), this gives each Gaussian's approximate cost in nats."""
    envelope: Floats
    """Over all Gaussians, the largest curvature and |mean| of each axis, and the largest penalty."""


@lru_cache(maxsize=16)
def _prepare(tables: SignatureTables) -> _Prepared:
    means = (tables.mean << MEAN_SHIFT).astype(np.float64)
    scales = np.ldexp(tables.scale.astype(np.float64), -tables.scale_shift[:, None])
    curvature = scales**2 / 2**kernels.COST_BITS
    penalty = tables.penalty / 2**PENALTY_BITS
    constant = (curvature * means**2).sum(axis=1) + penalty
    return _Prepared(
        np.ascontiguousarray(tables.projection.T, np.float64),
        np.ldexp(1.0, -tables.projection_shift),
        tables.offset.astype(np.float64),
        means,
        scales,
        np.vstack([curvature.T, -2 * (curvature * means).T, constant]).astype(np.float32, "C"),
        np.stack([curvature.max(0), np.abs(means).max(0), np.full(tables.d, penalty.max())]),
    )


def _project(rows: Floats, prepared: _Prepared) -> tuple[Floats, NDArray[np.float32]]:
    """ENC-3. The sums stay within 2⁴², so every BLAS gives them exactly."""
    projected = rows @ prepared.projection
    powers = np.empty((len(rows), len(prepared.screen)), np.float32)
    kernels.finish_projection(projected, prepared.steps, prepared.offset, powers)
    return projected, powers


def _tables(model: Model) -> SignatureTables:
    if not isinstance(model, Model):
        raise InputError(f"expected a Model from load_model(), not {type(model).__name__}")
    return model.tables
