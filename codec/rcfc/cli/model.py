"""`rcfc model`: list, import and export. Training has a module of its own.

Importing and exporting load their modules only when they run, so that listing stays quick.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rcfc.cli.common import (
    PATH,
    Commands,
    Output,
    emit_json,
    emit_lines,
    force_option,
    json_option,
    notice,
    open_model,
    progress,
)
from rcfc.core.model import SIGNATURE, Model
from rcfc.errors import InputError
from rcfc.models import SHIPPED, SUFFIX, load_model, model_path
from rcfc.outputs import (
    MODEL,
    check_output,
    check_writable,
    protect_inputs,
    write_file,
    write_new_file,
)
from rcfc.text import table

if TYPE_CHECKING:
    from rcfc.models.importing import Imported

_COMMANDS = {
    "list": "rcfc.cli.model:list_models",
    "train": "rcfc.cli.train:train",
    "import": "rcfc.cli.model:import_",
    "export": "rcfc.cli.model:export",
}
_FORMAT_BY_SUFFIX = {".json": "json", ".h": "c", ".npz": "floats", SUFFIX: "rcfm"}


@click.group(cls=Commands, homes=_COMMANDS)
def model() -> None:
    """List, train, import and export models."""


@click.command("list")
@click.argument("sources", metavar="[MODEL]...", nargs=-1)
@json_option
def list_models(sources: tuple[str, ...], as_json: bool) -> None:
    """Describe the shipped models, or the given ones.

    Sizes are those of a signature in bytes: for a reference, and for a query at each of the
    points 512, 1k, 2k, 4k, 8k and 16k. The hash is the start of the signature section's SHA-256.
    """
    models = [(load_model(source), model_path(source)) for source in sources or SHIPPED]
    if as_json:
        emit_json([_describe(model, file) for model, file in models])
        return
    rows = [["name", "k", "d", "preprocessing", "reference", "queries", "sections", "hash"]]
    for model, _ in models:
        shape = model.name, model.k, model.d, model.tables.preprocessing, model.reference_bytes
        queries = " ".join(map(str, model.point_bytes.values()))
        sections = " ".join(model.sections)
        rows.append([*map(str, shape), queries, sections, model.hashes[SIGNATURE][:12]])
    emit_lines(table(rows))


@click.command("import")
@click.argument("file", type=PATH)
@click.option(
    "--output", "-o", type=Output(MODEL), help=f"The model file.  [default: FILE, as {SUFFIX}]"
)
@force_option
@click.option(
    "--descriptors",
    "samples",
    type=PATH,
    multiple=True,
    help="Measure on this descriptor file, photo or folder, not the stored sample. Repeatable.",
)
@click.option("--as-stated", is_flag=True, help="Import a model even if its file looks mistaken.")
@json_option
def import_(
    file: Path,
    output: Path | None,
    force: bool,
    samples: tuple[Path, ...],
    as_stated: bool,
    as_json: bool,
) -> None:
    """Quantise a floating-point PCA and GMM, and report what that cost.

    FILE is an .npz file or a JSON object with these entries:

    \b
      preprocessing    "none", or "root" for sqrt(x / sum(x))
      input_scale      the factor on that before the PCA, such as 1 or 1/512
      whiten           true if each axis is divided by sqrt(pca_variances)
      pca_mean         128 values
      pca_components   d rows of 128
      pca_variances    d values; needed only to whiten
      gmm_weights      k values that sum to 1
      gmm_means        k rows of d
      gmm_variances    k rows of d
      point_counts     optional: the Gaussians of a query at each of the six points
      reference_count  optional: the Gaussians of a reference
    """
    from rcfc.models.importing import import_model

    is_named = output is not None
    output = output or file.parent / (file.stem + SUFFIX)
    check_writable(output)
    sources, pictures = [], None
    if samples:
        from rcfc.inputs import find_files, read_any_descriptors

        sources = list(find_files(samples).files)
        pictures = map(read_any_descriptors, progress(sources, len(sources), "file"))
    protect_inputs(output, [file, *sources])
    imported = import_model(file, pictures, as_stated=as_stated)
    if is_named:
        write_file(output, bytes(imported.model), MODEL)
    else:
        write_new_file(output, bytes(imported.model), force=force)
    for warning in imported.warnings:
        notice(f"warning: {warning}")
    measured_on = "your descriptors" if samples else "the stored sample"
    if as_json:
        cost = {"errors": imported.errors._asdict(), "agreement": imported.agreement._asdict()}
        about = _describe(imported.model, output) | {"name": output.stem}
        emit_json(about | cost | {"measured_on": measured_on, "warnings": imported.warnings})
    else:
        emit_lines(_cost(imported, output, measured_on))


@click.command()
@click.argument("source", metavar="MODEL")
@click.option("--output", "-o", type=PATH, help="The file to write.  [default: standard output]")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_FORMAT_BY_SUFFIX.values()), case_sensitive=False),
    help=f"[default: by the suffix of the output ({', '.join(_FORMAT_BY_SUFFIX)}), else json]",
)
def export(source: str, output: Path | None, form: str | None) -> None:
    """Write a model for other programs.

    \b
      json    the integer tables
      c       the same, as a C header
      rcfm    the model file itself, as the specification defines it
      floats  the real model that they stand for, in the layout that `import` reads:
              as .npz if the output has that suffix, and otherwise as JSON
    """
    from rcfc.models import exporting

    model = open_model(source)
    suffix = output.suffix.lower() if output else ""
    form = form or _FORMAT_BY_SUFFIX.get(suffix, "json")
    if suffix in (SUFFIX, ".npz") and form != _FORMAT_BY_SUFFIX[suffix]:
        raise InputError(f"{output}: format {form} does not go in a {suffix} file")
    kind = MODEL if form == "rcfm" else exporting.EXPORTED
    if output:
        check_output(output, kind)
    content: str | bytes
    if form == "rcfm":
        content = bytes(model)
    elif form == "floats":
        floats = exporting.to_floats(model)
        content = floats.to_npz() if suffix == ".npz" else floats.to_json()
    else:
        content = exporting.to_c_header(model) if form == "c" else exporting.to_json(model)
    if output:
        write_file(output, content, kind)
    else:
        click.echo(content, nl=False)


def _describe(model: Model, file: Path) -> dict[str, object]:
    return {
        "name": model.name,
        "file": str(file),
        "k": model.k,
        "d": model.d,
        "preprocessing": model.tables.preprocessing,
        "reference_bytes": model.reference_bytes,
        "point_bytes": model.point_bytes,
        "hashes": model.hashes,
    }


def _cost(imported: "Imported", output: Path, measured_on: str) -> Iterator[str]:
    model, errors, agreement = imported.model, imported.errors, imported.agreement
    yield f"{output}: k={model.k}, d={model.d}, hash {model.hashes[SIGNATURE][:12]}"
    yield "Largest errors of the tables:"
    yield f"  projection  {errors.projection:.1e} standard deviations"
    yield f"  means       {errors.means:.1e} standard deviations"
    yield f"  deviations  {errors.deviations:.1e} of their value"
    yield f"  weights     {errors.weights:.1e} of their value"
    yield f"Agreement with the float model at {model.reference_bytes} bytes, on {measured_on}:"
    for name, part, whole in (
        ("signs", agreement.equal_signs, agreement.signs),
        ("selection", agreement.selected_by_both, agreement.selected),
        ("streams", agreement.identical_streams, agreement.pictures),
    ):
        yield f"  {name:10}  {part:,} of {whole:,}" + (f" ({part / whole:.3%})" if whole else "")
