"""Results as JSON and as a table."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rcfc.evaluation.experiment import Configuration, Result
from rcfc.evaluation.metrics import Metrics


def as_json(result: Result) -> dict[str, Any]:
    """The measures at the top are the mean of those under `sets`."""
    configuration = result.configuration
    return {
        **asdict(result.mean),
        "model": configuration.model.name,
        "baseline": configuration.baseline,
        "query": asdict(configuration.query),
        "reference": asdict(configuration.reference),
        "matcher": configuration.matcher,
        "verify": configuration.verify,
        "global_bytes": result.global_bytes,
        "query_bytes": result.query_bytes,
        "reference_bytes": result.reference_bytes,
        "sets": {str(path): asdict(metrics) for path, metrics in result.sets.items()},
    }


def _settings(configuration: Configuration) -> dict[str, str]:
    return {
        "model": configuration.model.name,
        "query": configuration.baseline or str(configuration.query),
        "reference": configuration.baseline or str(configuration.reference),
        "matcher": configuration.matcher,
        "verified": "yes" if configuration.verify else "no",
    }


def as_text(results: Sequence[Result]) -> str:
    """What all the results share, then a row for each."""
    described = [_settings(result.configuration) for result in results]
    shared = {k: v for k, v in described[0].items() if all(row[k] == v for row in described)}
    rows = [
        {key: value for key, value in row.items() if key not in shared} | _figures(result)
        for row, result in zip(described, results, strict=True)
    ]
    return "; ".join(f"{key}: {value}" for key, value in shared.items()) + "\n\n" + table(rows)


def table(rows: Sequence[dict[str, str]]) -> str:
    """Aligned Markdown, headed by the keys. Columns of numbers are set to the right."""
    columns = []
    for key in rows[0]:
        cells = [text.replace("|", r"\|") for text in (key, *(row[key] for row in rows))]
        width = max(3, *map(len, cells))
        numeric = not any(character.isalpha() for cell in cells[1:] for character in cell)
        head, *body = (cell.rjust(width) if numeric else cell.ljust(width) for cell in cells)
        columns.append([head, "-" * (width - 1) + (":" if numeric else "-"), *body])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _figures(result: Result) -> dict[str, str]:
    sizes = {
        "query B": result.query_bytes,
        "global B": result.global_bytes,
        "reference B": result.reference_bytes,
    }
    return {
        **{key: f"{size:.0f}" for key, size in sizes.items()},
        **_by_set(result.sets),
        **_measures(result.mean),
    }


def _by_set(sets: dict[Path, Metrics]) -> dict[str, str]:
    if len(sets) == 1:
        return {}
    distinct = len({path.stem for path in sets}) == len(sets)
    return {f"mAP {path.stem if distinct else path}": f"{m.map:.1f}" for path, m in sets.items()}


def _measures(metrics: Metrics) -> dict[str, str]:
    return {
        "mAP": f"{metrics.map:.1f}",
        **{f"R@{depth}": f"{share:.1f}" for depth, share in metrics.recall.items()},
        "top 4": f"{metrics.top4:.2f}",
        "TPR": "-" if metrics.tpr is None else f"{metrics.tpr:.1f}",
    }
