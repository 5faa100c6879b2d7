"""The matrix as a picture: a row for each sender, a column for each receiver.

The colour of a cell is its loss of mAP. The scale is the same in every drawing, so that a loss
within the noise never looks alarming. Each cell also has its figures and its verdict in words, so
nothing depends on telling colours apart.
"""

from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from rcfc.toolkit import counted, visible
from rcfc_conformance.matrix.losses import ALLOWED_LOSS
from rcfc_conformance.matrix.results import MatrixReport, Pair
from rcfc_conformance.protocol.terms import FAIL

# Blues up to the allowed loss, and ever darker reds beyond it.
_STEPS = (1, ALLOWED_LOSS, 5, 10, 20, 40)
_COLOURS = ("#dcecf7", "#a9cde8", *colormaps["OrRd"]([0.25, 0.42, 0.6, 0.8, 1.0]))
_DARK_FROM = 20
_CELL_INCHES = (1.6, 1.05)
_LONGEST_NAME = 18


def draw_heat_map(report: MatrixReport) -> bytes:
    """A PNG."""
    senders = list(dict.fromkeys(pair.queries for pair in report.pairs))
    receivers = list(dict.fromkeys(pair.receiver for pair in report.pairs))
    cells = [[report.pair(sender, receiver) for receiver in receivers] for sender in senders]
    width, height = _CELL_INCHES
    size = max(7, 3 + width * len(receivers)), 1.8 + height * max(2, len(senders))
    figure = Figure(size, layout="constrained")
    axes = figure.add_subplot()
    mesh = axes.pcolormesh(
        np.array([[pair.map_lost for pair in row] for row in cells]),
        cmap=ListedColormap(_COLOURS),
        norm=BoundaryNorm(_STEPS, len(_COLOURS), extend="both"),
        edgecolors="white",
        linewidth=3,
    )
    for y, row in enumerate(cells):
        for x, pair in enumerate(row):
            ink = "white" if pair.map_lost >= _DARK_FROM else "black"
            for offset, text, points, weight in _lines(pair):
                place = x + 0.5, y + offset
                axes.annotate(
                    text, place, ha="center", va="center", color=ink, size=points, weight=weight
                )
            if pair.verdict == FAIL:
                axes.add_patch(Rectangle((x + 0.03, y + 0.04), 0.94, 0.92, fill=False, lw=2))
    # A name is text: matplotlib would take dollar signs for mathematics.
    for axis, names in (axes.xaxis, receivers), (axes.yaxis, senders):
        labels = [_label(name, report) for name in names]
        axis.set_ticks(np.arange(len(names)) + 0.5, labels, parse_math=False)
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0)
    axes.set(xlabel="received by", ylabel="queries from", frame_on=False)
    figure.colorbar(mesh, label="points of mAP lost", format="%g", aspect=6 * len(senders) + 4)
    figure.suptitle(_title(report), size=11, parse_math=False)
    figure.savefig(png := BytesIO(), format="png", dpi=130)
    return png.getvalue()


def _lines(pair: Pair) -> list[tuple[float, str, int, str]]:
    """Each line of a cell: how far down it is, its text, its size and its weight."""
    least, most = pair.map_lost_bounds
    return [
        (0.22, f"mAP {pair.map:.1f}", 9, "normal"),
        (0.42, f"lost {pair.map_lost:z.1f}", 12, "bold"),
        (0.62, f"{least:z.1f} to {most:z.1f}", 8, "normal"),
        (0.80, pair.outcome_in_words, 9, "bold" if pair.verdict == FAIL else "normal"),
    ]


def _label(name: str, report: MatrixReport) -> str:
    """The name, and below it a warning: a party with problems fails whatever its cells show."""
    shown = visible(name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…")
    (problems,) = (party.problems for party in report.implementations if party.name == name)
    return f"{shown}\n({counted(len(problems), 'problem')})" if problems else shown


def _title(report: MatrixReport) -> str:
    return (
        f"Interoperability with model {visible(report.model)}: {report.verdict}. "
        f"A pair may lose {report.allowed_loss} points.\n"
        f"{report.queries:,} queries of {report.bytes} bytes, "
        f"{report.references:,} references of {report.reference_bytes} bytes"
    )
