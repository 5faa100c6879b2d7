"""`rcfc diff` prints where two streams differ, and says so by its exit status.

`rcfc.streams.difference` makes the comparison. Matplotlib is loaded only to draw a picture.
"""

from collections.abc import Iterator
from pathlib import Path

import click

from rcfc.cli.common import EXIT_DIFFERS, PATH, emit_json, emit_lines, json_option
from rcfc.cli.stream_options import png_option, stream_options
from rcfc.core.signature import check_comparable
from rcfc.errors import StreamError, naming
from rcfc.streams import Reader, report
from rcfc.streams.difference import Difference, compare
from rcfc.streams.report import counted


@click.command()
@click.argument("first", metavar="A", type=PATH)
@click.argument("second", metavar="B", type=PATH)
@stream_options
@png_option
@json_option
def diff(first: Path, second: Path, reader: Reader, png: Path | None, as_json: bool) -> None:
    """Show which Gaussians and bits of two streams differ.

    Streams of one kind are compared whole; of two kinds, by the signatures that they hold.
    Exit status 1: they differ, or one is invalid.
    """
    paths = first, second
    about = {"files": list(map(str, paths)), "assumed": [reader.assume(p).as_json() for p in paths]}
    try:
        a, b = map(reader.read, paths)
    except StreamError as error:
        if as_json:
            emit_json(about | {"same": False, "error": report.fault_as_json(error)})
        raise
    with naming(f"{first} and {second}"):
        difference = compare(a, b)
        if png:
            check_comparable(a.signature, b.signature)
    if png:
        from rcfc.streams.pictures import draw

        flipped = a.signature.matrix ^ b.signature.matrix
        draw(
            png, f"A: {first.name}\nB: {second.name}", {"A": a.signature, "B": b.signature}, flipped
        )
    if as_json:
        emit_json(about | _as_json(difference))
    else:
        headlines = f"A {first}: {report.headline(a)}", f"B {second}: {report.headline(b)}"
        emit_lines((*headlines, *_lines(difference)))
    if difference:
        raise SystemExit(EXIT_DIFFERS)


def _as_json(difference: Difference) -> dict[str, object]:
    return {
        "same": not difference,
        "fields": difference.fields,
        "only_first": difference.only_first,
        "only_second": difference.only_second,
        **{name: [row._asdict() for row in rows] for name, rows in difference.flips.items()},
        "notes": difference.notes,
    }


def _lines(difference: Difference) -> Iterator[str]:
    for name, (a, b) in difference.fields.items():
        yield f"{name}: {a} in A, {b} in B"
    for side, gaussians in (("A", difference.only_first), ("B", difference.only_second)):
        if gaussians:
            yield f"{counted(len(gaussians), 'Gaussian')} only in {side}: {_listed(gaussians)}"
    for name, rows in difference.flips.items():
        if rows:
            bits = counted(sum(len(row.dimensions) for row in rows), "flipped bit")
            yield f"{bits} in {counted(len(rows), name.replace('_', ' ').removesuffix('s'))}:"
        for gaussian, a, b, dimensions in rows:
            yield f"  Gaussian {gaussian:4}  A {a}  B {b}  dimensions {_listed(dimensions)}"
    yield from (f"note: {note}" for note in difference.notes)
    yield "different" if difference else "same"


def _listed(numbers: list[int]) -> str:
    return " ".join(map(str, numbers))
