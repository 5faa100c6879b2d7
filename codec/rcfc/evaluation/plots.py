"""mAP against bytes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from rcfc.evaluation.coding import Coding
from rcfc.evaluation.experiment import Result
from rcfc.files import PathLike, replacing

Curves = Mapping[str, Sequence[tuple[float, float]]]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_MARKERS = "os^DvP"


def plot_results(path: PathLike, results: Sequence[Result]) -> None:
    """Write a PNG with a curve for the results that differ only in the size of the query."""
    names = [_curve_name(result) for result in results]
    shared = [part for part in names[0] if all(part in name for name in names)]
    curves = defaultdict(list)
    for name, result in zip(names, results, strict=True):
        label = ", ".join(part for part in name if part not in shared)
        curves[label or name[1]].append((result.query_bytes, result.mean.map))
    figure = Figure((8, 5), layout="constrained")
    axes = figure.subplots()
    draw_curves(axes, curves, "mean bytes per query", logarithmic=True)
    axes.set_title(", ".join(shared), parse_math=False)
    save(path, figure)


def draw_curves(axes: Axes, curves: Curves, x_label: str, logarithmic: bool = False) -> None:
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
    axes.set(xlabel=x_label, ylabel="mAP (%)")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")


def save(path: PathLike, figure: Figure) -> None:
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=110)


def _curve_name(result: Result) -> list[str]:
    configuration = result.configuration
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
