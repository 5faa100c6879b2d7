"""Text tables as spreadsheets and scripts save them.

The separator is a tab, semicolon, bar, comma or run of spaces. A byte-order mark, any line ending,
empty rows, spaces around cells and lines above the table make no difference. The `csv` module
splits the cells. Only the search for the first row is ours, since `csv.Sniffer` cannot pass over a
title. Errors leave naming the file to the caller.
"""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from rcfc.errors import InputError
from rcfc.files import PathLike

_SEPARATORS = "\t;|, "
_MAX_TITLE_LINES = 1000
# Without this bound, a huge file with no line ending would be read whole before it is refused.
_MAX_LINE_CHARACTERS = 1 << 22


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without the empty ones at the end."""


class Table(NamedTuple):
    """A table of which the first row has been read."""

    first: Row
    separator: str
    lines: Iterator[str]
    """The text after the first row."""

    def rows(self) -> Iterator[Row]:
        """The first row and all the others."""
        return chain([self.first], split_rows(self.lines, self.separator, self.first.line))


@contextmanager
def open_table(
    path: PathLike, starts: Callable[[list[str]], bool], expected: str, limit: int
) -> Iterator[Table | None]:
    """Find the first row whose cells satisfy `starts`, which decides the separator.

    A blank file gives None. If no row starts a table, the error says that the `expected` row is
    missing. `limit` is in bytes.
    """
    try:
        if Path(path).stat().st_size > limit:
            raise InputError(f"larger than {limit:,} bytes, the limit for this kind of table")
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            yield _find_table(_lines(file), starts, expected)
    except UnicodeError:
        raise InputError('not UTF-8 text; save it as UTF-8 ("CSV UTF-8")') from None
    except OSError as error:
        raise InputError(error.strerror) from error


def read_table(
    path: PathLike, starts: Callable[[list[str]], bool], expected: str, limit: int
) -> Iterator[Row]:
    """Yield the rows of the table that `open_table` finds."""
    with open_table(path, starts, expected, limit) as table:
        yield from table.rows() if table else ()


def split_rows(lines: Iterable[str], separator: str, above: int) -> Iterator[Row]:
    """Yield the rows that are not empty. `above` lines of the file come before these."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = above + 1
    try:
        for untrimmed in reader:
            cells = list(map(str.strip, untrimmed))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(above + reader.line_num, cells)
            start = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {start}: not a table, or a quote is not closed: {error}") from None


def _find_table(
    lines: Iterator[str], starts: Callable[[list[str]], bool], expected: str
) -> Table | None:
    blank = True
    for above, line in enumerate(islice(lines, _MAX_TITLE_LINES)):
        if "\0" in line:
            raise UnicodeError
        blank = blank and not line.strip()
        for separator in _SEPARATORS:
            if any(starts(row.cells) for row in split_rows([line], separator, above)):
                first = next(split_rows(chain([line], lines), separator, above))
                return Table(first, separator, lines)
    if blank and not any(map(str.strip, lines)):
        return None
    raise InputError(f"found no {expected}")


def _lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, _MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == _MAX_LINE_CHARACTERS:
            raise InputError(
                f"not a text table: line {number} reaches the limit of {len(line):,} characters"
            )
        yield line
