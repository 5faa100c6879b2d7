"""`rcfc residual make` and `rcfc residual apply` work on the residual between two signatures.

A residual has the syntax of a signature, so swapped arguments would give a wrong result and no
error. Both commands therefore refuse a file that is named like the other kind.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from rcfc.cli.common import PATH, bytes_option, emit_facts, emit_json, json_option
from rcfc.cli.points import CORRECTIONS
from rcfc.cli.stream_options import stream_options
from rcfc.core.residual import Corrections, apply_residual, encode_residual
from rcfc.core.signature import Signature, validate
from rcfc.errors import InputError
from rcfc.outputs import protect_inputs, write_file
from rcfc.streams import Reader
from rcfc.streams.outputs import bare_stream, check_name

_output_option = click.option("--output", "-o", type=PATH, required=True, metavar="OUT")


@click.group()
def residual() -> None:
    """Make and apply the fixed-length residual between two signatures."""


@residual.command()
@click.argument("original", type=PATH)
@click.argument("predicted", type=PATH)
@_output_option
@click.option(
    "--corrections",
    "-c",
    type=CORRECTIONS,
    metavar="C",
    help="Correct at most C Gaussians, or `fewer` than ORIGINAL has.",
)
@bytes_option("Take at most N bytes.")
@stream_options
@json_option
def make(
    original: Path,
    predicted: Path,
    output: Path,
    corrections: Corrections,
    budget: int | None,
    reader: Reader,
    as_json: bool,
) -> None:
    """Write the residual (.rcfr) that turns PREDICTED into ORIGINAL.

    It is lossless, unless a limit leaves out the Gaussians with the fewest flipped bits.
    """
    wanted, start = _signature(reader, original), _signature(reader, predicted)
    data = encode_residual(wanted, start, corrections, budget=budget)
    facts = {
        "corrections": validate(data, start.k, start.d),
        "uncorrected_bits": int((apply_residual(start, data).matrix ^ wanted.matrix).sum()),
    }
    _finish(output, "residual", data, [original, predicted], start, facts, as_json)


@residual.command()
@click.argument("predicted", type=PATH)
@click.argument("residual_file", metavar="RESIDUAL", type=PATH)
@_output_option
@stream_options
@json_option
def apply(
    predicted: Path, residual_file: Path, output: Path, reader: Reader, as_json: bool
) -> None:
    """Correct PREDICTED by RESIDUAL, and write the signature (.rcfc)."""
    start = _signature(reader, predicted)
    check_name(residual_file, "residual")
    corrections = Reader("residual", None, start.k, start.d).read(residual_file)
    result = apply_residual(start, corrections.data)
    facts = {"corrections": len(corrections.signature), "gaussians": len(result)}
    _finish(output, "signature", bytes(result), [predicted, residual_file], start, facts, as_json)


def _signature(reader: Reader, path: Path) -> Signature:
    if reader.assume(path).kind == "residual":
        raise InputError(f"{path}: is a residual, where a signature belongs; see --help")
    return reader.read(path).signature


def _finish(
    output: Path,
    kind: str,
    data: bytes,
    inputs: Sequence[Path],
    shape: Signature,
    facts: Mapping[str, int],
    as_json: bool,
) -> None:
    protect_inputs(output, inputs)
    check_name(output, kind)
    write_file(output, data, bare_stream(kind, shape.k, shape.d))
    facts = {"k": shape.k, "d": shape.d, "bytes": len(data), **facts}
    if as_json:
        emit_json({"output": str(output), **facts})
    else:
        emit_facts(output, facts, [output])
