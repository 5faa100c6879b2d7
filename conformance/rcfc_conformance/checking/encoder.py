"""Judging streams against the inputs that they were made from.

Each pair becomes a case of the encoder's operation, and is judged, measured and diagnosed by the
code that `run` uses. So the two commands cannot disagree about an encoder. What depends on the kind
of input is in a subclass of `EncoderCheck`.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rcfc import InputError
from rcfc.toolkit import PathLike, Reader, capacity, counted
from rcfc_conformance.checking.pairing import Inputs
from rcfc_conformance.checking.supplied import Supplied, read_supplied
from rcfc_conformance.checking.syntax import check_syntax
from rcfc_conformance.diagnosis import Diagnosis, diagnose
from rcfc_conformance.protocol.findings import margin_shown, syntax_finding
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import Estimate, Measure, Measurement, shown_level
from rcfc_conformance.protocol.progress import Progress
from rcfc_conformance.protocol.terms import (
    CONFORMS,
    DOES_NOT_CONFORM,
    INTEROPERABLE,
    PASS,
    TOLERANT,
    Level,
    reaches,
)
from rcfc_conformance.reports.audit import SYNTAX, clauses_on
from rcfc_conformance.reports.check_report import NOT_CHECKED, VALID, StreamReport
from rcfc_conformance.reports.report import CauseReport

# The streams of each verdict that are kept for the diagnosis, which bounds the memory.
_DIAGNOSED = 200


class Checked(NamedTuple):
    streams: list[StreamReport]
    notes: Sequence[str]
    measurements: Sequence[Measurement]


class EncoderCheck(ABC):
    """One check of one encoder's streams."""

    suffixes: Collection[str]
    """Those of the files that the encoder was given."""
    measure: Measure
    takes_descriptors = True
    pages: tuple[str, ...] = ("ENC", "STR")
    """The pages of the specification whose clauses a stream exercises."""

    def __init__(self, reader: Reader, budget: int | None, level: Level) -> None:
        capacity(budget, reader.model.k, reader.model.d)
        self.reader, self.model, self.budget, self.level = reader, reader.model, budget, level
        self._kept: dict[Result, StreamReport] = {}
        self._counts: Counter[str] = Counter()
        self._own_sizes: list[int] = []

    @abstractmethod
    def judge(self, path: str, source: str, supplied: Supplied) -> Result:
        """The result of the stream at `path`, whose input is the file `source`."""

    @abstractmethod
    def note_for_measure(self, source: str, result: Result) -> None:
        """Keep what `estimate` needs. Streams of one source count as one picture."""

    @abstractmethod
    def estimate(self) -> Estimate | None: ...

    def notes(self) -> Iterator[str]:
        """What the user should know about how the inputs were read."""
        return iter(())

    def exercised(self, source: str, result: Result) -> Sequence[str]:
        """The clauses that take part in making this stream."""
        return clauses_on(self.pages)

    def needs_stream(self, source: str) -> bool:
        return True

    def run(self, paths: Sequence[str], sources: PathLike, partial: bool) -> Checked:
        """A report for each stream and, unless `partial`, for each input that has none."""
        inputs = Inputs(sources, self.suffixes, paths)
        reports = [self._report(path, inputs) for path in paths]
        judged = [report for report in reports if report.level_reached]
        measurements = []
        if self.level == INTEROPERABLE and judged:
            tolerant = all(reaches(each.level_reached or self.level, TOLERANT) for each in judged)
            pictures = len({each.descriptors for each in judged})
            estimate = self.estimate()
            measurements.append(self.measure.conclude(self.model, estimate, tolerant, pictures))
        for report in (each for each in judged if each.level_reached == INTEROPERABLE):
            report.level_reached = shown_level(INTEROPERABLE, measurements)
            if report.verdict == CONFORMS and report.level_reached != INTEROPERABLE:
                report.verdict = VALID
        notes = [*self._notes_on_files(judged), *self.notes()]
        missing = [] if partial else self._without_streams(inputs)
        return Checked([*reports, *missing], notes, measurements)

    def _report(self, path: str, inputs: Inputs) -> StreamReport:
        try:
            source = inputs.find(path)
            supplied = read_supplied(path, self.reader, self.budget)
            result = self.judge(path, source, supplied)
        except InputError as error:
            return StreamReport(path, NOT_CHECKED, messages=[str(error)])
        findings = [
            each
            if each.bit_offset is None
            else replace(each, bit_offset=each.bit_offset + supplied.first_bit)
            for each in result.findings
            if result.outcome != PASS or self.level != INTEROPERABLE
        ]
        report = StreamReport(
            path,
            CONFORMS if result.outcome == PASS else DOES_NOT_CONFORM,
            self.reader.assume(path)._replace(model=self.model),
            [str(finding) for finding in findings],
            descriptors=source,
            budget=None if supplied.own_size else supplied.budget,
            level_reached=result.level,
            margin=margin_shown(self.level, result.level, result.margin),
            findings=findings,
            clauses=self.exercised(source, result),
            descriptor_count=result.case.descriptor_count if self.takes_descriptors else None,
        )
        if any(finding.aspect == "syntax" for finding in findings):
            # That message also says what the stream looks like instead.
            alone = check_syntax(path, self.reader, None)
            report.messages, report.error = alone.messages, alone.error
            report.findings = [syntax_finding(alone.error)] if alone.error else findings
            # A stream that cannot be read shows nothing of the steps that made it.
            report.clauses = SYNTAX
        elif supplied.own_size:
            self._own_sizes.append(len(supplied.stream))
        # A stream that is rightly empty shows nothing either way.
        is_blank = len(supplied.stream) == self.model.k // 8 and reaches(result.level, TOLERANT)
        if self.level == INTEROPERABLE and not is_blank:
            self.note_for_measure(source, result)
        self._counts[report.verdict] += 1
        if self._counts[report.verdict] <= _DIAGNOSED:
            self._kept[result] = report
        return report

    def diagnose(self, is_wanted: bool, progress: Progress) -> Diagnosis:
        """After `run`. It also gives each stream that failed its cause."""
        diagnosis = diagnose(list(self._kept), progress=progress) if is_wanted else Diagnosis()
        for result, report in self._kept.items():
            if report.failed:
                report.cause = CauseReport.of(diagnosis.causes.get(result.case.id))
        return diagnosis

    def _notes_on_files(self, judged: Sequence[StreamReport]) -> Iterator[str]:
        if sizes := self._own_sizes:
            yield (
                f"With no budget, and so judged at their own sizes of {min(sizes):,} to "
                f"{max(sizes):,} bytes: {counted(len(sizes), 'stream')}."
            )
        if any(report.assumed and report.assumed.kind == "cdvs" for report in judged):
            yield (
                "Of a CDVS file, only the mask and the mean words are judged. "
                "That says nothing of conformance to ISO/IEC 15938-13."
            )

    def _without_streams(self, inputs: Inputs) -> Iterator[StreamReport]:
        for path, cause in inputs.unreadable.items():
            yield StreamReport(path, NOT_CHECKED, messages=[f"{path}: {cause}"])
        for path in filter(self.needs_stream, inputs.unpaired):
            yield StreamReport(path, NOT_CHECKED, messages=[f"{path}: no stream was given for it"])
