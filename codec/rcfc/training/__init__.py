"""Training a model from photos or descriptors. Only the resulting tables are normative.

A seed gives the same model again on one machine with the same libraries, but not across machines.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rcfc.core.model import LOCAL, WEIGHTS, Model
from rcfc.core.signature import check_shape
from rcfc.core.tables import PREPROCESSINGS
from rcfc.errors import InputError

if TYPE_CHECKING:
    from rcfc.training.sample import Source

__all__ = ["train_model"]


def train_model(
    sources: "Iterable[Source]",
    k: int = 128,
    d: int = 32,
    *,
    preprocessing: str = "root",
    seed: int = 0,
    base: Model | None = None,
    on_error: Callable[[InputError], None] | None = None,
    progress: "Callable[[Sequence[Source]], Iterable[Source]]" = iter,
) -> Model:
    """Train a model with all its sections.

    Each source is one picture: the path of a photo or a descriptor file, `Features`, or an array
    of descriptors. With `base`, that model's sections are kept and only the missing ones are
    trained; `k`, `d` and `preprocessing` are then the base's. A source that cannot be read raises
    InputError, unless `on_error` takes the error instead.
    """
    from rcfc.models.floats import quantise
    from rcfc.training import fitting
    from rcfc.training.local import add_local_codec
    from rcfc.training.sample import collect

    if isinstance(sources, str | os.PathLike | np.ndarray):
        raise InputError("sources is a list with one entry per picture; put a single one in a list")
    check_shape(k, d)
    if preprocessing not in PREPROCESSINGS:
        raise InputError(f"preprocessing is {' or '.join(PREPROCESSINGS)}, not {preprocessing!r}")
    takes_root = (base.tables.preprocessing if base else preprocessing) == "root"
    sample = collect(
        list(sources), seed, takes_root=takes_root, on_error=on_error, progress=progress
    )
    model = base or quantise(fitting.fit(sample, k, d, preprocessing, seed))
    if LOCAL not in model.sections:
        model = add_local_codec(model, sample.pictures)
    if WEIGHTS not in model.sections:
        model = model.with_weights(fitting.matcher_weights(model.d))
    return model
