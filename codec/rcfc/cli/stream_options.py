"""The options that the commands which read stream files share.

A bare stream states neither its kind nor its shape, so each such command must be told them in the
same way.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from rcfc.cli.common import Output, to_model
from rcfc.core.signature import DEFAULT_D, DEFAULT_K
from rcfc.outputs import PICTURE
from rcfc.streams import KINDS, SUFFIXES, Reader

_OPTIONS = (
    click.option(
        "--kind",
        type=click.Choice(KINDS, case_sensitive=False),
        help=f"What the streams are.  [default: by suffix ({', '.join(SUFFIXES.values())}), "
        "else signature]",
    ),
    click.option(
        "--model",
        "-m",
        metavar="M",
        callback=to_model,
        help="A shipped model's name, or a model file.  [default: k128d32]",
    ),
    click.option(
        "-k", type=int, metavar="N", help=f"Gaussians, without a model.  [default: {DEFAULT_K}]"
    ),
    click.option(
        "-d", type=int, metavar="N", help=f"Bits per word, without a model.  [default: {DEFAULT_D}]"
    ),
)
png_option = click.option(
    "--png", type=Output(PICTURE), metavar="OUT", help="Also draw the bits, as a PNG."
)


def stream_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --kind, --model, -k and -d, which reach the command as one `reader`."""

    @wraps(command)
    def with_reader(**options: Any) -> Any:
        reader = Reader(*(options.pop(name) for name in ("kind", "model", "k", "d")))
        return command(reader=reader, **options)

    for option in reversed(_OPTIONS):
        option(with_reader)
    return with_reader
