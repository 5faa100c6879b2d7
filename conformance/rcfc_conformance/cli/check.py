"""`rcfc-conform check`."""

import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import click

from rcfc.cli.common import (
    EXIT_DIFFERS,
    EXIT_UNABLE,
    PATH,
    bytes_option,
    emit,
    emit_json,
    json_option,
    notice,
)
from rcfc.cli.stream_options import stream_options
from rcfc.streams import Assumed, Reader
from rcfc.streams.report import counted
from rcfc_conformance import checking
from rcfc_conformance.checking import INVALID, UNREADABLE, WELL_FORMED, Entry
from rcfc_conformance.cli.options import level_option
from rcfc_conformance.findings import level_line
from rcfc_conformance.terms import CONFORMS, DOES_NOT_CONFORM, lowest_level

# Up to this many, streams that pass are listed too.
_LISTED = 200
_WORST_FIRST = (DOES_NOT_CONFORM, INVALID, UNREADABLE, WELL_FORMED, CONFORMS)


@click.command()
@click.argument("inputs", metavar="STREAM...", nargs=-1, required=True, type=click.UNPROCESSED)
@stream_options
@click.option(
    "--descriptors",
    type=PATH,
    metavar="FILE",
    help="What the encoder was given: a file, or a folder of files named like the streams.",
)
@bytes_option("The budget that the encoder was given.")
@level_option
@json_option
def check(
    inputs: tuple[str, ...],
    reader: Reader,
    descriptors: Path | None,
    budget: int | None,
    level: str,
    as_json: bool,
) -> None:
    """Check stream files, or folders of them.

    Alone, a stream can only be well-formed. With --descriptors and --bytes, its encoder is judged.
    """
    paths, passed_over = checking.find_streams(inputs)
    if passed_over:
        notice(f"passed over {counted(passed_over, 'file')} with no stream's suffix")
    if descriptors is None:
        entries = list(checking.check_syntax(paths, reader, budget))
    elif budget is None:
        raise click.UsageError("An encoder is judged against a stated budget: give --bytes.")
    else:
        entries = checking.check_encoder(paths, descriptors, reader, budget, level)

    counts = Counter(entry["verdict"] for entry in entries)
    summary: Entry = {"verdict": min(counts, key=_WORST_FIRST.index), "counts": counts}
    if descriptors and (judged := [entry for entry in entries if "margin" in entry]):
        summary |= {
            "level": level,
            "budget": budget,
            "level_reached": lowest_level(*(entry["level_reached"] for entry in judged)),
            "worst_margin": max(entry["margin"] for entry in judged),
        }
    for entry in entries if counts[UNREADABLE] else ():
        if entry["verdict"] == UNREADABLE:
            notice(f"error: {entry['messages'][0]}")
    if as_json:
        as_data = cache(Assumed.as_json)
        for entry in entries:
            entry["assumed"] = as_data(entry["assumed"]) if "assumed" in entry else None
        emit_json(summary | {"streams": entries})
    elif text := "\n".join(_lines(entries, summary)):
        emit(text)
    failed = counts[DOES_NOT_CONFORM] or counts[INVALID]
    sys.exit(EXIT_UNABLE if counts[UNREADABLE] else EXIT_DIFFERS if failed else 0)


def _lines(entries: list[Entry], summary: Entry) -> Iterator[str]:
    listed = _WORST_FIRST[:2] + _WORST_FIRST[3:] * (len(entries) <= _LISTED)
    for entry in entries:
        if entry["verdict"] in listed:
            yield f"{entry['file']}: {entry['verdict']} (as a {entry['assumed']})"
            yield from (f"  {message}" for message in entry.get("messages", ()))
            if cause := entry.get("cause"):
                yield f"  cause: {cause['name']}. {cause['text']}"
    if len(entries) > 1:
        counts = ", ".join(f"{verdict}: {count:,}" for verdict, count in summary["counts"].items())
        kinds = " or a ".join(sorted(map(str, {e.get("assumed") for e in entries} - {None})))
        yield f"{len(entries):,} streams, each as a {kinds or 'stream'}. In all, {counts}"
    if "level" in summary:
        yield (
            f"Level required: {summary['level']}, at {summary['budget']} bytes. "
            + level_line(summary["level_reached"], summary["worst_margin"])
        )
