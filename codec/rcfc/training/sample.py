"""A random sample of the training inputs, of bounded size however many there are."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import Features, as_descriptors
from rcfc.errors import InputError
from rcfc.files import PathLike
from rcfc.photos import PHOTO_SUFFIXES, extract, read_grey
from rcfc.training.views import corresponding, other_view

Source: TypeAlias = PathLike | Features | NDArray[Any]

MAX_INPUTS = 2_000
MAX_FILE_DESCRIPTORS = 10_000_000
_MAX_DESCRIPTORS = 1_200_000
_MAX_PAIRS = 150_000


@dataclass(frozen=True, eq=False)
class Sample:
    descriptors: NDArray[np.uint8]
    """Shape (n, 128), from the inputs and from a second view of each photo."""
    pairs: NDArray[np.uint8]
    """Shape (m, 2, 128): one feature of a photo, as it is and in the second view."""
    pictures: list[Features]
    """Input by input, without the second views."""


def collect(
    sources: Sequence[Source],
    seed: int,
    *,
    on_error: Callable[[InputError], None] | None = None,
    progress: Callable[[Sequence[Source]], Iterable[Source]] = iter,
) -> Sample:
    """Read at most MAX_INPUTS of the sources, and take an equal share of the sample from each."""
    rng = np.random.default_rng(seed)
    chosen = [sources[number] for number in rng.permutation(len(sources))[:MAX_INPUTS]]
    descriptors = [np.empty((0, 128), np.uint8)]
    pairs = [np.empty((0, 2, 128), np.uint8)]
    pictures = []
    for source in progress(chosen):
        try:
            part = _read(source, rng)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
            continue
        descriptors.append(_at_most(_MAX_DESCRIPTORS // len(chosen), part.descriptors, rng))
        pairs.append(_at_most(_MAX_PAIRS // len(chosen), part.pairs, rng))
        pictures += part.pictures
    return Sample(np.concatenate(descriptors), np.concatenate(pairs), pictures)


def _read(source: Source, rng: np.random.Generator) -> Sample:
    if isinstance(source, str | os.PathLike):
        if Path(source).suffix.lower() in PHOTO_SUFFIXES:
            return _read_photo(source, rng)
        from rcfc.inputs import read_features

        source = read_features(source)
    descriptors = as_descriptors(
        source.descriptors if isinstance(source, Features) else source, MAX_FILE_DESCRIPTORS
    )
    return Sample(descriptors, np.empty((0, 2, 128), np.uint8), [])


def _read_photo(path: PathLike, rng: np.random.Generator) -> Sample:
    grey = read_grey(path)
    first = extract(grey)
    if not len(first):
        return Sample(first.descriptors, np.empty((0, 2, 128), np.uint8), [])
    view, homography = other_view(grey, rng)
    second = extract(view)
    here, there = corresponding(first.keypoints, second.keypoints, homography)
    return Sample(
        np.concatenate([first.descriptors, second.descriptors]),
        np.stack([first.descriptors[here], second.descriptors[there]], axis=1),
        [first],
    )


def _at_most(count: int, rows: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    return rows[rng.choice(len(rows), min(count, len(rows)), replace=False)]
