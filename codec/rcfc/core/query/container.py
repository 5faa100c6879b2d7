"""The query container (QRY): writing one from stated choices, and reading one strictly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rcfc.core import encoder
from rcfc.core.features import Features, as_descriptors
from rcfc.core.model import Model
from rcfc.core.query.coded import BitMatrix, Prediction, Trusts
from rcfc.core.query.header import FORMS, VERSION, Header, model_id, parts, read_header
from rcfc.core.query.local import Grid, LocalPart, local_codec
from rcfc.core.residual import apply_residual, encode_residual
from rcfc.core.signature import Bytes, Signature, as_bytes, decode, pack
from rcfc.core.tables import POINTS
from rcfc.errors import InputError, StreamError


@dataclass(frozen=True)
class Choices:
    """All that the specification leaves to an encoder (QRY-5)."""

    point: int
    """The operating point in bytes. It sets the signature's rate, and does not limit the size."""
    form: str
    level: int
    grid: Grid
    cells: Sequence[int]
    """The cell of each descriptor that is sent. Those are the first ones."""
    corrections: int | None = None
    """For the fixed form. None is lossless."""
    trusts: Trusts | None = None
    """For the coded form. None takes those that give the shortest code."""


class Assembler:
    """A local part, to be joined with the signature in any form."""

    def __init__(self, local: LocalPart, model: Model, point: int) -> None:
        self.local = local
        self.model = model
        self.point = point
        self._codec = local_codec(model)

    @cached_property
    def features(self) -> Features:
        grid, cells = self.local.grid, self.local.cells
        keypoints = np.zeros((len(cells), 4), np.float32)
        if grid.cells:
            keypoints[:, 1], keypoints[:, 0] = np.divmod(cells, grid.columns)
            keypoints *= grid.cell
        return Features(self._codec.reconstruct(self.local), keypoints, grid[:2])

    @cached_property
    def prediction(self) -> Prediction:
        count = point_count(self.model, self.point)
        return Prediction(self.features.descriptors, self.model, count)

    def global_part(
        self,
        matrix: BitMatrix,
        form: str,
        corrections: int | None = None,
        trusts: Trusts | None = None,
    ) -> bytes:
        if form == "full":
            return pack(matrix)
        if form == "fixed":
            signature = Signature.from_matrix(matrix)
            return encode_residual(signature, self.prediction.signature, corrections)
        return self.prediction.write_coded(matrix, trusts) if form == "coded" else b""

    def packet(self, form: str, global_part: bytes) -> bytes:
        grid, local_part = self.local.grid, self._codec.write(self.local)
        header = Header(
            VERSION,
            model_id(self.model),
            FORMS.index(form),
            POINTS.index(self.point),
            len(self.local.cells),
            self.local.level,
            grid.cell,
            grid.width,
            grid.height,
            len(local_part),
            len(global_part),
        )
        return bytes(header) + local_part + global_part


@dataclass(frozen=True, eq=False)
class Query:
    """A decoded query. `bytes(query)` encodes it again from what was decoded."""

    header: Header
    signature: Signature
    trusts: Trusts | None
    """Those of a coded residual."""
    _assembler: Assembler

    @property
    def form(self) -> str:
        return FORMS[self.header.form]

    @property
    def point(self) -> int:
        return self._assembler.point

    @property
    def local_bytes(self) -> int:
        return self.header.local_bytes

    @property
    def global_bytes(self) -> int:
        return self.header.global_bytes

    @property
    def features(self) -> Features:
        """In the order of their cells. Sizes and angles are not sent, and are 0."""
        return self._assembler.features

    @property
    def predicted(self) -> Signature:
        """The signature that the local descriptors alone give."""
        return self._assembler.prediction.signature

    def __bytes__(self) -> bytes:
        matrix = self.signature.matrix.view(np.bool_)
        global_part = self._assembler.global_part(matrix, self.form, trusts=self.trusts)
        return self._assembler.packet(self.form, global_part)

    def __repr__(self) -> str:
        return f"<Query: {self.form}, {self.header.descriptor_count} local descriptors>"


def point_count(model: Model, point: int) -> int:
    return model.tables.point_counts[POINTS.index(point)]


def original_matrix(descriptors: ArrayLike, model: Model, point: int) -> BitMatrix:
    """The signature of all descriptors, sent or not, at the rate of `point`."""
    gradients = encoder.fisher_gradients(as_descriptors(descriptors), model.tables)
    return encoder.select(gradients, model.tables, point_count(model, point))


def write_query(descriptors: ArrayLike, model: Model, choices: Choices) -> bytes:
    """Encode with no rate control. The specification fixes every bit of the result."""
    codec, rows = local_codec(model), as_descriptors(descriptors)
    cells, grid = np.array(choices.cells, np.int64), choices.grid
    if choices.point not in POINTS or choices.form not in FORMS:
        raise InputError(f"the point must be one of {POINTS}, and the form one of {FORMS}")
    if not 0 <= choices.level <= codec.tables.top_level:
        raise InputError(f"the level is from 0 to {codec.tables.top_level}, not {choices.level}")
    if (
        grid.cell < 1
        or len(cells) > len(rows)
        or np.any((cells < 0) | (cells >= (grid.cells or 1)))
    ):
        raise InputError("each cell must be in the grid, and belong to a descriptor")
    local = codec.quantise(codec.analyse(rows[: len(cells)]), cells, grid, choices.level)
    assembler, matrix = (
        Assembler(local, model, choices.point),
        original_matrix(rows, model, choices.point),
    )
    global_part = assembler.global_part(matrix, choices.form, choices.corrections, choices.trusts)
    return assembler.packet(choices.form, global_part)


def decode_query(packet: Bytes, model: Model) -> Query:
    """Read a query strictly: whatever is accepted re-encodes to the same bytes."""
    codec, data = local_codec(model), as_bytes(packet)
    header = read_header(data, model, codec.tables.top_level)
    local_part, global_part = parts(header)
    with _offsets_from(local_part):
        grid = Grid(header.width, header.height, header.cell)
        local = codec.read(data[local_part], grid, header.level, header.descriptor_count)
    assembler, form, trusts = (
        Assembler(local, model, POINTS[header.point]),
        FORMS[header.form],
        None,
    )
    with _offsets_from(global_part):
        if form == "full":
            signature = decode(data[global_part], model.k, model.d)
        elif form == "skipped":
            signature = assembler.prediction.signature
        elif form == "fixed":
            signature = apply_residual(assembler.prediction.signature, data[global_part])
        else:
            matrix, trusts = assembler.prediction.read_coded(data[global_part])
            signature = Signature.from_matrix(matrix)
    return Query(header, signature, trusts, assembler)


@contextmanager
def _offsets_from(part: slice) -> Iterator[None]:
    try:
        yield
    except StreamError as error:
        offset = 8 * part.start + error.bit_offset
        raise StreamError(error.code, error.clause, offset, error.detail) from None
