"""Judging streams against the descriptors that they were made from.

Each pair becomes a case of the `encode` operation, and is judged and diagnosed by the code that
`run` uses. So the two commands cannot disagree about a stream.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rcfc import InputError
from rcfc.toolkit import (
    DESCRIPTOR_SUFFIXES,
    PHOTO_SUFFIXES,
    TEXT_SUFFIXES,
    PathLike,
    Reader,
    capacity,
    counted,
    is_rootsift,
    read_any_descriptors,
    read_stream,
)
from rcfc_conformance.checking.pairing import Inputs
from rcfc_conformance.checking.results import NOT_CHECKED, StreamReport
from rcfc_conformance.checking.syntax import check_syntax
from rcfc_conformance.diagnosis import diagnose
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.case import make_case
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.protocol.terms import CONFORMS, DOES_NOT_CONFORM, PASS, Level
from rcfc_conformance.reports.report import CauseReport

# The streams of each verdict that are kept for the diagnosis, which bounds the memory.
_DIAGNOSED = 200


def check_encoder(
    paths: Sequence[str],
    descriptors: PathLike,
    reader: Reader,
    budget: int,
    level: Level,
    partial: bool,
) -> tuple[list[StreamReport], Sequence[str]]:
    """A report for each stream and, unless `partial`, for each input that has none; and notes."""
    capacity(budget, reader.model.k, reader.model.d)
    inputs = Inputs(descriptors, DESCRIPTOR_SUFFIXES)
    reports: list[StreamReport] = []
    kept: dict[Result, StreamReport] = {}
    counts: Counter[str] = Counter()
    rooted: list[str] = []
    for path in paths:
        try:
            source = inputs.find(path)
            result = _judge(path, source, reader, budget, level)
        except InputError as error:
            reports.append(StreamReport(path, NOT_CHECKED, messages=[str(error)]))
            continue
        report = StreamReport(
            path,
            CONFORMS if result.outcome == PASS else DOES_NOT_CONFORM,
            reader.assume(path)._replace(model=reader.model),
            [str(finding) for finding in result.findings],
            descriptors=source,
            level_reached=result.level,
            margin=result.margin,
            findings=result.findings,
        )
        if any(finding.aspect == "syntax" for finding in result.findings):
            # That message also says what the stream looks like instead.
            alone = check_syntax(path, reader, None)
            report.messages, report.error = alone.messages, alone.error
        if reader.model.tables.preprocessing == "root" and is_rootsift(
            descriptors_of(result.case.input)
        ):
            rooted.append(source)
        reports.append(report)
        counts[report.verdict] += 1
        if counts[report.verdict] <= _DIAGNOSED:
            kept[result] = report
    diagnosis = diagnose(list(kept))
    for result, report in kept.items():
        if report.failed:
            report.cause = CauseReport.of(diagnosis.causes.get(result.case.id))
    notes = list(diagnosis.notes)
    if rooted:
        notes.append(
            f"RootSIFT is in {counted(len(rooted), 'descriptor file')}, such as {rooted[0]}, and "
            "this model takes the root again. They were judged as they are; convert them first."
        )
    return [*reports, *([] if partial else _without_streams(inputs))], notes


def _judge(path: str, source: str, reader: Reader, budget: int, level: Level) -> Result:
    if (kind := reader.assume(path).kind) != "signature":
        raise InputError(f"{path}: only a signature is judged against descriptors, not a {kind}")
    if Path(source).suffix.lower() in PHOTO_SUFFIXES:
        raise InputError(f"{source}: is a photo; give the descriptors that the encoder was given")
    fields = {"descriptors": read_any_descriptors(source), "budget": budget}
    case = make_case(path, ENCODE, [ENCODE.clause], "", reader.model, 1, **fields)
    return judge(case, Reply({"stream": read_stream(path).hex()}), level)


def _without_streams(inputs: Inputs) -> Iterator[StreamReport]:
    for path, cause in inputs.unreadable.items():
        yield StreamReport(path, NOT_CHECKED, messages=[f"{path}: {cause}"])
    for path in inputs.unpaired:
        if not _is_note(path):
            yield StreamReport(path, NOT_CHECKED, messages=[f"{path}: no stream was given for it"])


def _is_note(path: str) -> bool:
    """Whether a file is text that holds no descriptors, such as a README."""
    if Path(path).suffix.lower() not in TEXT_SUFFIXES:
        return False
    try:
        read_any_descriptors(path)
    except InputError:
        return True
    return False
