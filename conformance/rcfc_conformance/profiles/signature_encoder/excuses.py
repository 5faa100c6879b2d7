"""Faults of the encoder that change a value, and provably no stream of one model.

A hardware designer saturates a budget or a cost on purpose, and may: each argument here says how
narrow is still wide enough. Where a step has few possible operands, all of them are tried.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from rcfc.toolkit import DESCRIPTOR_LENGTH, SignatureTables
from rcfc_conformance.profiles.signature_encoder.extents import Extents
from rcfc_conformance.specification import faults
from rcfc_conformance.specification.mutants import Mutant

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis

NEGLIGIBLE_GAP = 31 << 16
"""From this gap on, a likelihood is 0."""
_QUOTIENT = "(1 << 56) // max(sum(descriptor), 1)"
_SUMS = range(1, 255 * DESCRIPTOR_LENGTH + 1)


def give(analysis: Analysis, tables: SignatureTables) -> None:
    k, full_bits = tables.k, tables.k * (1 + tables.d)
    analysis.excuse(
        "It holds every budget that leaves a Gaussian out, and keeps larger ones large.",
        _keeps_up_to(
            {
                "capacity: budget": full_bits // 8,
                "capacity: 8 * budget": full_bits,
                "capacity: 8 * budget - k": full_bits - k,
                "capacity: (8 * budget - k) // d": k,
            }
        ),
    )
    analysis.excuse(
        "It is exact for every budget that leaves a Gaussian out.",
        lambda mutant: mutant.block.name == "capacity" and _is(mutant, "divide-float32"),
    )
    analysis.excuse(
        "It holds every gap that gives a likelihood above 0, and keeps larger ones large.",
        _keeps_up_to({"posteriors: value - least": NEGLIGIBLE_GAP, "likelihood: gap >> 16": 31}),
    )
    analysis.excuse(
        "It changes only costs that are too far above the least to give a likelihood.",
        _keeps_up_to(_telling_costs(tables)),
    )
    analysis.excuse(
        "The reciprocal is 2³¹ only where one posterior is 1, as it also is with 2³¹ − 1.",
        _keeps_up_to(
            dict.fromkeys(
                ("posteriors: reciprocal", "posteriors: (1 << 61) // sum(likelihoods)"),
                (1 << 31) - 1,
            )
        ),
    )
    analysis.excuse(
        "A shift below 0 is raised to 0 in any case.",
        lambda mutant: (
            mutant.clause == "ENC-8"
            and _site(mutant).endswith(".bit_length() - width")
            and _is(mutant, "clamp-u")
        ),
    )
    least_factor = (math.isqrt(int(tables.precision.min()) << 32) * int(tables.gain.min())) >> 24
    analysis.excuse(
        "Every factor has over 21 bits, so the second shift is above 0 unless all values are 0.",
        lambda mutant: (
            least_factor >> 21 > 0
            and mutant.block.label == "selection_keys/narrow-2"
            and (
                mutant.id.endswith("- width, 1)")
                or (_site(mutant).endswith("- width") and _is(mutant, "wrap-u"))
            )
        ),
    )
    analysis.excuse(
        "The last two Gaussians have the same shift.",
        lambda mutant: (
            mutant.id == "cost: tables.precision_shift[i] ~ short-clamped"
            and tables.precision_shift[-1] == tables.precision_shift[-2]
        ),
    )
    analysis.excuse(
        "It gives the right root of every byte, sum of bytes and precision.",
        lambda mutant: _keeps_roots(mutant, tables),
    )


def _site(mutant: Mutant) -> str:
    return mutant.site.id if mutant.site and isinstance(mutant.change, faults.Fault) else ""


def _is(mutant: Mutant, name: str) -> bool:
    return isinstance(mutant.change, faults.Fault) and mutant.change.name.startswith(name)


def _keeps_up_to(limits: Mapping[str, int]) -> Callable[[Mutant], bool]:
    """For sites whose values are not negative, and act alike from a limit on."""

    def applies(mutant: Mutant) -> bool:
        kept = mutant.change.keeps if isinstance(mutant.change, faults.Fault) else None
        return kept is not None and kept.high >= limits.get(_site(mutant), math.inf)

    return applies


def _telling_costs(tables: SignatureTables) -> dict[str, int]:
    """The least cost is never above the lowest of the Gaussians' largest costs."""
    cost = int(Extents.of(tables).most_costs.min()) + NEGLIGIBLE_GAP
    distance = cost << int(tables.precision_shift.max())
    term = "precision * (value - mean) * (value - mean)"
    return {
        f"cost: {term}": distance,
        f"cost: sum(({term} for value, mean, precision in "
        "zip(y, tables.mean[i], tables.precision[i])))": distance,
        "cost: distance >> tables.precision_shift[i]": cost,
        "cost: (distance >> tables.precision_shift[i]) + tables.penalty[i]": cost,
    }


def _keeps_roots(mutant: Mutant, tables: SignatureTables) -> bool:
    """Whether a fault before, in or after one of the three tables of roots leaves it as it is."""
    if not mutant.site or not isinstance(mutant.change, faults.Fault):
        return False
    step, kind, text = mutant.change.step, mutant.site.kind, mutant.site.id.partition(": ")[2]
    if mutant.block.name not in ("preprocess", "selection_keys"):
        return False
    if text == _QUOTIENT and kind is faults.DIVISION:
        return _keeps_factors(lambda n: math.isqrt(step(1 << 56, n)))
    if text == _QUOTIENT:
        return _keeps_factors(lambda n: math.isqrt(max(step((1 << 56) // n), 0)))
    if text in (f"isqrt({_QUOTIENT})", "factor") and kind is faults.VALUE:
        return _keeps_factors(lambda n: step(math.isqrt((1 << 56) // n)))
    radicands: dict[str, Iterable[int]] = {
        _QUOTIENT: ((1 << 56) // n for n in _SUMS),
        "x << 32": (x << 32 for x in range(256)),
        "precisions[j] << 32": (int(p) << 32 for p in np.unique(tables.precision)),
    }
    if kind is faults.VALUE and text in radicands:
        return all(step(x) >= 0 and math.isqrt(step(x)) == math.isqrt(x) for x in radicands[text])
    operands = radicands.get(text.removeprefix("isqrt(").removesuffix(")"))
    if kind is faults.ROOT and operands:
        return all(step(x) == math.isqrt(x) for x in operands)
    return False


def _keeps_factors(factor_of: Callable[[int], int]) -> bool:
    """Whether a wrong `factor` still gives the right value for every byte within every sum."""
    roots = [math.isqrt(x << 32) for x in range(256)]
    for total in _SUMS:
        ours, theirs = math.isqrt((1 << 56) // total), factor_of(total)
        for root in roots[: total + 1] if ours != theirs else ():
            if (root * ours + (1 << 23)) >> 24 != (root * theirs + (1 << 23)) >> 24:
                return False
    return True
