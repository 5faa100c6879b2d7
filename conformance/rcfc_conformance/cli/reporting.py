"""The report options of `run` and `judge`, and writing what they ask for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rcfc.cli.common import EXIT_DIFFERS, PATH, emit, emit_json, json_option
from rcfc.errors import InputError
from rcfc.files import PathLike, protect_inputs, write_file
from rcfc_conformance.cli.options import Command, apply_options
from rcfc_conformance.terms import DOES_NOT_CONFORM

if TYPE_CHECKING:
    from rcfc_conformance.record import Record

_OPTIONS = (
    json_option,
    click.option("--junit", type=PATH, metavar="FILE", help="Also write JUnit XML."),
    click.option("--html", type=PATH, metavar="FILE", help="Also write one HTML page."),
    click.option("--bundle", type=PATH, metavar="FILE", help="Save the run, for `judge`."),
    click.option("--verbose", "-v", is_flag=True, help="List every failure."),
)


@dataclass(frozen=True)
class Outputs:
    as_json: bool
    junit: Path | None
    html: Path | None
    bundle: Path | None
    verbose: bool

    def protect(self, inputs: Iterable[PathLike | None]) -> None:
        paths = [path for path in (self.junit, self.html, self.bundle) if path]
        sources = [source for source in inputs if source]
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("--junit, --html and --bundle each need a file of their own")
        for path in paths:
            protect_inputs(path, sources)

    def deliver(self, record: "Record") -> int:
        """Judge and report. Return the exit status."""
        from rcfc_conformance.reports import build_report
        from rcfc_conformance.reports.terminal import render_text
        from rcfc_conformance.verdict import judge_record

        judgement = judge_record(record)
        report = build_report(judgement)
        # First, so that a file that cannot be written does not cost the results.
        if self.as_json:
            emit_json(report)
        else:
            emit(render_text(report, self.verbose))
        if self.bundle:
            from rcfc_conformance.bundle import save_bundle

            save_bundle(record, self.bundle)
        if self.junit:
            from rcfc_conformance.reports.junit import render_junit

            write_file(self.junit, render_junit(report))
        if self.html:
            from rcfc_conformance.reports.html import render_html

            write_file(self.html, render_html(report, judgement))
        return EXIT_DIFFERS if judgement.verdict == DOES_NOT_CONFORM else 0


def report_options(command: Command) -> Command:
    """Add the report options, which reach the command as one `outputs`."""

    @wraps(command)
    def with_outputs(**options: Any) -> Any:
        chosen = {name: options.pop(name) for name in Outputs.__dataclass_fields__}
        return command(outputs=Outputs(**chosen), **options)

    return apply_options(_OPTIONS, with_outputs)
