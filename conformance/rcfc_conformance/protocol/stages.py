"""Comparing the intermediate values that an adapter reports with ours.

A result shows little of the way to it: a signature holds only signs and a selection. The stages
show where a wrong result began, and they show faults that have not changed a result yet. An
operation takes part by naming its stages in `Operation.stages` and computing them in
`Operation.stage_values`. Each is an array of integers.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.findings import Finding
from rcfc_conformance.protocol.terms import NO_LEVEL, TOLERANT, Level

Values = NDArray[Any]

# In floating point, a stage diverges when it is off by this share of its largest value.
_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Comparison:
    """One reported stage beside ours."""

    name: str
    ours: Values
    theirs: Values | None
    """None if what came is no rectangular array of numbers."""
    slack: float = 0

    @property
    def fits(self) -> bool:
        """Whether the shapes agree. JSON cannot tell the shapes of empty arrays apart."""
        if self.theirs is None:
            return False
        return self.theirs.shape == self.ours.shape or self.theirs.size == self.ours.size == 0

    @property
    def wrong(self) -> NDArray[np.intp]:
        """The index of each wrong value, as far as both arrays go."""
        if self.theirs is None or self.theirs.ndim != self.ours.ndim:
            return np.empty((0, self.ours.ndim), np.intp)
        common = tuple(map(slice, map(min, self.ours.shape, self.theirs.shape)))
        ours, theirs = self.ours[common], self.theirs[common]
        if self.slack:
            return np.argwhere(~(np.abs(theirs.astype(float) - ours) <= self.slack))
        return np.argwhere(theirs != ours)

    @property
    def agrees(self) -> bool:
        return self.fits and not len(self.wrong)


def compare_stages(case: Case, reported: object, exact: bool = True) -> Iterator[Comparison]:
    """The reported stages that this case has, in the order in which they are computed."""
    if not isinstance(reported, Mapping) or not case.operation.stages or case.is_invalid:
        return
    values = case.operation.stage_values(case.request, case.model)
    for name in case.operation.stages:
        if name in values and reported.get(name) is not None:
            ours = values[name]
            slack = 0 if exact else _TOLERANCE * float(np.abs(ours).max(initial=0))
            yield Comparison(name, ours, _as_array(reported[name]), slack)


def stage_findings(case: Case, reported: object, exact: bool, failed: bool) -> Iterator[Finding]:
    """The first stage that is wrong. If none is and the result `failed`, where to look instead."""
    operation, last = case.operation, None
    # An encoder whose stream is right reaches the tolerant level, whatever its stages are.
    level: Level = TOLERANT if operation.has_levels else NO_LEVEL
    for stage in compare_stages(case, reported, exact):
        if not stage.agrees:
            clause = operation.stage_clause(case, stage)
            gaussian = _gaussian(stage, operation.stage_gaussians.get(stage.name))
            yield Finding("stage", clause, _describe(stage), level, gaussian=gaussian)
            return
        last = stage.name
    if last and failed:
        names = list(operation.stages)
        later = [operation.stages[name] for name in names[names.index(last) + 1 :]]
        text = f"all agree up to {last}, so the fault comes later"
        yield Finding("stage", [*later, operation.clause][0], text, level)


def _describe(stage: Comparison) -> str:
    name, ours, theirs, wrong = stage.name, stage.ours, stage.theirs, stage.wrong
    if theirs is None:
        return f"{name} is no rectangular array of numbers; its shape must be {ours.shape}"
    parts = [] if stage.fits else [f"{name} has the shape {theirs.shape}, not {ours.shape}"]
    if len(wrong):
        place = tuple(wrong[0].tolist())
        parts.append(
            f"{name} diverges first, in {len(wrong):,} of {ours.size:,} values: "
            f"{name}{''.join(f'[{i}]' for i in place)} is {theirs[place]}, not {ours[place]}"
        )
    return "; ".join(parts)


def _gaussian(stage: Comparison, axis: int | None) -> int | None:
    return int(stage.wrong[0][axis]) if axis is not None and len(stage.wrong) else None


def _as_array(reported: object) -> Values | None:
    try:
        values = np.array(reported)
        # Integers beyond 64 bits are wrong whatever they are, so their last digits do not matter.
        return values if values.dtype.kind in "iuf" else _beyond_64_bits(values)
    except (OverflowError, TypeError, ValueError):
        return None


def _beyond_64_bits(values: Values) -> Values | None:
    is_numbers = all(type(value) in (int, float) for value in values.flat)
    return values.astype(float) if is_numbers else None
