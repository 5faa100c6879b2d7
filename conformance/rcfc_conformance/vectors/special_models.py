"""Small models that reach what the shipped ones cannot: odd shapes, exact ties and the bounds.

They are built without floating point, so they are the same bytes everywhere. Each is a GMM in the
sense of MOD-6, because floating-point encoders are judged on them too.
"""

import math
from dataclasses import replace
from decimal import Context, Decimal

import numpy as np

import rcfc
from rcfc import Model
from rcfc.toolkit import (
    CONTEXTS,
    COST_BITS,
    DESCRIPTOR_LENGTH,
    HALF,
    LOCAL,
    MAX_SYMBOLS,
    MAX_WEIGHT,
    PROJECTED_LIMIT,
    SIGNATURE,
    TOTAL,
    LocalTables,
    SignatureTables,
    Table,
)
from rcfc_conformance.profiles.draws import Descriptors, Random, seeded

_U16_MAX, _U32_MAX = 2**16 - 1, 2**32 - 1
_DECIMAL = Context(prec=30)


def special_models(pool: Descriptors) -> list[Model]:
    return [
        with_extreme_codec(_model("root-k8d8", _fitted(8, 8, "root", pool))),
        _model("raw-k32d32", _fitted(32, 32, "none", pool)),
        _weighted(_model("odd-k24d40", _fitted(24, 40, "root", pool))),
        _model("twins-k16d8", _twins(_fitted(16, 8, "none", pool))),
        _model("many-k2048d8", _fitted(2048, 8, "root", pool)),
        _weighted(_model("broad-k8d128", _broad())),
        _model("narrow-k8d8", _narrow(4)),
        _model("faint-k8d8", _narrow(0)),
    ]


def _model(name: str, tables: SignatureTables) -> Model:
    return Model({SIGNATURE: bytes(tables)}, name)


def _weighted(model: Model) -> Model:
    """Add weights that reach both ends of MOD-5, in no order."""
    middle = _draw(seeded("weights", model.name), -MAX_WEIGHT, MAX_WEIGHT, model.d - 1)
    return model.with_weights([MAX_WEIGHT, *middle.tolist(), -MAX_WEIGHT])


def _draw(rng: Random, low: int, high: int, *shape: int) -> Table:
    return rng.randint(low, high + 1, shape, np.int64)


