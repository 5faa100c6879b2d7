"""The named causes of an encoder's failures: in its layout, its selection or its arithmetic."""

from collections.abc import Sequence

from rcfc_conformance.profiles.causes import WITHIN_MARGINS, Cause, best_hypothesis
from rcfc_conformance.profiles.signature_encoder.causes import (
    arithmetic,
    layout,
    precision,
    selection,
)
from rcfc_conformance.profiles.signature_encoder.causes.encoding import Encoding
from rcfc_conformance.profiles.signature_encoder.operations import reference_of
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.terms import FAIL, PASS

HYPOTHESES = [*layout.HYPOTHESES, *selection.HYPOTHESES, *arithmetic.HYPOTHESES]
_LARGEST_INPUT = 2000


def name_causes(results: Sequence[Result]) -> dict[str, Cause]:
    encodings = {
        Encoding(reference_of(result.case), data): result
        for result in results
        if result.outcome in (PASS, FAIL)
        and result.reply
        and (data := result.reply.bytes_of("stream")) is not None
    }
    causes = _diagnose(list(encodings))
    return {encodings[e].case.id: causes[e] for e in causes if encodings[e].outcome == FAIL}


def _diagnose(encodings: Sequence[Encoding]) -> dict[Encoding, Cause]:
    """The cause of each stream of one encoder that differs from ours and has a known one."""
    differing = [e for e in encodings if e.data != e.reference.stream]
    faulty = [e for e in differing if e.beyond_margins]
    failures = faulty or differing
    failed = set(failures)
    # Models that are built on the bounds upset any float32 encoder, and so every hypothesis. If
    # none fits all models, the first that fails is heard alone.
    models = {e.reference.model for e in encodings}
    alone = [{e.reference.model} for e in faulty[:1] if len(models) > 1]
    for heard in (models, *alone):
        answers = [e for e in encodings if e.reference.model in heard]
        small = [e for e in answers if len(e.reference.descriptors) <= _LARGEST_INPUT]
        weighed = [e for e in small if e in failed] or [e for e in answers if e in failed][:3]
        controls = [e for e in small if e not in failed]
        if best := best_hypothesis(HYPOTHESES, weighed, controls):
            return {encoding: best[0] for encoding in differing if best[1](encoding) > 0}
    if named := precision.name_economy(differing):
        # MPEG's software has a rule of selection too, which shows in the other streams.
        rest = [encoding for encoding in encodings if encoding not in named]
        return (_diagnose(rest) if failed - named.keys() else {}) | named
    return {} if faulty else dict.fromkeys(differing, WITHIN_MARGINS)
