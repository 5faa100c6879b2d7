"""`rcfc convert`."""

from pathlib import Path

import click

from rcfc.cli.common import PATH, emit, emit_json, json_option
from rcfc.files import protect_inputs, write_file
from rcfc.inputs import DESCRIPTOR_SUFFIXES, read_features, write_features
from rcfc.photos import read_samples

# Above the encoder's limit: a file for training may hold the descriptors of many pictures.
MAX_ROWS = 10_000_000


@click.command()
@click.argument("source", metavar="INPUT", type=PATH)
@click.option(
    "--output",
    "-o",
    required=True,
    type=PATH,
    metavar="OUT",
    help=f"The file to write: {', '.join(DESCRIPTOR_SUFFIXES)}. Only .npz keeps keypoints.",
)
@click.option(
    "--unit-length",
    is_flag=True,
    help="INPUT holds unit-length floats: multiply by 512, round half up and clip to 255.",
)
@json_option
def convert(source: Path, output: Path, unit_length: bool, as_json: bool) -> None:
    """Save the descriptors of a photo or a descriptor file as SIFT bytes."""
    protect_inputs(output, [source])
    if output.suffix.lower() == ".png":
        _save_samples(source, output, as_json)
        return
    features = read_features(source, MAX_ROWS, unit_length)
    write_features(output, features)
    if as_json:
        emit_json({"input": str(source), "output": str(output), "descriptors": len(features)})
    else:
        emit(f"{output}: {len(features)} descriptors")


def _save_samples(source: Path, output: Path, as_json: bool) -> None:
    from rcfc.photos import png

    samples = read_samples(source)
    write_file(output, png.encode(samples))
    height, width = samples.shape[:2]
    if as_json:
        emit_json({"input": str(source), "output": str(output), "width": width, "height": height})
    else:
        emit(f"{output}: {width} x {height} pixels, {'grey' if samples.ndim == 2 else 'RGB'}")
