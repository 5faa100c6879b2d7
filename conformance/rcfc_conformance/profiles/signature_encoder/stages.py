"""The encoder's intermediate values: as vector files store them, and as adapters report them.

A stream shows only signs and a selection. The stages show where a wrong one began.
"""

import hashlib
from collections.abc import Iterator

import numpy as np

import rcfc
from rcfc.toolkit import DEFAULT_MODEL, DESCRIPTOR_LENGTH, selection_keys
from rcfc_conformance.profiles.signature_encoder.levels import Reference
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.findings import Finding
from rcfc_conformance.protocol.messages import Fields, Reply
from rcfc_conformance.protocol.terms import EXACT, Level

CLAUSES = {
    "preprocessed": "ENC-2",
    "projected": "ENC-3",
    "posteriors": "ENC-5",
    "gradients": "ENC-6",
    "keys": "ENC-8",
}

# Below the exact level, a stage diverges when it is off by this share of its largest value.
_TOLERANCE = 0.01


def first_diverging(reference: Reference, reply: Reply, level: Level) -> Iterator[Finding]:
    """The first of the reported intermediate values that is wrong."""
    stages = reply.fields.get("stages")
    if not isinstance(stages, dict) or not len(reference.descriptors):
        return
    trace = rcfc.trace(reference.descriptors, reference.model, reference.budget)
    reported = [name for name in CLAUSES if name in stages]
    for name in reported:
        ours = getattr(trace, name)
        try:
            theirs = np.array(stages[name], np.int64 if level == EXACT else np.float64)
        except (OverflowError, TypeError, ValueError):
            theirs = np.empty(0)
        if theirs.shape != ours.shape:
            yield Finding("stage", CLAUSES[name], f"{name} is not {ours.shape} 64-bit numbers")
            return
        slack = 0 if level == EXACT else _TOLERANCE * np.abs(ours).max()
        wrong = np.argwhere(~(np.abs(theirs - ours) <= slack))
        if len(wrong):
            place = tuple(wrong[0].tolist())
            text = (
                f"{name} diverges first, in {len(wrong):,} of {ours.size:,} values: "
                f"{name}{''.join(f'[{i}]' for i in place)} is {theirs[place]}, not {ours[place]}"
            )
            gaussian = {"posteriors": place[-1], "gradients": place[0], "keys": place[0]}.get(name)
            yield Finding("stage", CLAUSES[name], text, gaussian=gaussian)
            return
    if reported:
        clause = CLAUSES[reported[-1]]
        yield Finding("stage", clause, f"all agree up to {reported[-1]}, so the fault comes later")


def stored(case: Case) -> Fields:
    """Each stage: the hash of its values as big-endian s64, and perhaps them."""
    assert case.model
    trace = rcfc.trace(descriptors_of(case.input), case.model)
    values = {name: getattr(trace, name) for name in CLAUSES}
    # The first three stages repeat with the descriptors, and the last two come from their sum.
    values["gradients"] = trace.gradients * case.repeat
    values["keys"] = selection_keys(values["gradients"], case.model.tables)
    stages: dict[str, dict[str, object]] = {}
    for name, array in values.items():
        digest, data = hashlib.sha256(), array.astype(">i8").tobytes()
        for _ in range(1 if name in ("gradients", "keys") else case.repeat):
            digest.update(data)
        stages[name] = {"sha256": digest.hexdigest()}
        if _shows_values(case) and case.repeat == 1:
            stages[name]["values"] = array.tolist()
    return stages


def _shows_values(case: Case) -> bool:
    """Whether the file holds each stage's values. Elsewhere their hashes must do."""
    k, d = case.shape
    size = case.descriptor_count * (DESCRIPTOR_LENGTH + d + k) + k * d + k
    if case.name.startswith(("fuzz-", "shrunk-")):
        return True
    if case.name == "one-descriptor":
        return size < 5000
    if case.id.startswith("encode/toy/"):
        return size < 2500
    return size < 400 or case.id == f"encode/{DEFAULT_MODEL}/photo-astronaut"
