"""`rcfc query encode` and `rcfc query decode` write and read whole queries.

`decode` has up to three outputs. It checks them before it reads the query, so that a wrong name
does not leave some of them written.
"""

from functools import partial
from pathlib import Path

import click

from rcfc.cli import batch
from rcfc.cli.common import PATH, emit_facts, emit_json, force_option, json_option, model_option
from rcfc.cli.points import CORRECTIONS, POINT
from rcfc.core.model import Model
from rcfc.core.query.header import FORMS, RESIDUAL_FORMS, unpack_header
from rcfc.core.residual import Corrections
from rcfc.errors import InputError, StreamError, naming
from rcfc.inputs import read_features, write_features
from rcfc.inputs.writing import check_descriptor_output
from rcfc.outputs import check_output, protect_inputs, write_file
from rcfc.streams import Reader, report
from rcfc.streams.outputs import QUERY, bare_stream, check_name


@click.group()
def query() -> None:
    """Write and read whole queries: local descriptors and a signature."""


@query.command()
@batch.inputs_argument
@batch.output_option
@force_option
@click.option(
    "--point",
    type=POINT,
    default="4k",
    show_default=True,
    help="The most bytes that a query takes. It also sets the signature's rate.",
)
@click.option(
    "--form",
    type=click.Choice(("auto", *FORMS), case_sensitive=False),
    default="auto",
    show_default=True,
    help="How to send the signature. auto is the smallest lossless form; skipped is lossy.",
)
@click.option(
    "--corrections",
    type=CORRECTIONS,
    metavar="C",
    help="With --form fixed or coded, correct only C Gaussians, or `fewer` than the signature has.",
)
@model_option
@batch.jobs_option
@batch.cluster_option
@json_option
def encode(
    inputs: tuple[Path, ...],
    output: str | None,
    force: bool,
    point: int,
    form: str,
    corrections: Corrections,
    model: Model,
    jobs: int | None,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Encode photos, descriptor files or folders of them as queries (.rcfq).

    A file that cannot be read is reported, the rest are encoded, and the exit status is 2.
    """
    from rcfc.core.query.local_tables import local_tables

    if corrections is not None and form not in RESIDUAL_FORMS:
        raise click.UsageError("--corrections needs --form fixed or coded")
    local_tables(model)
    batch.encode_files(
        partial(_encode_file, model, point, form, corrections),
        inputs,
        batch.Destination(output, force, "query", QUERY),
        batch.Batch(jobs, cluster),
        {"model": model.name, "point": point, "form": form, "corrections": corrections},
        as_json,
    )


def _encode_file(
    model: Model, budget: int, form: str, corrections: Corrections, path: Path
) -> batch.Encoded:
    from rcfc.core.query import encode_query

    features = read_features(path, model=model)
    with naming(path):
        data = encode_query(features, model, budget, form, corrections)
    header = unpack_header(data)
    facts = {
        "form": FORMS[header.form],
        "global_bytes": header.global_bytes,
        "features": len(features),
        "sent": header.descriptor_count,
    }
    remark = "" if all(features.size) else "no keypoints, so its query has no positions"
    return batch.Encoded(data, facts, remark if len(features) else "no features to send")


@query.command()
@click.argument("file", type=PATH)
@click.option("--output", "-o", type=PATH, metavar="OUT", help="Write the signature (.rcfc).")
@click.option("--predicted", type=PATH, metavar="OUT", help="Write the predicted signature.")
@click.option(
    "--features",
    type=PATH,
    metavar="OUT",
    help="Write the local descriptors. Only .npz keeps their positions.",
)
@force_option
@model_option
@json_option
def decode(
    file: Path,
    output: Path | None,
    predicted: Path | None,
    features: Path | None,
    force: bool,
    model: Model,
    as_json: bool,
) -> None:
    """Decode a query strictly, and say what it holds. Exit status 1: FILE is invalid."""
    targets = [path for path in (output, predicted, features) if path]
    if len({path.resolve() for path in targets}) < len(targets):
        raise InputError("two outputs name the same file")
    signature_file = bare_stream("signature", model.k, model.d)
    for path in targets:
        protect_inputs(path, [file])
        if path == features:
            check_descriptor_output(path)
        else:
            check_name(path, "signature")
            check_output(path, signature_file)
    about = {"file": str(file), "model": model.name}
    try:
        decoded = Reader("query", model).read(file).query
    except StreamError as error:
        if as_json:
            emit_json(about | {"valid": False, "error": report.fault_as_json(error)})
        raise
    assert decoded
    # First, since it alone can still be refused, if a file with other descriptors is there.
    if features:
        write_features(features, decoded.features, force)
    for target, signature in ((output, decoded.signature), (predicted, decoded.predicted)):
        if target:
            write_file(target, bytes(signature), signature_file)
    facts = {
        "point": decoded.point,
        "form": decoded.form,
        "local_bytes": decoded.local_bytes,
        "global_bytes": decoded.global_bytes,
        "descriptors": len(decoded.features),
        "width": decoded.header.width,
        "height": decoded.header.height,
        "gaussians": len(decoded.signature),
        "corrected_bits": int((decoded.signature.matrix ^ decoded.predicted.matrix).sum()),
    }
    if as_json:
        emit_json(about | {"valid": True, "signature": bytes(decoded.signature).hex()} | facts)
    else:
        emit_facts(file, facts, targets)
