"""`rcfc-conform check`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from rcfc.toolkit import (
    PATH,
    Reader,
    bytes_option,
    counted,
    describe,
    emit_json,
    emit_lines,
    limiting_blas,
    notice,
    progress,
    stream_options,
)
from rcfc_conformance import checking
from rcfc_conformance.cli.options import diagnosis_option, level_option, page_options
from rcfc_conformance.cli.reporting import ReportingCommand
from rcfc_conformance.reports.check_report import NOT_CHECKED, CheckReport

# Up to this many, streams that pass are listed too.
_LISTED = 200
_NAMED = 3


@click.command(cls=ReportingCommand)
@click.argument("inputs", metavar="STREAM...", nargs=-1, required=True, type=click.UNPROCESSED)
@stream_options
@click.option(
    "--descriptors",
    type=PATH,
    metavar="FILE",
    help="What the encoder was given: a file, or a folder of files named like the streams.",
)
@click.option(
    "--pictures",
    type=PATH,
    metavar="FILE",
    help="The same, for an encoder that was given pictures.",
)
@bytes_option("The budget that the encoder was given.")
@click.option(
    "--partial", is_flag=True, help="Allow descriptor files or pictures that have no stream."
)
@level_option
@diagnosis_option
@page_options
def check(inputs: tuple[str, ...], reader: Reader, as_json: bool, **options: Any) -> None:
    """Check stream files, or folders of them.

    Alone, a stream can only be well-formed. With --bytes, and --descriptors or --pictures, its
    encoder is judged. CDVS files, and streams with no budget at the interoperable level, need no
    --bytes.
    """
    stated: dict[str, Any] = {
        "kind": reader.kind,
        "model": reader.stated_model,
        "k": reader.k,
        "d": reader.d,
    }
    if options["descriptors"] or options["pictures"]:
        click.get_current_context().with_resource(limiting_blas())
    report = checking.check(inputs, progress=progress, **stated, **options)
    for stream in report.streams:
        if stream.error:
            stream.messages = [describe(stream.error)]
    if others := report.passed_over:
        names = ", ".join(others[:_NAMED]) + (", …" if len(others) > _NAMED else "")
        notice(f"passed over {counted(len(others), 'file')} with no stream's suffix: {names}")
    for stream in report.streams if report.counts[NOT_CHECKED] else ():
        if stream.verdict == NOT_CHECKED:
            notice(f"error: {stream.messages[0]}")
    if as_json:
        emit_json(report.as_json())
    elif lines := list(_lines(report)):
        emit_lines(lines)
    sys.exit(report.exit_status)


def _lines(report: CheckReport) -> Iterator[str]:
    streams = report.streams
    for stream in streams:
        if stream.failed or (len(streams) <= _LISTED and stream.verdict != NOT_CHECKED):
            yield f"{stream.file}: {stream.verdict} (as a {stream.assumed})"
            yield from (f"  {message}" for message in stream.messages)
            if stream.cause:
                yield f"  cause: {stream.cause.name}. {stream.cause.text}"
    if report.suspects:
        from rcfc_conformance.reports.terminal import suspect_lines

        yield from suspect_lines(report.suspects)
    yield from report.level_lines
    yield from report.notes
    if len(streams) > 1:
        counts = ", ".join(f"{verdict}: {count:,}" for verdict, count in report.counts.items())
        kinds = " or a ".join(sorted(map(str, {stream.assumed for stream in streams} - {None})))
        yield f"{len(streams):,} streams, each as a {kinds or 'stream'}. In all, {counts}"
    if len(streams) > 1 and report.counts[NOT_CHECKED]:
        yield f"This is no pass: {counted(report.counts[NOT_CHECKED], 'file')} could not be judged."
    if report.measurements:
        yield f"Verdict: {report.verdict}."
