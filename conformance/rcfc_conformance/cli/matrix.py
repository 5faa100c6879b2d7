"""`rcfc-conform matrix`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rcfc_conformance
from rcfc import InputError
from rcfc.toolkit import (
    EXIT_DIFFERS,
    EXIT_UNABLE,
    PATH,
    PICTURE,
    Output,
    bytes_option,
    counted,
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
_EXIT_STATUS = {"pass": 0, "fail": EXIT_DIFFERS, "undecided": EXIT_UNABLE}


@click.command()
@click.argument("path", metavar="MANIFEST", type=PATH)
@click.option(
    "--adapter",
    "adapters",
    multiple=True,
    required=True,
    metavar="NAME=COMMAND",
    help="An implementation and its command; repeatable. It is a pipe adapter, unless it has "
    "{input} or {input.png} in it and so runs once for each file.",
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
@click.option("--png", type=Output(PICTURE), metavar="FILE", help="Also draw a heat map.")
@json_option
def matrix(path: Path, adapters: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search each implementation's references with each one's queries.

    MANIFEST lists a retrieval set as path,group,role. Our codec takes part under the name rcfc.
    The exit status is 1 if a pair loses too much accuracy, and 2 if the set is too small to tell.
    """

    def show(report: "MatrixReport") -> None:
        if as_json:
            emit_json(report.as_json())
        else:
            emit_lines(_lines(report))

    report = rcfc_conformance.run_matrix(
        path, _commands(adapters), progress=progress, on_report=show, **options
    )
    sys.exit(_EXIT_STATUS[report.verdict])


def _commands(adapters: Sequence[str]) -> dict[str, str]:
    commands: dict[str, str] = {}
    for adapter in adapters:
        name, _, command = (part.strip() for part in adapter.partition("="))
        if not name or not command:
            raise InputError(f"--adapter {adapter}: expected NAME=COMMAND")
        if name in commands:
            raise InputError(f"--adapter {adapter}: the name {name} is taken")
        commands[name] = command
    return commands


def _lines(report: "MatrixReport") -> Iterator[str]:
    yield (
        f"{report.manifest}, model {report.model}: {report.queries:,} queries of "
        f"{report.bytes} bytes, {report.references:,} references of {report.reference_bytes} bytes"
    )
    parties = [
        (party.name, party.implementation, party.input or "-", party.shown_level)
        for party in report.implementations
    ]
    yield from ("", *table([("name", "implementation", "given", "level"), *parties]), "")
    heading = ["queries", "references", "matcher", *_AGREEMENTS, "mAP", "lost", "bounds", "verdict"]
    yield from table([heading, *map(_row, report.pairs)], "<<<>>>>>>>><")
    yield from ("", "Agreement and mAP are in percent; the loss counts from the first row.")
    for party in report.implementations:
        if party.measurement and not party.problems:
            yield f"{party.name}: {party.measurement}"
    for party in report.implementations:
        counts = Counter(f"{problem.op}: {problem.outcome}" for problem in party.problems)
        if counts:
            summary = ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())
            yield from ("", f"Problems of {party.name}: {summary}")
        for problem in party.problems[:_PROBLEMS_SHOWN]:
            yield f"  {problem.op} {problem.about}: {problem.message}"
    yield from ("", *_conclusion(report))


def _row(pair: "Pair") -> list[str]:
    roles = [
        name if name == pair.receiver else f"{name} for {pair.receiver}"
        for name in (pair.references, pair.matcher)
    ]
    shares = [_share(getattr(pair, name)) for name in _AGREEMENTS]
    least, most = pair.map_lost_bounds
    loss = [f"{pair.map:.2f}", f"{pair.map_lost:z.2f}", f"{least:z.1f} to {most:z.1f}"]
    return [pair.queries, *roles, *shares, *loss, pair.outcome_in_words]


def _conclusion(report: "MatrixReport") -> Iterator[str]:
    limit = f"more than {report.allowed_loss} points of mAP"
    size = f"With queries in {counted(report.groups, 'group')}, the set is too small to show"
    verdicts = Counter(pair.verdict for pair in report.pairs)
    if verdicts["fail"]:
        yield f"Pairs that lose {limit}: {verdicts['fail']} of {len(report.pairs)}."
    if verdicts["undecided"]:
        yield f"{size} whether an undecided pair loses {limit}. Add more groups."
    if any(pair.basis == "levels" for pair in report.pairs):
        yield f"{size} every loss. A pair passes by levels if both its encoders reach one."
    is_for_problems = report.verdict == "fail" and not verdicts["fail"]
    yield f"Verdict: {report.verdict}{', for the problems above' if is_for_problems else ''}."


def _share(percent: float | None) -> str:
    """Only full agreement prints as 100."""
    if percent is None:
        return "-"
    return "100" if percent == 100 else f"{min(percent, 99.999):.3f}"
