"""The hardware files of the signature encoder, which lie at the top of the folder.

Release 1.0.0 fixed their names, their index and their parameters, and users' testbenches read them.
So they are written here and not by `Unit`, and whatever is new goes into a file of its own.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcfc import Model, encode, trace
from rcfc.toolkit import (
    SIGNATURE,
    as_descriptors,
    c_array,
    exact_costs,
    layout,
    naming,
    scalars,
    stream_size,
    to_c_header,
)
from rcfc_conformance.hardware.formats import (
    VERSION,
    File,
    Label,
    clause_table,
    local_parameters,
    memory_file,
    quoted,
    verilog,
)
from rcfc_conformance.hardware.unit import Memories, Unit, Vector

# As in the table of widths in spec/encoder.md, for any number of descriptors.
ENCODER = Unit(
    "encode",
    {
        "descriptors": "u8",
        "preprocessed": "u21",
        "projected": "s21",
        "costs": "u53",
        "posteriors": "u25",
        "gradients": "s61",
        "keys": "u59",
        "stream": "u8",
    },
    ("budget",),
)


class EncoderCase(NamedTuple):
    label: Label
    descriptors: NDArray[np.uint8]
    budget: int
    stream: NDArray[np.uint8]


def encoder_case(
    model: Model, label: Label, descriptors: ArrayLike, budget: int | None
) -> EncoderCase:
    with naming(f"case {label.id}"):
        rows = as_descriptors(descriptors)
        stream = np.frombuffer(encode(rows, model, budget), np.uint8)
    # No budget, or one beyond all k Gaussians, is the same as the size of all k.
    most = stream_size(model.k, model.k, model.d)
    return EncoderCase(label, rows, most if budget is None else min(budget, most), stream)


def encoder_files(model: Model, cases: Sequence[EncoderCase]) -> Iterator[File]:
    yield "rcfc_model.h", to_c_header(model, "rcfc")
    yield "rcfc_cases.h", _c_cases(cases)
    for name, (stored, _) in layout(model.k, model.d).items():
        width = f"{'s' if stored.kind == 'i' else 'u'}{8 * stored.itemsize}"
        yield f"tables/{name}.hex", memory_file(name, getattr(model.tables, name), width)
    yield from ENCODER.memory_files(_vector(model, case) for case in cases)
    yield "cases.hex", _index(cases)
    yield clause_table([case.label for case in cases])
    yield "parameters.vh", _parameters(model, cases)
    yield "testbench.v", verilog("encode.v")


def stages_header(model: Model, cases: Sequence[EncoderCase]) -> File:
    """Every stage as C. It takes some megabytes for a photo, so it suits only a few short cases."""
    return ENCODER.c_header([_vector(model, case) for case in cases])


def _vector(model: Model, case: EncoderCase) -> Vector:
    stages = trace(case.descriptors, model, case.budget)
    memories: Memories = vars(stages) | {
        "descriptors": case.descriptors,
        "costs": exact_costs(stages.projected, model.tables),
        "stream": case.stream,
    }
    return Vector(case.label, memories, {"budget": case.budget})


def _index(cases: Sequence[EncoderCase]) -> str:
    lines = ["// u32 cases[][3]: descriptors, budget in bytes, size of the stream in bytes"]
    for number, case in enumerate(cases):
        sizes = f"{len(case.descriptors):08x} {case.budget:08x} {len(case.stream):08x}"
        lines.append(f"{sizes} // case{number} {quoted(case.label.id)}")
    return "\n".join(lines) + "\n"


def _parameters(model: Model, cases: Sequence[EncoderCase]) -> str:
    values = {name: scalars(model)[name] for name in ("k", "d", "preprocessing")}
    values |= {"version": VERSION, "cases": len(cases)}
    values["max_descriptors"] = max(1, *(len(case.descriptors) for case in cases))
    comment = f"// The model's {SIGNATURE} section has SHA-256 {model.hashes[SIGNATURE]}\n"
    return comment + local_parameters(values)


def _c_cases(cases: Sequence[EncoderCase]) -> str:
    arrays, rows = [], []
    for number, case in enumerate(cases):
        descriptors, stream = f"rcfc_case{number}_descriptors", f"rcfc_case{number}_stream"
        if len(case.descriptors):
            arrays.append(c_array(descriptors, case.descriptors.ravel()))
        else:
            descriptors = "NULL"
        arrays.append(c_array(stream, case.stream))
        members = quoted(case.label.id), descriptors, len(case.descriptors), case.budget, stream
        rows.append(f"  {{{', '.join(map(str, members))}, {len(case.stream)}}},")
    return _C_CASES.format(count=len(cases), arrays="\n".join(arrays), rows="\n".join(rows))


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
