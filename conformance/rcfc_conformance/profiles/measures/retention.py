"""Retention: how well an encoder's streams pick out their photo, as a share of ours (LVL-8).

An encoder of pictures may have an extractor of its own, so its stream of a picture can be far from
ours and still serve a search. What counts is how much better it scores against our streams of other
views of the same photo than against those of other photos.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rcfc
from rcfc import Model, Signature
from rcfc.toolkit import Floats, read_grey
from rcfc_conformance.profiles.draws import Descriptors, seeded
from rcfc_conformance.profiles.measures.fidelity import Losses, losses
from rcfc_conformance.profiles.measures.views import Samples, draw_view, photos
from rcfc_conformance.profiles.signature_encoder.margins import fisher_vector
from rcfc_conformance.protocol.measures import STANDARD_ERRORS, Estimate

PASS_MARK = 0.97
PICTURES = 256

_REFERENCE_VIEWS = 2


def other_views(seed: str, photo: str, grey: Samples) -> list[Descriptors]:
    """Our descriptors of the views of a photo from which its references are made."""
    rngs = (seeded(seed, "view", "reference", photo, n) for n in range(_REFERENCE_VIEWS))
    return [rcfc.extract(draw_view(grey, rng)).descriptors for rng in rngs]


@lru_cache(maxsize=64)
def views_of_test_photo(seed: str, photo: str) -> list[Descriptors]:
    """All models share them."""
    return other_views(seed, photo, photos()[photo])


def views_of_file(source: str) -> list[Descriptors]:
    """The streams were made before, so the seed need be no secret, and a check repeats exactly."""
    return other_views("check", Path(source).stem, read_grey(source))


class _Query(NamedTuple):
    photo: str
    picture: str
    ours: Signature
    theirs: Signature
    lost: Losses
    """By their stream, against our Fisher vector of the picture."""
    lost_by_other_features: Losses
    """By our stream of another view, which differs from ours in nothing but its features."""


class Tally:
    """Collects an encoder's streams one by one, and keeps only signatures.

    `views_of` gives `other_views` for the name of a photo.
    """

    def __init__(self, model: Model, views_of: Callable[[str], Sequence[Descriptors]]) -> None:
        self._model, self._views_of = model, lru_cache(maxsize=1)(views_of)
        self._references: dict[str, list[Signature]] = {}
        self._queries: list[_Query] = []

    def add(
        self, photo: str, picture: str, rows: Descriptors, budget: int, theirs: Signature
    ) -> None:
        """`rows` are our descriptors of the picture, which is a view of the photo."""
        views = self._views_of(photo)
        if photo not in self._references:
            size = self._model.reference_bytes
            self._references[photo] = [self._encode(view, size) for view in views]
        vector, ours = fisher_vector(rows, self._model), self._encode(rows, budget)
        lost = (losses(vector, ours, each) for each in (theirs, self._encode(views[0], budget)))
        self._queries.append(_Query(photo, picture, ours, theirs, *lost))

    def retention(self) -> Estimate | None:
        """None unless there are two photos, and our own streams tell them apart."""
        if len(self._references) < 2:
            return None
        ours, theirs = self._contrasts().T
        if ours.sum() <= 0:
            return None
        value = float(theirs.sum() / ours.sum())
        error = (theirs - value * ours).std(ddof=1) / np.sqrt(len(ours)) / ours.mean()
        costs = {name: share * max(1 - value, 0) for name, share in self._blame().items()}
        return Estimate(value, STANDARD_ERRORS * float(error), len(ours), costs)

    def _contrasts(self) -> Floats:
        """For each picture, that of our stream and that of theirs.

        Eq. (10) is an inner product, so a mean of scores is one product with a mean of codes.
        """

        def mean_code(photo: str) -> Floats:
            mean: Floats = np.mean([_unit_code(each) for each in self._references[photo]], axis=0)
            return mean

        total, others = sum(map(mean_code, self._references)), len(self._references) - 1
        by_picture = defaultdict(list)
        for query in self._queries:
            own = mean_code(query.photo)
            direction = own - (total - own) / others
            pair = [np.vdot(_unit_code(each), direction) for each in (query.ours, query.theirs)]
            by_picture[query.picture].append(pair)
        return np.array([np.mean(pairs, axis=0) for pairs in by_picture.values()])

    def _blame(self) -> dict[str, float]:
        """The shares of the loss. A stream does not show its features, so these are inferred.

        Other features disturb signs and selection together, in a proportion that our own streams
        of other views show. What is lost in that proportion is put down to the features.
        """
        lost = np.mean([query.lost for query in self._queries], axis=0)
        typical = np.mean([query.lost_by_other_features for query in self._queries], axis=0)
        known = typical > 0
        explained = typical * (lost[known] / typical[known]).min() if known.any() else 0 * lost
        parts = np.array([*(lost - explained).clip(0), explained.sum()])
        shares = parts / (parts.sum() or 1)
        return dict(zip((*Losses._fields, "features"), shares.tolist(), strict=True))

    def _encode(self, rows: Descriptors, budget: int) -> Signature:
        return rcfc.decode(rcfc.encode(rows, self._model, budget), self._model.k, self._model.d)


def _unit_code(signature: Signature) -> Floats:
    """The k × d code of ±1 and 0, scaled so that the inner product of two is their score."""
    code = np.zeros((signature.k, signature.d))
    code[signature.gaussians] = (2.0 * signature.bits - 1) / np.sqrt(signature.bits.size or 1)
    return code
