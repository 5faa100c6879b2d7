"""`rcfc-conform export` and `judge`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rcfc.cli.common import PATH, emit, emit_json, json_option
from rcfc.errors import InputError
from rcfc_conformance.cli.options import choice_options, known_failures_option, vectors_option
from rcfc_conformance.cli.reporting import Outputs, report_options
from rcfc_conformance.cli.run import rerun_options
from rcfc_conformance.folders import check_vacant
from rcfc_conformance.terms import ENCODER

if TYPE_CHECKING:
    from rcfc_conformance.planning import Choices


@click.command()
@click.argument("folder", type=PATH)
@click.option(
    "--ticket",
    type=PATH,
    required=True,
    metavar="FILE",
    help="The file to keep for `judge`. It holds the secret seed.",
)
@click.option("--name", default="unnamed", help="The implementation's name, for the report.")
@choice_options
@vectors_option
@known_failures_option
@json_option
def export(
    folder: Path,
    ticket: Path,
    name: str,
    choices: "Choices",
    vectors: Path | None,
    known_failures: Path | None,
    as_json: bool,
) -> None:
    """Write inputs, with no answers, for an implementation that runs elsewhere.

    The profile is signature-encoder unless --profile says otherwise.
    """
    from rcfc_conformance.bundle import save_bundle
    from rcfc_conformance.claim import Claim
    from rcfc_conformance.drivers.offline import export_inputs
    from rcfc_conformance.findings import printable
    from rcfc_conformance.known_failures import read_known_failures
    from rcfc_conformance.planning import plan
    from rcfc_conformance.vectors import load_vectors

    check_vacant(folder)
    if ticket.exists():
        raise InputError(f"{ticket}: exists already, and answers to it could not be judged again")
    if ticket.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{ticket}: holds the secret seed, so it cannot go into the folder")
    vector_set = load_vectors(vectors)
    record = plan(vector_set, Claim(choices.profiles or (ENCODER,), printable(name)), choices)
    if not record.cases:
        raise InputError("no case matches these options")
    if known_failures:
        record.known_failures = read_known_failures(known_failures, vector_set)
    record.subject = {"way": "offline"}
    before = ["rcfc-conform", "export", "rerun", "--ticket", "rerun.zip"]
    record.rerun = (before, rerun_options(choices, vectors))
    save_bundle(record, ticket)
    try:
        export_inputs(record, folder)
    except BaseException:
        ticket.unlink()
        raise
    if as_json:
        emit_json({"folder": str(folder), "ticket": str(ticket), "cases": len(record.cases)})
    else:
        emit(f"{len(record.cases)} cases are in {folder}. Keep {ticket} to judge the answers.")


@click.command()
@click.argument("saved", metavar="BUNDLE", type=PATH)
@click.option("--answers", type=PATH, metavar="FOLDER", help="The exported folder, come back.")
@report_options
def judge(saved: Path, answers: Path | None, outputs: Outputs) -> None:
    """Judge a saved run again, or the answers to a ticket from `export`."""
    from rcfc_conformance.bundle import load_bundle
    from rcfc_conformance.drivers.offline import import_answers

    outputs.protect([saved, *(answers.iterdir() if answers else ())])
    record = load_bundle(saved)
    if answers and record.subject["way"] != "offline":
        raise InputError(f"{saved}: is a finished run, not a ticket; leave out --answers")
    if answers:
        record.responses = import_answers(record, answers)
    elif record.subject["way"] == "offline" and not record.responses:
        raise InputError(f"{saved}: is a ticket; give the folder that came back with --answers")
    sys.exit(outputs.deliver(record))
