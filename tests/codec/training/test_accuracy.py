"""The shipped models retrieve as well as promised, measured through the public API alone."""

import csv

import numpy as np
import pytest

import rcfc


def mean_average_precision(rows, features, model, budget, weights):
    def streams(chosen, size):
        return [rcfc.encode(features["eval/" + r["path"]].descriptors, model, size) for r in chosen]

    queries = [row for row in rows if row["role"] != "reference"]
    references = [row for row in rows if row["role"] != "query"]
    index = rcfc.Index(model)
    index.add(streams(references, model.reference_bytes))
    rankings, _ = index.search(streams(queries, budget), top=len(references), weights=weights)
    precisions = []
    for query, ranking in zip(queries, rankings, strict=True):
        others = [references[number] for number in ranking if references[number] is not query]
        ranks = np.flatnonzero([other["group"] == query["group"] for other in others]) + 1
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return 100 * np.mean(precisions)


# MPEG's Test Model reaches 80.6 at 304 bytes, 83.1 at 384 and 85.5 at 1,109.
# Each floor is a point above what release 1.0.0 reached.
@pytest.mark.parametrize(
    ("name", "weighted", "budget", "floor"),
    [
        ("k128d32", False, 256, 86.6),
        ("k256d32", True, 192, 85.4),
        ("k256d32", True, 304, 88.0),
        ("k256d32", True, 555, 89.2),
    ],
)
def test_mean_map(shared, eval_features, name, weighted, budget, floor):
    model = rcfc.load_model(name)
    weights = model.weights if weighted else None
    scores = []
    for manifest in ("ukbench.csv", "holidays.csv", "covers.csv"):
        with (shared / "eval" / manifest).open(newline="") as file:
            rows = list(csv.DictReader(file))
        scores.append(mean_average_precision(rows, eval_features, model, budget, weights))
    assert np.mean(scores) >= floor
