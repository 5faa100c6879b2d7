"""`rcfc-conform export` and `judge`."""

import sys
from pathlib import Path
from typing import Any

import click

import rcfc_conformance
from rcfc.toolkit import PATH, OutputFolder, emit_json, emit_lines, json_option, progress
from rcfc_conformance.cli.options import (
    known_failures_option,
    report_options,
    selection_options,
    vectors_option,
)
from rcfc_conformance.cli.reporting import ReportingCommand, printer


@click.command()
@click.argument("folder", type=OutputFolder())
@click.option(
    "--ticket",
    type=PATH,
    required=True,
    metavar="FILE",
    help="The file to keep for `judge`. It holds the secret seed.",
)
@click.option("--name", default="unnamed", help="The implementation's name, for the report.")
@selection_options
@vectors_option
@known_failures_option
@json_option
def export(folder: Path, ticket: Path, as_json: bool, **options: Any) -> None:
    """Write inputs, with no answers, for an implementation that runs elsewhere.

    The profile is signature-encoder unless --profile says otherwise.
    """
    count = rcfc_conformance.export(folder, ticket, **options)
    if as_json:
        emit_json({"folder": str(folder), "ticket": str(ticket), "cases": count})
    else:
        emit_lines([f"{count} cases are in {folder}. Keep {ticket} to judge the answers."])


@click.command(cls=ReportingCommand)
@click.argument("saved", metavar="BUNDLE", type=PATH)
@click.option("--answers", type=PATH, metavar="FOLDER", help="The exported folder, come back.")
@click.option(
    "--vectors",
    type=PATH,
    metavar="FOLDER",
    help="The run's own set, for a bundle of release 1.0.0.",
)
@report_options
def judge(as_json: bool, verbose: bool, **options: Any) -> None:
    """Judge a saved run again, or the answers to a ticket from `export`."""
    show = printer(as_json, verbose)
    sys.exit(rcfc_conformance.judge(progress=progress, on_report=show, **options).exit_status)