def _blank(k: int, d: int, preprocessing: str, *axes: Table) -> SignatureTables:
    """Tables with this projection, its shifts and its offsets, and no mixture yet."""
    counts = tuple(max(1, k * eighths // 8) for eighths in range(2, 8))
    projection, shifts, offset = axes
    ones = np.ones((k, d), np.int64)
    mixture = ones, ones, 11 * ones[:, 0], ones[:, 0], ones[:, 0]
    return SignatureTables(
        k, d, preprocessing, counts, counts[-1], projection, shifts, offset, *mixture
    )


def _with_mixture(
    tables: SignatureTables, mean: Table, precision: Table, shifts: Table, weights: Table
) -> SignatureTables:
    """Derive penalties and gains as MOD-6 relates them. The weights need not sum to anything."""
    per_nat = _DECIMAL.divide(1 << (COST_BITS - 1), _DECIMAL.ln(2))
    penalties, loads = [], []
    for row, shift, weight in zip(*(a.tolist() for a in (precision, shifts, weights)), strict=True):
        height = _DECIMAL.multiply(_DECIMAL.ln(Decimal(weight**2 * math.prod(row))), per_nat)
        penalties.append(((shift * tables.d) << (COST_BITS - 1)) - int(height))
        loads.append(weight << shift)
    return replace(
        tables,
        mean=mean,
        precision=precision,
        precision_shift=shifts,
        penalty=np.array(penalties) - min(penalties),
        gain=np.array([math.isqrt(_U32_MAX**2 * min(loads) // load) for load in loads]),
    )


def _fitted(k: int, d: int, preprocessing: str, pool: Descriptors) -> SignatureTables:
    """A random projection, and overlapping Gaussians around some real descriptors."""
    rng = seeded("fitted", k, d, preprocessing)
    projection = _draw(rng, -(2**15), 2**15 - 1, d, DESCRIPTOR_LENGTH)
    shifts = _draw(rng, 21, 22, d) + (preprocessing == "none")
    tables = _blank(k, d, preprocessing, projection, shifts, np.zeros(d, np.int64))
    y = rcfc.trace(pool, _model("blank", tables)).projected.astype(np.int64)
    offset = y.sum(axis=0) // len(y)
    y -= offset
    variances = (y**2).sum(axis=0) // len(y) * _draw(rng, 20, 70, k, d) // 100
    precision_shift = np.array([int(row.min()).bit_length() - 1 for row in variances])
    # 47274 is 2¹⁵ / ln 2.
    precision = (47274 << precision_shift[:, None]) // variances
    mean = y[rng.permutation(len(y))[:k]] * 3 // 4
    weights = _draw(rng, 1, 16, k)
    return _with_mixture(replace(tables, offset=offset), mean, precision, precision_shift, weights)


def _twins(tables: SignatureTables) -> SignatureTables:
    """Each Gaussian twice, at uneven distances, so that every key ties with another."""
    source = seeded("twins").permutation(tables.k) // 2
    return replace(
        tables,
        mean=tables.mean[source],
        precision=tables.precision[source],
        precision_shift=tables.precision_shift[source],
        penalty=tables.penalty[source],
        gain=tables.gain[source],
    )


def _far_axes(rng: Random, d: int) -> tuple[Table, Table, Table]:
    """Axes that rise and fall in turn, with the largest entries and offsets that MOD-3 allows."""
    falling = np.arange(d)[:, None] % 2
    projection = np.where(falling, -(2**15), 2**15 - 1) * (
        _draw(rng, 0, 15, d, DESCRIPTOR_LENGTH) > 0
    )
    shifts = np.full(d, 23)
    room = PROJECTED_LIMIT - 2 - ((np.abs(projection).sum(axis=1) << 20) >> shifts)
    return projection, shifts, np.where(falling[:, 0], room, -room)


def _broad() -> SignatureTables:
    """Distances above 2⁶², whose top bits decide the posteriors, and the largest gradients."""
    k, d, rng = 8, 128, seeded("broad")
    projection, shifts, offset = _far_axes(rng, d)
    # The two ends of `projection_shift`.
    projection[0], shifts[0], offset[0] = np.arange(DESCRIPTOR_LENGTH) == 0, 1, 0
    shifts[1], offset[1] = 47, 0
    # Other axes cross the means, so that signs depend on the input.
    offset[2:18] = (projection[2:18].sum(axis=1) * (26 << 12)) >> 23
    mean = _draw(rng, -(2**15), 2**15 - 1, k, d)
    mean[0] = np.where(np.arange(d) % 2, 2**15 - 1, -(2**15))
    precision = _draw(rng, 60_000, _U16_MAX, k, d)
    precision[0] = _U16_MAX
    precision[1:, 1] = 1 << np.arange(k - 1)
    precision[0, 1] = 1
    tables = _blank(k, d, "none", projection, shifts, offset)
    tables = _with_mixture(tables, mean, precision, np.full(k, 47), _draw(rng, 1, 16, k))
    return replace(tables, penalty=tables.penalty + (_U32_MAX - tables.penalty.max()))


def _narrow(far: int) -> SignatureTables:
    """The narrowest Gaussians. They agree on `far` axes, and differ on others that stay near them.

    With far axes, the last bits of distances above 2⁵³ decide the posteriors. With none, gradients
    can be so small that ENC-8 shifts nothing.
    """
    k, d, rng = 8, 8, seeded("narrow")
    projection, shifts, offset = _far_axes(rng, d)
    reach, shift = (20, 30) if far else (3, 33)
    mean = _draw(rng, -reach, reach, k, d)
    precision = _draw(rng, 8_000, _U16_MAX, k, d)
    mean[:, :far], precision[:, :far] = np.resize([-(2**15), 2**15 - 1], far), _U16_MAX
    projection[far:] = _draw(rng, -(2**15), 2**15 - 1, d - far, DESCRIPTOR_LENGTH)
    shifts[far:], offset[far:] = shift, 0
    tables = _blank(k, d, "none", projection, shifts, offset)
    tables = _with_mixture(tables, mean, precision, np.full(k, 11), _draw(rng, 1, 16, k))
    # Penalties on both sides of 2³¹ expose a reader that takes them as signed.
    return replace(tables, penalty=tables.penalty + (2**31 - tables.penalty.max() // 2))


def with_extreme_codec(model: Model) -> Model:
    """Add a local codec at the bounds of LOC-1. Its sums pass 32 bits, and its axes have gaps."""
    rng, axes = seeded("extreme codec", model.name), 7

    def draw(low: int, high: int, *shape: int) -> Table:
        return _draw(rng, low, high, *shape)

    centre = draw(0, 3000, DESCRIPTOR_LENGTH)
    centre[:8] = TOTAL - 1
    analysis = draw(-(2**15), 2**15 - 1, axes, DESCRIPTOR_LENGTH)
    analysis[1, :8], analysis[3, :8], analysis[4:, :8] = -(2**15), 2**15 - 1, 0
    analysis[4:] >>= 5
    # Columns of every magnitude, so that some bytes escape the clamps at any grade.
    synthesis = draw(-(2**15), 2**15 - 1, axes, DESCRIPTOR_LENGTH) >> draw(0, 15, DESCRIPTOR_LENGTH)
    synthesis[:4, 64:] = 0
    rows = [[TOTAL // MAX_SYMBOLS] * MAX_SYMBOLS, [1, TOTAL - 1], [1, 2, TOTAL - 7, 3, 1]]
    rows.append([257] * 255 + [1])
    flip_odds = draw(1, TOTAL - 1, CONTEXTS)
    flip_odds[[0, -2, -1]] = HALF, TOTAL - 1, 1
    tables = LocalTables(
        noise_floor=2**32 - 1,
        centre=centre,
        analysis=analysis,
        synthesis=synthesis,
        schedule=np.array([3, 6, 1, 5, 6, 6, 4, 5, 6, 5, 5, 4, 4, 4, 0]),
        half_step=np.array([TOTAL - 1, 1, 1001, 37]),
        alphabet=np.array([len(row) for row in rows]),
        frequency=np.concatenate(rows),
        flip_odds=flip_odds,
    )
    return model.with_section(LOCAL, bytes(tables))
