"""`rcfc model train`: a model from the user's photos or descriptor files.

Training takes minutes, so the output is checked before it starts, and one unreadable file does not
end it.
"""

from pathlib import Path

import click
from click.core import ParameterSource

from rcfc.cli.batch import gather, inputs_argument
from rcfc.cli.common import (
    EXIT_UNABLE,
    Output,
    emit_json,
    emit_lines,
    json_option,
    notice,
    progress,
)
from rcfc.cli.ending import describe
from rcfc.core.model import SECTION_ORDER, SIGNATURE, Model
from rcfc.core.tables import PREPROCESSINGS
from rcfc.errors import InputError
from rcfc.models import load_model
from rcfc.outputs import MODEL, protect_inputs, write_file
from rcfc.training import train_model


@click.command()
@inputs_argument
@click.option("--output", "-o", type=Output(MODEL), required=True, help="The model file to write.")
@click.option("-k", default=128, show_default=True, help="Gaussians: a multiple of 8.")
@click.option("-d", default=32, show_default=True, help="Bits per Gaussian: a multiple of 8.")
@click.option(
    "--preprocessing",
    type=click.Choice(PREPROCESSINGS, case_sensitive=False),
    default="root",
    show_default=True,
    help="root is sqrt(x / sum(x)); none takes the bytes as they are.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="For all random choices."
)
@click.option("--base", metavar="MODEL", help="Keep this model's sections; add the missing ones.")
@json_option
def train(
    inputs: tuple[Path, ...],
    output: Path,
    k: int,
    d: int,
    preprocessing: str,
    seed: int,
    base: str | None,
    as_json: bool,
) -> None:
    """Train a model on photos, descriptor files or folders of them.

    A few hundred varied photos are enough. A file that cannot be read is reported and left out,
    and the exit status is then 2.
    """
    start = None if base is None else _load_base(base)
    files = list(gather(inputs))
    protect_inputs(output, files if base is None else [*files, base])
    failures = []

    def report(error: InputError) -> None:
        notice(f"error: {describe(error)}")
        failures.append(str(error))

    model = train_model(
        files,
        k,
        d,
        preprocessing=preprocessing,
        seed=seed,
        base=start,
        on_error=report,
        progress=lambda chosen: progress(chosen, len(chosen), "file"),
    )
    write_file(output, bytes(model), MODEL)
    if as_json:
        about = {"file": str(output), "k": model.k, "d": model.d, "hashes": model.hashes}
        emit_json(about | {"errors": failures})
    else:
        emit_lines([f"{output}: k={model.k}, d={model.d}, hash {model.hashes[SIGNATURE][:12]}"])
    if failures:
        notice(f"error: the model was trained without {len(failures):,} unreadable file(s)")
        raise click.exceptions.Exit(EXIT_UNABLE)


def _load_base(source: str) -> Model:
    context = click.get_current_context()
    for name in ("k", "d", "preprocessing"):
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--base fixes {name}; leave that option out")
    base = load_model(source)
    if len(base.sections) == len(SECTION_ORDER):
        raise InputError(f"{source}: has every section already, so there is nothing to train")
    return base
