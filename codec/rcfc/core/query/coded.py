"""The prediction (QRY-4) and the coded residual (ARI-3, ARI-4)."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from rcfc.core import encoder
from rcfc.core.encoder_kernels import Floats, Integers
from rcfc.core.model import Model
from rcfc.core.query import arithmetic
from rcfc.core.query.local_tables import CONTEXTS, TOTAL, LocalTables, local_tables
from rcfc.core.signature import Signature
from rcfc.errors import Fault, InputError
from rcfc.jit import kernel

CODED_ZERO_WORD = Fault("zero-word", "ARI-4")

TRUST_BITS = 7
TRUSTS = 1 << TRUST_BITS
MAGNITUDE_SHIFT = 12

_READ, _BAD_CODE, _ZERO_WORD = range(3)

BitMatrix = NDArray[np.bool_]
Trusts = tuple[int, int]
"""How far to trust the predicted mask, and the predicted signs."""


class Prediction:
    """What both sides derive from the reconstructed descriptors, for `count` Gaussians."""

    def __init__(self, descriptors: NDArray[np.uint8], model: Model, count: int) -> None:
        self._tables = local_tables(model)
        self._count = count
        self.gradients = encoder.fisher_gradients(descriptors, model.tables)
        self._ranking = encoder.rank(self.gradients, model.tables)

    @cached_property
    def matrix(self) -> BitMatrix:
        matrix = self.gradients > 0
        matrix[self._ranking[self._count :]] = False
        return matrix

    @cached_property
    def signature(self) -> Signature:
        return Signature.from_matrix(self.matrix)

    @cached_property
    def beliefs(self) -> tuple[BitMatrix, Integers]:
        """The guesses and the doubts. Column 0 is the mask, and the rest are the signs."""
        return _beliefs(self.gradients, self._ranking, self._count, self._tables.noise_floor)

    def write_coded(self, matrix: BitMatrix, trusts: Trusts | None = None) -> bytes:
        """Code the signature `matrix`, by default with the trusts that make it shortest."""
        guesses, doubts = self.beliefs
        if trusts is None:
            lengths = _tally(matrix, guesses, doubts) @ _lengths(self._tables)
            mask_trust, sign_trust = lengths.argmin(axis=1).tolist()
            trusts = mask_trust, sign_trust
        elif not all(0 <= trust < TRUSTS for trust in trusts):
            raise InputError(f"a trust is from 0 to {TRUSTS - 1}, not {trusts}")
        return arithmetic.write_code(self.intervals(matrix, trusts))

    def intervals(self, matrix: BitMatrix, trusts: Trusts) -> Integers:
        """The start and the frequency of each decision of the coded residual."""
        return _intervals(matrix, *self.beliefs, self._tables.flip_odds, trusts)

    def read_coded(self, data: bytes) -> tuple[BitMatrix, Trusts]:
        matrix = np.zeros(self.gradients.shape, np.bool_)
        code, odds = arithmetic.padded(data), self._tables.flip_odds
        fault, mask_trust, sign_trust = _read(code, *self.beliefs, odds, matrix)
        if fault == _ZERO_WORD:
            raise CODED_ZERO_WORD.at(0, "the coded residual gives a word that is all zero")
        if fault == _BAD_CODE:
            raise arithmetic.bad_code("residual")
        return matrix, (mask_trust, sign_trust)


@lru_cache(maxsize=16)
def _lengths(tables: LocalTables) -> Floats:
    """The length of a decision, in a row for each doubt and outcome and a column for each trust."""
    contexts = (np.arange(TRUSTS) - np.arange(TRUSTS)[:, None]).clip(0, CONTEXTS - 1)
    odds = tables.flip_odds[contexts]
    sizes = np.stack([TOTAL - odds, odds], axis=1).reshape(-1, TRUSTS)
    return arithmetic.code_lengths(sizes).astype(np.float64)


@kernel
def _quarter_log(value: int) -> int:
    """ARI-3: from 4 up, the exponent and the top two fraction bits of a float that is exact."""
    shift = 8 if value >> 53 else 0
    pattern = int(np.float64(value >> shift).view(np.int64))
    return value if value < 4 else (pattern >> 50) + 4 * (shift - 1024)


@kernel
def _beliefs(
    gradients: Integers, ranking: NDArray[np.intp], count: int, noise_floor: int
) -> tuple[BitMatrix, Integers]:
    """The guess and the doubt of ARI-3 for each bit. Column 0 is the mask, the rest the signs."""
    k, d = gradients.shape
    guesses, doubts = np.zeros((k, 1 + d), np.bool_), np.empty((k, 1 + d), np.int64)
    ranks = np.full(k, k)
    for rank in range(len(ranking)):
        ranks[ranking[rank]] = rank
    for i in range(k):
        guesses[i, 0] = ranks[i] < count
        doubts[i, 0] = _quarter_log(2 * k) - _quarter_log(abs(2 * (ranks[i] - count) + 1))
        total = noise_floor
        for j in range(d):
            total += int(abs(gradients[i, j]) >> MAGNITUDE_SHIFT)
        whole = _quarter_log(total)
        for j in range(d):
            guesses[i, 1 + j] = gradients[i, j] > 0
            doubts[i, 1 + j] = whole - _quarter_log(abs(gradients[i, j]) >> MAGNITUDE_SHIFT)
    return guesses, doubts


@kernel
def _odds(flip_odds: Integers, trust: int, doubt: int) -> int:
    return int(flip_odds[min(max(trust - doubt, 0), CONTEXTS - 1)])


@kernel
def _is_present(matrix: BitMatrix, i: int) -> bool:
    present = False
    for j in range(matrix.shape[1]):
        present |= matrix[i, j]
    return present


@kernel
def _tally(matrix: BitMatrix, guesses: BitMatrix, doubts: Integers) -> Floats:
    """Count the decisions of the mask, and of the signs, by the rows of `_lengths`."""
    counts = np.zeros((2, 2 * TRUSTS))
    for i in range(len(matrix)):
        present = _is_present(matrix, i)
        for j in range(1 + present * matrix.shape[1]):
            flipped = (matrix[i, j - 1] if j else present) != guesses[i, j]
            counts[min(j, 1), 2 * min(max(doubts[i, j], 0), TRUSTS - 1) + flipped] += 1
    return counts


@kernel
def _intervals(
    matrix: BitMatrix, guesses: BitMatrix, doubts: Integers, flip_odds: Integers, trusts: Trusts
) -> Integers:
    intervals = np.empty((2 * TRUST_BITS + guesses.size, 2), np.int64)
    row = arithmetic.put_number(intervals, 0, trusts[0] * TRUSTS + trusts[1], 2 * TRUST_BITS)
    for i in range(len(matrix)):
        present = _is_present(matrix, i)
        for j in range(1 + present * matrix.shape[1]):
            flipped = 1 if (matrix[i, j - 1] if j else present) != guesses[i, j] else 0
            odds = _odds(flip_odds, trusts[1] if j else trusts[0], doubts[i, j])
            row = arithmetic.put_bit(intervals, row, flipped, odds)
    return intervals[:row]


@kernel
def _read(
    code: Integers, guesses: BitMatrix, doubts: Integers, flip_odds: Integers, matrix: BitMatrix
) -> tuple[int, int, int]:
    """Fill `matrix`. Return _READ and the trusts, or the first fault."""
    state, trusts = arithmetic.take_number(code, arithmetic.begin(code), 2 * TRUST_BITS)
    mask_trust, sign_trust = divmod(trusts, TRUSTS)
    for i in range(len(matrix)):
        for j in range(1 + matrix.shape[1]):
            odds = _odds(flip_odds, sign_trust if j else mask_trust, doubts[i, j])
            state, flipped = arithmetic.take_bit(code, state, odds)
            if flipped < 0:
                return _BAD_CODE, 0, 0
            bit = flipped != guesses[i, j]
            if j:
                matrix[i, j - 1] = bit
            elif not bit:
                break
        else:
            if not _is_present(matrix, i):
                return _ZERO_WORD, 0, 0
    return _READ if arithmetic.is_finished(code, state) else _BAD_CODE, mask_trust, sign_trust
