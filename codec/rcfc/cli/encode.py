"""`rcfc encode` turns photos and descriptor files into signatures.

The command only names the work for one file. `rcfc.cli.batch` finds the inputs, shares them out
and writes the streams, as it does for `rcfc query encode`.
"""

from functools import partial
from pathlib import Path

import click

from rcfc.cli import batch
from rcfc.cli.common import bytes_option, force_option, json_option, model_option
from rcfc.core.model import Model
from rcfc.core.signature import capacity, validate
from rcfc.inputs import read_descriptors
from rcfc.streams.outputs import bare_stream


@click.command()
@batch.inputs_argument
@batch.output_option
@force_option
@bytes_option("The budget of a signature.  [default: the model's reference rate]")
@model_option
@batch.jobs_option
@batch.cluster_option
@json_option
def encode(
    inputs: tuple[Path, ...],
    output: str | None,
    force: bool,
    budget: int | None,
    model: Model,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Encode photos, descriptor files or folders of them as signatures (.rcfc).

    A file that cannot be read is reported, the rest are encoded, and the exit status is 2.
    """
    budget = budget or model.reference_bytes
    capacity(budget, model.k, model.d)
    batch.encode_files(
        partial(_encode_file, model, budget),
        inputs,
        batch.Destination(output, force, "signature", bare_stream("signature", model.k, model.d)),
        batch.Batch(jobs, cluster),
        {"model": model.name, "budget": budget},
        as_json,
    )


def _encode_file(model: Model, budget: int, path: Path) -> batch.Encoded:
    from rcfc.core import encoder

    descriptors = read_descriptors(path, model=model)
    data = encoder.encode(descriptors, model, budget)
    facts = {"gaussians": validate(data, model.k, model.d), "features": len(descriptors)}
    remark = "" if len(descriptors) else "no features, so its signature is empty"
    return batch.Encoded(data, facts, remark)
