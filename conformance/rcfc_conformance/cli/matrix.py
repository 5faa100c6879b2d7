"""`rcfc-conform matrix`."""

import os
import shlex
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rcfc.cli.common import (
    EXIT_DIFFERS,
    PATH,
    bytes_option,
    emit,
    emit_json,
    json_option,
    model_option,
    progress,
)
from rcfc.errors import InputError, naming
from rcfc_conformance.cli.options import timeout_option

if TYPE_CHECKING:
    from rcfc.core.model import Model
    from rcfc_conformance.operations import Message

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
    path: Path,
    adapters: tuple[str, ...],
    model: "Model",
    budget: int | None,
    reference_budget: int | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Search each implementation's references with each one's queries.

    MANIFEST lists a retrieval set as path,group,role. Our codec takes part under the name rcfc.
    """
    from rcfc.cli.batch import Batch
    from rcfc.core.signature import capacity
    from rcfc.inputs import read_descriptors
    from rcfc.inputs.manifest import read_manifest
    from rcfc_conformance.drivers.model_files import ModelFiles
    from rcfc_conformance.drivers.pipe import PipeDriver
    from rcfc_conformance.interoperability import OURS, Matrix, Party, check_party

    commands = _commands(adapters, OURS)
    manifest = read_manifest(path)
    budget, reference_budget = (
        size or model.reference_bytes for size in (budget, reference_budget)
    )
    capacity(min(budget, reference_budget), model.k, model.d)
    if max(budget, reference_budget) >= 2**31:
        raise InputError("an adapter takes budgets under 2³¹ bytes")
    # A run that is told to end still stops its processes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        model_files, parties = stack.enter_context(ModelFiles()), []
        for name, command in commands.items():
            driver = stack.enter_context(PipeDriver(command, model_files, timeout))
            with naming(name):
                parties.append(Party(name, driver.hello(), driver))
            check_party(parties[-1], model, manifest, reference_budget)
        batch = Batch(None, None)
        descriptors = [
            rows for _, rows in batch.run(partial(read_descriptors, model=model), manifest.files)
        ]
        batch.finish(len(manifest.files))
        report = Matrix(manifest, descriptors, model, budget, reference_budget, progress).run(
            parties
        )
    if as_json:
        emit_json(report)
    else:
        emit("\n".join(_lines(report)))
    sys.exit(EXIT_DIFFERS if any(party.problems for party in parties) else 0)


def _commands(adapters: Sequence[str], ours: str) -> dict[str, list[str]]:
    commands: dict[str, list[str]] = {}
    for adapter in adapters:
        name, _, text = (part.strip() for part in adapter.partition("="))
        try:
            # On Windows a backslash separates folders.
            words = shlex.split(text.replace("\\", "/") if os.name == "nt" else text)
        except ValueError as error:
            raise InputError(f"--adapter {adapter}: {error}") from error
        if not name or not words:
            raise InputError(f"--adapter {adapter}: expected NAME=COMMAND")
        if name in (ours, *commands):
            raise InputError(f"--adapter {adapter}: the name {name} is taken")
        commands[name] = words
    return commands


def _row(pair: "Message") -> dict[str, str]:
    row = {"queries": pair["queries"]}
    for role in ("references", "matcher"):
        stands_in = pair[role] != pair["receiver"]
        row[role] = f"{pair[role]} for {pair['receiver']}" if stands_in else pair[role]
    row |= {name: _share(pair[name]) for name in _AGREEMENTS}
    return row | {"mAP": f"{pair['map']:.2f}", "lost": f"{pair['map_lost']:z.2f}"}


def _lines(report: "Message") -> Iterator[str]:
    from rcfc.evaluation.report import table

    yield (
        f"{report['manifest']}, model {report['model']}: {report['queries']:,} queries of "
        f"{report['bytes']} bytes, {report['references']:,} references of "
        f"{report['reference_bytes']} bytes\n"
    )
    parties = report["implementations"]
    yield table(
        [
            {"name": p["name"], "implementation": p["implementation"], "level": p["level"] or "-"}
            for p in parties
        ]
    )
    yield ""
    yield table(list(map(_row, report["pairs"])))
    yield "\nAgreement and mAP are in percent; the loss counts from the first row."
    for party in parties:
        counts = Counter(f"{p['op']}: {p['outcome']}" for p in party["problems"])
        if counts:
            summary = ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())
            yield f"\nProblems of {party['name']}: {summary}"
        for problem in party["problems"][:_PROBLEMS_SHOWN]:
            yield f"  {problem['op']} {problem['about']}: {problem['message']}"


def _share(percent: float | None) -> str:
    """Only full agreement prints as 100."""
    if percent is None:
        return "-"
    return "100" if percent == 100 else f"{min(percent, 99.999):.3f}"
