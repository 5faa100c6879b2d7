"""How a run measures the retention of an encoder of pictures (LVL-6, LVL-8).

Each test photo is shown in four fresh views. The fourth is in a form that a camera gives, large or
in colour, because an encoder that mishandles those would fail nearly every real search.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import numpy as np

import rcfc
from rcfc import Model
from rcfc_conformance.profiles.draws import Descriptors, between, seeded
from rcfc_conformance.profiles.measures import retention
from rcfc_conformance.profiles.measures.views import budget_of_view, photos, view_of_photo
from rcfc_conformance.profiles.picture_encoder.limits import GREY, STREAMS
from rcfc_conformance.profiles.picture_encoder.operations import ENCODE_PICTURE
from rcfc_conformance.profiles.picture_encoder.samples import (
    Picture,
    Tiled,
    picture_fields,
    samples_of,
)
from rcfc_conformance.profiles.signatures import answered_signature
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import Estimate, Measure
from rcfc_conformance.protocol.messages import Fields

_CAMERA_ROUND = 3
# A smaller photo would be another picture at twice its size, since nothing reduces it again.
_DOUBLED_FROM = 600
_TINT = 40


class Retention(Measure):
    name = "retention"
    clause = "LVL-8"
    operation = ENCODE_PICTURE
    pass_mark = retention.PASS_MARK
    pictures = retention.PICTURES
    limits = (STREAMS.name,)

    def cases(self, seed: str, model: Model, limited_to: Collection[str]) -> Iterator[Case]:
        why, clauses = "Streams that find their photo less well than ours.", ["LVL-6", self.clause]
        for number, (name, picture) in enumerate(_views(seed, GREY.name not in limited_to)):
            budget = budget_of_view(seed, model, number)
            yield make_case(name, ENCODE_PICTURE, clauses, why, model, 1, budget=budget, **picture)

    def estimate(self, seed: str, model: Model, results: Sequence[Result]) -> Estimate | None:
        tally = retention.Tally(model, lambda photo: retention.views_of_test_photo(seed, photo))
        for result in results:
            case = result.case
            rows = _our_descriptors(seed, case)
            theirs = answered_signature(result)
            tally.add(photo_of(case), case.name, rows, case.input["budget"], theirs)
        return tally.retention()


def _our_descriptors(seed: str, case: Case) -> Descriptors:
    """Extracted once for all models."""
    known, key = _extracted(seed), (case.name, case.input["channels"])
    if key not in known:
        known[key] = rcfc.extract(samples_of(case.input)).descriptors
    return known[key]


@lru_cache(maxsize=1)
def _extracted(seed: str) -> dict[tuple[str, int], Descriptors]:
    return {}


def photo_of(case: Case) -> str:
    return case.name.removeprefix("view-").rpartition("-")[0]


@lru_cache(maxsize=1)
def _views(seed: str, in_colour: bool) -> list[tuple[str, Fields]]:
    """Each case's name and picture. All models share them, and the text of their samples."""
    views: list[tuple[str, Fields]] = []
    for number in range(retention.PICTURES):
        (photo, view), turn = view_of_photo(seed, "query", number), number // len(photos())
        picture: Picture = view
        if turn == _CAMERA_ROUND and max(view.shape) >= _DOUBLED_FROM:
            picture = Tiled(view, 2 * view.shape[1], 2 * view.shape[0], zoom=2)
        elif turn == _CAMERA_ROUND and in_colour:
            tint = between(seeded(seed, "tint", number), -_TINT, _TINT)
            tinted = view[..., None] + np.array([tint, 0, -tint], np.int16)
            picture = tinted.clip(0, 255).astype(np.uint8)
        views.append((f"view-{photo}-{turn}", picture_fields(picture)))
    return views


RETENTION = Retention()
