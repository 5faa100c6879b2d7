"""`rcfc evaluate`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click

from rcfc.cli.batch import Batch, jobs_option
from rcfc.cli.common import PATH, Output, emit_json, emit_lines, json_option, notice, progress
from rcfc.cli.points import POINT
from rcfc.core.features import Features
from rcfc.core.model import Model
from rcfc.core.query.header import FORMS
from rcfc.errors import InputError
from rcfc.evaluation import report
from rcfc.evaluation.experiment import FISHER, Configuration, Experiment, every_sign
from rcfc.evaluation.metrics import RECALL_AT
from rcfc.inputs.folders import file_identity
from rcfc.inputs.manifest import Manifest, read_manifest
from rcfc.models import DEFAULT_MODEL, load_model
from rcfc.outputs import PICTURE, protect_inputs
from rcfc.search.coding import Coding, Content, is_stream, read_content
from rcfc.streams import Reader

_SIZE = click.IntRange(1)


def _sweep(
    flag: str, name: str, each: click.IntRange | click.Choice[Any] | list[str], description: str
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An option that can be repeated or given a list, and that yields each value once."""
    kind: Any = click.Choice(each, case_sensitive=False) if isinstance(each, list) else each

    def split(context: click.Context, option: click.Parameter, given: Sequence[str]) -> list[Any]:
        items = (item.strip() for value in given for item in value.split(","))
        return list(dict.fromkeys(kind.convert(item, option, context) for item in items))

    metavar = "|".join(kind.choices) if isinstance(kind, click.Choice) else "N"
    return click.option(
        flag, name, multiple=True, metavar=metavar, callback=split, help=description
    )


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="MANIFEST...", type=PATH)
@click.option(
    "--model",
    "-m",
    "model_names",
    multiple=True,
    metavar="M",
    help=f"A shipped model's name, or a model file.  [default: {DEFAULT_MODEL}]",
)
@_sweep("--bytes", "budgets", _SIZE, "A query's signature.  [default: the reference rate]")
@_sweep("--reference-bytes", "reference_budgets", _SIZE, "The same for a reference.")
@_sweep("--matcher", "matchers", ["cosine", "weighted"], "[default: cosine, which is eq. (10)]")
@_sweep("--point", "points", POINT, "Send whole queries of this size.")
@_sweep("--reference-point", "reference_points", POINT, "The same for references.")
@_sweep("--form", "forms", ["auto", *FORMS], "Of a query's global descriptor.  [default: auto]")
@_sweep(
    "--corrections",
    "corrections",
    click.IntRange(0),
    "Of the fixed form, or else of the coded.  [default: all]",
)
@_sweep("--baseline", "baselines", ["cfv", FISHER], "Every sign, or the unquantised vector.")
@click.option("--verify", is_flag=True, help="Re-rank the best 500 by their geometry.")
@click.option("--no-verify", is_flag=True, help="With --verify: measure both ways.")
@_sweep("--recall-at", "depths", _SIZE, f"[default: {','.join(map(str, RECALL_AT))}]")
@click.option("--png", type=Output(PICTURE), metavar="OUT", help="Also plot mAP against bytes.")
@click.option("--plot-recall", type=_SIZE, metavar="N", help="Plot Recall@N of each set instead.")
@jobs_option
@json_option
def evaluate(
    paths: tuple[Path, ...],
    model_names: tuple[str, ...],
    depths: list[int],
    png: Path | None,
    plot_recall: int | None,
    jobs: int | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Measure retrieval on the sets that the manifests list, as path,group,role.

    Repeat an option, or give it a list such as 256,336,436, to measure every combination. Each
    file is read once. With several manifests, the measures are the mean over them.
    """
    if plot_recall and not png:
        raise InputError("--plot-recall chooses what is plotted: give --png too")
    depths = depths or list(RECALL_AT)
    if plot_recall and plot_recall not in depths:
        depths.append(plot_recall)
    models = list(dict.fromkeys(map(load_model, model_names or [DEFAULT_MODEL])))
    configurations = [each for model in models for each in _configurations(model, **choices)]
    manifests = list(map(read_manifest, {file_identity(path): path for path in paths}.values()))
    files = dict.fromkeys(file for manifest in manifests for file in manifest.files)
    protect_inputs(png, [*paths, *model_names, *files])
    if len(models) > 1 and any(map(is_stream, files)):
        raise InputError("streams belong to one model, so give --model once")

    # Files are read once, so RootSIFT is refused if any of the models would take its root again.
    reader = Reader(model=max(models, key=lambda model: model.tables.preprocessing == "root"))
    # A figure for the files that happen to be readable would pass for that of the whole set.
    batch = Batch(jobs, None)
    contents = dict(batch.run(partial(read_content, reader), files))
    batch.finish(len(files))
    _remark(manifests, contents)

    experiment = Experiment(manifests, contents, depths)
    measurements = [
        experiment.run(configuration, partial(progress, unit="query"))
        for configuration in progress(configurations, len(configurations), "configuration")
    ]
    if not as_json:
        emit_lines(report.as_lines(measurements))
    elif len(measurements) == 1:
        emit_json(report.as_json(measurements[0]))
    else:
        emit_json({"results": list(map(report.as_json, measurements))})
    if png:
        from rcfc.evaluation.plots import plot_measurements

        plot_measurements(png, measurements, plot_recall)


def _configurations(
    model: Model,
    *,
    budgets: list[int],
    reference_budgets: list[int],
    matchers: list[str],
    points: list[int],
    reference_points: list[int],
    forms: list[str],
    corrections: list[int],
    baselines: list[str],
    verify: bool,
    no_verify: bool,
) -> list[Configuration]:
    if (forms or corrections) and not points:
        raise InputError("--form and --corrections are for whole queries: give --point too")
    if corrections and forms and not {"fixed", "coded"} & set(forms):
        raise InputError("--corrections is for a residual: add --form fixed or coded")
    forms = forms or ["fixed" if corrections else "auto"]
    queries = [*map(Coding, budgets), *_whole_queries(points, forms, corrections)]
    references = [*map(Coding, reference_budgets), *_whole_queries(reference_points, ["auto"], [])]
    matchers = matchers or ["cosine"]

    chosen = list(product(queries or [Coding()], references or [Coding()], matchers))
    if "cfv" in baselines:
        chosen += product([every_sign(model)], [every_sign(model)], matchers)
    if FISHER in baselines:
        chosen.append((Coding(), Coding(), FISHER))
    ways = [False, True] if verify and no_verify else [verify]
    return [Configuration(model, *each, way) for each in dict.fromkeys(chosen) for way in ways]


def _whole_queries(points: list[int], forms: list[str], corrections: list[int]) -> Iterator[Coding]:
    limited = "fixed" if "fixed" in forms else "coded"
    for point, form in product(points, forms):
        for count in corrections if corrections and form == limited else [None]:
            yield Coding(None, point, form, count)


def _remark(manifests: list[Manifest], contents: dict[Path, Content]) -> None:
    blank = [file for file, got in contents.items() if isinstance(got, Features) and not len(got)]
    if blank:
        notice(f"note: {len(blank):,} file(s) have no features and score 0, such as {blank[0]}")
    for manifest in manifests:
        if alone := manifest.unanswerable():
            notice(
                f"note: {manifest.path}: no reference is relevant to {len(alone):,} of the "
                f"queries, such as {alone[0]}; they count only towards the false positives"
            )
