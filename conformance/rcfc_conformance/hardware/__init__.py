"""Vectors for firmware and hardware: C headers and `$readmemh` files (docs/hardware.md)."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcfc import InputError, Model, encode, trace
from rcfc.toolkit import (
    SIGNATURE,
    PathLike,
    as_descriptors,
    c_array,
    layout,
    naming,
    scalars,
    stream_size,
    to_c_header,
    write_new_file,
)

VERSION = 1
TESTBENCH = "testbench.v"

# As in the table of widths in spec/encoder.md, for any number of descriptors.
STAGE_WIDTHS = {
    "preprocessed": "u21",
    "projected": "s21",
    "posteriors": "u25",
    "gradients": "s61",
    "keys": "u59",
}

_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


class _Case(NamedTuple):
    id: str
    descriptors: NDArray[np.uint8]
    budget: int
    stream: NDArray[np.uint8]


def write_hardware_files(
    folder: PathLike,
    model: Model,
    cases: Sequence[tuple[str, ArrayLike, int | None]],
    *,
    force: bool = False,
) -> list[Path]:
    """Write the files for `cases` of (id, descriptors, budget), and return their paths.

    We choose the names, so a file with other content is replaced only with `force`.
    """
    if not cases:
        raise InputError("hardware files need at least one case")
    checked = [_case(model, *case) for case in cases]
    written = []
    for name, content in _files(model, checked):
        written.append(Path(folder, name))
        write_new_file(written[-1], content, force=force)
    return written


def _case(model: Model, case_id: str, descriptors: ArrayLike, budget: int | None) -> _Case:
    with naming(f"case {case_id}"):
        rows = as_descriptors(descriptors)
        stream = np.frombuffer(encode(rows, model, budget), np.uint8)
    # No budget, or one beyond all k Gaussians, is the same as the size of all k.
    most = stream_size(model.k, model.k, model.d)
    return _Case(case_id, rows, most if budget is None else min(budget, most), stream)


def _files(model: Model, cases: list[_Case]) -> Iterator[tuple[str, bytes | str]]:
    yield "rcfc_model.h", to_c_header(model, "rcfc")
    yield "rcfc_cases.h", _c_cases(cases)
    for name, (stored, _) in layout(model.k, model.d).items():
        width = f"{'s' if stored.kind == 'i' else 'u'}{8 * stored.itemsize}"
        yield f"tables/{name}.hex", memory_file(name, getattr(model.tables, name), width)
    for number, case in enumerate(cases):
        stages = trace(case.descriptors, model, case.budget)
        memories = {name: (getattr(stages, name), width) for name, width in STAGE_WIDTHS.items()}
        memories |= {"descriptors": (case.descriptors, "u8"), "stream": (case.stream, "u8")}
        for name, (values, width) in memories.items():
            yield f"case{number}/{name}.hex", memory_file(name, values, width)
    yield "cases.hex", _index(cases)
    yield "parameters.vh", _parameters(model, cases)
    yield TESTBENCH, files(__name__).joinpath(TESTBENCH).read_bytes()


def memory_file(name: str, values: NDArray[Any], width: str) -> bytes:
    """A comment, then one value a line: the last index runs fastest, in two's complement."""
    bits = int(width[1:])
    words = values.astype(np.int64).ravel() & ((1 << bits) - 1)
    digits = -(-bits // 4)
    lines = np.full((len(words), digits + 1), ord("\n"), np.uint8)
    for place in range(digits):
        lines[:, place] = _DIGITS[(words >> (4 * (digits - 1 - place))) & 15]
    sizes = "".join(f"[{size}]" for size in values.shape)
    return f"// {width} {name}{sizes}\n".encode() + lines.tobytes()


def _index(cases: list[_Case]) -> str:
    lines = ["// u32 cases[][3]: descriptors, budget in bytes, size of the stream in bytes"]
    for number, case in enumerate(cases):
        sizes = f"{len(case.descriptors):08x} {case.budget:08x} {len(case.stream):08x}"
        lines.append(f"{sizes} // case{number} {_quoted(case.id)}")
    return "\n".join(lines) + "\n"


def _parameters(model: Model, cases: list[_Case]) -> str:
    values = {name: scalars(model)[name] for name in ("k", "d", "preprocessing")}
    values |= {"version": VERSION, "cases": len(cases)}
    values["max_descriptors"] = max(1, *(len(case.descriptors) for case in cases))
    lines = [f"// The model's {SIGNATURE} section has SHA-256 {model.hashes[SIGNATURE]}"]
    lines += [f"localparam {name.upper()} = {value};" for name, value in values.items()]
    return "\n".join(lines) + "\n"


def _c_cases(cases: list[_Case]) -> str:
    arrays, rows = [], []
    for number, case in enumerate(cases):
        descriptors, stream = f"rcfc_case{number}_descriptors", f"rcfc_case{number}_stream"
        if len(case.descriptors):
            arrays.append(c_array(descriptors, case.descriptors.ravel()))
        else:
            descriptors = "NULL"
        arrays.append(c_array(stream, case.stream))
        members = _quoted(case.id), descriptors, len(case.descriptors), case.budget, stream
        rows.append(f"  {{{', '.join(map(str, members))}, {len(case.stream)}}},")
    return _C_CASES.format(count=len(cases), arrays="\n".join(arrays), rows="\n".join(rows))


def _quoted(text: str) -> str:
    """A C string in plain ASCII, which can end neither itself nor a comment."""
    plain = (
        chr(byte) if bytes([byte]).isalnum() or byte in b" -./_" else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(plain)}"'


_C_CASES = """\
/* Inputs and expected streams of an RCFC signature encoder with the tables of rcfc_model.h. */
#ifndef RCFC_CASES_H
#define RCFC_CASES_H

#include <stddef.h>
#include <stdint.h>

#include "rcfc_model.h"

#define RCFC_CASE_COUNT {count}

struct rcfc_case {{
  const char *id;
  const uint8_t *descriptors; /* descriptor_count rows of 128 bytes */
  size_t descriptor_count;
  size_t budget; /* in bytes, mask included */
  const uint8_t *stream;
  size_t stream_size;
}};

{arrays}
static const struct rcfc_case rcfc_cases[RCFC_CASE_COUNT] = {{
{rows}
}};

#endif
"""
