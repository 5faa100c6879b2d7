"""Accuracy against bytes: mAP over all the sets, or Recall@N with a panel for each set.

Measurements that differ only in the size of the query form a curve. What all the curves share goes
into the title, so that the legend names only what tells them apart.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from rcfc.evaluation.experiment import Measurement
from rcfc.evaluation.report import set_names
from rcfc.files import PathLike
from rcfc.outputs import write_picture
from rcfc.search.coding import Coding

Curves = Mapping[str, Sequence[tuple[float, float]]]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_MARKERS = "os^DvP"
_PANELS_ACROSS = 3


def plot_measurements(
    path: PathLike, measurements: Sequence[Measurement], recall_at: int | None = None
) -> None:
    """Write a PNG of mAP or, as in figure 2 of the RCFC paper, of the recall at a depth."""
    save(path, draw_measurements(measurements, recall_at))


def draw_measurements(measurements: Sequence[Measurement], recall_at: int | None) -> Figure:
    names = [_curve_name(measurement) for measurement in measurements]
    shared = [part for part in names[0] if all(part in name for name in names)]
    labels = [", ".join(part for part in name if part not in shared) or name[1] for name in names]
    panels = {"": [each.mean.map for each in measurements]}
    if recall_at:
        panels = {
            title: [each.sets[manifest].recall[recall_at] for each in measurements]
            for manifest, title in set_names(measurements[0].sets).items()
        }
    across = min(len(panels), _PANELS_ACROSS)
    down = -(-len(panels) // across)
    figure = Figure((8, 5) if across == 1 else (5 * across, 4 * down), layout="constrained")
    figure.suptitle(", ".join(shared), parse_math=False)
    for number, (title, values) in enumerate(panels.items(), 1):
        curves = defaultdict(list)
        for label, measurement, value in zip(labels, measurements, values, strict=True):
            curves[label].append((measurement.query_bytes, value))
        axes = figure.add_subplot(down, across, number)
        measure = f"Recall@{recall_at}" if recall_at else "mAP"
        draw_curves(axes, curves, "mean bytes per query", logarithmic=True, measure=measure)
        axes.set_title(title, parse_math=False)
    return figure


def draw_curves(
    axes: Axes, curves: Curves, x_label: str, logarithmic: bool = False, measure: str = "mAP"
) -> None:
    for (label, points), colour, marker in zip(curves.items(), cycle(_COLOURS), cycle(_MARKERS)):
        x, y = zip(*sorted(points), strict=True)
        axes.plot(x, y, marker=marker, color=colour, label=label.replace("$", r"\$"))
    if logarithmic:
        axes.set_xscale("log", base=2)
        axes.xaxis.set(
            major_locator=LogLocator(2),
            minor_locator=NullLocator(),
            major_formatter=StrMethodFormatter("{x:,.0f}"),
        )
    axes.set(xlabel=x_label, ylabel=f"{measure} (%)")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")


def save(path: PathLike, figure: Figure) -> None:
    png = BytesIO()
    figure.savefig(png, format="png", dpi=110)
    write_picture(path, png.getvalue())


def _curve_name(measurement: Measurement) -> list[str]:
    configuration = measurement.configuration
    query = configuration.query
    kind = f"{query.form_name} form" if query.point else "signature"
    has_own_reference = not configuration.baseline and configuration.reference != Coding()
    return [
        configuration.model.name,
        configuration.baseline or kind,
        *([f"against {configuration.reference}"] if has_own_reference else []),
        configuration.matcher,
        "verified" if configuration.verify else "not verified",
    ]
