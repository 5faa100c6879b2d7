"""`rcfc-conform fuzz`."""

import secrets
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rcfc.cli.common import EXIT_DIFFERS, PATH, emit, emit_json, json_option, progress
from rcfc.errors import InputError
from rcfc.streams.report import counted
from rcfc_conformance.cli.options import (
    adapter_command,
    level_option,
    profile_option,
    timeout_option,
)
from rcfc_conformance.folders import check_vacant, new_folder
from rcfc_conformance.terms import EXACT

if TYPE_CHECKING:
    from rcfc_conformance.cases.arbitrary import Scope
    from rcfc_conformance.claim import Claim
    from rcfc_conformance.fuzzing import Search


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
@click.option("--self-test", is_flag=True, help="Test our own codec.")
@click.option(
    "--output",
    "-o",
    type=PATH,
    required=True,
    metavar="FOLDER",
    help="A new folder for the differences, made only if there are any.",
)
@profile_option
@click.option(
    "--model",
    "-m",
    "models",
    multiple=True,
    metavar="M",
    help="A golden model's name, or a model file; repeatable.  [default: those claimed]",
)
@level_option
@click.option("--seed", help="Any text, to repeat a search.  [default: a new one]")
@click.option(
    "--examples",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    metavar="N",
    help="Requests to try for each operation.",
)
@timeout_option
@json_option
def fuzz(
    command: tuple[str, ...],
    self_test: bool,
    output: Path,
    profiles: tuple[str, ...],
    models: tuple[str, ...],
    level: str,
    seed: str | None,
    examples: int,
    timeout: float,
    as_json: bool,
) -> None:
    """Compare an implementation with ours on random requests, and shrink any difference.

    COMMAND, after --, starts an adapter that speaks the pipe protocol of docs/adapters.md.
    """
    from rcfc_conformance.drivers.model_files import ModelFiles
    from rcfc_conformance.drivers.pipe import PipeDriver
    from rcfc_conformance.fuzzing import plan_searches, render_differences
    from rcfc_conformance.reports import command_line
    from rcfc_conformance.vectors import write_files

    words = adapter_command(command, self_test)
    check_vacant(output)
    seed = secrets.token_hex(8) if seed is None else seed
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ModelFiles() as model_files, PipeDriver(words, model_files, timeout) as driver:
        claim = driver.hello()
        scope = _scope(claim, models)
        wanted = list(dict.fromkeys(profiles or claim.profiles))
        searches = list(plan_searches(scope, wanted, required=bool(profiles)))
        if not searches:
            raise InputError("nothing to test: no claimed profile has a model; give --model FILE")
        try:
            for search in progress(searches, len(searches), "operation"):
                search.run(driver, level, seed, examples)
        finally:
            if cases := [search.difference.case for search in searches if search.difference]:
                with new_folder(output) as folder:
                    write_files(folder, render_differences(cases, scope, seed))

    replay = ["rcfc-conform", "run", "--vectors", str(output), "--id", "*/fuzz-*"]
    replay += ["--level", level] * (level != EXACT)
    replay += [word for profile in profiles for word in ("--profile", profile)]
    replay += ["--self-test"] if self_test else ["--", *command]
    report: dict[str, Any] = {
        "seed": seed,
        "level": level,
        "models": [model.name for model in scope.models],
        "operations": [_describe(search) for search in searches],
        "folder": str(output) if cases else None,
        "replay": command_line(replay) if cases else None,
    }
    if as_json:
        emit_json(report)
    else:
        _print(report)
    sys.exit(EXIT_DIFFERS if cases else 0)


def _scope(claim: "Claim", sources: tuple[str, ...]) -> "Scope":
    from rcfc.models import load_model
    from rcfc_conformance.cases.arbitrary import Scope
    from rcfc_conformance.claim import names_model
    from rcfc_conformance.vectors import load_vectors, safely_named

    golden = load_vectors()
    known = golden.models
    models = [known.get(source.lower()) or safely_named(load_model(source)) for source in sources]
    if len({model.name.lower() for model in models}) < len(set(models)):
        raise InputError("two of the models have the same name; rename one of the files")
    models = models or [
        model
        for model in known.values()
        if claim.models is None or any(names_model(label, model) for label in claim.models)
    ]
    return Scope(models, not sources and claim.models is None, claim.max_descriptors, golden.pool)


def _describe(search: "Search") -> dict[str, Any]:
    result = search.difference
    difference = result and {
        "id": result.case.id,
        "outcome": result.outcome,
        "findings": [*map(str, result.findings), *filter(None, [result.note])],
    }
    return {"op": search.op, "requests": search.asked, "difference": difference}


def _print(report: dict[str, Any]) -> None:
    for entry in report["operations"]:
        difference = entry["difference"]
        state = f"{difference['outcome']}: {difference['id']}" if difference else "no difference"
        emit(f"{entry['op']:<16}{counted(entry['requests'], 'request'):>16}  {state}")
        for finding in difference["findings"] if difference else ():
            emit(f"    {finding}")
    emit(f"Seed {report['seed']}, {report['level']} level.")
    if report["folder"]:
        emit(f"The shrunk cases are in {report['folder']}. To replay them:\n  {report['replay']}")
    else:
        emit("No difference found. That is no verdict: `rcfc-conform run` gives one.")
