"""The two kinds of encoder: what each is given of a file, and how its level is measured.

An encoder of pictures uses its own extractor, and one of descriptors gets ours. The measures are
those of the interoperable level, taken on the user's files as `check` takes them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import rcfc
from rcfc import InputError, Model
from rcfc.toolkit import is_descriptor_file, read_descriptors, read_grey, read_samples, to_grey
from rcfc_conformance.matrix.parties import Party, case_for
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.measures.fidelity import Losses, fidelity
from rcfc_conformance.profiles.measures.retention import Tally, views_of_file
from rcfc_conformance.profiles.picture_encoder.limits import GREY
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.picture_encoder.operations import stream_case
from rcfc_conformance.profiles.picture_encoder.samples import Samples
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY, losses_of
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.profiles.signatures import answered_signature
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import Estimate, Measure

MAX_SAMPLES = 18_000_000
"""As hexadecimal, these take 36 MB of the 40 MB that the protocol allows a request."""


@dataclass(frozen=True, eq=False)
class Source:
    """One file of the set, read once for all encoders."""

    path: Path
    descriptors: Descriptors
    """Ours, for a picture."""
    samples: Samples | None = None

    @classmethod
    def read(cls, path: Path, model: Model) -> Self:
        if is_descriptor_file(path):
            return cls(path, read_descriptors(path, model=model))
        samples = read_samples(path)
        return cls(path, rcfc.extract(samples).descriptors, samples)


class Encoder(ABC):
    measure: Measure

    def __init__(self, party: Party, model: Model) -> None:
        self.party, self.model = party, model

    @abstractmethod
    def case(self, source: Source, budget: int, ours: bytes) -> Case:
        """The request for one stream. `ours` is our answer to it."""

    @abstractmethod
    def note(self, source: Source, result: Result) -> None:
        """Keep what `estimate` needs of one answer."""

    @abstractmethod
    def estimate(self) -> Estimate | None: ...


class DescriptorEncoder(Encoder):
    measure = FIDELITY

    def __init__(self, party: Party, model: Model) -> None:
        super().__init__(party, model)
        self._losses: list[Losses] = []

    def case(self, source: Source, budget: int, ours: bytes) -> Case:
        rows, limit = source.descriptors, self.party.claim.max_descriptors
        if len(rows) > limit:
            raise InputError(
                f"{source.path}: has {len(rows):,} descriptors, "
                f"and {self.party.name} takes {limit:,}"
            )
        return case_for(ENCODE, self.model, {"stream": ours.hex()}, descriptors=rows, budget=budget)

    def note(self, source: Source, result: Result) -> None:
        self._losses.append(losses_of(result))

    def estimate(self) -> Estimate | None:
        return fidelity(self._losses)


class PictureEncoder(Encoder):
    measure = RETENTION

    def __init__(self, party: Party, model: Model) -> None:
        super().__init__(party, model)
        self._answers: list[tuple[Path, int, bytes]] = []

    def case(self, source: Source, budget: int, ours: bytes) -> Case:
        samples = source.samples
        assert samples is not None
        # Neither step changes our features, so `ours` stays the right answer.
        if samples.size > MAX_SAMPLES or GREY.name in self.party.claim.limited_to:
            samples = to_grey(samples)
        if samples.size > MAX_SAMPLES:
            samples = read_grey(samples)
        case = stream_case("", samples, self.model, budget)
        return replace(case, known_answer={"stream": ours.hex()})

    def note(self, source: Source, result: Result) -> None:
        stream = bytes(answered_signature(result))
        self._answers.append((source.path, result.case.input["budget"], stream))

    def estimate(self) -> Estimate | None:
        """It draws and describes further views, so it takes no more pictures than a run does."""
        total, count = len(self._answers), min(len(self._answers), self.measure.pictures)
        tally = Tally(self.model, views_of_file)
        for number in range(count):
            path, budget, stream = self._answers[number * total // count]
            theirs = rcfc.decode(stream, self.model.k, self.model.d)
            tally.add(str(path), str(path), rcfc.extract(path).descriptors, budget, theirs)
        return tally.retention()


def encoder_for(party: Party, model: Model) -> Encoder:
    return (PictureEncoder if party.input == "pictures" else DescriptorEncoder)(party, model)
