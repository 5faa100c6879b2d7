"""What `check` says of each file, and of all of them. The fields are the keys of its JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Final

from rcfc.toolkit import Assumed, counted
from rcfc_conformance.protocol.findings import Finding, level_line, margin_shown
from rcfc_conformance.protocol.laboratory import Laboratory
from rcfc_conformance.protocol.terms import (
    CONFORMS,
    DOES_NOT_CONFORM,
    EDITION,
    FAIL,
    INCOMPLETE,
    NOT_RUN,
    PASS,
    Level,
    Outcome,
    lowest_level,
)
from rcfc_conformance.reports import audit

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

# What it shows of a stream alone that it can be decoded. A CDVS file is outside our specification.
_DECODED = {
    "signature": audit.SYNTAX,
    "residual": audit.SYNTAX,
    "query": ("QRY-1", "QRY-2", "QRY-3", "ARI-2"),
    "cdvs": (),
}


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
    clauses: Sequence[str] = ()
    descriptor_count: int | None = None

    @property
    def failed(self) -> bool:
        return self.verdict in (DOES_NOT_CONFORM, INVALID)

    @property
    def outcome(self) -> Outcome:
        return FAIL if self.failed else NOT_RUN if self.verdict == NOT_CHECKED else PASS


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
    lab: Laboratory = field(default_factory=Laboratory)
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def specification(self) -> audit.Specification:
        return audit.Specification.of(EDITION, EDITION)

    @property
    def runner(self) -> Mapping[str, str]:
        return audit.runner_versions()

    @cached_property
    def assumptions(self) -> list[Assumed]:
        return sorted({stream.assumed for stream in self.streams if stream.assumed}, key=str)

    @property
    def models(self) -> Mapping[str, Mapping[str, str]]:
        return {each.model.name: dict(each.model.hashes) for each in self.assumptions if each.model}

    @property
    def scope(self) -> str:
        kinds = " or a ".join(map(str, self.assumptions)) or "stream"
        judged = f"their encoder at the {self.level} level" if self.level else "their syntax only"
        return f"the {counted(len(self.streams), 'file')} listed, each as a {kinds}; {judged}"

    @property
    def reasons(self) -> list[str]:
        """Why the verdict is not that it conforms."""
        failed = sum(stream.failed for stream in self.streams)
        reasons = [f"{counted(failed, 'stream')} failed."] if failed else []
        if self.counts[NOT_CHECKED]:
            reasons.append(f"{counted(self.counts[NOT_CHECKED], 'file')} could not be judged.")
        return reasons + [str(each) for each in self.measurements if each.outcome != PASS]

    @property
    def clauses(self) -> list[audit.ClauseReport]:
        alike = Counter(
            (self._tested(stream), stream.outcome, _cited(stream))
            for stream in self.streams
            if stream.assumed
        )
        tally = audit.ClauseTally()
        for (clauses, outcome, cited), times in alike.items():
            tally.add(clauses, outcome, cited, times)
        tally.add_measurements(self.measurements)
        return tally.reports()

    def _tested(self, stream: StreamReport) -> Sequence[str]:
        assert stream.assumed
        if self.level:
            return audit.held_to(stream.clauses, self.level, EDITION)
        return _DECODED[stream.assumed.kind]

    @property
    def limits(self) -> audit.Limits:
        names = {"gaussians": "gaussians", "budget": "budget", "descriptors": "descriptor_count"}
        return audit.tested_limits(
            (
                s.assumed.kind,
                s.assumed._asdict() | {key: getattr(s, name) for key, name in names.items()},
            )
            for s in self.streams
            if s.assumed
        )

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
        """None unless every file was judged, since any other could lower it."""
        levels = [stream.level_reached for stream in self.streams if stream.level_reached]
        return lowest_level(*levels) if levels and not self.counts[NOT_CHECKED] else None

    @property
    def worst_margin(self) -> float | None:
        if not (self.level and self.level_reached):
            return None
        margin = max(stream.margin or 0.0 for stream in self.streams)
        return margin_shown(self.level, self.level_reached, margin)

    @property
    def level_lines(self) -> list[str]:
        """The measurements, and the levels required and reached, in sentences."""
        if not self.level:
            return []
        at = "" if self.budget is None else f", at {self.budget} bytes"
        reached = "No level is shown, because not every file could be judged."
        if self.level_reached:
            reached = level_line(self.level, self.level_reached, self.worst_margin)
        return [*map(str, self.measurements), f"Level required: {self.level}{at}. {reached}"]

    def as_json(self) -> dict[str, Any]:
        names = ["verdict", "conforms", "counts", "passed_over", "notes", "reasons", "scope"]
        names += ["runner", "models", "limits", "started"]
        if self.level:
            names += ["level", "budget", "level_reached", "worst_margin"]
        streams = [_as_json(stream) for stream in self.streams]
        measurements = [each.as_json() for each in self.measurements]
        document = {name: getattr(self, name) for name in names}
        document |= {"specification": asdict(self.specification), "lab": asdict(self.lab)}
        document["clauses"] = [asdict(clause) for clause in self.clauses]
        suspects = [asdict(suspect) for suspect in self.suspects]
        return document | {"measurements": measurements, "suspects": suspects, "streams": streams}


def _cited(stream: StreamReport) -> tuple[str, ...]:
    if stream.error:
        return (stream.error.clause,)
    return tuple(finding.clause for finding in stream.findings)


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
