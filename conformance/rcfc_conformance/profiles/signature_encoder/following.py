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
from rcfc_conformance.specification.operators import Slip
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.spans import Span

RUNNING_SUM = "sum_gradients: row[j] += posterior * (y[j] - mean[j])"
_LOOP = "sum_gradients: descriptors"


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
    mutant = spec.mutant
    if not _is_repetitive(rows):
        return spec.sum_gradients(rows, tables)
    if mutant and mutant.block.name == "sum_gradients" and isinstance(mutant.change, Slip):
        spec.meter.allow(len(rows) * tables.k * tables.d)
        return spec.sum_gradients(rows, tables)
    loop, add = spec.step_at(_LOOP, faults.LOOP), spec.step_at(RUNNING_SUM, faults.SUM)
    # A broken loop or sum must be given the true terms.
    source = spec.right if mutant and (loop or add) else spec
    rows = loop(rows) if loop else rows
    if not rows:
        return spec.sum_gradients(rows, tables)
    numbers = {row: number for number, row in enumerate(dict.fromkeys(rows))}
    order = np.array([numbers[row] for row in rows])
    terms = np.array([source.sum_gradients([row], tables) for row in numbers], object)
    counts = np.bincount(order).astype(object)[:, None, None]
    totals = (terms * counts).sum(axis=0)
    if add:
        lows, highs = ((side(terms, 0) * counts).sum(axis=0) for side in (np.minimum, np.maximum))
        if mutant is None:
            # Every partial sum lies between these, which is all that a watcher needs to know.
            add(0, lows.min())
            add(0, highs.max())
        for i, j in np.argwhere(lows != highs).tolist() if mutant else ():
            if (
                mutant
                and mutant.site
                and mutant.fires({mutant.site: [Span(lows[i, j], highs[i, j])]})
            ):
                spec.meter.spend(0)
                totals[i, j] = reduce(add, terms[:, i, j][order].tolist(), 0)
    return totals.tolist()


def _is_repetitive(rows: Sequence[bytes]) -> bool:
    return len(rows) > 16 + 2 * len(set(rows))
