"""The numbers in a text table of descriptors. Errors leave naming the file to the caller."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.errors import InputError
from rcfc.inputs.arrays import Array, too_many
from rcfc.inputs.text import Row, read_table

# numpy.savetxt takes 25 characters for a number.
_BYTES_PER_ROW = 32 * DESCRIPTOR_LENGTH
_TITLE_BYTES = 1 << 20


def read_numbers(path: Path, limit: int) -> Array:
    """A header that numbers the components, such as d0 to d127, picks and orders the columns."""
    table = read_table(path, _starts, "row of numbers", _TITLE_BYTES + limit * _BYTES_PER_ROW)
    columns: list[int] | None = None
    rows: list[Array] = []
    for row in table:
        if columns is None:
            named = _named_columns(row.cells)
            columns = named or list(range(len(row.cells)))
            widths = range(max(columns) + 1, len(row.cells) + 1)
            if named and len(row.cells) == DESCRIPTOR_LENGTH and row.cells[0].isdigit():
                raise InputError(
                    f"line {row.line} counts from {row.cells[0]} to {row.cells[-1]}, so it may be "
                    "a header: if it is, delete it; if not, put the header d0, d1... d127 above it"
                )
            if named:
                continue
        if _is_comment(row.cells):
            continue
        if len(row.cells) not in widths:
            raise InputError(
                f"mixed dimensions: line {row.line} has {len(row.cells)} values, and the first "
                f"row {widths[-1]}; each descriptor needs {DESCRIPTOR_LENGTH}"
            )
        rows.append(_numbers(row, columns))
        if len(rows) > limit:
            raise too_many("its rows are", limit)
    return np.array(rows)


def _starts(cells: list[str]) -> bool:
    # Most numbers, not all: a first row with a slip must be reported, not passed over as a title.
    numbers = sum(_number(cell) is not None for cell in cells)
    return not _is_comment(cells) and (2 * numbers > len(cells) or bool(_named_columns(cells)))


def _is_comment(cells: list[str]) -> bool:
    """A row that opens with a spreadsheet's #N/A is none."""
    first = cells[0]
    return first[:2] in ("#", "# ") or (first[:1] == "#" and len(cells) < DESCRIPTOR_LENGTH)


def _named_columns(cells: list[str]) -> list[int]:
    """The column of each component, if the cells are a header that counts them from 0 or 1."""
    families: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for column, cell in enumerate(cells):
        if name := re.fullmatch(r"(\D*)(\d{1,3})", cell):
            families[name[1].casefold()].append((int(name[2]), column))
    for stem, family in families.items():
        numbers, columns = map(list, zip(*sorted(family), strict=True))
        counts = numbers[0] <= 1 and numbers == [numbers[0] + i for i in range(DESCRIPTOR_LENGTH)]
        # Bare numbers in another order are a descriptor.
        if counts and (stem or columns == sorted(columns)):
            return columns
    return []


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _numbers(row: Row, columns: list[int]) -> Array:
    cells = list(map(row.cells.__getitem__, columns))
    try:
        return np.array(cells, np.float64)
    except ValueError:
        numbers = list(map(_number, cells))
    if None in numbers:
        column = columns[numbers.index(None)]
        raise InputError(
            f"line {row.line}, column {column + 1}: {row.cells[column][:40]!r} is not a number; "
            "correct it, or name the columns of the descriptor d0 to d127 in a header"
        )
    return np.array(numbers)
