"""What `check` says of each file, and of all of them. The fields are the keys of its JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Final

from rcfc.toolkit import Assumed
from rcfc_conformance.protocol.findings import Finding, level_line, margin_shown
from rcfc_conformance.protocol.terms import (
    CONFORMS,
    DOES_NOT_CONFORM,
    FAIL,
    INCOMPLETE,
    PASS,
    Level,
    lowest_level,
)

if TYPE_CHECKING:
    from rcfc import StreamError
    from rcfc_conformance.diagnosis.clues import Suspect
    from rcfc_conformance.protocol.measures import Measurement
    from rcfc_conformance.reports.report import CauseReport

WELL_FORMED: Final = "well-formed; encoder not assessed"
INVALID: Final = "invalid"
NOT_CHECKED: Final = "not checked"
VALID: Final = "valid; level not shown"
"""A stream with no fault of its own, whose encoder's measure did not pass."""
_WORST_FIRST = (DOES_NOT_CONFORM, INVALID, NOT_CHECKED, INCOMPLETE, VALID, WELL_FORMED, CONFORMS)


@dataclass(slots=True)
class StreamReport:
    file: str
    verdict: str
    assumed: Assumed | None = None
    messages: Sequence[str] = ()
    gaussians: int | None = None
    error: StreamError | None = None
    descriptors: str | None = None
    """The file that it was judged against. The fields that follow are given only then."""
    budget: int | None = None
    """None for a stream that was judged at its own size."""
    level_reached: Level | None = None
    margin: float | None = None
    findings: Sequence[Finding] = ()
    cause: CauseReport | None = None

    @property
    def failed(self) -> bool:
        return self.verdict in (DOES_NOT_CONFORM, INVALID)


@dataclass(frozen=True)
class CheckReport:
    streams: Sequence[StreamReport]
    """Each stream, and each input that has none."""
    passed_over: Sequence[str]
    """The files in the folders that are not named like streams."""
    level: Level | None = None
    """The level that was required, if the encoder was judged."""
    budget: int | None = None
    notes: Sequence[str] = ()
    measurements: Sequence[Measurement] = ()
    """What the interoperable level was judged by, if it was asked for."""
    suspects: Sequence[Suspect] = ()
    """The clauses in which the encoder's fault may lie, the likeliest first."""

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(stream.verdict for stream in self.streams)

    @property
    def verdict(self) -> str:
        measured = (
            DOES_NOT_CONFORM if each.outcome == FAIL else INCOMPLETE
            for each in self.measurements
            if each.outcome != PASS
        )
        return min((*self.counts, *measured), key=_WORST_FIRST.index)

    @property
    def conforms(self) -> bool:
        return self.verdict == CONFORMS

    @property
    def exit_status(self) -> int:
        if self.counts[NOT_CHECKED] or self.verdict == INCOMPLETE:
            return 2
        return 1 if self.verdict in (DOES_NOT_CONFORM, INVALID) else 0

    @property
    def level_reached(self) -> Level | None:
        levels = [stream.level_reached for stream in self.streams if stream.level_reached]
        return lowest_level(*levels) if levels else None

    @property
    def worst_margin(self) -> float | None:
        if not (self.level and self.level_reached):
            return None
        margin = max(stream.margin or 0.0 for stream in self.streams)
        return margin_shown(self.level, self.level_reached, margin)

    @property
    def level_lines(self) -> list[str]:
        """The measurements, and the levels required and reached, in sentences."""
        if not (self.level and self.level_reached):
            return []
        at = "" if self.budget is None else f", at {self.budget} bytes"
        reached = level_line(self.level, self.level_reached, self.worst_margin)
        return [*map(str, self.measurements), f"Level required: {self.level}{at}. {reached}"]

    def as_json(self) -> dict[str, Any]:
        names = ["verdict", "conforms", "counts", "passed_over", "notes"]
        if self.level_reached:
            names += ["level", "budget", "level_reached", "worst_margin"]
        streams = [_as_json(stream) for stream in self.streams]
        measurements = [each.as_json() for each in self.measurements]
        document = {name: getattr(self, name) for name in names}
        suspects = [asdict(suspect) for suspect in self.suspects]
        return document | {"measurements": measurements, "suspects": suspects, "streams": streams}


_assumed_as_json = cache(Assumed.as_json)


def _as_json(stream: StreamReport) -> dict[str, Any]:
    entry: dict[str, Any] = {"file": stream.file, "verdict": stream.verdict}
    entry["assumed"] = _assumed_as_json(stream.assumed) if stream.assumed else None
    if stream.messages or stream.descriptors:
        entry["messages"] = stream.messages
    if stream.gaussians is not None:
        entry["gaussians"] = stream.gaussians
    if error := stream.error:
        entry["error"] = {name: getattr(error, name) for name in ("code", "clause", "bit_offset")}
    if stream.descriptors:
        entry |= {
            name: getattr(stream, name)
            for name in ("descriptors", "budget", "level_reached", "margin")
        }
        entry["findings"] = [asdict(finding) for finding in stream.findings]
    if cause := stream.cause:
        entry["cause"] = {"name": cause.name, "clause": cause.clause, "text": cause.text}
    return entry
