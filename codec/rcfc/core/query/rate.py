"""Rate control, which is informative: the choices that fill a budget and never exceed it.

The signature's size depends on the local descriptors, which get what the signature leaves. So each
pass reserves some bytes for it, fits the local part into the rest, and learns what it really takes.
"""

import math
import warnings
from bisect import bisect_right

import numpy as np
from numpy.typing import ArrayLike

from rcfc.core.encoder_kernels import Integers
from rcfc.core.features import Features, as_descriptors
from rcfc.core.model import Model
from rcfc.core.query.arithmetic import COST_UNIT, HALF, code_lengths
from rcfc.core.query.coded import BitMatrix
from rcfc.core.query.container import Assembler, original_matrix
from rcfc.core.query.header import FORMS, HEADER_BYTES, MAX_SENT, RESIDUAL_FORMS, WIDTHS
from rcfc.core.query.local import Grid, local_codec
from rcfc.core.residual import Corrections, apply_residual, correction_limit, encode_residual
from rcfc.core.rootsift import ROOTED_TWICE, is_rootsift
from rcfc.core.signature import Signature, stream_size, whole_number
from rcfc.core.tables import POINTS
from rcfc.errors import InputError

MAX_BUDGET = 2**WIDTHS.local_bytes - 1
PASSES = 3

# With fewer bits each, it is better to send fewer descriptors.
_LEAST_DESCRIPTOR_BITS = 60
# A query is full enough once less than this share of its budget is unused.
_SLACK = 1 / 64
_RAW_BIT = int(code_lengths(np.array([HALF]))[0])


def encode_query(
    features: Features | ArrayLike,
    model: Model,
    budget: int = 4096,
    form: str = "auto",
    corrections: Corrections = None,
) -> bytes:
    """Encode features, best first, or bare descriptors, as a query of at most `budget` bytes.

    The signature has the rate of the largest operating point within the budget. The form "auto"
    is the smallest lossless one. Only "skipped", and a residual with `corrections`, are lossy.
    """
    budget = whole_number(budget, "the budget")
    if not POINTS[0] <= budget <= MAX_BUDGET:
        raise InputError(f"a query's budget is {POINTS[0]} to {MAX_BUDGET:,} bytes, not {budget:,}")
    if form not in ("auto", *FORMS):
        raise InputError(f"the form is one of auto, {', '.join(FORMS)}, not {form!r}")
    if corrections is not None and form not in RESIDUAL_FORMS:
        raise InputError(f"corrections belong to the forms 'fixed' and 'coded', not to {form!r}")
    job = _Job(features, model, budget, form, corrections)

    slack, best = int(budget * _SLACK), b""
    reserve = job.likely_global_bytes()
    for _ in range(PASSES):
        packet, global_bytes, exhausted = job.attempt(reserve)
        if len(packet) <= budget:
            best = max(best, packet, key=len)
            if exhausted or budget - len(packet) <= slack or global_bytes == reserve:
                break
        reserve = global_bytes + slack // 2
    # Each resort is safer than the one before. The last sends no descriptor.
    for resort in (job.most_global_bytes(), budget):
        if not best:
            packet = job.attempt(resort)[0]
            best = packet if len(packet) <= budget else b""
    if not best:
        raise InputError(
            f"the signature of model {model.name} alone takes a query of {len(packet):,} bytes; "
            f"choose a budget over {budget:,}"
        )
    return best


