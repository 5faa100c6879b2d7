"""Bit matrices as pictures, after figures 5 to 8 of the differential paper."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, MultipleLocator
from numpy.typing import NDArray

from rcfc.core.residual import apply_residual
from rcfc.core.signature import Signature
from rcfc.errors import InputError
from rcfc.files import PathLike
from rcfc.outputs import write_picture
from rcfc.streams import ParsedStream

Bits = NDArray[np.uint8]

ZERO, ONE, ABSENT = "#000000", "#ffffff", "#8fa9c4"
FLIPPED, CORRECTED = "#d55e00", "#0072b2"

_DPI = 100
# In pixels. The layout is fixed so that each bit gets a whole number of them.
_LEFT, _RIGHT, _TOP, _BOTTOM, _GAP = 70, 25, 85, 55, 55
_WIDTH, _MAX_HEIGHT, _BARS = 1024, 256, 130


def draw_stream(
    path: PathLike,
    title: str,
    stream: ParsedStream,
    predicted: Signature | None = None,
    original: Signature | None = None,
) -> None:
    """Draw all that is known of a stream.

    A residual does not hold the signature that it corrects, and no lossy form holds the original,
    so the caller can add those.
    """
    decoded = stream.signature
    if predicted is not None and stream.assumed.kind != "residual":
        raise InputError("a predicted signature is drawn only with a residual")
    if stream.query:
        predicted = stream.query.predicted
    elif predicted is not None:
        decoded = apply_residual(predicted, stream.data)

    if predicted is not None:
        target = decoded if original is None else original
        signatures = {"original": original, "predicted": predicted, "decoded": decoded}
        shown = {caption: known for caption, known in signatures.items() if known is not None}
        corrected = np.flatnonzero((decoded.matrix == target.matrix).all(axis=1))
        difference = target.matrix ^ predicted.matrix
        draw(path, title, shown, difference, None if original is None else corrected)
    elif original is not None:
        raise InputError("an original is drawn only with a prediction; `rcfc diff` draws any two")
    elif stream.assumed.kind == "residual":
        draw(path, title, {}, decoded.matrix)
    elif stream.cdvs and stream.cdvs.variance is not None:
        draw(path, title, {"mean words": decoded, "variance words": stream.cdvs.variance})
    else:
        draw(path, title, {"signature": decoded})


def draw(
    path: PathLike,
    title: str,
    signatures: Mapping[str, Signature],
    difference: Bits | None = None,
    corrected: NDArray[np.intp] | None = None,
) -> None:
    """Write a PNG of `signatures`, by caption, with a column per Gaussian.

    Below them come a k × d `difference` and its flips per Gaussian, with those of the `corrected`
    Gaussians set apart.
    """
    png = io.BytesIO()
    compose(title, signatures, difference, corrected).savefig(png, format="png", dpi=_DPI)
    write_picture(path, png.getvalue())


def compose(
    title: str,
    signatures: Mapping[str, Signature],
    difference: Bits | None = None,
    corrected: NDArray[np.intp] | None = None,
) -> Figure:
    matrices = {
        f"{caption}: {len(signature)} of {signature.k} Gaussians": _with_absent(signature)
        for caption, signature in signatures.items()
    }
    if difference is not None:
        matrices[f"difference: {difference.sum()} flipped bits"] = difference
    k, d = next(iter(matrices.values())).shape
    cell = -(-_WIDTH // k)
    heights = [d * max(min(cell, _MAX_HEIGHT // d), 4 if d <= 64 else 2)] * len(matrices)
    figure, panels = _stack(k * cell, heights if difference is None else [*heights, _BARS])

    colours = ListedColormap([ZERO, ONE, ABSENT])
    for panel, (caption, matrix) in zip(panels, matrices.items(), strict=False):
        panel.imshow(matrix.T, colours, vmin=0, vmax=2, aspect="auto", interpolation="nearest")
        panel.set_title(caption, loc="left", fontsize=10)
        panel.set_ylabel("dimension")
        panel.yaxis.set_major_locator(MultipleLocator(d // 4))
    if difference is not None:
        _draw_flips(panels[-1], difference.sum(axis=1), corrected)
    for panel in panels:
        panel.set_xlim(-0.5, k - 0.5)
        panel.xaxis.set_major_locator(MultipleLocator(k // 8))
        panel.spines[:].set_position(("outward", 2))
    panels[-1].set_xlabel("Gaussian")

    # A file's name is text: matplotlib would take dollar signs for mathematics.
    margin = 10 / figure.bbox.height
    figure.suptitle(title, x=_LEFT / figure.bbox.width, y=1 - margin, ha="left", parse_math=False)
    keys = {"1": ONE, "0": ZERO} | ({"absent": ABSENT} if signatures else {})
    _legend(panels[0], keys)
    return figure


def _with_absent(signature: Signature) -> Bits:
    matrix = np.full((signature.k, signature.d), 2, np.uint8)
    matrix[signature.gaussians] = signature.bits
    return matrix


def _stack(width: int, heights: list[int]) -> tuple[Figure, list[Axes]]:
    full_width = _LEFT + width + _RIGHT
    full_height = _TOP + sum(heights) + _GAP * (len(heights) - 1) + _BOTTOM
    figure = Figure(figsize=(full_width / _DPI, full_height / _DPI), dpi=_DPI)
    panels, top = [], full_height - _TOP
    for height in heights:
        left, bottom = _LEFT / full_width, (top - height) / full_height
        panels.append(figure.add_axes((left, bottom, width / full_width, height / full_height)))
        top -= height + _GAP
    return figure, panels


def _draw_flips(panel: Axes, flips: NDArray[np.uint64], corrected: NDArray[np.intp] | None) -> None:
    edges = np.arange(len(flips) + 1) - 0.5
    panel.stairs(flips, edges, fill=True, color=FLIPPED)
    if corrected is not None:
        mended = np.zeros_like(flips)
        mended[corrected] = flips[corrected]
        panel.stairs(mended, edges, fill=True, color=CORRECTED)
        _legend(panel, {"corrected": CORRECTED, "not corrected": FLIPPED})
    panel.set_title("flips per Gaussian", loc="left", fontsize=10)
    panel.set_ylabel("bits")
    panel.set_ylim(0, int(flips.max()) + 1)
    panel.yaxis.set_major_locator(MaxNLocator(4, integer=True))


def _legend(panel: Axes, keys: Mapping[str, str]) -> None:
    patches = [Patch(facecolor=colour, edgecolor=ZERO, label=key) for key, colour in keys.items()]
    panel.legend(
        handles=patches,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=len(keys),
        frameon=False,
        borderaxespad=0,
        fontsize=9,
    )
