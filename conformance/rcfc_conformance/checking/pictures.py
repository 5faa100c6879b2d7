"""Checking an encoder of pictures against the picture files that it was given.

The specification starts at samples (PIC-1), and only some files hold those. From any other, such as
a JPEG, a right encoder may have been handed other samples than our decoder gives. Its stream passes
if it agrees with ours, and fails if it is invalid or too long. If it merely differs, nobody can
tell whose fault that is, so it is not checked. The interoperable level allows such differences.
"""

from collections.abc import Sequence

import rcfc
from rcfc import InputError, StreamError
from rcfc.toolkit import PHOTO_SUFFIXES, Reader, holds_samples, read_grey, read_samples
from rcfc_conformance.checking.encoder import EncoderCheck
from rcfc_conformance.checking.supplied import Supplied
from rcfc_conformance.profiles.measures.retention import Tally, views_of_file
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.picture_encoder.operations import stream_case
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.signatures import answered_signature
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.measures import Estimate
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.protocol.terms import PASS, Level

# Results are kept for the diagnosis. A larger picture is held as its reduced one, whose stream is
# the same.
_MOST_SAMPLES_KEPT = 1 << 19
_GREY_CLAUSE = "PIC-2"


class PictureCheck(EncoderCheck):
    suffixes = PHOTO_SUFFIXES
    measure = RETENTION
    takes_descriptors = False
    pages = ("PIC", "ENC", "STR")

    def __init__(self, reader: Reader, budget: int | None, level: Level) -> None:
        super().__init__(reader, budget, level)
        self._tally = Tally(self.model, views_of_file)
        self._in_colour: set[str] = set()

    def judge(self, path: str, source: str, supplied: Supplied) -> Result:
        samples = read_samples(source)
        if samples.ndim == 3:
            self._in_colour.add(source)
        picture = samples if samples.size <= _MOST_SAMPLES_KEPT else read_grey(samples)
        case = stream_case(path, picture, self.model, supplied.budget)
        result = judge(case, Reply({"stream": supplied.stream.hex()}), self.level)
        if result.outcome != PASS and self._is_sound(supplied) and not holds_samples(source):
            raise InputError(
                f"{path}: differs from our stream, but another decoder may take other samples from "
                f"{source}; convert it to an 8-bit PNG, and give that to the encoder and to us"
            )
        return result

    def exercised(self, source: str, result: Result) -> Sequence[str]:
        clauses = super().exercised(source, result)
        return [each for each in clauses if each != _GREY_CLAUSE or source in self._in_colour]

    def note_for_measure(self, source: str, result: Result) -> None:
        case, theirs = result.case, answered_signature(result)
        rows = rcfc.extract(samples_of(case.input)).descriptors
        self._tally.add(source, source, rows, case.input["budget"], theirs)

    def estimate(self) -> Estimate | None:
        return self._tally.retention()

    def _is_sound(self, supplied: Supplied) -> bool:
        """Whether the stream could be the right one for some picture."""
        try:
            rcfc.decode(supplied.stream, self.model.k, self.model.d)
        except StreamError:
            return False
        return len(supplied.stream) <= supplied.budget
