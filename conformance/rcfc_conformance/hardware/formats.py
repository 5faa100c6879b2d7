"""The kinds of file that every block's folder holds, each made as bytes or text and never opened.

A width is written as in the specification: `u21` is unsigned and `s21` two's complement, in exactly
21 bits.
"""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

VERSION = 1
"""Of the framing. Files may be added without changing it."""

File = tuple[str, bytes | str]
"""A path below the folder, and the content."""

_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


class Label(NamedTuple):
    """What says which case of the suite some files hold, and why it is there."""

    id: str
    clauses: Sequence[str]
    looks_for: str


def bit_count(width: str) -> int:
    return int(width[1:])


def is_signed(width: str) -> bool:
    return width.startswith("s")


def c_type(width: str) -> np.dtype[Any]:
    """The smallest type of <stdint.h> that holds the width."""
    size = next(size for size in (1, 2, 4, 8) if 8 * size >= bit_count(width))
    return np.dtype(f"{'i' if is_signed(width) else 'u'}{size}")


def memory_file(name: str, values: NDArray[Any], width: str) -> bytes:
    """A comment, then one value a line: the last index runs fastest, in two's complement."""
    bits = bit_count(width)
    words = values.astype(np.int64).ravel() & ((1 << bits) - 1)
    digits = -(-bits // 4)
    lines = np.full((len(words), digits + 1), ord("\n"), np.uint8)
    for place in range(digits):
        lines[:, place] = _DIGITS[(words >> (4 * (digits - 1 - place))) & 15]
    sizes = "".join(f"[{size}]" for size in values.shape)
    return f"// {width} {name}{sizes}\n".encode() + lines.tobytes()


def clause_table(labels: Sequence[Label]) -> File:
    """For tracing coverage: each case's folder, with its id, its clauses and its purpose."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(["folder", "id", "clauses", "looks_for"])
    for number, label in enumerate(labels):
        writer.writerow([f"case{number}", label.id, " ".join(label.clauses), label.looks_for])
    return "clauses.tsv", text.getvalue()


def local_parameters(values: Mapping[str, int]) -> str:
    return "".join(f"localparam {name.upper()} = {value};\n" for name, value in values.items())


def quoted(text: str) -> str:
    """A C string in plain ASCII, which can end neither itself nor a comment."""
    plain = (
        chr(byte) if bytes([byte]).isalnum() or byte in b" -./_" else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(plain)}"'


def verilog(name: str) -> bytes:
    """One of the sources in `verilog/`, which are copied as they are."""
    return files(__package__).joinpath("verilog", name).read_bytes()


def save(folder: Path, contents: Iterable[File]) -> None:
    """Write into a folder of ours, such as the draft of a vector set."""
    for name, content in contents:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
