"""The best level that one stream leaves open to its encoder, by the rules of spec/levels.md.

Syntax, budget, signs and selection are judged apart, so that a report can say which one costs the
level. The margins are computed only for a stream that differs from ours. A valid stream that is
beyond them leaves the interoperable level open, which only a measure over many streams can settle.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc import Model, Signature, StreamError
from rcfc.toolkit import Floats, capacity, counted
from rcfc_conformance.profiles.signature_encoder.margins import (
    Margins,
    compute_margins,
    selection_merits,
)
from rcfc_conformance.protocol.findings import (
    Finding,
    check_budget,
    first_difference,
    syntax_finding,
)
from rcfc_conformance.protocol.terms import (
    EXACT,
    INTEROPERABLE,
    TOLERANT,
    Level,
    lowest_level,
)


@dataclass(frozen=True)
class Assessment:
    findings: tuple[Finding, ...] = ()
    """None for an exact stream."""

    @property
    def level(self) -> Level:
        return lowest_level(EXACT, *(finding.level for finding in self.findings))

    @property
    def margin(self) -> float:
        """The largest share of a margin that the stream uses. From 1 on it is beyond it."""
        return max((finding.margin or 0.0 for finding in self.findings), default=0.0)


@dataclass(frozen=True, eq=False)
class Reference:
    """What the specification makes of some descriptors, for judging streams against."""

    descriptors: NDArray[np.uint8]
    model: Model
    budget: int

    @cached_property
    def stream(self) -> bytes:
        return rcfc.encode(self.descriptors, self.model, self.budget)

    @cached_property
    def margins(self) -> Margins:
        return compute_margins(self.descriptors, self.model)

    @property
    def room(self) -> int:
        return capacity(self.budget, self.model.k, self.model.d)

    def assess(self, data: bytes) -> Assessment:
        if data == self.stream:
            return Assessment()
        try:
            signature = rcfc.decode(data, self.model.k, self.model.d)
        except StreamError as error:
            return Assessment((syntax_finding(error),))
        findings = (
            check_budget(data, self.budget),
            self._check_signs(signature),
            self._check_selection(signature),
        )
        return Assessment(tuple(finding for finding in findings if finding))

    def _check_signs(self, signature: Signature) -> Finding | None:
        """LVL-3."""
        u, tau = self.margins.u[signature.gaussians], self.margins.tau[signature.gaussians]
        differing = signature.bits != (u > 0)
        if not differing.any():
            return None
        used = np.where(differing, _share(np.abs(u), tau), -1)
        slot, axis = map(int, np.unravel_index(used.argmax(), used.shape))
        gaussian, beyond = int(signature.gaussians[slot]), int((used >= 1).sum())
        how = f"wrong, {beyond} beyond the margin; the worst"
        if not beyond:
            how = "unlike ours, within the margin; the furthest"
        text = (
            f"{counted(int(differing.sum()), 'sign')} of {differing.size} {how} is "
            f"Gaussian {gaussian}, axis {axis}, which is {signature.bits[slot, axis]}"
        )
        return Finding(
            "signs",
            "ENC-7",
            text,
            INTEROPERABLE if beyond else TOLERANT,
            float(used.max()),
            gaussian,
            axis,
            signature.k + slot * signature.d + axis,
        )

    def _check_selection(self, signature: Signature) -> Finding | None:
        """LVL-4."""
        ours = rcfc.decode(self.stream, self.model.k, self.model.d)
        if np.array_equal(ours.gaussians, signature.gaussians):
            return None
        margins = self.margins
        text, gaussian = first_difference(ours.gaussians.tolist(), signature.gaussians.tolist())
        used = self.selection_margin(signature, *selection_merits(margins.g, margins.h), self.room)
        if used is not None and used < 1:
            text += ", within the margin"
            return Finding("selection", "ENC-10", text, TOLERANT, used, gaussian, None, gaussian)
        if used is None:
            text += f"; the stream has {len(signature)} Gaussians and room for {self.room}"
        return Finding("selection", "ENC-10", text, INTEROPERABLE, used, gaussian, None, gaussian)

    def holds_enough(self, signature: Signature) -> bool:
        """Whether the stream has enough certain Gaussians for its signs to be checked (LVL-5)."""
        certain, mass = self.margins.certain, self.margins.mass
        solid = int((certain & (mass >= 0.5)).sum()) or int(certain.any())
        return 2 * int(certain[signature.gaussians].sum()) >= min(self.room, solid)

    def selection_margin(
        self, signature: Signature, merits: Floats, slack: Floats, room: int
    ) -> float | None:
        """The margin that a selection uses under some rule, or None if it wastes room."""
        omitted = self.margins.certain.copy()
        omitted[signature.gaussians] = False
        if omitted.any() and len(signature) < room:
            return None
        lead = merits[omitted, None] - merits[signature.gaussians]
        allowed = slack[omitted, None] + slack[signature.gaussians]
        return float(_share(lead, allowed).max(initial=0))


def _share(amount: Floats, allowed: Floats) -> Floats:
    """amount / allowed, where nothing allowed is all used up."""
    share: Floats = np.divide(amount, allowed, out=np.ones_like(amount), where=allowed > 0)
    return share
