"""`rcfc-conform matrix`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rcfc import InputError
from rcfc.toolkit import (
    EXIT_DIFFERS,
    PATH,
    bytes_option,
    emit_json,
    emit_lines,
    json_option,
    model_option,
    progress,
    table,
)
from rcfc_conformance.cli.options import timeout_option

if TYPE_CHECKING:
    from rcfc_conformance.matrix.results import MatrixReport, Pair

_AGREEMENTS = ("identical", "signs", "selection", "decoding", "rankings")
_PROBLEMS_SHOWN = 3


@click.command()
@click.argument("path", metavar="MANIFEST", type=PATH)
@click.option(
    "--adapter",
    "adapters",
    multiple=True,
    required=True,
    metavar="NAME=COMMAND",
    help="An implementation and the command of its pipe adapter; repeatable.",
)
@model_option
@bytes_option("The size of a query's signature.  [default: the model's reference rate]")
@click.option(
    "--reference-bytes",
    "reference_budget",
    type=click.IntRange(1),
    metavar="N",
    help="The same for a reference.",
)
@timeout_option
@json_option
def matrix(
    path: Path, adapters: tuple[str, ...], timeout: float, as_json: bool, **options: Any
) -> None:
    """Search each implementation's references with each one's queries.

    MANIFEST lists a retrieval set as path,group,role. Our codec takes part under the name rcfc.
    """
    from rcfc_conformance.drivers.adapter import Adapter
    from rcfc_conformance.matrix.comparison import OURS, compare

    commands = _commands(adapters, OURS)
    named = {name: Adapter.of(command, timeout=timeout) for name, command in commands.items()}
    report = compare(path, named, progress=progress, **options)
    if as_json:
        emit_json(asdict(report))
    else:
        emit_lines(_lines(report))
    sys.exit(EXIT_DIFFERS if any(party.problems for party in report.implementations) else 0)


def _commands(adapters: Sequence[str], ours: str) -> dict[str, str]:
    commands: dict[str, str] = {}
    for adapter in adapters:
        name, _, command = (part.strip() for part in adapter.partition("="))
        if not name or not command:
            raise InputError(f"--adapter {adapter}: expected NAME=COMMAND")
        if name in (ours, *commands):
            raise InputError(f"--adapter {adapter}: the name {name} is taken")
        commands[name] = command
    return commands


def _row(pair: "Pair") -> list[str]:
    roles = [
        name if name == pair.receiver else f"{name} for {pair.receiver}"
        for name in (pair.references, pair.matcher)
    ]
    shares = [_share(getattr(pair, name)) for name in _AGREEMENTS]
    return [pair.queries, *roles, *shares, f"{pair.map:.2f}", f"{pair.map_lost:z.2f}"]


def _lines(report: "MatrixReport") -> Iterator[str]:
    yield (
        f"{report.manifest}, model {report.model}: {report.queries:,} queries of "
        f"{report.bytes} bytes, {report.references:,} references of {report.reference_bytes} bytes"
    )
    parties = [(p.name, p.implementation, p.level or "-") for p in report.implementations]
    yield from ("", *table([("name", "implementation", "level"), *parties]), "")
    heading = ["queries", "references", "matcher", *_AGREEMENTS, "mAP", "lost"]
    yield from table([heading, *map(_row, report.pairs)], "<<<>>>>>>>")
    yield from ("", "Agreement and mAP are in percent; the loss counts from the first row.")
    for party in report.implementations:
        counts = Counter(f"{problem.op}: {problem.outcome}" for problem in party.problems)
        if counts:
            summary = ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())
            yield from ("", f"Problems of {party.name}: {summary}")
        for problem in party.problems[:_PROBLEMS_SHOWN]:
            yield f"  {problem.op} {problem.about}: {problem.message}"


def _share(percent: float | None) -> str:
    """Only full agreement prints as 100."""
    if percent is None:
        return "-"
    return "100" if percent == 100 else f"{min(percent, 99.999):.3f}"
