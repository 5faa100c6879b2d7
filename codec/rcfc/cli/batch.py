"""What the commands that work through many files share.

A file that fails is reported at once and does not stop the others. Only this process writes
outputs, so workers need no access to them, and the rule for outputs is applied in one place.
"""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from rcfc.batch import map_files, plan_outputs
from rcfc.batch.workers import core_count
from rcfc.cli.common import EXIT_UNABLE, PATH, emit_facts, emit_json, notice, progress
from rcfc.cli.ending import describe
from rcfc.errors import InputError
from rcfc.inputs import FEATURE_SUFFIXES, find_files
from rcfc.outputs import Kind, check_home, check_output, protect_inputs, write_file, write_new_file
from rcfc.streams import SUFFIXES
from rcfc.streams.outputs import check_name
from rcfc.tuning import limiting_threads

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
        threads_each = max((self.jobs or core_count()) // max(len(files), 1), 1)
        with (
            limiting_threads(threads_each),
            closing(map_files(function, files, self.jobs, self.cluster)) as outcomes,
        ):
            for outcome in progress(outcomes, len(files), "file"):
                if outcome.error:
                    self.fail(outcome.path, outcome.error)
                else:
                    yield outcome.path, outcome.result()

    def fail(self, path: Path, error: Exception) -> None:
        notice(f"error: {describe(error)}")
        self.failures.append({"input": str(path), "error": describe(error)})

    def finish(self, total: int) -> None:
        if self.failures:
            if total > 1:
                notice(f"error: {len(self.failures):,} of {total:,} files failed")
            raise click.exceptions.Exit(EXIT_UNABLE)


class Destination(NamedTuple):
    """Where the streams of a batch go, as the user stated it."""

    output: str | None
    force: bool
    stream_kind: str
    replaces: Kind
    """What a single output that the user named may replace."""


def encode_files(
    function: Callable[[Path], Encoded],
    inputs: Sequence[Path],
    destination: Destination,
    batch: Batch,
    settings: Mapping[str, Any],
    as_json: bool,
) -> None:
    """Write one stream for each input file, and report them. `settings` head the JSON report."""
    files = gather(inputs)
    outputs, write = _plan(inputs, files, destination)
    targets = dict(zip(files, outputs, strict=True))
    written = []
    for path, (data, facts, remark) in batch.run(function, files):
        try:
            write(targets[path], data)
        except InputError as error:
            batch.fail(path, error)
            continue
        if remark:
            notice(f"note: {path}: {remark}")
        facts = {"bytes": len(data), **facts}
        if as_json:
            written.append({"input": str(path), "output": str(targets[path]), **facts})
        else:
            emit_facts(targets[path], facts, [targets[path]])
    if as_json:
        emit_json({**settings, "encoded": written, "failed": batch.failures})
    batch.finish(len(files))


def _plan(
    inputs: Sequence[Path], files: dict[Path, str], destination: Destination
) -> tuple[list[Path], Callable[[Path, bytes], None]]:
    """The output of each file, checked as far as can be before the work, and how to write it."""
    output, suffix = destination.output, SUFFIXES[destination.stream_kind]
    target = None if output is None else Path(output)
    if output and target and not target.is_dir() and not output.endswith(("/", "\\")):
        if len(inputs) == 1 and not inputs[0].is_dir():
            protect_inputs(target, files)
            check_name(target, destination.stream_kind)
            check_output(target, destination.replaces)
            return [target], partial(write_file, kind=destination.replaces)
        if target.suffix.lower() == suffix:
            raise InputError(f"{target}: names one stream, but several inputs need a folder")
    outputs = plan_outputs(files, target, suffix)
    if target:
        check_home(target, target)
    return outputs, partial(write_new_file, force=destination.force)
