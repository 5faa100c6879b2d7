"""Measurements as JSON and as text.

The text is a Markdown table, so that it can be pasted into a report as it is.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rcfc.evaluation.experiment import Configuration, Measurement
from rcfc.evaluation.metrics import Metrics
from rcfc.text import visible


def as_json(measurement: Measurement) -> dict[str, Any]:
    """The measures at the top are the mean of those under `sets`."""
    configuration = measurement.configuration
    return {
        **asdict(measurement.mean),
        "model": configuration.model.name,
        "baseline": configuration.baseline,
        "query": asdict(configuration.query),
        "reference": asdict(configuration.reference),
        "matcher": configuration.matcher,
        "verify": configuration.verify,
        "global_bytes": measurement.global_bytes,
        "query_bytes": measurement.query_bytes,
        "reference_bytes": measurement.reference_bytes,
        "sets": {str(path): asdict(metrics) for path, metrics in measurement.sets.items()},
    }


def _settings(configuration: Configuration) -> dict[str, str]:
    return {
        "model": configuration.model.name,
        "query": configuration.baseline or str(configuration.query),
        "reference": configuration.baseline or str(configuration.reference),
        "matcher": configuration.matcher,
        "verified": "yes" if configuration.verify else "no",
    }


def as_lines(measurements: Sequence[Measurement]) -> list[str]:
    """What all the measurements share, then a row for each."""
    described = [_settings(measurement.configuration) for measurement in measurements]
    shared = {k: v for k, v in described[0].items() if all(row[k] == v for row in described)}
    rows = [
        {key: value for key, value in row.items() if key not in shared} | _figures(measurement)
        for row, measurement in zip(described, measurements, strict=True)
    ]
    heading = "; ".join(f"{key}: {value}" for key, value in shared.items())
    return [heading, "", *table(rows).split("\n")]


def table(rows: Sequence[dict[str, str]]) -> str:
    """Aligned Markdown, headed by the keys. Columns of numbers are set to the right."""
    columns = []
    for key in rows[0]:
        cells = [visible(text).replace("|", r"\|") for text in (key, *(row[key] for row in rows))]
        width = max(3, *map(len, cells))
        numeric = not any(character.isalpha() for cell in cells[1:] for character in cell)
        head, *body = (cell.rjust(width) if numeric else cell.ljust(width) for cell in cells)
        columns.append([head, "-" * (width - 1) + (":" if numeric else "-"), *body])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _figures(measurement: Measurement) -> dict[str, str]:
    sizes = {
        "query B": measurement.query_bytes,
        "global B": measurement.global_bytes,
        "reference B": measurement.reference_bytes,
    }
    return {
        **{key: f"{size:.0f}" for key, size in sizes.items()},
        **_by_set(measurement.sets),
        **_measures(measurement.mean),
    }


def _by_set(sets: dict[Path, Metrics]) -> dict[str, str]:
    if len(sets) == 1:
        return {}
    return {f"mAP {name}": f"{sets[path].map:.1f}" for path, name in set_names(sets).items()}


def set_names(manifests: Collection[Path]) -> dict[Path, str]:
    """Each set is called by its manifest's stem, or by the whole path if stems repeat."""
    distinct = len({path.stem for path in manifests}) == len(manifests)
    return {path: path.stem if distinct else str(path) for path in manifests}


def _measures(metrics: Metrics) -> dict[str, str]:
    return {
        "mAP": f"{metrics.map:.1f}",
        **{f"R@{depth}": f"{share:.1f}" for depth, share in metrics.recall.items()},
        "top 4": f"{metrics.top4:.2f}",
        "TPR": "-" if metrics.tpr is None else f"{metrics.tpr:.1f}",
    }
