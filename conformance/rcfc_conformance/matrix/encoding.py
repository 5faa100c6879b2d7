"""Every party encodes every file of the set, and the streams show the level of its encoder.

The files are read one by one, and only streams are kept, so memory does not grow with the size of
the pictures. `encoders` has what depends on the kind of input.
"""

from collections import defaultdict
from collections.abc import Sequence

import rcfc
from rcfc import Model
from rcfc.toolkit import Manifest
from rcfc_conformance.matrix.encoders import Encoder, Source, encoder_for
from rcfc_conformance.matrix.parties import Job, Party
from rcfc_conformance.matrix.results import Problem
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import shown_level
from rcfc_conformance.protocol.progress import Progress
from rcfc_conformance.protocol.terms import FAIL, INTEROPERABLE, NO_LEVEL, PASS, lowest_level


def encode_set(
    manifest: Manifest,
    jobs: Sequence[Job],
    model: Model,
    senders: Sequence[Party],
    progress: Progress,
) -> None:
    """Fill in the streams and the level of each sender. Ours is the first."""
    ours, *others = senders
    encoders = [encoder_for(party, model) for party in others]
    by_file = defaultdict(list)
    for job in jobs:
        by_file[job.file].append(job)
    for number, own_jobs in progress(by_file.items(), len(by_file), "file"):
        source = Source.read(manifest.files[number], model)
        for job in own_jobs:
            ours.streams[job] = rcfc.encode(source.descriptors, model, job.budget)
        for encoder in encoders:
            results = [_ask(encoder, source, job, ours.streams[job]) for job in own_jobs]
            # A picture counts once, and a blank one shows nothing.
            if len(source.descriptors):
                encoder.note(source, results[0])
    for encoder in encoders:
        _settle_level(encoder, model)


def _ask(encoder: Encoder, source: Source, job: Job, ours: bytes) -> Result:
    party = encoder.party
    case = encoder.case(source, job.budget, ours)
    result = party.ask(case, f"{source.path} at {job.budget} bytes")
    party.level = lowest_level(party.level, result.level)
    # A stream with too many bytes is a problem, and can still be matched.
    faults = {finding.aspect for finding in result.findings if finding.level == NO_LEVEL}
    if result.reply and result.outcome in (PASS, FAIL) and faults <= {"budget"}:
        party.streams[job] = result.reply.bytes_of("stream") or b""
    return result


def _settle_level(encoder: Encoder, model: Model) -> None:
    """Single streams can only leave the interoperable level open. Its measure decides."""
    party, measure = encoder.party, encoder.measure
    if party.level != INTEROPERABLE:
        return
    party.measurement = measure.conclude(model, encoder.estimate(), tolerant=False)
    party.level = shown_level(party.level, [party.measurement])
    if party.measurement.outcome == FAIL:
        problem = Problem(measure.operation.name, "of the set", FAIL, str(party.measurement))
        party.problems.append(problem)
