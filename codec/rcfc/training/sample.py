"""A random sample of the training inputs, of bounded size however many there are."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import MAX_FEATURES, Features, as_descriptors
from rcfc.core.rootsift import refuse_rootsift
from rcfc.errors import InputError, naming
from rcfc.files import PathLike
from rcfc.inputs import is_descriptor_file, read_any_descriptors
from rcfc.photos import extract, read_grey
from rcfc.training.views import corresponding, other_view

Source: TypeAlias = PathLike | Features | NDArray[Any]

MAX_INPUTS = 2_000
MAX_FILE_DESCRIPTORS = 10_000_000
_MAX_DESCRIPTORS = 1_200_000
_MAX_PAIRS = 150_000
_NO_PAIRS = np.empty((0, 2, 128), np.uint8)


@dataclass(frozen=True, eq=False)
class Sample:
    descriptors: NDArray[np.uint8]
    """Shape (n, 128), from the inputs and from a second view of each photo."""
    pairs: NDArray[np.uint8]
    """Shape (m, 2, 128): one feature of a photo, as it is and in the second view."""
    pictures: list[Features]
    """Picture by picture, without the second views."""


def collect(
    sources: Sequence[Source],
    seed: int,
    *,
    takes_root: bool = True,
    on_error: Callable[[InputError], None] | None = None,
    progress: Callable[[Sequence[Source]], Iterable[Source]] = iter,
) -> Sample:
    """Read at most MAX_INPUTS of the sources, and take an equal share of the sample from each."""
    rng = np.random.default_rng(seed)
    chosen = [sources[number] for number in rng.permutation(len(sources))[:MAX_INPUTS]]
    share = _MAX_DESCRIPTORS // max(len(chosen), 1)
    descriptors = [np.empty((0, 128), np.uint8)]
    pairs = [_NO_PAIRS]
    pictures = []
    for source in progress(chosen):
        try:
            part = _read(source, share, rng, takes_root)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
            continue
        descriptors.append(_at_most(share, part.descriptors, rng))
        pairs.append(_at_most(_MAX_PAIRS // len(chosen), part.pairs, rng))
        pictures += part.pictures
    return Sample(np.concatenate(descriptors), np.concatenate(pairs), pictures)


def _read(source: Source, share: int, rng: np.random.Generator, takes_root: bool) -> Sample:
    name: object = "an array of descriptors"
    if isinstance(source, str | os.PathLike):
        if not is_descriptor_file(source):
            return _read_photo(source, rng)
        name, source = source, read_any_descriptors(source, MAX_FILE_DESCRIPTORS)
    values = source.descriptors if isinstance(source, Features) else source
    descriptors = as_descriptors(values, MAX_FILE_DESCRIPTORS)
    if takes_root:
        with naming(name):
            refuse_rootsift(descriptors)
    # A long file is cut into pieces of the size that a query holds.
    starts = range(0, min(share, len(descriptors)), MAX_FEATURES)
    pieces = (descriptors[start : start + MAX_FEATURES].copy() for start in starts)
    pictures = [Features(piece, np.zeros((len(piece), 4), np.float32), (0, 0)) for piece in pieces]
    return Sample(descriptors, _NO_PAIRS, pictures)


def _read_photo(path: PathLike, rng: np.random.Generator) -> Sample:
    grey = read_grey(path)
    first = extract(grey)
    if not len(first):
        return Sample(first.descriptors, _NO_PAIRS, [])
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
