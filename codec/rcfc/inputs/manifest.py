"""A retrieval set with its ground truth: a table with the columns path, group and role.

A reference is relevant to the queries of its group, and an empty group marks a distractor. Paths
are relative to the manifest. Columns come in any order, and other columns are ignored.

A misread manifest gives a figure that looks as good as a true one. So one file is one file however
its path is spelled, and whatever can be read in two ways is refused with its line.
"""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rcfc.errors import InputError, naming
from rcfc.files import PathLike
from rcfc.inputs.folders import FileIdentity, file_identity
from rcfc.inputs.text import Row, open_table, split_rows

COLUMNS = ("path", "group", "role")
ROLES = ("query", "reference", "both")
MAX_MANIFEST_BYTES = 256 << 20

# What R, pandas, databases and spreadsheets write into an empty cell.
_PLACEHOLDERS = {"na", "n/a", "#n/a", "nan", "none", "null", "-"}
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


@dataclass(frozen=True)
class Manifest:
    path: Path
    files: tuple[Path, ...]
    """Each file once."""
    groups: tuple[str, ...]
    """The group of each file."""
    queries: tuple[int, ...]
    """Positions in `files`, in the order of the rows, like `references`."""
    references: tuple[int, ...]

    def __post_init__(self) -> None:
        for role, positions in ("query", self.queries), ("reference", self.references):
            if not positions:
                raise InputError(f"no row has the role {role} or both")
        if len(self.unanswerable()) == len(self.queries):
            raise InputError("no query has another reference in its group: nothing to measure")

    def unanswerable(self) -> list[Path]:
        """The queries to which no reference is relevant."""
        references = set(self.references)
        sizes = Counter(self.groups[position] for position in references if self.groups[position])
        return [self.files[q] for q in self.queries if sizes[self.groups[q]] <= (q in references)]


class _Listed(NamedTuple):
    line: int
    file: Path
    group: str
    role: str


def read_manifest(path: PathLike) -> Manifest:
    """Read and check a manifest. A file listed as a query and as a reference has both roles."""
    with naming(path):
        rows: list[_Listed] = []
        positions: dict[FileIdentity, int] = {}
        spellings: dict[str, _Listed] = {}
        # Ordered sets of positions.
        roles: dict[str, dict[int, None]] = {"query": {}, "reference": {}}
        for row in _listed_files(Path(path)):
            position = positions.setdefault(file_identity(row.file), len(rows))
            if position == len(rows):
                rows.append(row)
            _check_group(row, rows[position], spellings.setdefault(_plain(row.group), row))
            for role in roles if row.role == "both" else [row.role]:
                roles[role][position] = None
        files, groups = tuple(row.file for row in rows), tuple(row.group for row in rows)
        return Manifest(Path(path), files, groups, tuple(roles["query"]), tuple(roles["reference"]))


def _listed_files(path: Path) -> Iterator[_Listed]:
    header, table = _read_table(path)
    names = _names(header.cells)
    for name in COLUMNS:
        if names.count(name) > 1:
            raise InputError(f"line {header.line}: more than one column is named {name}")
    columns = [names.index(name) for name in COLUMNS]
    for line, cells in table:
        name, group, role = (cells[column] if column < len(cells) else "" for column in columns)
        # Windows takes either slash, so this reads a manifest from any system on any other.
        file = path.parent / name.replace("\\", "/")
        exists = os.path.isfile(file)  # noqa: PTH113 (Path raises for a long name)
        # A group or a file can start with # too.
        remark = not exists and (name.startswith("#") or (cells[0].startswith("#") and not role))
        if remark or _names(cells) == names:
            continue
        if role.lower() not in ROLES:
            found = f"the role is {role[:40]!r}" if role else "the role is missing"
            raise InputError(f"line {line}: {found}; it must be query, reference or both")
        if not exists:
            cause = f"no file {file}; paths start at the manifest's folder" if name else "no path"
            raise InputError(f"line {line}: {cause}")
        yield _Listed(line, file, group, role.lower())


def _read_table(path: Path) -> tuple[Row, Iterator[Row]]:
    """The header, and the rows below it."""
    expected = f"header with the columns {', '.join(COLUMNS)}"
    with open_table(path, _is_header, expected, MAX_MANIFEST_BYTES) as table:
        if table is None:
            raise InputError(f"is empty; it needs a {expected}")
        lines = [line.rstrip("\r\n") + "\n" for line in table.lines]
    _check_quotes("".join(lines), table.separator, table.first.line + 1)
    return table.first, split_rows(lines, table.separator, table.first.line)


def _check_quotes(text: str, separator: str, first_line: int) -> None:
    """Refuse a quotation mark that takes later rows into its cell. A note may have line breaks.

    A strict CSV reader would not do: two stray marks make a cell that is valid.
    """
    mark = re.escape(separator)
    has_role = re.compile(rf'(^|{mark})[ "]*({"|".join(ROLES)})[ "]*({mark}|$)', re.IGNORECASE)
    for cell in re.finditer(rf'(?<![^\n{mark}]) *+"((?:[^"]++|"")*+)("?)', text):
        if "\n" not in cell[1]:
            continue
        start, stop = text.rfind("\n", 0, cell.start()) + 1, text.find("\n", cell.end())
        lines = text[start:stop].split("\n")
        rows = [line for line in lines if line.count(separator) > 1 and has_role.search(line)]
        if len(rows) > 1 or (not cell[2] and "".join(lines[1:]).strip()):
            line = first_line + text.count("\n", 0, start)
            raise InputError(
                f'line {line}: a cell starts with " and takes in the rows below it; '
                "close the quotation, or remove the mark"
            )


def _names(cells: list[str]) -> list[str]:
    return [cell.lstrip("# ").lower() for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return set(COLUMNS) <= set(_names(cells))


def _plain(group: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", group).casefold().split()).removesuffix(".")
    number = _WHOLE_NUMBER.fullmatch(plain)
    return number[1] if number else plain


def _check_group(row: _Listed, same_file: _Listed, similar_group: _Listed) -> None:
    """Refuse ground truth that can be read in two ways."""
    start = f"line {row.line}: group {row.group!r}"
    if row.group != same_file.group:
        raise InputError(f"{start}, but line {same_file.line} has this file in {same_file.group!r}")
    if row.group != similar_group.group:
        raise InputError(
            f"{start} looks like {similar_group.group!r} on line {similar_group.line}; "
            "spell them alike if they are one group, and rename one if they are two"
        )
    if row.role != "reference" and row.group.lower() in _PLACEHOLDERS:
        raise InputError(f"{start} may stand for no group; leave the cell empty, or rename it")
