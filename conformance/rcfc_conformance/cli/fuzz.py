"""`rcfc-conform fuzz`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import rcfc_conformance
from rcfc.toolkit import (
    EXIT_DIFFERS,
    EXIT_UNABLE,
    OutputFolder,
    counted,
    emit_json,
    emit_lines,
    json_option,
    progress,
)
from rcfc_conformance.cli.options import (
    adapter_command,
    adapter_options,
    level_option,
    profile_option,
    timeout_option,
)
from rcfc_conformance.protocol.terms import INTEROPERABLE

if TYPE_CHECKING:
    from rcfc_conformance.fuzzing import FuzzReport


@click.command(context_settings={"allow_interspersed_args": False})
@adapter_options
@click.option(
    "--output",
    "-o",
    type=OutputFolder(),
    required=True,
    metavar="FOLDER",
    help="A new folder for the differences, made only if there are any.",
)
@profile_option
@click.option(
    "--model",
    "-m",
    "models",
    multiple=True,
    metavar="M",
    help="A golden model's name, or a model file; repeatable.  [default: those claimed]",
)
@level_option
@click.option("--seed", help="Any text, to repeat a search.  [default: a new one]")
@click.option(
    "--examples",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    metavar="N",
    help="Requests to try for each operation.",
)
@timeout_option
@json_option
def fuzz(command: tuple[str, ...], self_test: bool, as_json: bool, **options: Any) -> None:
    """Compare an implementation with ours on random requests, and shrink any difference.

    COMMAND, after --, starts an adapter that speaks the pipe protocol of docs/adapters.md.
    """
    report = rcfc_conformance.fuzz(
        adapter_command(command, self_test), progress=progress, **options
    )
    if as_json:
        emit_json(report.as_json())
    else:
        emit_lines(_lines(report))
    sys.exit(EXIT_DIFFERS if report.differs else EXIT_UNABLE if report.not_judged else 0)


def _lines(report: "FuzzReport") -> Iterator[str]:
    for operation in report.operations:
        difference = operation.difference
        state = f"{difference.outcome}: {difference.id}" if difference else "no difference"
        yield f"{operation.op:<16}{counted(operation.requests, 'request'):>16}  {state}"
        yield from (f"    {finding}" for finding in (difference.findings if difference else ()))
    yield f"Seed {report.seed}, {report.level} level."
    if report.level == INTEROPERABLE:
        yield "At this level, random requests hold an encoder only to syntax and budget."
    yield from (f"Not searched: {gap}" for gap in report.not_judged)
    if report.folder:
        yield f"The shrunk cases are in {report.folder}. To replay them:"
        yield f"  {report.replay}"
    else:
        yield "No difference found. That is no verdict: `rcfc-conform run` gives one."
