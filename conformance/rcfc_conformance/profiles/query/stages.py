"""The intermediate values of the query operations, as docs/adapters-query.md defines them.

An arithmetic code hides where it went wrong, because one wrong decision changes all that follows.
So the stages run up to the very decisions, and a fault after those is the coder's own.
"""

from collections.abc import Mapping

import numpy as np

from rcfc import Model
from rcfc.toolkit import HALF, LocalPart, Prediction, local_codec, selection_keys
from rcfc_conformance.protocol.stages import Comparison, Values

PREDICTING = {"gradients": "QRY-4", "keys": "ENC-8", "guesses": "ARI-3", "doubts": "ARI-3"}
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


def clause_of_decision(stage: Comparison, values: Mapping[str, Values], model: Model) -> str | None:
    """The clause that chose the alphabet of the first wrong decision, if that was another one."""
    if not len(stage.wrong) or stage.theirs is None or stage.theirs.shape[1] != 2:
        return None
    index = int(stage.wrong[0][0])
    (start, frequency), right = stage.theirs[index].tolist(), stage.ours[index].tolist()
    if stage.name == "coded_decisions":
        return None if (start or frequency) == (right[0] or right[1]) else "ARI-4"
    after_positions = index - len(stage.ours) + values["symbols"].size
    if (after_positions < 0) != (frequency == HALF):
        return "LOC-5" if after_positions <= 0 else "LOC-3"
    if after_positions < 0:
        return None
    grades, tables = values["grades"][values["grades"] > 0], local_codec(model).tables
    grade = grades[after_positions // values["symbols"].shape[1]] - 1
    sizes = tables.frequency[tables.first_symbols[grade] :][: tables.alphabet[grade]]
    is_a_symbol = ((sizes.cumsum() - sizes == start) & (sizes == frequency)).any()
    return None if is_a_symbol else "LOC-3"


def only(values: Mapping[str, Values], stages: Mapping[str, str]) -> dict[str, Values]:
    return {name: values[name] for name in stages if name in values}
