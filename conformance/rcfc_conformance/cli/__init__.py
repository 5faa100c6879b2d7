"""The `rcfc-conform` command. Each module here only parses options and prints a result.

A command is imported when it runs, and imports the library only then, so `--help` stays quick.
"""

import click

from rcfc import __version__
from rcfc.toolkit import Commands, limiting_blas

_COMMANDS = {
    "run": "rcfc_conformance.cli.run:run",
    "check": "rcfc_conformance.cli.check:check",
    "export": "rcfc_conformance.cli.offline:export",
    "judge": "rcfc_conformance.cli.offline:judge",
    "diff": "rcfc_conformance.cli.diff:diff",
    "list": "rcfc_conformance.cli.listing:list_cases",
    "generate": "rcfc_conformance.cli.generate:generate",
    "fuzz": "rcfc_conformance.cli.fuzz:fuzz",
    "matrix": "rcfc_conformance.cli.matrix:matrix",
    "serve": "rcfc_conformance.cli.serve:serve",
}


@click.group(cls=Commands, homes=_COMMANDS)
@click.version_option(__version__, prog_name="rcfc-conform")
@click.pass_context
def main(context: click.Context) -> None:
    """Judge implementations and streams of RCFC against the specification.

    Exit status: 0 nothing unexpected, 1 does not conform or differs, 2 cannot be carried out,
    or something that was claimed, asked for or supplied was not judged.
    """
    # These must start quickly, and compute no products unless `check` is given inputs.
    if context.invoked_subcommand not in ("check", "diff"):
        context.with_resource(limiting_blas())
