"""`rcfc-conform run`."""

import sys
from typing import Any

import click

import rcfc_conformance
from rcfc.toolkit import OutputFolder, progress
from rcfc_conformance.cli.options import (
    adapter_command,
    adapter_options,
    known_failures_option,
    report_options,
    selection_options,
    timeout_option,
    vectors_option,
)
from rcfc_conformance.cli.reporting import ReportingCommand, printer
from rcfc_conformance.protocol.terms import REJECT_STATUS


@click.command(cls=ReportingCommand, context_settings={"allow_interspersed_args": False})
@adapter_options
@selection_options
@vectors_option
@known_failures_option
@click.option("--per-file", is_flag=True, help="Run COMMAND for each case, with {input} filled in.")
@click.option(
    "--reject-status",
    type=click.IntRange(1, 125),
    default=REJECT_STATUS,
    show_default=True,
    metavar="N",
    help="With --per-file, the exit status that rejects a stream.",
)
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Processes to run at once.  [default: 1]",
)
@timeout_option
@report_options
@click.option(
    "--save-case",
    type=OutputFolder(),
    help="Save a failure, shrunk to a small input, as a vector set.",
)
def run(
    command: tuple[str, ...], self_test: bool, as_json: bool, verbose: bool, **options: Any
) -> None:
    """Run an implementation against the golden vectors and fresh cases.

    COMMAND, after --, starts an adapter that speaks the pipe protocol of docs/adapters.md.
    """
    adapter, show = adapter_command(command, self_test), printer(as_json, verbose)
    sys.exit(
        rcfc_conformance.run(adapter, progress=progress, on_report=show, **options).exit_status
    )
