"""The measure of a check against pictures: retention, on the user's own pictures (LVL-8, LVL-9).

Their references are views of those pictures. No secret is needed, since the streams were made
before, so the seed is fixed and the same files always get the same figure.
"""

from pathlib import Path

import rcfc
from rcfc.toolkit import Reader, read_grey
from rcfc_conformance.checking.encoder import EncoderCheck
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.measures.retention import Tally, other_views
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.signatures import answered_signature
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import Estimate
from rcfc_conformance.protocol.terms import Level


class RetentionCheck(EncoderCheck):
    """The results of a subclass's `judge` are of cases of `encode-picture`."""

    measure = RETENTION

    def __init__(self, reader: Reader, budget: int | None, level: Level) -> None:
        super().__init__(reader, budget, level)
        self._tally = Tally(self.model, _other_views)

    def note_for_measure(self, source: str, result: Result) -> None:
        request = result.case.input
        rows = rcfc.extract(samples_of(request)).descriptors
        self._tally.add(source, source, rows, request["budget"], answered_signature(result))

    def estimate(self) -> Estimate | None:
        return self._tally.retention()


def _other_views(source: str) -> list[Descriptors]:
    return other_views("check", Path(source).stem, read_grey(source))
