"""`rcfc-conform run`."""

import hashlib
import shutil
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rcfc.cli.common import EXIT_INTERRUPTED, progress
from rcfc_conformance.cli.options import (
    adapter_command,
    choice_options,
    known_failures_option,
    timeout_option,
    vectors_option,
)
from rcfc_conformance.cli.reporting import Outputs, report_options
from rcfc_conformance.terms import ENCODER, EXACT

if TYPE_CHECKING:
    from rcfc_conformance.claim import Claim
    from rcfc_conformance.planning import Choices

# EX_DATAERR. Not 1, which is also what an uncaught exception gives in most languages.
_REJECT_STATUS = 65


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
@click.option("--self-test", is_flag=True, help="Test our own codec.")
@choice_options
@vectors_option
@known_failures_option
@click.option("--per-file", is_flag=True, help="Run COMMAND for each case, with {input} filled in.")
@click.option(
    "--reject-status",
    type=click.IntRange(1, 125),
    default=_REJECT_STATUS,
    show_default=True,
    metavar="N",
    help="With --per-file, the exit status that rejects a stream.",
)
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Processes to run at once.  [default: 1]",
)
@timeout_option
@report_options
def run(
    command: tuple[str, ...],
    self_test: bool,
    choices: "Choices",
    vectors: Path | None,
    known_failures: Path | None,
    per_file: bool,
    reject_status: int,
    jobs: int,
    timeout: float,
    outputs: Outputs,
) -> None:
    """Run an implementation against the golden vectors and fresh cases.

    COMMAND, after --, starts an adapter that speaks the pipe protocol of docs/adapters.md.
    """
    from rcfc_conformance.drivers import Driver
    from rcfc_conformance.drivers.model_files import ModelFiles
    from rcfc_conformance.drivers.per_file import PerFileDriver
    from rcfc_conformance.drivers.pipe import PipeDriver
    from rcfc_conformance.known_failures import read_known_failures
    from rcfc_conformance.planning import plan
    from rcfc_conformance.reports import SELF_TEST
    from rcfc_conformance.running import run_cases
    from rcfc_conformance.vectors import load_vectors

    words = adapter_command(command, self_test)
    files = _hash_files(command)
    outputs.protect(
        [known_failures, *files, *choices.models, *(vectors.glob("**/*") if vectors else ())]
    )
    vector_set = load_vectors(vectors)
    known = read_known_failures(known_failures, vector_set) if known_failures else []
    # A run that is told to end still stops its processes and reports what it has.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = EXIT_INTERRUPTED
    with ExitStack() as stack:
        model_files = stack.enter_context(ModelFiles())

        def start() -> Driver:
            if not per_file:
                return PipeDriver(words, model_files, timeout)
            claim = _template_claim(words, choices, list(vector_set.models))
            return PerFileDriver(words, model_files, timeout, claim, reject_status)

        drivers = [stack.enter_context(start()) for _ in range(jobs)]
        record = plan(vector_set, drivers[0].hello(), choices)
        with suppress(KeyboardInterrupt):
            run_cases(record, drivers, lambda done: progress(done, len(record.cases), "case"))
            status = 0

    way = SELF_TEST if self_test else "one process per file" if per_file else "pipe"
    record.subject = {"way": way, "command": list(command), "files": files}
    record.known_failures = known
    options = rerun_options(choices, vectors)
    if per_file:
        options += ["--per-file", "--reject-status", str(reject_status)]
        record.subject["reject_status"] = reject_status
    target = ["--self-test"] if self_test else ["--", *command]
    record.rerun = (["rcfc-conform", "run"], [*options, *target])
    verdict_status = outputs.deliver(record)
    sys.exit(status or verdict_status)


def rerun_options(choices: "Choices", vectors: Path | None) -> list[str]:
    """The options without which a case would not exist, or would be judged otherwise."""
    pairs = [("--profile", profile) for profile in choices.profiles]
    pairs += [("--model", model) for model in choices.models]
    pairs += [("--max-descriptors", str(choices.max_descriptors))] * bool(choices.max_descriptors)
    pairs += [("--level", choices.level)] * (choices.level != EXACT)
    pairs += [("--vectors", str(vectors))] * (vectors is not None)
    return [word for pair in pairs for word in pair]


def _template_claim(command: list[str], choices: "Choices", models: list[str]) -> "Claim":
    """A command that is told no model has just one: the default, or the set's first."""
    from rcfc.models import DEFAULT_MODEL
    from rcfc_conformance.claim import Claim
    from rcfc_conformance.drivers.per_file import placeholders

    general = placeholders(command) & {"model", "model_file", "request"}
    only = [DEFAULT_MODEL] if DEFAULT_MODEL in models else models[:1]
    profiles = choices.profiles or (ENCODER,)
    return Claim(profiles, Path(command[0]).name, models=None if general else tuple(only))


def _hash_files(command: tuple[str, ...]) -> dict[str, str]:
    """The SHA-256 of the program, and of each argument that names a file."""
    hashes = {}
    for word in [shutil.which(word) or word for word in command[:1]] + list(command[1:]):
        with suppress(OSError):
            if Path(word).is_file():
                with Path(word).open("rb") as file:
                    hashes[word] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes
