"""A model in forms that other programs read: JSON, a C header, or floats (docs/models.md).

Each form can be told from the user's own files by its content, so that an export replaces only an
earlier export.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcfc.core.model import LOCAL, WEIGHTS, Model
from rcfc.core.query.header import model_id
from rcfc.core.query.local_tables import local_tables
from rcfc.core.tables import PREPROCESSINGS, layout
from rcfc.files import read_limited
from rcfc.models.float_file import MAX_FLOAT_MODEL_BYTES, StatedModel, parse_float_model
from rcfc.models.floats import dequantise
from rcfc.outputs import Kind

JSON_VERSION = 1
_C_OPENING = "/* The tables of an RCFC model. Clauses MOD-2, MOD-5 and LOC-1 describe them. */"


def _is_exported(path: Path) -> bool:
    """A float model counts only as we write it. Any other is the user's own, from training."""
    data = read_limited(path, MAX_FLOAT_MODEL_BYTES, "float model")
    if data.startswith((_C_OPENING.encode(), b'{\n"version": %d,\n"name": ' % JSON_VERSION)):
        return True
    stated = parse_float_model(data)
    return data in (stated.to_npz(), stated.to_json().encode())


EXPORTED = Kind("a model that rcfc exported", _is_exported)


def integer_tables(model: Model) -> dict[str, NDArray[Any]]:
    """Every table of a model, under its name in the specification and in its stored type."""
    tables = {"point_counts": np.array(model.tables.point_counts, np.uint16)}
    for name, (stored, _) in layout(model.k, model.d).items():
        tables[name] = getattr(model.tables, name).astype(stored.name)
    if WEIGHTS in model.sections:
        tables["weights"] = np.array(model.weights, np.int16)
    if LOCAL in model.sections:
        local = local_tables(model)
        for name in local.record.names or ():
            tables[f"local_{name}"] = getattr(local, name).astype(local.record[name].base.name)
    return tables


def scalars(model: Model) -> dict[str, int]:
    values = {
        "k": model.k,
        "d": model.d,
        "preprocessing": PREPROCESSINGS.index(model.tables.preprocessing),
        "reference_count": model.tables.reference_count,
    }
    if LOCAL in model.sections:
        values |= {
            "local_noise_floor": local_tables(model).noise_floor,
            "model_id": model_id(model),
        }
    return values


def to_json(model: Model) -> str:
    """One entry a line."""
    entries = {"version": JSON_VERSION, "name": model.name, "hashes": model.hashes}
    entries |= scalars(model) | {n: table.tolist() for n, table in integer_tables(model).items()}
    lines = (f'"{name}": {json.dumps(value)}' for name, value in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def to_floats(model: Model) -> StatedModel:
    """The model that the tables stand for (MOD-6), in the layout that importing reads."""
    floats = dequantise(model)
    return StatedModel(
        floats.preprocessing,
        input_scale=1.0,
        whiten=False,
        point_counts=model.tables.point_counts,
        reference_count=model.tables.reference_count,
        pca_mean=floats.mean,
        pca_components=floats.components,
        gmm_weights=floats.weights,
        gmm_means=floats.means,
        gmm_variances=floats.variances,
    )


def to_c_header(model: Model, prefix: str | None = None) -> str:
    """C99, and C++. Names start with `prefix`: by default "rcfc_" and the model's name."""
    prefix = re.sub(r"\W", "_", prefix or f"rcfc_{model.name}", flags=re.ASCII).lower()
    macro = prefix.upper()
    lines = [
        _C_OPENING,
        f"#ifndef {macro}_MODEL_H\n#define {macro}_MODEL_H\n\n#include <stdint.h>\n",
        *(f"#define {macro}_{name.upper()} {value}" for name, value in scalars(model).items()),
        *(f'#define {macro}_{tag}_SHA256 "{digest}"' for tag, digest in model.hashes.items()),
        "",
        *(
            c_array(f"{prefix}_{name}", table)
            for name, table in integer_tables(model).items()
            if table.size
        ),
        "#endif\n",
    ]
    return "\n".join(lines)


def c_array(name: str, table: NDArray[Any]) -> str:
    """The definition of a constant array of integers, which is not empty."""
    sizes = "".join(f"[{size}]" for size in table.shape)
    return f"static const {table.dtype.name}_t {name}{sizes} = {_initialiser(table, '')};\n"


def _initialiser(table: NDArray[Any], indent: str) -> str:
    inner = indent + "  "
    if table.ndim > 1:
        body = ",\n".join(inner + _initialiser(row, inner) for row in table)
    else:
        values = list(map(str, table.tolist()))
        count = (100 - len(inner)) // (max(map(len, values)) + 2)
        rows = (values[start : start + count] for start in range(0, len(values), count))
        body = ",\n".join(inner + ", ".join(row) for row in rows)
    return f"{{\n{body}\n{indent}}}"
