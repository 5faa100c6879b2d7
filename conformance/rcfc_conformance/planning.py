"""Which cases a claim must pass, and whether passing them can certify it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from rcfc.core.features import MAX_DESCRIPTORS
from rcfc.core.model import SIGNATURE, Model
from rcfc.errors import InputError
from rcfc.models import load_model
from rcfc_conformance.case import FRESH, Case
from rcfc_conformance.cases.fresh import fresh_cases, fullest_case
from rcfc_conformance.claim import Claim, names_model
from rcfc_conformance.operations import supports
from rcfc_conformance.record import Record
from rcfc_conformance.terms import ENCODER, EXACT, PROFILES
from rcfc_conformance.vectors import VectorSet


@dataclass(frozen=True)
class Choices:
    """The caller's options. Models and descriptors narrow the scope; filters cannot certify."""

    profiles: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    max_descriptors: int | None = None
    level: str = EXACT
    ids: tuple[str, ...] = ()
    clauses: tuple[str, ...] = ()
    seed: str | None = None


def plan(vectors: VectorSet, claim: Claim, choices: Choices, fresh: bool = True) -> Record:
    seed = secrets.token_hex(16) if choices.seed is None else choices.seed
    models, notes = _models(vectors, claim, choices)
    any_shape = not choices.models and claim.models is None
    capacity = min(claim.max_descriptors, choices.max_descriptors or MAX_DESCRIPTORS)
    shapes = {(model.k, model.d) for model in models}

    profiles, cases = [], []
    for profile in PROFILES:
        able = [model for model in models if supports(model, profile)]
        if profile in choices.profiles or (profile in claim.profiles and not choices.profiles):
            if able or choices.profiles:
                profiles.append(profile)
            else:
                notes.append(f"No model under test has the tables for {profile}; it was left out.")
        if profile not in profiles:
            continue
        cases += [
            case
            for case in vectors.cases
            if case.operation.profile == profile
            and (case.model in able if case.model else any_shape or case.shape in shapes)
        ]
        for model in able if fresh else ():
            cases += fresh_cases(seed, profile, model, vectors.pool)
        if fresh and able and profile == ENCODER:
            # For one model only: at the general limit the request has 17 MB.
            cases.append(fullest_case(seed, able[0], vectors.pool, capacity))
    cases = filter_cases([c for c in cases if c.descriptor_count <= capacity], choices)

    limitations = []
    if choices.profiles and (left_out := [p for p in claim.profiles if p not in profiles]):
        limitations.append(f"Claimed but left out: {', '.join(left_out)}.")
    if choices.ids or choices.clauses:
        limitations.append("The run was filtered.")
    if choices.seed is not None:
        limitations.append("The seed was given, so the fresh cases were no secret.")
    if not vectors.complete:
        limitations.append("The vector set is not a complete one.")
    return Record(
        claim,
        choices.level,
        seed,
        profiles,
        models,
        any_shape,
        capacity,
        cases,
        {"name": vectors.name, "sha256": vectors.digest},
        limitations,
        notes,
        datetime.now(UTC).isoformat(timespec="seconds"),
    )


def filter_cases(cases: Sequence[Case], choices: Choices) -> list[Case]:
    """Keep the cases that match one of the id patterns, if any, and one of the clauses, if any."""
    clauses = {clause.upper() for clause in choices.clauses}
    if choices.seed is None and any(p.startswith(FRESH) and "*" not in p for p in choices.ids):
        raise InputError("a fresh case exists only under its seed: give --seed from the report")
    return [
        case
        for case in cases
        if (not choices.ids or any(matches(case.id, pattern) for pattern in choices.ids))
        and (not clauses or any(clauses & {c, c.split("-")[0]} for c in case.clauses))
    ]


def matches(case_id: str, pattern: str) -> bool:
    return fnmatchcase(case_id.lower(), pattern.lower())


def _models(vectors: VectorSet, claim: Claim, choices: Choices) -> tuple[list[Model], list[str]]:
    available = list(vectors.models.values())
    labels = [_label(source, vectors) for source in choices.models] or claim.models
    if labels is None:
        return available, []
    notes = [
        f"Model {label} is claimed but not in the vector set; `generate` makes a set for it."
        for label in labels
        if not any(names_model(label, model) for model in available)
    ]
    return [m for m in available if any(names_model(label, m) for label in labels)], notes


def _label(source: str, vectors: VectorSet) -> str:
    label = load_model(source).hashes[SIGNATURE] if Path(source).is_file() else source
    if not any(names_model(label, model) for model in vectors.models.values()):
        raise InputError(
            f"{source}: the vector set has only {', '.join(vectors.models)}; make one for another "
            "model with `rcfc-conform generate`, and give it with --vectors"
        )
    return label
