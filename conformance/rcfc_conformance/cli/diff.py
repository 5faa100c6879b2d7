"""`rcfc-conform diff`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from rcfc.toolkit import EXIT_DIFFERS, PATH, emit_json, emit_lines, json_option
from rcfc_conformance.reports import difference

_LISTED = 20


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("--verbose", "-v", is_flag=True, help="List every case.")
@json_option
def diff(old: Path, new: Path, verbose: bool, as_json: bool) -> None:
    """Compare two reports from `run --json` or `judge --json`. Exit with 1 on a regression."""
    found = difference.diff(old, new)
    if as_json:
        emit_json(found.as_json())
    else:
        emit_lines(_lines(found, None if verbose else _LISTED))
    sys.exit(EXIT_DIFFERS if found.regressed else 0)


def _lines(found: difference.Difference, most: int | None) -> Iterator[str]:
    sections: dict[str, Sequence[str]] = {
        "Fixed": [f"{case.id}: {case.before} -> {case.after}" for case in found.fixed],
        "Broke": [f"{case.id}: {case.before} -> {case.after}" for case in found.broke],
        "No longer asked": found.dropped,
        "Newly asked": found.added,
        "Changed": list(map(_describe, found.changes)),
    }
    for title, entries in sections.items():
        if entries:
            yield f"{title} ({len(entries):,}):"
            yield from (f"  {entry}" for entry in entries[:most])
        if len(entries) > len(entries[:most]):
            yield "  … --verbose lists the rest."
    if found.regressed:
        yield "Something got worse."
    else:
        yield "Nothing got worse." if any(sections.values()) else "Nothing changed."


def _describe(change: difference.TermChange) -> str:
    before, after = (
        ", ".join(value) or "none" if isinstance(value, list) else value
        for value in (change.before, change.after)
    )
    return f"{change.what}: {before} -> {after}{' (worse)' if change.worse else ''}"
