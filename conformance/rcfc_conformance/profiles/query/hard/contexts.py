"""Cases for the coded residual's model: every trust, context and doubt (ARI-3, ARI-4)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc.toolkit import CONTEXTS, POINTS, TRUSTS, Table, local_tables
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.query.hard.residuals import Draft
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY

_MAGNITUDE_SHIFT = 12
_BATCH = 4096
_BATCHES = 24


def every_context(maker: Maker) -> Iterator[Case]:
    """A doubt shows only where the context is not clamped, so each range of them has its trust."""
    why = "A doubt that is wrong where a margin is very large or very small."
    for number, sign_trust in enumerate(range(TRUSTS - 1, 0, -CONTEXTS // 2)):
        trusts = TRUSTS // 2 - number * CONTEXTS // 5, sign_trust
        draft = Draft(maker, maker.rows(2), number % len(POINTS), trusts)
        yield with_many_signs(draft, f"doubts-{sign_trust}", why)[number % 2]


def with_many_signs(draft: Draft, name: str, why: str) -> tuple[Case, Case]:
    """The strongest Gaussians and some of every strength are present. Few signs are flipped."""
    order = np.argsort(-np.abs(draft.prediction.gradients).max(axis=1), kind="stable")
    flips = (draft.maker.rng.randint(0, 32, draft.guesses.shape, np.int64) == 0).astype(np.int64)
    flips[:, 0] = draft.guesses[:, 0]
    flips[np.union1d(order[:8], order[:: -(-len(order) // 24)]), 0] ^= 1
    return draft.cases(name, "ARI-3", why, flips)


def repeated(
    maker: Maker, name: str, why: str, row: Descriptors, count: int, sign_trust: int
) -> Iterator[Case]:
    """One descriptor many times over, whose gradients are that many times its own."""
    draft = Draft(maker, row.repeat(count, axis=0), 0, (CONTEXTS, sign_trust))
    for case in with_many_signs(draft, name, why):
        yield replace(case, input={**case.input, "descriptors": row.tobytes().hex()}, repeat=count)


def largest_doubt(maker: Maker) -> Iterator[Case]:
    """A gradient of 0 in a row of large ones, with no trust."""
    rows, magnitudes = _strongest(maker)
    best = (magnitudes.sum(axis=1) * (magnitudes.min(axis=1) == 0)).argmax()
    why = "A doubt, or a trust less a doubt, that wraps in a signed byte."
    yield from repeated(maker, "largest-doubt", why, rows[[best]], LEAST_CAPACITY, 0)


def logarithm_edges(maker: Maker) -> Iterator[Case]:
    """A magnitude, and sums of a row, so near a step of `quarter_log` that floats pass it."""
    floor, counts = local_tables(maker.model).noise_floor, np.arange(1, LEAST_CAPACITY + 1)
    why = "A logarithm, or a sum of magnitudes, that is taken in float32."
    wanted = {"part": 1, "whole": 2}
    for _ in range(_BATCHES):
        rows, magnitudes = _strongest(maker)
        for kind in (kind for kind, left in wanted.items() if left):
            if kind == "part":
                near = _just_under((magnitudes[:, :1] * counts) >> _MAGNITUDE_SHIFT)
            else:
                # Each magnitude loses its own fraction, so a rough test comes before the true one.
                rough = (
                    (magnitudes.sum(axis=1, keepdims=True) * counts) >> _MAGNITUDE_SHIFT
                ) + floor
                near = _just_under(rough - maker.model.d // 2)
                for row, n in np.argwhere(near).tolist():
                    whole = ((magnitudes[row] * counts[n]) >> _MAGNITUDE_SHIFT).sum() + floor
                    near[row, n] = _just_under(whole[None])[0]
            for row, n in np.argwhere(near)[: wanted[kind]].tolist():
                name = f"under-a-step-{kind}-{wanted[kind]}"
                yield next(repeated(maker, name, why, rows[[row]], n + 1, CONTEXTS))
                wanted[kind] -= 1
        if not any(wanted.values()):
            return


def _strongest(maker: Maker) -> tuple[Descriptors, Table]:
    """Some descriptors, and the magnitudes that each alone gives its likeliest Gaussian."""
    rows = maker.rows(_BATCH)
    trace = rcfc.trace(rows, maker.model)
    deviations = trace.projected - maker.model.tables.mean[trace.posteriors.argmax(axis=1)]
    return rows, np.abs(deviations) * trace.posteriors.max(axis=1, keepdims=True)


def _just_under(values: Table) -> NDArray[np.bool_]:
    """Which values float32 rounds up to a number that has only three significant bits."""
    singles = values.astype(np.float32)
    under: NDArray[np.bool_] = (singles.view(np.uint32) % 2**21 == 0) & (
        singles.astype(np.int64) > values
    )
    return under
