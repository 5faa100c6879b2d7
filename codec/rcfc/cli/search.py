"""`rcfc search`."""

from functools import partial
from pathlib import Path

import click

from rcfc.cli import batch
from rcfc.cli.common import PATH, Output, bytes_option, emit_json, emit_lines, json_option, notice
from rcfc.cli.index import note_if_outdated, open_index
from rcfc.cli.stream_options import stream_options
from rcfc.core.features import Features
from rcfc.core.signature import capacity
from rcfc.errors import InputError, naming
from rcfc.outputs import PICTURE, protect_inputs
from rcfc.search import Index
from rcfc.search.coding import INPUT_SUFFIXES, needs_model
from rcfc.search.hits import Hit, Verifier, prepare_file, read_query
from rcfc.search.updating import has_changed
from rcfc.streams import Reader

Answers = list[tuple[Path, list[Hit]]]


@click.command()
@click.argument("folder", metavar="INDEX", type=PATH)
@click.argument("inputs", metavar="QUERY...", nargs=-1, required=True, type=PATH)
@click.option(
    "--top",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="Hits to list.",
)
@click.option(
    "--matcher",
    type=click.Choice(["cosine", "weighted"], case_sensitive=False),
    default="cosine",
    show_default=True,
    help="Eq. (10), or the model's weights, which rank better.",
)
@click.option("--verify", is_flag=True, help="Re-rank the best 500 by geometric verification.")
@click.option(
    "--sheet", type=Output(PICTURE), metavar="OUT", help="Also draw queries and hits, as a PNG."
)
@bytes_option("The budget of a photo's signature.  [default: the model's reference rate]")
@stream_options
@batch.jobs_option
@batch.cluster_option
@json_option
def search(
    folder: Path,
    inputs: tuple[Path, ...],
    top: int,
    matcher: str,
    verify: bool,
    sheet: Path | None,
    budget: int | None,
    reader: Reader,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """List the references of INDEX that are most like each QUERY.

    A QUERY is a photo, a descriptor file, a signature, a query, a CDVS file or a folder of them.
    """
    index, reader = open_index(folder, reader)
    capacity(budget, index.k, index.d)
    files = batch.gather(inputs, INPUT_SUFFIXES)
    weighted = matcher == "weighted"
    note_if_outdated(folder, index)
    if not index.model and (weighted or any(needs_model(reader, file) for file in files)):
        notice(f"note: the index names no model; assuming {reader.model.name} (see --model)")
    weights = reader.model.weights if weighted else None
    if sheet:
        _check_sheet(sheet, index, list(files))
    run = batch.Batch(jobs, cluster)
    queries = dict(run.run(partial(read_query, reader, budget, verify), files))
    depth = max(top, _shortlist()) if verify else top
    streams = [stream for stream, _ in queries.values()]
    ids, scores = index.search(streams, depth, weights, jobs=jobs, cluster=cluster)
    verifier = Verifier(partial(run.run, partial(prepare_file, reader)))
    answers: Answers = []
    for (path, (stream, features)), found, values in zip(queries.items(), ids, scores, strict=True):
        if len(stream) == index.k // 8:
            notice(f"note: {path}: its signature is empty, so every reference scores 0")
        hits = list(map(Hit, found.tolist(), map(index.name, found), values.tolist()))
        if features is not None:
            hits = _verified(path, features, hits, verifier, run)
        answers.append((path, hits[:top]))
    _note_changed_files(index, answers)
    if as_json:
        model = index.model and index.model.name
        about = {"index": str(folder), "model": model, "k": index.k, "d": index.d}
        listed = [{"query": str(p), "hits": [h._asdict() for h in hits]} for p, hits in answers]
        emit_json(about | {"matcher": matcher, "results": listed, "failed": run.failures})
    else:
        _list(answers)
    if sheet and answers:
        _draw(sheet, answers)
    run.finish(1 if verify else len(files))


def _shortlist() -> int:
    from rcfc.geometry import SHORTLIST

    return SHORTLIST


def _verified(
    path: Path, features: Features, hits: list[Hit], verifier: Verifier, run: batch.Batch
) -> list[Hit]:
    try:
        with naming(path):
            hits = verifier.rerank(features, hits)
    except InputError as error:
        run.fail(path, error)
        return hits
    if count := sum(hit.inliers is None for hit in hits[: _shortlist()]):
        notice(f"note: {path}: {count} hit(s) not verified, for want of a file with keypoints")
    return hits


def _note_changed_files(index: Index, answers: Answers) -> None:
    listed = {hit.id: hit for _, hits in answers for hit in hits}
    if changed := [hit for hit in listed.values() if has_changed(index, hit.id)]:
        notice(
            f"note: the files of {len(changed):,} hit(s), such as {changed[0].label}, have changed "
            "since they were indexed; `rcfc index --refresh` renews them"
        )


def _list(answers: Answers) -> None:
    for path, hits in answers:
        lines = [
            f"{place:4}  {hit.score:7.4f}  {hit.label}  {hit.verdict}".rstrip()
            for place, hit in enumerate(hits, 1)
        ]
        emit_lines([f"{path}:", *(lines or ["  the index is empty"])])


def _check_sheet(sheet: Path, index: Index, queries: list[Path]) -> None:
    if sheet.suffix.lower() != ".png":
        raise InputError(f"{sheet}: a contact sheet's name ends in .png")
    protect_inputs(sheet, queries)
    if sheet.exists():
        names = map(index.name, range(len(index)))
        protect_inputs(sheet, (name for name in names if name.endswith(sheet.name)))


def _draw(sheet: Path, answers: Answers) -> None:
    from rcfc.search.sheet import MAX_HITS, MAX_QUERIES, write_sheet

    if len(answers) > MAX_QUERIES or len(answers[0][1]) > MAX_HITS:
        notice(f"note: {sheet} shows the first {MAX_QUERIES} queries and {MAX_HITS} hits of each")
    write_sheet(sheet, answers)
