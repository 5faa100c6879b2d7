"""What the commands that work through many files share."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from rcfc.batch import map_files, plan_outputs
from rcfc.batch.workers import core_count
from rcfc.cli.common import EXIT_UNABLE, PATH, emit, emit_json, notice, progress
from rcfc.errors import InputError
from rcfc.files import protect_inputs, write_file
from rcfc.inputs import FEATURE_SUFFIXES, find_files
from rcfc.tuning import ONE_THREAD

Value = TypeVar("Value")

inputs_argument = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...", type=PATH)
# A string, because a Path would drop the final slash that marks a new folder.
output_option = click.option(
    "--output",
    "-o",
    metavar="OUT",
    help="A file for one input, else a folder.  [default: beside each input]",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Work on this Dask scheduler's workers."
)


class Encoded(NamedTuple):
    data: bytes
    facts: Mapping[str, Any]
    """For the report, as in {"features": 300}."""
    remark: str = ""


def gather(inputs: Sequence[Path], suffixes: Collection[str] = FEATURE_SUFFIXES) -> dict[Path, str]:
    """`find_files`, with a notice of the files that it passed over."""
    files, others = find_files(inputs, suffixes)
    if others:
        notice(f"note: passed over {len(others):,} file(s) of other kinds, such as {others[0]}")
    return files


class Batch:
    """Runs a function over files. Failures are reported as they come, and by the exit status."""

    def __init__(self, jobs: int | None, cluster: str | None) -> None:
        if cluster:
            # Dask logs a traceback for each fault that reaches us as an error anyway.
            logging.disable(logging.ERROR)
        self.jobs = jobs
        self.cluster = cluster
        self.failures: list[dict[str, str]] = []

    def run(
        self, function: Callable[[Path], Value], files: Collection[Path]
    ) -> Iterator[tuple[Path, Value]]:
        if len(files) >= (self.jobs or core_count()):
            os.environ.update(ONE_THREAD)
        with closing(map_files(function, files, self.jobs, self.cluster)) as outcomes:
            for outcome in progress(outcomes, len(files), "file"):
                if outcome.error:
                    self.fail(outcome.path, outcome.error)
                else:
                    yield outcome.path, outcome.result()

    def fail(self, path: Path, error: Exception) -> None:
        notice(f"error: {error}")
        self.failures.append({"input": str(path), "error": str(error)})

    def finish(self, total: int) -> None:
        if self.failures:
            if total > 1:
                notice(f"error: {len(self.failures):,} of {total:,} files failed")
            raise click.exceptions.Exit(EXIT_UNABLE)


def encode_files(
    function: Callable[[Path], Encoded],
    inputs: Sequence[Path],
    output: str | None,
    suffix: str,
    batch: Batch,
    settings: Mapping[str, Any],
    as_json: bool,
) -> None:
    """Write one stream for each input file, and report them. `settings` head the JSON report."""
    files = gather(inputs)
    targets = dict(zip(files, _targets(inputs, files, output, suffix), strict=True))
    written = []
    for path, (data, facts, remark) in batch.run(function, files):
        try:
            write_file(targets[path], data)
        except InputError as error:
            batch.fail(path, error)
            continue
        if remark:
            notice(f"note: {path}: {remark}")
        facts = {"bytes": len(data), **facts}
        if as_json:
            written.append({"input": str(path), "output": str(targets[path]), **facts})
        else:
            line = f"{targets[path]}: " + ", ".join(f"{key} {n}" for key, n in facts.items())
            # The stream itself may be going to standard output.
            (emit if targets[path].is_file() else notice)(line)
    if as_json:
        emit_json({**settings, "encoded": written, "failed": batch.failures})
    batch.finish(len(files))


def _targets(
    inputs: Sequence[Path], files: dict[Path, str], output: str | None, suffix: str
) -> list[Path]:
    if output is None:
        return plan_outputs(files, None, suffix)
    target = Path(output)
    if target.is_dir() or output.endswith(("/", "\\")):
        return plan_outputs(files, target, suffix)
    if len(inputs) == 1 and not inputs[0].is_dir():
        protect_inputs(target, files)
        if target.suffix.lower() in FEATURE_SUFFIXES:
            raise InputError(f"{target}: is named like an input; end the output's name in {suffix}")
        return [target]
    if target.suffix.lower() == suffix:
        raise InputError(f"{target}: names one stream, but several inputs need a folder")
    return plan_outputs(files, target, suffix)
