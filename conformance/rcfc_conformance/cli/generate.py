"""`rcfc-conform generate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rcfc.cli.common import PATH, emit, emit_json, json_option, model_option
from rcfc.errors import InputError
from rcfc.streams.report import counted
from rcfc_conformance.folders import check_vacant, new_folder

if TYPE_CHECKING:
    from rcfc.core.model import Model
    from rcfc_conformance.generation import Pictures

_MAX_DESCRIPTORS = 1_000_000


@click.command()
@click.option("--output", "-o", type=PATH, required=True, metavar="FOLDER", help="A new folder.")
@model_option
@click.option(
    "--descriptors",
    "sources",
    type=PATH,
    multiple=True,
    metavar="FILE...",
    help="Your descriptor files, photos or folders of them. By default, our photos.",
)
@click.argument("more_sources", type=PATH, nargs=-1, metavar="")
@click.option("--seed", default="1", show_default=True, help="Any text.")
@json_option
def generate(
    output: Path,
    model: "Model",
    sources: tuple[Path, ...],
    more_sources: tuple[Path, ...],
    seed: str,
    as_json: bool,
) -> None:
    """Make a vector set for a model, searching out the hard cases.

    `run --vectors FOLDER` accepts the set. FOLDER/hardware has C headers and $readmemh files.
    """
    from rcfc_conformance.generation import draft_for, write_for_hardware
    from rcfc_conformance.vectors import safely_named, write_files

    check_vacant(output)
    model = safely_named(model)
    draft = draft_for(model, _read_pictures(sources + more_sources), seed)
    with new_folder(output) as folder:
        write_files(folder, draft.files(f"{model.name}, seed {seed}"))
        write_for_hardware(folder / "hardware", draft)
    reached, missed = (
        [goal for goal, found in draft.goals[model.name].items() if found == wanted]
        for wanted in (True, False)
    )
    if as_json:
        summary = {"folder": str(output), "model": model.name, "sections": model.hashes}
        counts = {"seed": seed, "cases": len(draft.cases), "reached": reached, "missed": missed}
        emit_json(summary | counts)
        return
    emit(f"Wrote {counted(len(draft.cases), 'case')} for model {model.name} to {output}.")
    emit(f"Hard cases reached ({len(reached)}): {', '.join(reached) or 'none'}")
    emit(f"Hard cases missed ({len(missed)}): {', '.join(missed) or 'none'}")
    if missed:
        emit("Another --seed or other descriptors may reach them, unless the model rules them out.")


def _read_pictures(sources: tuple[Path, ...]) -> "Pictures":
    """Numbered in the order given: a file's name need not be fit for an id."""
    from rcfc.inputs import find_files, read_any_descriptors

    pictures, total = {}, 0
    for number, path in enumerate(find_files(sources).files, 1):
        pictures[str(number)] = rows = read_any_descriptors(path)
        total += len(rows)
        if total > _MAX_DESCRIPTORS:
            raise InputError(f"{path}: a set holds at most {_MAX_DESCRIPTORS:,} descriptors in all")
    return pictures
