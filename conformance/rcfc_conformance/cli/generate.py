"""`rcfc-conform generate`."""

from pathlib import Path
from typing import Any

import click

import rcfc_conformance
from rcfc.toolkit import (
    PATH,
    OutputFolder,
    counted,
    emit_json,
    emit_lines,
    json_option,
    model_option,
)


@click.command()
@click.option(
    "--output", "-o", type=OutputFolder(), required=True, metavar="FOLDER", help="A new folder."
)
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
@click.option(
    "--search/--no-search",
    default=True,
    help="Put the specification's mutants to the cases, which takes minutes. On by default.",
)
@json_option
def generate(
    sources: tuple[Path, ...], more_sources: tuple[Path, ...], as_json: bool, **options: Any
) -> None:
    """Make a vector set for a model, searching out the hard cases.

    `run --vectors FOLDER` accepts the set. FOLDER/hardware has C headers and $readmemh files.
    """
    from tqdm import tqdm

    # With `disable=None` it shows only on a terminal.
    with tqdm(bar_format="{desc} [{elapsed}]", leave=False, delay=0.5, disable=None) as line:

        def show(profile: str, alive: int) -> None:
            line.set_description_str(f"{profile}: {counted(alive, 'mutant')} alive", refresh=False)
            line.update()

        made = rcfc_conformance.generate(
            descriptors=sources + more_sources, progress=show, **options
        )
    if as_json:
        emit_json(made.as_json())
        return
    lines = [
        f"Wrote {counted(made.cases, 'case')} for model {made.model} to {made.folder}.",
        f"Hard cases reached ({len(made.reached)}): {', '.join(made.reached) or 'none'}",
        f"Hard cases missed ({len(made.missed)}): {', '.join(made.missed) or 'none'}",
    ]
    if made.missed:
        lines.append(
            "Another --seed or other descriptors may reach them, unless the model rules them out."
        )
    lines += [f"{search}." for search in made.searches]
    if any(search.survivors for search in made.searches):
        lines.append(f"{made.folder / 'index.json'} describes each survivor.")
    emit_lines(lines)
