"""Every party encodes every file of the set, and the streams show the level of its encoder.

The files are read one by one, and only streams are kept, so memory does not grow with the size of
the pictures. The level is judged by the rules of `check`, on the same streams.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import rcfc
from rcfc import InputError, Model
from rcfc.toolkit import Manifest, read_descriptors
from rcfc_conformance.matrix.parties import Job, Party, case_for
from rcfc_conformance.matrix.results import Problem
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.measures.fidelity import Losses, fidelity
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY, losses_of
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import Estimate, shown_level
from rcfc_conformance.protocol.progress import Progress
from rcfc_conformance.protocol.terms import FAIL, INTEROPERABLE, NO_LEVEL, PASS, lowest_level


@dataclass(frozen=True, eq=False)
class ReadFile:
    path: Path
    descriptors: Descriptors


class FromDescriptors:
    """A party that is given our descriptors, and is measured by its fidelity."""

    measure = FIDELITY

    def __init__(self, party: Party, model: Model) -> None:
        self.party, self._model = party, model
        self._losses: list[Losses] = []

    def case(self, file: ReadFile, budget: int, ours: bytes) -> Case:
        count, limit = len(file.descriptors), self.party.claim.max_descriptors
        if count > limit:
            raise InputError(
                f"{file.path}: has {count:,} descriptors, and {self.party.name} takes {limit:,}"
            )
        right = {"stream": ours.hex()}
        return case_for(ENCODE, self._model, right, descriptors=file.descriptors, budget=budget)

    def note(self, file: ReadFile, result: Result) -> None:
        self._losses.append(losses_of(result))

    def estimate(self) -> Estimate | None:
        return fidelity(self._losses)


def encode_set(
    manifest: Manifest,
    jobs: Sequence[Job],
    model: Model,
    senders: Sequence[Party],
    progress: Progress,
) -> None:
    """Fill in the streams and the level of each sender. Ours is the first."""
    ours, *others = senders
    encoders = [FromDescriptors(party, model) for party in others]
    by_file = defaultdict(list)
    for job in jobs:
        by_file[job.file].append(job)
    for number, own_jobs in progress(by_file.items(), len(by_file), "file"):
        path = manifest.files[number]
        file = ReadFile(path, read_descriptors(path, model=model))
        for job in own_jobs:
            ours.streams[job] = rcfc.encode(file.descriptors, model, job.budget)
        for encoder in encoders:
            results = [_ask(encoder, file, job, ours.streams[job]) for job in own_jobs]
            # A picture counts once, and a blank one shows nothing.
            if len(file.descriptors):
                encoder.note(file, results[0])
    for encoder in encoders:
        _settle_level(encoder, model)


def _ask(encoder: FromDescriptors, file: ReadFile, job: Job, ours: bytes) -> Result:
    party = encoder.party
    result = party.ask(encoder.case(file, job.budget, ours), f"{file.path} at {job.budget} bytes")
    party.level = lowest_level(party.level, result.level)
    # A stream with too many bytes is a problem, and can still be matched.
    faults = {finding.aspect for finding in result.findings if finding.level == NO_LEVEL}
    if result.reply and result.outcome in (PASS, FAIL) and faults <= {"budget"}:
        party.streams[job] = result.reply.bytes_of("stream") or b""
    return result


def _settle_level(encoder: FromDescriptors, model: Model) -> None:
    """Single streams can only leave the interoperable level open. Its measure decides."""
    party, measure = encoder.party, encoder.measure
    if party.level != INTEROPERABLE:
        return
    party.measurement = measure.conclude(model, encoder.estimate(), tolerant=False)
    party.level = shown_level(party.level, [party.measurement])
    if party.measurement.outcome == FAIL:
        problem = Problem(measure.operation.name, "of the set", FAIL, str(party.measurement))
        party.problems.append(problem)
