"""The numbers in a text table of descriptors, a block of rows at a time.

A header that numbers the components, such as d0 to d127, picks and orders the columns. Errors name
the line, and leave naming the file to the caller.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from rcfc.core.features import DESCRIPTOR_LENGTH, check_rows_shape
from rcfc.errors import InputError
from rcfc.inputs.arrays import BLOCK_ROWS, Array
from rcfc.inputs.text import Row, Table, split_rows

_NAME_COLUMNS = ", or name the columns of the descriptor d0 to d127 in a header"


def read_numbers(table: Table) -> Iterator[Array]:
    first = table.first
    named = _named_columns(first.cells)
    if named and len(first.cells) == DESCRIPTOR_LENGTH and first.cells[0].isdigit():
        raise InputError(
            f"line {first.line} counts from {first.cells[0]} to {first.cells[-1]}, so it may be "
            "a header: if it is, delete it; if not, put the header d0, d1... d127 above it"
        )
    columns = named or range(len(first.cells))
    if len(columns) != DESCRIPTOR_LENGTH:
        count = sum(1 for _ in _tidied(table.rows(), columns, len(columns)))
        check_rows_shape((count, len(columns)))
    if not named:
        yield row_numbers(first, columns)[None]

    above = first.line
    while lines := list(islice(table.lines, BLOCK_ROWS)):
        block = _plain_block(lines, table.separator)
        if block is None or block.shape[1] != len(first.cells):
            break
        yield block[:, columns]
        above += len(lines)
    # NumPy is several times as fast, but knows no quoted notes, decimal commas or rows of empty
    # cells, and cannot name the line of a slip. From the first of those on, we go row by row.
    rows = split_rows(chain(lines, table.lines), table.separator, above)
    numbers = _tidied(rows, columns, len(first.cells))
    while rest := list(islice(numbers, BLOCK_ROWS)):
        yield np.array(rest)


def _plain_block(lines: list[str], separator: str) -> Array | None:
    if not any(map(str.strip, lines)):
        return None
    try:
        return np.loadtxt(lines, delimiter=separator.strip(" ") or None, comments=None, ndmin=2)
    except ValueError:
        return None


def _tidied(rows: Iterable[Row], columns: Sequence[int], width: int) -> Iterator[Array]:
    widths = range(max(columns) + 1, width + 1)
    for row in rows:
        if is_comment(row.cells):
            continue
        if len(row.cells) not in widths:
            raise InputError(
                f"mixed dimensions: line {row.line} has {len(row.cells)} values, and the first "
                f"row {width}; each descriptor needs {DESCRIPTOR_LENGTH}"
            )
        yield row_numbers(row, columns)


def starts_numbers(cells: list[str]) -> bool:
    # Most numbers, not all: a first row with a slip must be reported, not passed over as a title.
    numbers = sum(_number(cell) is not None for cell in cells)
    return not is_comment(cells) and (2 * numbers > len(cells) or bool(_named_columns(cells)))


def is_comment(cells: list[str]) -> bool:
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


def row_numbers(row: Row, columns: Sequence[int], remedy: str = _NAME_COLUMNS) -> Array:
    cells = list(map(row.cells.__getitem__, columns))
    try:
        return np.array(cells, np.float64)
    except ValueError:
        numbers = list(map(_number, cells))
    if None in numbers:
        column = columns[numbers.index(None)]
        raise InputError(
            f"line {row.line}, column {column + 1}: {row.cells[column][:40]!r} is not a number; "
            f"correct it{remedy}"
        )
    return np.array(numbers)
