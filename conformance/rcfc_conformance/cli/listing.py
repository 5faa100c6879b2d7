"""`rcfc-conform list`."""

from pathlib import Path
from typing import Any

import click

from rcfc.toolkit import emit, emit_json, json_option
from rcfc_conformance.cli.options import selection_options, vectors_option


@click.command("list")
@selection_options
@vectors_option
@json_option
def list_cases(vectors: Path | None, as_json: bool, **options: Any) -> None:
    """List the published cases: id, clauses and the bug that each looks for.

    With --seed, the fresh cases of that seed are listed too.
    """
    from rcfc_conformance.runner.planning import Selection, list_cases
    from rcfc_conformance.vectors.reading import load_vectors

    cases = list_cases(load_vectors(vectors), Selection(**options))
    if as_json:
        emit_json(
            [
                {
                    "id": c.id,
                    "profile": c.operation.profile,
                    "clauses": c.clauses,
                    "looks_for": c.looks_for,
                }
                for c in cases
            ]
        )
    else:
        emit("\n".join(f"{c.id}\t{' '.join(c.clauses)}\t{c.looks_for}" for c in cases))
