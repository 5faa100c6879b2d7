"""The matcher as three blocks of hardware: the score, the weighted score and the ranking.

Each holds the values between its halves as well. So the Hamming distances can be verified apart
from their sum, and the sorter of a ranking apart from the scores.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import rcfc
from rcfc import Model
from rcfc.toolkit import shared_distances
from rcfc_conformance.hardware.formats import save
from rcfc_conformance.hardware.unit import Memories, Unit, Vector
from rcfc_conformance.profiles.matcher.operations import RANK, SCORE
from rcfc_conformance.profiles.signatures import signature_of, signatures_of
from rcfc_conformance.profiles.units import label_of, octets
from rcfc_conformance.protocol.case import Case

SCORER = Unit(
    "score",
    {"query": "u8", "reference": "u8", "distances": "u8"},
    SCORE.results,
    ("signatures.vh", "pair.vh"),
)
WEIGHTED_SCORER = replace(SCORER, name="weighted-score", tables={"weights": "s16"})
RANKER = Unit(
    "rank",
    {
        "query": "u8",
        "references": "u8",
        "lengths": "u16",
        "numerators": "s20",
        "counts": "u12",
        "order": "u16",
    },
    includes=("signatures.vh",),
)


def write(folder: Path, model: Model, published: Sequence[Case]) -> None:
    pairs = [_pair(case) for case in published if case.operation is SCORE]
    rankings = [_ranking(case) for case in published if case.operation is RANK]
    save(folder, [*SCORER.files(model, pairs), *RANKER.files(model, rankings)])


def write_weighted(folder: Path, model: Model, published: Sequence[Case]) -> None:
    pairs = list(map(_pair, published))
    save(folder, WEIGHTED_SCORER.files(model, pairs, weights=np.array(model.weights)))


def _pair(case: Case) -> Vector:
    streams = {field: octets(case.input[field]) for field in SCORE.files}
    distances = shared_distances(*signatures_of(case.input, *SCORE.files))
    return Vector(label_of(case), {**streams, "distances": distances}, case.expected)


def _ranking(case: Case) -> Vector:
    query = signature_of(case.input, case.input["query"])
    references = [signature_of(case.input, text) for text in case.input["references"]]
    lists = {
        "lengths": [len(bytes(reference)) for reference in references],
        "numerators": [rcfc.score(query, reference).numerator for reference in references],
        "counts": list(map(len, references)),
        "order": case.expected["order"],
    }
    memories: Memories = {
        "query": octets(case.input["query"]),
        "references": octets("".join(case.input["references"])),
        **{name: np.array(values, np.int64) for name, values in lists.items()},
    }
    return Vector(label_of(case), memories, {})
