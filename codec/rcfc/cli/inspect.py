"""`rcfc inspect` lists a stream's fields with their bit offsets.

It serves someone who is debugging an encoder, so an invalid stream is listed too, up to its fault.
"""

from pathlib import Path

import click

from rcfc.cli.common import PATH, emit_json, emit_lines, json_option, notice
from rcfc.cli.stream_options import png_option, stream_options
from rcfc.core.signature import Signature, check_comparable
from rcfc.errors import InputError, StreamError, naming
from rcfc.files import read_stream
from rcfc.streams import Reader, parse, report
from rcfc.streams.fields import Field, list_fields
from rcfc.text import table

_SHOWN_DIGITS = 32


@click.command()
@click.argument("file", type=PATH)
@stream_options
@png_option
@click.option("--predicted", type=PATH, help="For --png: the signature that a residual corrects.")
@click.option("--original", type=PATH, help="For --png: the signature that a lossy form aimed at.")
@json_option
def inspect(
    file: Path,
    reader: Reader,
    png: Path | None,
    predicted: Path | None,
    original: Path | None,
    as_json: bool,
) -> None:
    """List each field of a stream with its bit offset, up to the fault if it has one.

    FILE is a signature, a fixed-length residual, a query or an MPEG CDVS file.
    Exit status 1: FILE is invalid.
    """
    if (predicted or original) and not png:
        raise InputError("--predicted and --original add to the picture: give --png too")
    data, assumed = read_stream(file), reader.assume(file)
    about = {"file": str(file), "assumed": assumed.as_json()}
    try:
        with naming(file):
            stream = parse(data, assumed)
    except StreamError as error:
        fields = list_fields(data, assumed, error)
        if as_json:
            fault = report.fault_as_json(error)
            emit_json(about | {"valid": False, "error": fault, "fields": _as_json(fields)})
        else:
            emit_lines([f"{file}: read as a {assumed}", *_table(fields, error)])
        if png:
            notice(f"{png}: not drawn, as the stream is invalid")
        raise

    if png:
        from rcfc.streams.pictures import draw_stream

        companions = (_companion(path, reader, stream.signature) for path in (predicted, original))
        draw_stream(png, f"{file.name}\n{report.headline(stream)}", stream, *companions)
    fields = list_fields(data, assumed)
    if as_json:
        emit_json(about | {"valid": True} | report.contents(stream) | {"fields": _as_json(fields)})
    else:
        notes = [f"note: {remark}" for remark in report.remarks(stream)]
        emit_lines([f"{file}: {report.headline(stream)}", *_table(fields), *notes])


def _companion(path: Path | None, reader: Reader, like: Signature) -> Signature | None:
    """A signature that is drawn beside the stream. --kind does not speak of it."""
    if path is None:
        return None
    stream = Reader(None, reader.stated_model, reader.k, reader.d).read(path)
    with naming(path):
        if stream.assumed.kind == "residual":
            raise InputError("is a residual, not a signature")
        check_comparable(stream.signature, like)
    return stream.signature


def _as_json(fields: list[Field]) -> list[dict[str, object]]:
    return [field._asdict() for field in fields]


def _table(fields: list[Field], error: StreamError | None = None) -> list[str]:
    rows: list[tuple[object, ...]] = [("bit", "width", "field", "value", "")]
    rows += [(at, width, name, _brief(value), note) for at, width, name, value, note in fields]
    if not error:
        return table(rows, ">>")
    *lines, last = table([*rows, (error.bit_offset, "", "FAULT:", "", "")], ">>")
    return [*lines, f"{last} {error.code}, clause {error.clause}"]


def _brief(value: int | str) -> str:
    text = str(value)
    return text if len(text) <= _SHOWN_DIGITS else text[:_SHOWN_DIGITS] + "..."
