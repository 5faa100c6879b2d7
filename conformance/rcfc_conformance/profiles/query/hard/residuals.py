"""Coded residuals that are chosen decision by decision (ARI-4).

An original may be any signature, so every decision of a coded residual is free. A `Draft` holds
them as flips of the guesses, with the mask in column 0, and turns them into that original.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rcfc import Signature
from rcfc.toolkit import CONTEXTS, HALF, TOTAL, TRUST_BITS, Prediction, Table, local_tables
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.query.hard.steering import Decisions
from rcfc_conformance.profiles.query.maker import Maker
from rcfc_conformance.profiles.query.operations import prediction_of
from rcfc_conformance.protocol.case import Case

HEAD = 2 * TRUST_BITS
"""The decisions that hold the trusts."""


@dataclass(frozen=True, eq=False)
class Draft:
    maker: Maker
    rows: Descriptors
    point: int
    trusts: tuple[int, int]

    @cached_property
    def prediction(self) -> Prediction:
        return prediction_of(self.rows, self.maker.model, self.point)

    @property
    def guesses(self) -> Table:
        return self.prediction.beliefs[0].astype(np.int64)

    @property
    def contexts(self) -> Table:
        doubts = self.prediction.beliefs[1]
        trusts = np.array(self.trusts)[np.arange(doubts.shape[1]).clip(max=1)]
        contexts: Table = (trusts - doubts).clip(0, CONTEXTS - 1)
        return contexts

    def decisions(self, flips: Table) -> Decisions:
        odds = np.append(local_tables(self.maker.model).flip_odds, HALF)
        starts = np.stack([0 * odds, TOTAL - odds, np.full_like(odds, TOTAL)], axis=1)
        head = (((self.trusts[0] << TRUST_BITS) | self.trusts[1]) >> np.arange(HEAD)[::-1]) & 1
        absent = np.full_like(flips, -1)
        absent[:, 0] = self.guesses[:, 0]
        return Decisions(
            starts,
            np.append(np.full(HEAD, CONTEXTS), self.contexts),
            np.append(head, flips),
            np.append(np.full(HEAD, -1), absent),
            self.maker.model.d,
        )

    def flips_in(self, symbols: Table) -> Table:
        return symbols[HEAD:].reshape(self.maker.model.k, -1)

    def all_present(self, flips: Table) -> Table:
        """The same flips of signs, with a mask that has every Gaussian."""
        return np.hstack([1 - self.guesses[:, :1], flips[:, 1:]])

    def mended(self, flips: Table) -> Table:
        """The same flips, but that a word of zeros gets its last bit, which it must have."""
        bits = flips ^ self.guesses
        bits[:, -1] |= ~bits[:, 1:].any(axis=1)
        return bits ^ self.guesses

    def original(self, flips: Table) -> Signature:
        bits = self.mended(flips) ^ self.guesses
        return Signature.from_matrix((bits[:, 1:] & bits[:, :1]).astype(np.uint8))

    def cases(self, name: str, clause: str, why: str, flips: Table) -> tuple[Case, Case]:
        original = self.original(flips)
        return self.maker.residual(name, clause, why, self.rows, self.point, self.trusts, original)
