"""The text files of SIFT programs, with their keypoints in our conventions.

Each program writes four numbers for a keypoint and then its descriptor, and each means something
else by them. Ours are x, y, size and angle: whole coordinates are the centres of pixels, the size
is twice the scale σ, and the angle is in degrees, clockwise on the screen. The layout of the text
tells the programs apart, since they share suffixes. Errors leave naming the file to the caller.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.errors import InputError
from rcfc.inputs.arrays import BLOCK_ROWS, Array
from rcfc.inputs.numbers import is_comment, row_numbers
from rcfc.inputs.text import Row, Table

KEYPOINT_LENGTH = 4
_RECORD_LENGTH = KEYPOINT_LENGTH + DESCRIPTOR_LENGTH
# A full turn in radians, with room for a writer that rounds it up.
_MOST_RADIANS = 6.3


@dataclass(frozen=True)
class Tool:
    """What a program means by its numbers."""

    row_first: bool = False
    first_centre: float = 0
    """The coordinates of the centre of the top left pixel."""
    size_per_scale: float = 2
    clockwise_degrees_per_unit: float = 180 / np.pi
    bin_order: str = "opencv"

    def our_keypoints(self, stored: Array) -> Array:
        places = (stored[:, 1::-1] if self.row_first else stored[:, :2]) - self.first_centre
        angles = (stored[:, 3] * self.clockwise_degrees_per_unit) % 360
        return np.column_stack([places, stored[:, 2] * self.size_per_scale, angles])


LOWE = Tool(row_first=True, clockwise_degrees_per_unit=-180 / np.pi)  # OpenSIFT follows it.
COLMAP = Tool(first_centre=0.5)
VLFEAT = Tool(bin_order="vlfeat")
OPENCV = Tool(size_per_scale=1, clockwise_degrees_per_unit=1)


def refuse_binary(path: Path) -> None:
    """Other programs use the same suffixes, and no advice on saving text would help with those."""
    with path.open("rb") as file:
        start = file.read(256)
    if b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        whose = "VisualSFM's" if start.startswith(b"SIFT") else "a"
        raise InputError(f"unsupported: {whose} binary file; only the text form can be read")


def states_count(first: Row) -> bool:
    """Whether a file starts as Lowe's and COLMAP's do: with its count of features, and 128."""
    cells = first.cells
    return len(cells) == 2 and cells[0].isdecimal() and cells[1] == str(DESCRIPTOR_LENGTH)


def read_records(table: Table, suffix: str) -> tuple[Tool, Iterator[Array]]:
    """Return whose layout this is, and blocks of rows of a keypoint and its descriptor."""
    rows = (_words(row) for row in table.rows() if not is_comment(row.cells))
    if not states_count(table.first):
        if len(table.first.cells) != _RECORD_LENGTH:
            raise InputError(
                f"unsupported layout: line {table.first.line} has {len(table.first.cells)} values; "
                f"Lowe's, OpenSIFT's and COLMAP's files start with a count and {DESCRIPTOR_LENGTH},"
                f" and VLFeat's have {_RECORD_LENGTH} values on each line"
            )
        return VLFEAT, _blocks(rows, None)
    count = int(next(rows).cells[0])
    second = next(rows, None)
    if second is None:
        return LOWE, _blocks([], count)
    # Lowe's programs give the keypoint a line of its own, and COLMAP has one line for a feature.
    if len(second.cells) != KEYPOINT_LENGTH and suffix != ".key":
        return COLMAP, _blocks(map(_whole_record, chain([second], rows)), count)
    return LOWE, _blocks(chain([second], rows), count)


def settled(tool: Tool, keypoints: Array) -> Tool:
    """Scripts save OpenCV's features in VLFeat's layout. Angles past 2π give them away."""
    in_degrees = np.abs(keypoints[:, 3]).max(initial=0) > _MOST_RADIANS
    if in_degrees and tool is COLMAP:
        return Tool(first_centre=0.5, clockwise_degrees_per_unit=1)
    if in_degrees and tool is LOWE:
        raise InputError("its angles go past 2π, but Lowe's format has them in radians")
    return OPENCV if in_degrees else tool


def _words(row: Row) -> Row:
    """The programs take any white space for a separator, and may mix tabs with spaces."""
    return Row(row.line, " ".join(row.cells).split())


def _whole_record(row: Row) -> Row:
    if len(row.cells) != _RECORD_LENGTH:
        raise InputError(
            f"line {row.line} has {len(row.cells)} values; a feature has {KEYPOINT_LENGTH} for "
            f"its keypoint and {DESCRIPTOR_LENGTH} for its descriptor"
        )
    return row


def _blocks(rows: Iterable[Row], stated: int | None) -> Iterator[Array]:
    pending: list[Array] = []
    values = 0
    for row in rows if stated is not None else map(_whole_record, rows):
        if values % _RECORD_LENGTH + len(row.cells) > _RECORD_LENGTH:
            raise InputError(
                f"line {row.line}: feature {values // _RECORD_LENGTH} does not have "
                f"{KEYPOINT_LENGTH} values for its keypoint and {DESCRIPTOR_LENGTH} after them"
            )
        pending.append(row_numbers(row, range(len(row.cells)), remedy=""))
        values += len(row.cells)
        if values % (BLOCK_ROWS * _RECORD_LENGTH) == 0:
            yield np.concatenate(pending).reshape(-1, _RECORD_LENGTH)
            pending = []
    if stated is not None and values != stated * _RECORD_LENGTH:
        cause = "truncated" if values < stated * _RECORD_LENGTH else "too long"
        whole, part = divmod(values, _RECORD_LENGTH)
        raise InputError(
            f"{cause}: it states {stated:,} features, and holds {whole:,}"
            + (" and part of another" if part else "")
        )
    if pending:
        yield np.concatenate(pending).reshape(-1, _RECORD_LENGTH)
