"""The intermediate values of the query operations, as docs/adapters-query.md defines them.

An arithmetic code hides where it went wrong, because one wrong decision changes all that follows.
So the stages run up to the very decisions, and a fault after those is the coder's own.
"""

from collections.abc import Mapping

import numpy as np

from rcfc import Model
from rcfc.toolkit import LocalPart, Prediction, local_codec, selection_keys
from rcfc_conformance.protocol.stages import Values

PREDICTING = {"gradients": "QRY-4", "keys": "QRY-4", "guesses": "ARI-3", "doubts": "ARI-3"}
WRITING_CODED = PREDICTING | {"coded_decisions": "ARI-4"}
READING_CODED = PREDICTING | {"coded_decisions": "ARI-2"}
WRITING_QUERY = {
    "order": "LOC-6",
    "grades": "LOC-3",
    "coefficients": "LOC-2",
    "symbols": "LOC-3",
    "position_bits": "LOC-5",
    "local_decisions": "LOC-6",
    "reconstructed": "LOC-4",
} | WRITING_CODED
READING_QUERY = {
    "grades": "LOC-3",
    "local_decisions": "ARI-2",
    "cells": "LOC-5",
    "symbols": "LOC-6",
    "reconstructed": "LOC-4",
} | READING_CODED
GAUSSIANS = dict.fromkeys(PREDICTING, 0)


def of_local_part(part: LocalPart, model: Model) -> dict[str, Values]:
    codec = local_codec(model)
    grades = np.bincount(codec.tables.schedule[: part.level], minlength=len(codec.tables.analysis))
    return {
        "grades": grades,
        "cells": part.cells,
        "symbols": part.symbols[np.flatnonzero(grades)],
        "position_bits": np.sign(part.grid.intervals(part.cells)[:, 0]),
        "local_decisions": codec.intervals(part),
        "reconstructed": codec.reconstruct(part),
    }


def of_prediction(prediction: Prediction, model: Model) -> dict[str, Values]:
    guesses, doubts = prediction.beliefs
    return {
        "gradients": prediction.gradients,
        "keys": selection_keys(prediction.gradients, model.tables),
        "guesses": guesses.astype(np.int64),
        "doubts": doubts,
    }


def only(values: Mapping[str, Values], stages: Mapping[str, str]) -> dict[str, Values]:
    return {name: values[name] for name in stages if name in values}
