"""`rcfc index`, and what `rcfc search` shares with it: opening an index as the options say."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import click

from rcfc import photos
from rcfc.cli import batch
from rcfc.cli.common import PATH, bytes_option, emit_json, emit_lines, json_option, notice
from rcfc.cli.stream_options import stream_options
from rcfc.core.signature import capacity
from rcfc.errors import InputError
from rcfc.search import Index
from rcfc.search.blocks import BLOCK_SIZE
from rcfc.search.coding import INPUT_SUFFIXES, needs_model
from rcfc.search.storage import VERSION, is_index
from rcfc.search.updating import Update, indexed_files, read_reference
from rcfc.streams import Reader


@click.command()
@batch.inputs_argument
@click.option("--output", "-o", type=PATH, metavar="INDEX", help="The folder of the index.")
@click.option("--append", is_flag=True, help="If INDEX exists, add new files, renew changed ones.")
@click.option("--refresh", is_flag=True, help="INPUT is an index: renew all that is out of date.")
@click.option("--check", is_flag=True, help="INPUT is an index: read it all, and report damage.")
@click.option("--adopt-model", is_flag=True, help="The streams in INDEX are of --model: record it.")
@bytes_option("The budget of a photo's signature.  [default: the model's reference rate]")
@stream_options
@batch.jobs_option
@batch.cluster_option
@json_option
def index(
    inputs: tuple[Path, ...],
    output: Path | None,
    append: bool,
    refresh: bool,
    check: bool,
    adopt_model: bool,
    budget: int | None,
    reader: Reader,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Index photos, descriptor files, signatures, queries, CDVS files or folders of them.

    A file that cannot be read is reported, the rest are added, and the exit status is 2.
    """
    if [bool(output), refresh, check].count(True) != 1 or (not output and len(inputs) > 1):
        raise click.UsageError("give INPUT... -o INDEX, or --refresh INDEX, or --check INDEX")
    if adopt_model and not (reader.stated_model and (append or refresh)):
        raise click.UsageError("--adopt-model goes with --model, and with --append or --refresh")
    folder = output or inputs[0]
    if check:
        whole = Index.open(folder)
        whole.check()
        _report(folder, whole, {"damaged": False}, "undamaged", as_json)
        return
    files = indexed_files(Index.open(folder)) if refresh else batch.gather(inputs, INPUT_SUFFIXES)
    target, reader = _target(folder, reader, list(files), append or refresh)
    capacity(budget, reader.k, reader.d)
    if adopt_model and target.path:
        target.adopt_model()
    target.check_writable()

    update, run = Update(files), batch.Batch(jobs, cluster)
    due = update.due(target)
    readings = run.run(partial(read_reference, reader, budget), due)
    # A long run commits as it goes, so that --append can take it up after an interruption.
    while some := dict(islice(readings, BLOCK_SIZE)):
        for path, reading in some.items():
            if len(reading.stream) == target.k // 8:
                notice(f"note: {path}: its signature is empty, so it scores 0 for every query")
        target = target if target.path else _create(folder, target, append)
        update.commit(target, some)
    if refresh and target.version != VERSION:
        update.commit(target, {})

    skipped = len(files) - update.added - update.updated - len(run.failures)
    if skipped:
        notice(f"note: {skipped:,} file(s) are in the index already, as they are now")
    note_if_outdated(folder, target)
    facts = {"added": update.added, "updated": update.updated, "skipped": skipped}
    summary = f"{update.added:,} added" + (
        f", {update.updated:,} updated" if update.updated else ""
    )
    summary = summary if target.path else "not made"
    _report(folder, target, facts | {"failed": run.failures}, summary, as_json)
    run.finish(len(due))


def open_index(folder: Path, reader: Reader) -> tuple[Index, Reader]:
    """An index, and a reader for its model or shape. The command's options must agree with it."""
    opened = Index.open(folder, reader.stated_model)
    stated = click.get_current_context().params
    if stated["k"] not in (None, opened.k) or stated["d"] not in (None, opened.d):
        raise InputError(f"{folder}: the index has k={opened.k}, d={opened.d}; leave out -k and -d")
    return opened, Reader(reader.kind, opened.model, opened.k, opened.d)


def note_if_outdated(folder: Path, opened: Index) -> None:
    """Say, in one notice, what is old about an index and how to renew it."""
    others = {name: n for name, n in opened.extractors.items() if name != photos.EXTRACTOR}
    causes = []
    if opened.version != VERSION:
        causes.append("it has the format of release 1.0.0, which is converted at every search")
    if others:
        causes.append(
            f"{sum(others.values()):,} of its references come from another extractor "
            f"({', '.join(others)}), whose features match those of new photos less well"
        )
    if causes:
        notice(
            f"note: {folder}: {', and '.join(causes)}; with its files in place, run "
            "`rcfc index --refresh` on it, and repeat any --bytes or --kind that it was built with"
        )


def _target(
    folder: Path, reader: Reader, files: Sequence[Path], may_exist: bool
) -> tuple[Index, Reader]:
    """The index that is in the folder, or an empty one in memory, with the model of the files."""
    from rcfc.search.writing import check_vacant

    try:
        check_vacant(folder)
    except InputError:
        if not (may_exist and is_index(folder)):
            raise
        opened, reader = open_index(folder, reader)
    else:
        opened = Index(reader.stated_model, k=reader.k, d=reader.d)
    # Bare streams do not say which model made them, so an index of those alone claims none.
    if not opened.model and any(needs_model(reader, file) for file in files):
        opened = Index.open(folder, reader.model) if opened.path else Index(reader.model)
    return opened, reader


def _create(folder: Path, empty: Index, append: bool) -> Index:
    try:
        empty.save(folder)
    except InputError:
        # Another writer may have made it meanwhile.
        if not (append and is_index(folder)):
            raise
    created = Index.open(folder, empty.model)
    if (created.k, created.d) != (empty.k, empty.d):
        raise InputError(f"{folder}: another writer made it with k={created.k}, d={created.d}")
    return created


def _report(folder: Path, of: Index, facts: dict[str, object], summary: str, as_json: bool) -> None:
    model = of.model and of.model.name
    if as_json:
        about = {"index": str(folder), "model": model, "k": of.k, "d": of.d, "references": len(of)}
        emit_json(about | {"extractors": of.extractors} | facts)
    else:
        shape = f"model {model}" if model else f"k={of.k}, d={of.d}"
        emit_lines([f"{folder}: {len(of):,} references ({shape}), {summary}"])
