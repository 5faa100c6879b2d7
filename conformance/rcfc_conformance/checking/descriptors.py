"""Checking an encoder of descriptors, whose measure is fidelity.

A file in VLFeat's layout can be read in two ways. We put its bins in our order, while a vendor with
a model of their own encodes the bytes as they are stored. Both are right for an encoder, which must
take any bytes, so a stream is judged by the reading that it follows.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rcfc import InputError
from rcfc.toolkit import (
    DESCRIPTOR_SUFFIXES,
    PHOTO_SUFFIXES,
    TEXT_SUFFIXES,
    Reader,
    convert_features,
    counted,
    is_rootsift,
    read_any_descriptors,
)
from rcfc_conformance.checking.encoder import EncoderCheck
from rcfc_conformance.checking.supplied import Supplied
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.measures.fidelity import Losses, fidelity
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY, losses_of
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import make_case
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.measures import Estimate
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.protocol.terms import INTEROPERABLE, TOLERANT, Level, reaches


class DescriptorCheck(EncoderCheck):
    suffixes = DESCRIPTOR_SUFFIXES
    measure = FIDELITY

    def __init__(self, reader: Reader, budget: int | None, level: Level) -> None:
        super().__init__(reader, budget, level)
        self._losses: dict[str, list[Losses]] = defaultdict(list)
        self._rooted: list[str] = []
        self._as_stored: list[str] = []

    def judge(self, path: str, source: str, supplied: Supplied) -> Result:
        if Path(source).suffix.lower() in PHOTO_SUFFIXES:
            raise InputError(
                f"{source}: is a photo; give the descriptors that the encoder was given"
            )

        def against(rows: Descriptors, level: Level = self.level) -> Result:
            fields = {"descriptors": rows, "budget": supplied.budget}
            case = make_case(path, ENCODE, [ENCODE.clause], "", self.model, 1, **fields)
            return judge(case, Reply({"stream": supplied.stream.hex()}), level)

        read = convert_features(source, rootsift=False)
        rows = read.features.descriptors
        if self.model.tables.preprocessing == "root" and is_rootsift(rows):
            self._rooted.append(source)
        result = against(rows)
        if read.bin_order == "vlfeat" and not reaches(result.level, TOLERANT):
            stored = convert_features(source, rootsift=False, bin_order="opencv").features
            lost = [sum(losses_of(against(x, INTEROPERABLE))) for x in (stored.descriptors, rows)]
            if lost[0] < lost[1]:
                self._as_stored.append(source)
                return against(stored.descriptors)
        return result

    def note_for_measure(self, source: str, result: Result) -> None:
        self._losses[source].append(losses_of(result))

    def estimate(self) -> Estimate | None:
        return fidelity([Losses(*np.mean(each, axis=0)) for each in self._losses.values()])

    def notes(self) -> Iterator[str]:
        if rooted := self._rooted:
            yield (
                f"RootSIFT is in {counted(len(rooted), 'descriptor file')}, such as {rooted[0]}, "
                "and this model takes the root again. They were judged as they are; "
                "convert them first."
            )
        if stored := self._as_stored:
            yield (
                f"The encoder took {counted(len(stored), 'file')} of VLFeat's, such as "
                f"{stored[0]}, with the bins as they are stored, and was judged so. That suits "
                "a model trained on such files. The shipped models need them converted first."
            )

    def needs_stream(self, source: str) -> bool:
        """Text that holds no descriptors, such as a README, does not."""
        if Path(source).suffix.lower() not in TEXT_SUFFIXES:
            return True
        try:
            read_any_descriptors(source)
        except InputError:
            return False
        return True
