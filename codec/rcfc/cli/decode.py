"""`rcfc decode` prints what a stream holds, or the first fault that makes it invalid.

A bare stream does not state its kind or shape, so the result always says what was assumed.
"""

from pathlib import Path

import click

from rcfc.cli.common import PATH, emit_json, emit_lines, json_option
from rcfc.cli.stream_options import stream_options
from rcfc.errors import StreamError
from rcfc.streams import Reader, report


@click.command()
@click.argument("file", type=PATH)
@stream_options
@json_option
def decode(file: Path, reader: Reader, as_json: bool) -> None:
    """Decode a stream strictly, and print its words.

    FILE is a signature, a fixed-length residual, a query or an MPEG CDVS file. Words are
    hexadecimal, with dimension 0 in the most significant bit. Exit status 1: FILE is invalid.
    """
    about = {"file": str(file), "assumed": reader.assume(file).as_json()}
    try:
        stream = reader.read(file)
    except StreamError as error:
        if as_json:
            emit_json(about | {"valid": False, "error": report.fault_as_json(error)})
        raise
    if as_json:
        emit_json(about | {"valid": True} | report.contents(stream))
        return
    lines = [f"{file}: {report.headline(stream)}"]
    lines += [f"{name}: {value}" for name, value in report.header(stream).items()]
    lines += [f"note: {remark}" for remark in report.remarks(stream)]
    columns = map(report.hex_words, report.signatures(stream).values())
    for gaussian, *words in zip(stream.signature.gaussians.tolist(), *columns, strict=True):
        lines.append(f"{gaussian:5}  {'  '.join(words)}")
    emit_lines(lines)
