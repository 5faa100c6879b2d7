"""Text tables as spreadsheets and scripts save them.

The separator is a tab, semicolon, bar, comma or run of spaces. A byte-order mark, any line ending,
empty rows, spaces around cells and lines above the table make no difference.
"""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rcfc.errors import InputError
from rcfc.files import PathLike

_SEPARATORS = "\t;|, "
_MAX_TITLE_LINES = 1000


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without the empty ones at the end."""


def read_table(
    path: PathLike, starts: Callable[[list[str]], bool], expected: str, limit: int
) -> Iterator[Row]:
    """Yield the rows from the first whose cells satisfy `starts`, which decides the separator.

    A blank file yields nothing. If no row starts a table, the error says that the `expected` row
    is missing. `limit` is in bytes. Errors leave naming the file to the caller.
    """
    try:
        if Path(path).stat().st_size > limit:
            raise InputError(f"larger than {limit:,} bytes, the limit for this kind of table")
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            blank = True
            for above, line in zip(range(_MAX_TITLE_LINES), file, strict=False):
                if "\0" in line:
                    raise UnicodeError
                blank = blank and not line.strip()
                for separator in _SEPARATORS:
                    if any(starts(row.cells) for row in _rows([line], separator, above)):
                        yield from _rows(chain([line], file), separator, above)
                        return
        if not blank:
            raise InputError(f"found no {expected}")
    except UnicodeError:
        raise InputError('not UTF-8 text; save it as UTF-8 ("CSV UTF-8")') from None
    except csv.Error as error:
        raise InputError(f"not a table: {error}") from None
    except OSError as error:
        raise InputError(error.strerror) from error


def _rows(lines: Iterable[str], separator: str, above: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for untrimmed in reader:
        cells = list(map(str.strip, untrimmed))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(above + reader.line_num, cells)
