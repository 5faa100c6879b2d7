"""The encoder's intermediate values: as vector files store them, and as adapters report them.

A stream shows only signs and a selection. The stages show where a wrong one began.
"""

import hashlib

import rcfc
from rcfc import Model
from rcfc.toolkit import DEFAULT_MODEL, DESCRIPTOR_LENGTH, exact_costs, selection_keys
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.stages import Values

CLAUSES = {
    "preprocessed": "ENC-2",
    "projected": "ENC-3",
    "costs": "ENC-4",
    "posteriors": "ENC-5",
    "gradients": "ENC-6",
    "keys": "ENC-8",
}
GAUSSIANS = {"costs": 1, "posteriors": 1, "gradients": 0, "keys": 0}
# The codec never holds the costs as such, and released vector files do not either.
_TRACED = [name for name in CLAUSES if name != "costs"]


def compute(descriptors: Descriptors, model: Model) -> dict[str, Values]:
    trace, tables = rcfc.trace(descriptors, model), model.tables
    values = {name: getattr(trace, name) for name in _TRACED}
    values["costs"] = exact_costs(trace.projected, tables)
    return {name: values[name] for name in CLAUSES}


def stored(case: Case) -> Fields:
    """Each stage: the hash of its values as big-endian s64, and perhaps them."""
    assert case.model
    trace = rcfc.trace(descriptors_of(case.input), case.model)
    values = {name: getattr(trace, name) for name in _TRACED}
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