class _Job:
    """What the passes share."""

    def __init__(
        self,
        features: Features | ArrayLike,
        model: Model,
        budget: int,
        form: str,
        corrections: Corrections,
    ) -> None:
        self.codec = local_codec(model)
        self.model, self.form = model, form
        self.point = POINTS[bisect_right(POINTS, budget) - 1]
        self.room = budget - HEADER_BYTES
        rows = as_descriptors(features.descriptors if isinstance(features, Features) else features)
        if model.tables.preprocessing == "root" and is_rootsift(rows):
            warnings.warn(ROOTED_TWICE, stacklevel=3)  # Any bytes are valid input (ENC-1).
        self.total = len(rows)
        self.grid, self.cells = Grid(), np.zeros(len(rows), np.int64)
        if isinstance(features, Features):
            self.grid, self.cells = _locate(features, budget)
        self.matrix = original_matrix(rows, model, self.point)
        self.gaussians = int(np.count_nonzero(self.matrix.any(axis=1)))
        self.corrections = correction_limit(corrections, self.gaussians)
        self.full_bytes = stream_size(self.gaussians, model.k, model.d)
        self.coefficients = self.codec.analyse(rows[: self.count(0)])

    def count(self, reserve: int) -> int:
        affordable = 8 * max(self.room - reserve, 0) // _LEAST_DESCRIPTOR_BITS
        return min(self.total, MAX_SENT, affordable)

    def most_global_bytes(self) -> int:
        # A residual can touch each Gaussian of the original and of the prediction.
        rows = self.gaussians + self.model.tables.point_counts[POINTS.index(self.point)]
        if self.form == "fixed":
            rows = min(rows, self.model.k if self.corrections is None else self.corrections)
            return stream_size(min(rows, self.model.k), self.model.k, self.model.d)
        if self.form == "coded":
            # With no trust, a bit costs a bit. The trusts and the coder add a little.
            size = self.full_bytes
            if self.corrections is not None:
                size = stream_size(min(rows, self.model.k), self.model.k, self.model.d)
            return size + size // 128 + 4
        return 0 if self.form == "skipped" else self.full_bytes

    def likely_global_bytes(self) -> int:
        """A first guess from a fit on photos, a little high so that one pass is mostly enough."""
        share = 1.25
        if self.form in ("auto", "coded") and (count := self.count(self.full_bytes)):
            noise = self.model.d * count / (8 * (self.room - self.full_bytes))
            share = math.sqrt(1.5 * noise**2 + 1 - count / self.total)
        return min(int(share * self.full_bytes), self.most_global_bytes())

    def attempt(self, reserve: int) -> tuple[bytes, int, bool]:
        """A query whose local part leaves `reserve` bytes.

        Also the size of its global part, and whether more room would be of no use.
        """
        count = self.count(reserve)
        cells = self.cells[:count]
        # The last byte of a code closes it.
        room = 8 * (self.room - reserve - 1) * COST_UNIT
        room -= len(self.grid.intervals(np.sort(cells))) * _RAW_BIT
        level = self.codec.fit_level(self.coefficients, count, room)
        local = self.codec.quantise(self.coefficients, cells, self.grid, level)
        assembler, form = Assembler(local, self.model, self.point), self.form
        if form == "auto":
            form, global_part = _smallest_lossless(assembler, self.matrix, self.full_bytes)
        elif form == "coded" and self.corrections is not None:
            global_part = assembler.global_part(self._corrected(assembler), form)
        else:
            global_part = assembler.global_part(self.matrix, form, self.corrections)
        exhausted = count == self.count(0) and (not count or level == self.codec.tables.top_level)
        return assembler.packet(form, global_part), len(global_part), exhausted

    def _corrected(self, assembler: Assembler) -> BitMatrix:
        """The prediction with only its worst Gaussians put right, chosen as RES-2 chooses them."""
        predicted = assembler.prediction.signature
        residual = encode_residual(Signature.from_matrix(self.matrix), predicted, self.corrections)
        return apply_residual(predicted, residual).matrix > 0


def _smallest_lossless(
    assembler: Assembler, matrix: BitMatrix, full_bytes: int
) -> tuple[str, bytes]:
    wrong_rows = int(np.count_nonzero((matrix != assembler.prediction.matrix).any(axis=1)))
    if not wrong_rows:
        return "skipped", b""
    coded = assembler.global_part(matrix, "coded")
    sizes = {
        "full": full_bytes,
        "fixed": stream_size(wrong_rows, *matrix.shape),
        "coded": len(coded),
    }
    form = min(sizes, key=sizes.__getitem__)
    return form, coded if form == "coded" else assembler.global_part(matrix, form)


def _locate(features: Features, budget: int) -> tuple[Grid, Integers]:
    """A grid that gets finer with the budget, and the cell nearest to each keypoint."""
    width, height = (whole_number(side, "a picture's side") for side in features.size)
    if not (0 <= width < 2**WIDTHS.width and 0 <= height < 2**WIDTHS.height):
        raise InputError(f"a query's picture has sides up to 65,535, not {width} × {height}")
    cell = -(-max(width, height, 1) // max(budget // 40, 80))
    grid = Grid(width, height, min(cell, 2**WIDTHS.cell - 1))
    if not grid.cells:
        return grid, np.zeros(len(features), np.int64)
    keypoints = np.asarray(features.keypoints)
    if keypoints.shape != (len(features), 4):
        raise InputError(f"keypoints have shape {keypoints.shape}, not ({len(features)}, 4)")
    x, y = keypoints[:, 0], keypoints[:, 1]
    inside = (x >= -1) & (x <= width) & (y >= -1) & (y <= height)
    if not inside.all():
        first = inside.argmin()
        raise InputError(
            f"keypoint {first} at ({x[first]:g}, {y[first]:g}) is outside "
            f"the picture of {width} × {height} pixels"
        )
    column = np.minimum((x / grid.cell + 0.5).astype(np.int64), grid.columns - 1)
    row = np.minimum((y / grid.cell + 0.5).astype(np.int64), grid.rows - 1)
    return grid, row * grid.columns + column
