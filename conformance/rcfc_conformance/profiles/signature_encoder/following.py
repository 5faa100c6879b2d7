"""The specification's answer to `encode`, in a time that does not grow with repeated descriptors.

Plain Python needs minutes for 65,535 descriptors. A long input has few different ones, and ENC-6
adds up what each gives alone. So the program computes the terms of each different descriptor, and
they are added here, in order and in the program's own way, which may be a mutant's.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from rcfc import Model
from rcfc.toolkit import SIGNATURE
from rcfc_conformance.profiles.signatures import spec_rows
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.specification import faults
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.spans import Span

_SUMMING = "sum_gradients"


def tables_of(spec: Program, model: Model | None) -> Any:
    return spec.load("Tables", spec.section(model, SIGNATURE))


def stream(spec: Program, request: Fields, model: Model | None) -> bytes:
    tables, rows, budget = tables_of(spec, model), spec_rows(request), request["budget"]
    if _is_repetitive(rows):
        count = spec.capacity(budget, tables.k, tables.d)
        result = spec.write_stream(spec.select(gradients(spec, rows, tables), tables, count))
    else:
        result = spec.encode(rows, tables, budget)
    return bytes(result)


def gradients(spec: Program, rows: Sequence[bytes], tables: Any) -> Any:
    """What `spec.sum_gradients` gives."""
    if not _is_repetitive(rows):
        return spec.sum_gradients(rows, tables)
    # A change to the loop over the descriptors shows only if that loop is really run.
    if spec.mutant and any(
        site is None or site.kind is faults.LOOP for site in spec.changes(_SUMMING)
    ):
        spec.meter.allow(len(rows) * tables.k * (tables.d + 2))
        return spec.sum_gradients(rows, tables)
    numbers = {row: number for number, row in enumerate(dict.fromkeys(rows))}
    order = np.array([numbers[row] for row in rows])
    spec.note_length(_SUMMING, "descriptors", len(rows))
    add = spec.adder(_SUMMING)
    # A broken sum must be given the true terms, and not each as it would hold it alone.
    source = spec.right if add and spec.mutant else spec
    terms = np.array([source.sum_gradients([row], tables) for row in numbers], object)
    counts = np.bincount(order).astype(object)[:, None, None]
    totals = (terms * counts).sum(axis=0)
    if add:
        lows, highs = ((side(terms, 0) * counts).sum(axis=0) for side in (np.minimum, np.maximum))
        for i, j in np.argwhere(lows != highs).tolist():
            column = terms[:, i, j].astype(np.int64)
            if spec.mutant is None:
                sums = np.cumsum(column[order])
                add(0, int(sums.min())), add(0, int(sums.max()))
            elif spec.mutant.change.fires(Span(lows[i, j], highs[i, j])):  # type: ignore[union-attr]
                spec.meter.spend(0)
                totals[i, j] = reduce(add, column[order].tolist(), 0)
    return totals.tolist()


def _is_repetitive(rows: Sequence[bytes]) -> bool:
    return len(rows) > 16 + 2 * len(set(rows))
