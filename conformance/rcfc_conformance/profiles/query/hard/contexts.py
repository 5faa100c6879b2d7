"""Cases for the coded residual's model: every trust, context and doubt (ARI-3, ARI-4)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rcfc.toolkit import CONTEXTS, POINTS, TRUSTS
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.query.hard.residuals import Draft
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.protocol.case import Case


def every_context(maker: Maker) -> Iterator[Case]:
    """A doubt shows only where the context is not clamped, so each range of them has its trust."""
    why = "A doubt that is wrong where a margin is very large or very small."
    for number, sign_trust in enumerate(range(TRUSTS - 1, 0, -CONTEXTS // 2)):
        trusts = TRUSTS // 2 - number * CONTEXTS // 5, sign_trust
        draft = Draft(maker, maker.rows(2), number % len(POINTS), trusts)
        yield with_every_sign(draft, f"doubts-{sign_trust}", "ARI-3", why)[number % 2]


def with_every_sign(draft: Draft, name: str, clause: str, why: str) -> tuple[Case, Case]:
    """Every Gaussian is present, so that every guess and doubt counts. Few signs are flipped."""
    flips = draft.maker.rng.randint(0, 32, draft.guesses.shape, np.int64) == 0
    return draft.cases(name, clause, why, draft.all_present(flips.astype(np.int64)))


def largest_margins(maker: Maker, name: str, row: Descriptors, count: int) -> Case:
    """One descriptor many times over gives the largest gradients, and so the largest doubts."""
    why = "A gradient, a magnitude or the sum of a row that overflows."
    draft = Draft(maker, row.repeat(count, axis=0), 0, (CONTEXTS, CONTEXTS))
    case, _ = with_every_sign(draft, name, "ARI-3", why)
    return replace(case, input={**case.input, "descriptors": row.tobytes().hex()}, repeat=count)
