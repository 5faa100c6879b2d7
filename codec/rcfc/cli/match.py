"""`rcfc match`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rcfc.cli.common import (
    PATH,
    Output,
    bytes_option,
    emit,
    emit_json,
    emit_lines,
    json_option,
    notice,
)
from rcfc.cli.stream_options import stream_options
from rcfc.core.features import Features
from rcfc.core.matcher import Score, score
from rcfc.errors import InputError, naming
from rcfc.outputs import PICTURE, protect_inputs
from rcfc.photos import PHOTO_SUFFIXES, read_grey
from rcfc.search.coding import Coding, Received, is_stream, read_content
from rcfc.streams import Assumed, Reader
from rcfc.streams.report import counted

if TYPE_CHECKING:
    from rcfc.geometry import Verdict


@click.command()
@click.argument("first", metavar="A", type=PATH)
@click.argument("second", metavar="B", type=PATH)
@stream_options
@bytes_option("The signature of A, if that is no stream.  [default: the reference rate]")
@click.option("--reference-bytes", type=click.IntRange(1), metavar="N", help="The same for B.")
@click.option(
    "--matcher",
    type=click.Choice(["cosine", "weighted"], case_sensitive=False),
    default="cosine",
    help="Eq. (10), or the model's weights.  [default: cosine]",
)
@click.option("--png", type=Output(PICTURE), metavar="OUT", help="Also draw the inliers, as a PNG.")
@click.option("--photos", type=PATH, nargs=2, metavar="A B", help="To draw two queries on.")
@json_option
def match(
    first: Path,
    second: Path,
    reader: Reader,
    budget: int | None,
    reference_bytes: int | None,
    matcher: str,
    png: Path | None,
    photos: tuple[Path, Path] | None,
    as_json: bool,
) -> None:
    """Score A against B: signatures, queries, photos or descriptor files.

    If both have local features with positions, as queries and photos do, also say whether their
    geometry matches. Either answer has exit status 0.
    """
    paths = first, second
    if photos and not png:
        raise InputError("--photos is for the drawing: give --png too")
    protect_inputs(png, [*paths, *(photos or ())])
    weights = reader.model.weights if matcher == "weighted" else None
    a, b = _receive(reader, first, budget), _receive(reader, second, reference_bytes)
    with naming(f"{first} and {second}"):
        result = score(a.signature, b.signature, weights)
        verdict = _verify(a, b)
    if png:
        if verdict is None or a.features is None or b.features is None:
            raise InputError("--png needs local features with positions: two queries or photos")
        from rcfc.geometry.drawing import draw_inliers

        shown = [p if p.suffix.lower() in PHOTO_SUFFIXES else None for p in paths]
        greys = [read_grey(photo) if photo else None for photo in photos or shown]
        draw_inliers(png, [a.features, b.features], verdict, greys)

    assumed = [_assumed(reader, path) for path in paths]
    if as_json:
        about = {"files": list(map(str, paths)), "assumed": [each.as_json() for each in assumed]}
        emit_json({**_as_json(result, verdict), "matcher": matcher, **about})
        return
    for label, path, kind, side in zip("AB", paths, assumed, (a, b), strict=True):
        how = "read" if is_stream(path) else "encoded"
        emit_lines([f"{label} {path}: {how} as a {kind}, {counted(side.total_bytes, 'byte')}"])
    divisor = f"{result.unit} * sqrt({result.query_count} * {result.reference_count})"
    empty = not result.query_count * result.reference_count
    formula = ", since a signature is empty" if empty else f" = {result.numerator} / ({divisor})"
    emit(f"{matcher} score: {float(result):.6f}{formula}")
    if verdict:
        emit(str(verdict))


def _receive(reader: Reader, path: Path, budget: int | None) -> Received:
    content = read_content(reader, path)
    if isinstance(content, Received) and budget is None:
        return content
    if isinstance(content, Features) and not len(content):
        notice(f"note: {path}: no features, so its signature is empty")
    with naming(path):
        return Coding(budget).send(content, reader.model)


def _assumed(reader: Reader, path: Path) -> Assumed:
    if is_stream(path):
        return reader.assume(path)
    return Assumed("signature", reader.k, reader.d, reader.model)


def _verify(a: Received, b: Received) -> "Verdict | None":
    if a.features is None or b.features is None:
        return None
    from rcfc.geometry import verify

    return verify(a.features, b.features)


def _as_json(result: Score, verdict: "Verdict | None") -> dict[str, Any]:
    transform = verdict.transform if verdict else None
    return {
        "score": float(result),
        **asdict(result),
        "match": verdict and verdict.match,
        "inliers": verdict and verdict.inliers,
        "transform": None if transform is None else transform.tolist(),
    }
