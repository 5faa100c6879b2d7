"""`rcfc index`."""

import os
from functools import partial
from itertools import islice
from pathlib import Path

import click

from rcfc.cli import batch
from rcfc.cli.common import PATH, bytes_option, emit, emit_json, json_option, notice
from rcfc.cli.stream_options import stream_options
from rcfc.core.signature import capacity
from rcfc.errors import InputError
from rcfc.search import Index
from rcfc.search.blocks import BLOCK_SIZE
from rcfc.search.sources import SOURCE_SUFFIXES, needs_model, read_signature
from rcfc.search.storage import is_index
from rcfc.streams import Reader


@click.command()
@batch.inputs_argument
@click.option("--output", "-o", type=PATH, metavar="INDEX", help="The folder of the index.")
@click.option("--append", is_flag=True, help="If INDEX exists, add the files that it lacks.")
@click.option("--check", is_flag=True, help="INPUT is an index: read it all, and report damage.")
@bytes_option("The budget of a photo's signature.  [default: the model's reference rate]")
@stream_options
@batch.jobs_option
@batch.cluster_option
@json_option
def index(
    inputs: tuple[Path, ...],
    output: Path | None,
    append: bool,
    check: bool,
    budget: int | None,
    reader: Reader,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Index photos, descriptor files, signatures, queries, CDVS files or folders of them.

    A file that cannot be read is reported, the rest are added, and the exit status is 2.
    """
    from rcfc.search.writing import check_vacant

    if check and len(inputs) == 1 and not output:
        whole = Index.open(inputs[0])
        whole.check()
        _report(inputs[0], whole, {"damaged": False}, "undamaged", as_json)
        return
    if check or not output:
        raise click.UsageError("give either INPUT... -o INDEX, or --check INDEX")
    files = list(batch.gather(inputs, SOURCE_SUFFIXES))
    modelled = any(needs_model(reader, file) for file in files)
    if append and is_index(output):
        target, reader = open_index(output, reader)
        note_assumed_model(target, reader, modelled)
    else:
        check_vacant(output)
        # Bare streams do not say which model made them, so the index then claims none.
        target = Index(reader.model if modelled else reader.stated_model, k=reader.k, d=reader.d)
    capacity(budget, reader.k, reader.d)
    present = set(map(target.name, range(len(target))))
    new = {name: path for path in files if (name := _name(path)) not in present}
    if len(new) < len(files):
        notice(f"note: {len(files) - len(new):,} file(s) are in the index already, and not read")
    run, added = batch.Batch(jobs, cluster), 0
    results = run.run(partial(read_signature, reader, budget), new.values())
    # A long run commits as it goes, so that --append can take it up after an interruption.
    while some := dict(islice(results, BLOCK_SIZE)):
        for path, stream in some.items():
            if len(stream) == target.k // 8:
                notice(f"note: {path}: its signature is empty, so it scores 0 for every query")
        target = target if target.path else _create(output, target, append)
        added += len(target.add(some.values(), map(_name, some)))
    facts = {"added": added, "skipped": len(files) - len(new), "failed": run.failures}
    _report(output, target, facts, f"{added:,} added" if target.path else "not made", as_json)
    run.finish(len(new))


def open_index(path: Path, reader: Reader) -> tuple[Index, Reader]:
    """An index, and a reader for its model or shape. The command's options must agree with it."""
    opened = Index.open(path, reader.stated_model)
    stated = click.get_current_context().params
    if stated["k"] not in (None, opened.k) or stated["d"] not in (None, opened.d):
        raise InputError(f"{path}: the index has k={opened.k}, d={opened.d}; leave out -k and -d")
    return opened, Reader(reader.kind, opened.model, opened.k, opened.d)


def _create(path: Path, empty: Index, append: bool) -> Index:
    try:
        empty.save(path)
    except InputError:
        # Another writer may have made it meanwhile.
        if not (append and is_index(path)):
            raise
    created = Index.open(path, empty.model)
    if (created.k, created.d) != (empty.k, empty.d):
        raise InputError(f"{path}: another writer made it with k={created.k}, d={created.d}")
    return created


def note_assumed_model(opened: Index, reader: Reader, needed: bool) -> None:
    if needed and not opened.model:
        notice(f"note: the index names no model; assuming {reader.model.name} (see --model)")


def _name(path: Path) -> str:
    """Absolute, so that a search in another folder finds the file."""
    return os.path.normpath(path.absolute())


def _report(path: Path, of: Index, facts: dict[str, object], summary: str, as_json: bool) -> None:
    model = of.model and of.model.name
    if as_json:
        about = {"index": str(path), "model": model, "k": of.k, "d": of.d, "references": len(of)}
        emit_json(about | facts)
    else:
        shape = f"model {model}" if model else f"k={of.k}, d={of.d}"
        emit(f"{path}: {len(of):,} references ({shape}), {summary}")
