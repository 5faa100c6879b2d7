"""`rcfc-conform list`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rcfc.cli.common import emit, emit_json, json_option
from rcfc_conformance.cli.options import choice_options, vectors_option
from rcfc_conformance.terms import PROFILES

if TYPE_CHECKING:
    from rcfc_conformance.planning import Choices


@click.command("list")
@choice_options
@vectors_option
@json_option
def list_cases(choices: "Choices", vectors: Path | None, as_json: bool) -> None:
    """List the published cases: id, clauses and the bug that each looks for.

    With --seed, the fresh cases of that seed are listed too.
    """
    from rcfc_conformance.claim import Claim
    from rcfc_conformance.planning import plan
    from rcfc_conformance.vectors import load_vectors

    record = plan(load_vectors(vectors), Claim(PROFILES), choices, fresh=choices.seed is not None)
    if as_json:
        emit_json(
            [
                {
                    "id": case.id,
                    "profile": case.operation.profile,
                    "clauses": case.clauses,
                    "looks_for": case.looks_for,
                }
                for case in record.cases
            ]
        )
    else:
        emit("\n".join(f"{c.id}\t{' '.join(c.clauses)}\t{c.looks_for}" for c in record.cases))
