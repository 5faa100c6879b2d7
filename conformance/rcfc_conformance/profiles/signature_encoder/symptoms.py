"""What a valid but wrong stream says of the clause at fault.

A stream shows only signs and a selection, but each depends on other clauses. For one descriptor the
gradient is γ(y − μ), so its signs show y alone. With room for every Gaussian, its mask shows which
posteriors are above zero, and nothing of the keys. So single descriptors are read most closely.
"""

import numpy as np

import rcfc
from rcfc import Signature
from rcfc.toolkit import selection_keys
from rcfc_conformance.profiles.examining import Symptom, each
from rcfc_conformance.profiles.signature_encoder import stages
from rcfc_conformance.profiles.signature_encoder.levels import Reference
from rcfc_conformance.protocol.stages import Values

PROJECTING = ("ENC-2", "ENC-3")
ASSIGNING = ("ENC-4", "ENC-5")
SUMMING = (*PROJECTING, *ASSIGNING, "ENC-6")

# A Gaussian whose posteriors sum to less than this hangs on the last bits of ENC-5.
_FAINT = 0.02
_SHIFT_COUNTS = 32


def read_stream(reference: Reference, theirs: Signature) -> Symptom:
    if _counts_zero_words(reference, theirs):
        support = each(SUMMING, 0.1) | {"ENC-10": 1.0, "ENC-9": 0.2, "STR-4": 0.2}
        return Symptom("Gaussians whose words are all zero take up room", support)
    descriptors = reference.descriptors
    if len(descriptors) == 1 and (symptom := _of_one_descriptor(reference, theirs)):
        return symptom
    return _wrong_signs(reference, theirs) or _wrong_selection(reference, theirs)


def _counts_zero_words(reference: Reference, theirs: Signature) -> bool:
    """Whether the stream has the best keys of all Gaussians, and not just of the candidates."""
    gradients = reference.margins.gradients
    best = np.argsort(-selection_keys(gradients, reference.model.tables), kind="stable")
    matrix = gradients > 0
    matrix[best[reference.room :]] = False
    return np.array_equal(matrix, theirs.matrix)


def has_signs_of_y(reference: Reference, theirs: Signature) -> bool:
    """Whether each word of a single descriptor's stream is that of the right projected value."""
    y = rcfc.trace(reference.descriptors, reference.model).projected
    return np.array_equal(theirs.bits, y > reference.model.tables.mean[theirs.gaussians])


def _of_one_descriptor(reference: Reference, theirs: Signature) -> Symptom | None:
    values = stages.compute(reference.descriptors, reference.model)
    means, bits = reference.model.tables.mean[theirs.gaussians], theirs.bits > 0
    deviations = values["projected"] - means
    if (wrong := bits != (deviations > 0)).any():
        others = each(("ENC-6", "ENC-7", "STR-2", "MOD-2"), 0.3) | {"STR-1": 0.1, "ENC-1": 0.2}
        if not deviations[wrong].any():
            text = "a single descriptor has the sign 1 where y equals the mean"
            return Symptom(text, each(PROJECTING, 0.5) | {"ENC-7": 1, "ENC-6": 0.1})
        below, above = np.where(bits, means, -np.inf), np.where(bits, np.inf, means)
        if (below.max(axis=0) >= above.min(axis=0)).any():
            text = "the signs of a single descriptor fit no projected value at all"
            return Symptom(
                text, each(("ENC-6", "ENC-7", "STR-2", "MOD-2")) | {"STR-1": 0.4, "ENC-5": 0.1}
            )
        if np.abs(deviations[wrong]).max() <= 2:
            text = "the signs of a single descriptor show a projected value that is slightly off"
            return Symptom(text, others | {"ENC-3": 1, "ENC-2": 0.8, "ENC-6": 0.1, "MOD-2": 0.1})
        if np.count_nonzero(reference.descriptors) <= 1:
            text = (
                "a descriptor of one component, which needs little preprocessing, has wrong signs"
            )
            return Symptom(text, others | {"ENC-3": 1, "ENC-2": 0.3, "MOD-2": 0.5})
        text = "the signs of a single descriptor are those of another projected value"
        return Symptom(text, others | each(PROJECTING))
    if max(len(theirs), int((values["gradients"].max(axis=1) > 0).sum())) >= reference.room:
        return None
    candidates = (values["projected"] > reference.model.tables.mean).any(axis=1)
    present = np.isin(np.arange(reference.model.k), theirs.gaussians)[candidates]
    gaps = (values["costs"][0] - values["costs"].min())[candidates]
    ours = values["posteriors"][0][candidates] > 0
    start, support = (
        "a single descriptor has right signs, ",
        each(PROJECTING, 0.12) | {"MOD-2": 0.2},
    )
    if gaps[present].max(initial=-1) < gaps[~present].min(initial=2**62):
        support |= {"ENC-5": 1, "ENC-4": 0.5}
        if present.sum() > ours.sum():
            return Symptom(f"{start}and posteriors above 0 for too many Gaussians", support)
        text = f"{start}and its Gaussians are the likeliest ones, but too few"
        return Symptom(text, support | {"ENC-6": 0.4, "ENC-9": 0.3, "ENC-10": 0.2, "ENC-7": 0.2})
    extra, wholes = present & ~ours, gaps >> 16
    if extra.sum() > 2 and (wholes[extra] >= _SHIFT_COUNTS).all() and _follows(present, gaps):
        text = f"{start}and far Gaussians come back at certain gaps in cost, as if a shift wrapped"
        return Symptom(text, support | {"ENC-5": 1, "ENC-4": 0.1})
    support |= {"ENC-4": 1, "MOD-2": 0.4, "ENC-5": 0.2}
    if not extra.any():
        support |= each(("ENC-6", "ENC-10", "STR-1", "ENC-7"), 0.3)
    return Symptom(f"{start}but its Gaussians are not those with the least costs", support)


