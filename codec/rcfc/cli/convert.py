"""`rcfc convert`, which saves features in our form, or the samples of a photo as PNG."""

from pathlib import Path

import click

from rcfc.cli.common import PATH, emit_json, emit_lines, force_option, json_option, notice
from rcfc.errors import naming
from rcfc.inputs import WRITTEN_SUFFIXES, convert_features, write_features
from rcfc.inputs.descriptors import with_size
from rcfc.inputs.forms import BIN_ORDERS
from rcfc.inputs.writing import check_descriptor_output
from rcfc.outputs import Kind, check_output, protect_inputs, write_new_file
from rcfc.photos import read_samples

# Above the encoder's limit: a file for training may hold the descriptors of many pictures.
MAX_ROWS = 10_000_000

_PNG = Kind.starting("a PNG file", rb"\x89PNG")


@click.command()
@click.argument("source", metavar="INPUT", type=PATH)
@click.option(
    "--output",
    "-o",
    required=True,
    type=PATH,
    metavar="OUT",
    help=f"The file to write: {', '.join(WRITTEN_SUFFIXES)}. Only .npz keeps keypoints. "
    "With .png, the samples of a photo as the extractor gets them.",
)
@click.option(
    "--unit-length",
    is_flag=True,
    help="INPUT holds unit-length floats: multiply by 512, round half up and clip to 255.",
)
@click.option(
    "--rootsift/--no-rootsift",
    default=None,
    help="Undo the square root of RootSIFT, or keep the values.  [default: undo it if recognised]",
)
@click.option(
    "--bin-order",
    type=click.Choice(BIN_ORDERS, case_sensitive=False),
    help="The order of bins in INPUT.  [default: vlfeat for VLFeat's .sift, else opencv]",
)
@click.option(
    "--size",
    type=click.IntRange(1, (1 << 31) - 1),
    nargs=2,
    metavar="WIDTH HEIGHT",
    help="The size of the picture that INPUT's keypoints lie in.",
)
@force_option
@json_option
def convert(
    source: Path,
    output: Path,
    unit_length: bool,
    rootsift: bool | None,
    bin_order: str | None,
    size: tuple[int, int] | None,
    force: bool,
    as_json: bool,
) -> None:
    """Save the descriptors of a photo or a descriptor file as plain SIFT bytes."""
    protect_inputs(output, [source])
    facts: dict[str, object]
    if output.suffix.lower() == ".png":
        if unit_length or rootsift is not None or bin_order or size:
            raise click.UsageError("a .png holds samples, so no option for descriptors applies")
        from rcfc.photos import png

        check_output(output, _PNG)
        samples = read_samples(source)
        write_new_file(output, png.encode_png(samples), force=force)
        height, width = samples.shape[:2]
        facts = {"width": width, "height": height}
        summary = f"{width} x {height} pixels, {'grey' if samples.ndim == 2 else 'RGB'}"
    else:
        check_descriptor_output(output)
        read = convert_features(
            source, MAX_ROWS, unit_length, rootsift=rootsift, bin_order=bin_order
        )
        with naming(source):
            features = with_size(read.features, size) if size else read.features
        write_features(output, features, force)
        if read.rootsift:
            notice(f"{source}: RootSIFT, turned into plain SIFT")
        if read.bin_order == "vlfeat":
            notice(f"{source}: VLFeat's order of bins, turned into ours")
        facts = {
            "descriptors": len(features),
            "rootsift": read.rootsift,
            "bin_order": read.bin_order,
        }
        summary = f"{len(features)} descriptors"
    if as_json:
        emit_json({"input": str(source), "output": str(output)} | facts)
    else:
        emit_lines([f"{output}: {summary}"])
