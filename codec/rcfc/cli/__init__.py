"""The `rcfc` command."""

import click

from rcfc import __version__
from rcfc.cli.common import Commands

_COMMANDS = {
    "encode": "rcfc.cli.encode:encode",
    "decode": "rcfc.cli.decode:decode",
    "inspect": "rcfc.cli.inspect:inspect",
    "diff": "rcfc.cli.diff:diff",
    "match": "rcfc.cli.match:match",
    "query": "rcfc.cli.query:query",
    "residual": "rcfc.cli.residual:residual",
    "index": "rcfc.cli.index:index",
    "search": "rcfc.cli.search:search",
    "evaluate": "rcfc.cli.evaluate:evaluate",
    "model": "rcfc.cli.model:model",
    "convert": "rcfc.cli.convert:convert",
}


@click.group(cls=Commands, homes=_COMMANDS)
@click.version_option(__version__, prog_name="rcfc")
def main() -> None:
    """Encode, decode, match and search Rate-adaptive Compact Fisher Codes.

    Exit status: 0 success, 1 invalid stream or a difference, 2 cannot be carried out.
    """