def _follows(present: Values, gaps: Values) -> bool:
    """Whether presence comes in long stretches when the Gaussians are put in order of cost."""
    changes = int(np.diff(present[np.argsort(gaps)]).sum())
    by_chance = 2 * present.sum() * (~present).sum() / len(present)
    return bool(changes <= by_chance / 2)


def _wrong_signs(reference: Reference, theirs: Signature) -> Symptom | None:
    margins, chosen = reference.margins, theirs.gaussians
    gradients = margins.gradients[chosen]
    # Where our posteriors are all zero, any word is the posteriors' doing.
    wrong = (theirs.bits != (gradients > 0)) & (margins.mass[chosen, None] > 0)
    if not wrong.any():
        return None
    if not gradients[wrong].any():
        support = each(SUMMING, 0.5) | {"ENC-7": 1.0}
        return Symptom("signs are 1 where the gradient is exactly zero", support)
    if not (wrong & margins.decided[chosen]).any():
        support = each(SUMMING) | {"ENC-7": 0.2, "MOD-2": 0.2}
        return Symptom("signs are wrong only where the gradient is nearly zero", support)
    support = each(SUMMING) | each(("ENC-1", "ENC-7", "STR-2", "MOD-2"), 0.6)
    return Symptom("signs are wrong by more than rounding explains", support | {"STR-1": 0.3})


def _wrong_selection(reference: Reference, theirs: Signature) -> Symptom:
    margins, model = reference.margins, reference.model
    support: dict[str, float]
    ours = rcfc.decode(reference.stream, model.k, model.d)
    moved = np.setxor1d(ours.gaussians, theirs.gaussians)
    keys = selection_keys(margins.gradients, model.tables)
    upstream = each(PROJECTING, 0.3) | {"ENC-6": 0.3, "MOD-2": 0.3}
    extra = np.setdiff1d(theirs.gaussians, ours.gaussians)
    if not margins.mass[extra].all():
        support = upstream | each(ASSIGNING) | each(("ENC-7", "ENC-10", "STR-1", "ENC-1"), 0.15)
        return Symptom("a Gaussian is present although none of its posteriors is above 0", support)
    if len(theirs) < len(ours) and margins.mass[moved].max() < _FAINT:
        support = upstream | each(ASSIGNING) | each(("ENC-7", "ENC-9", "ENC-10"), 0.35)
        return Symptom("only Gaussians with very small posteriors are missing", support)
    if len(theirs) < len(ours):
        if keys[moved].max() <= keys[theirs.gaussians].min(initial=keys.max()):
            support = each((*SUMMING, "ENC-1", "ENC-7"), 0.15) | {"ENC-9": 1, "ENC-10": 0.4}
            return Symptom("the best Gaussians are kept, but too few of them", support)
        support = upstream | each((*ASSIGNING, "ENC-10", "STR-1", "ENC-6"), 0.8) | {"ENC-1": 0.3}
        return Symptom("Gaussians are missing although there is room for them", support)
    if len(set(keys[moved].tolist())) == 1 and len(theirs) == len(ours):
        support = each(SUMMING, 0.1) | {"ENC-10": 1, "ENC-8": 0.4}
        return Symptom("the signs are right, and a tie between keys goes the other way", support)
    support = upstream | each(ASSIGNING, 0.4) | {"ENC-8": 1, "ENC-10": 0.4, "ENC-1": 0.1}
    return Symptom("the signs are right, but other Gaussians are selected", support)
