"""Which cases a claim must pass, and whether passing them can certify it.

This is the one place where a scope is settled, under one rule. Whatever the implementation claims
or the user asks for is either planned, or is named in `not_judged`, which stops a pass. Only the
user's selection makes a scope smaller, and the plan states what is left.
"""

import hashlib
import os
import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from rcfc import InputError, Model, load_model
from rcfc.toolkit import MAX_DESCRIPTORS, SHIPPED, PathLike
from rcfc_conformance.profiles import all_profiles, get_profile, profile_names
from rcfc_conformance.protocol.case import NO_SHAPE, Case
from rcfc_conformance.protocol.claim import Claim, names_model
from rcfc_conformance.protocol.measures import Measure, Trial
from rcfc_conformance.protocol.terms import (
    EDITION,
    EXACT,
    FRESH,
    INTEROPERABLE,
    LEAST_CAPACITY,
    LEVELS,
    Level,
)
from rcfc_conformance.vectors.reading import VectorSet

_SEARCH_MODELS = set(SHIPPED) - {"toy"}

Names = PathLike | Iterable[PathLike]
"""One name, or several."""


def as_tuple(names: Names) -> tuple[str, ...]:
    return tuple(map(str, [names] if isinstance(names, str | os.PathLike) else names))


@dataclass(frozen=True)
class Selection:
    """What the user asks for. Profiles, models and a capacity are required, and replace the claim.

    Patterns of ids, clauses and a seed are for finding a bug: such a run cannot certify.
    """

    profiles: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    max_descriptors: int | None = None
    level: Level = EXACT
    ids: tuple[str, ...] = ()
    clauses: tuple[str, ...] = ()
    seed: str | None = None
    limited_to: tuple[str, ...] = ()
    """Limits that the implementation has, beside any that it claims."""

    @classmethod
    def of(
        cls,
        profiles: Names = (),
        models: Names = (),
        max_descriptors: int | None = None,
        level: Level = EXACT,
        ids: Names = (),
        clauses: Names = (),
        seed: str | None = None,
        limited_to: Names = (),
    ) -> Self:
        """From a caller's arguments, in which one name may stand for a list of one."""
        lists = {"profiles": profiles, "models": models, "ids": ids, "clauses": clauses}
        lists["limited_to"] = limited_to
        tuples = {name: as_tuple(names) for name, names in lists.items()}
        text = None if seed is None else str(seed)
        return cls(max_descriptors=max_descriptors, level=level, seed=text, **tuples)

    def __post_init__(self) -> None:
        for value, known in (*((p, profile_names()) for p in self.profiles), (self.level, LEVELS)):
            if value not in known:
                raise InputError(f"{value}: expected one of {', '.join(known)}")
        if self.max_descriptors is not None and self.max_descriptors < LEAST_CAPACITY:
            raise InputError(f"a capacity is {LEAST_CAPACITY} descriptors or more")


@dataclass(frozen=True, eq=False)
class Scope:
    """What a verdict covers."""

    profiles: Sequence[str]
    models: Sequence[Model]
    any_shape: bool
    """Whether k and d go beyond those of the models."""
    max_descriptors: int
    not_judged: Sequence[str]
    """A sentence for each thing that was claimed or asked for, and is not in this scope."""
    limited_to: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Plan:
    claim: Claim
    selection: Selection
    vectors: VectorSet
    seed: str
    edition: int
    scope: Scope
    cases: Sequence[Case]
    trials: Sequence[Trial] = ()
    """The measures to take, each over some of `cases`. Only the interoperable level has any."""

    @property
    def limitations(self) -> list[str]:
        """The user's choices for which this run cannot certify, whatever its results."""
        reasons = []
        left_out = [name for name in self.claim.profiles if name not in self.selection.profiles]
        if self.selection.profiles and left_out:
            reasons.append(f"Claimed but left out: {', '.join(left_out)}.")
        if self.selection.ids or self.selection.clauses:
            reasons.append("The run was filtered.")
        if self.selection.seed is not None:
            reasons.append("The seed was given, so the fresh cases were no secret.")
        if not self.vectors.complete:
            reasons.append("The vector set is not a complete one.")
        return reasons

    def wire_id(self, case: Case) -> str:
        """The id that the implementation sees. It gives away neither the case nor the seed."""
        return hashlib.sha256(f"id/{self.seed}/{case.id}".encode()).hexdigest()[:16]


def make_plan(
    vectors: VectorSet,
    claim: Claim,
    selection: Selection,
    *,
    seed: str | None = None,
    edition: int = EDITION,
    fresh: bool = True,
) -> Plan:
    """`seed` and `edition` are those of a saved run, to plan it again."""
    if seed is None and selection.seed is None:
        for pattern in selection.ids:
            if pattern.startswith(FRESH) and "*" not in pattern:
                raise InputError(
                    f"{pattern} exists only under its seed: give the report's seed too"
                )
    seed = next(s for s in (seed, selection.seed, secrets.token_hex(16)) if s is not None)
    names = [model.name for source in selection.models for model in _selected(source, vectors)]
    selection = replace(selection, models=tuple(dict.fromkeys(names)))
    scope = settle_scope(list(vectors.models.values()), claim, selection)
    # Edition 1 judged the interoperable level stream by stream, and had no measures.
    measures = _measures(scope.profiles, selection.level) if fresh and edition > 1 else []
    cases = [
        case
        for name in scope.profiles
        for case in _narrowed(name, scope, _cases_of(name, vectors, scope, seed if fresh else None))
        if case.edition <= edition and case.descriptor_count <= scope.max_descriptors
    ]
    trials = [
        Trial.draw(measure, model, seed, scope.limited_to)
        for measure in measures
        for model in _measured_models(scope, vectors)
    ]
    cases += [case for trial in trials for case in trial.cases]
    published = {case.operation.profile for case in cases if not case.fresh}
    cases, gaps = _filter(cases, selection, trials)
    kept = set(cases)
    trials = [replace(each, cases=[c for c in each.cases if c in kept]) for each in trials]
    if vectors.complete:
        gaps += [
            f"The vector set has no case of {p}." for p in scope.profiles if p not in published
        ]
    shapes = _shapes(scope)
    any_shape = scope.any_shape and any(case.shape not in shapes for case in vectors.cases)
    scope = replace(scope, any_shape=any_shape, not_judged=[*scope.not_judged, *gaps])
    return Plan(
        claim, selection, vectors, seed, edition, scope, cases, [t for t in trials if t.cases]
    )


def list_cases(vectors: VectorSet, selection: Selection) -> Sequence[Case]:
    """The published cases that a selection keeps and, if it has a seed, the fresh ones."""
    claim = Claim(profile_names())
    return make_plan(vectors, claim, selection, fresh=selection.seed is not None).cases


def settle_scope(available: Sequence[Model], claim: Claim, selection: Selection) -> Scope:
    labels = selection.models or claim.models
    models = [m for m in available if labels is None or any(names_model(x, m) for x in labels)]
    not_judged = [
        f"Model {label} is claimed, but the vector set has no such model."
        for label in labels or ()
        if not any(names_model(label, model) for model in models)
    ]
    profiles = []
    for name in (
        name for name in profile_names() if name in (selection.profiles or claim.profiles)
    ):
        if any(map(get_profile(name).serves, models)):
            profiles.append(name)
        else:
            not_judged.append(f"No model under test has the tables that profile {name} needs.")
    capacity = min(selection.max_descriptors or claim.max_descriptors, MAX_DESCRIPTORS)
    granted = [name for each in _measures(profiles, selection.level) for name in each.limits]
    limits = _limits([*claim.limited_to, *selection.limited_to, *granted])
    return Scope(profiles, models, labels is None, capacity, not_judged, limits)


def _limits(stated: Sequence[str]) -> list[str]:
    names = [name.lower() for name in stated]
    known = [limit.name for profile in all_profiles() for limit in profile.limits] if names else []
    if unknown := set(names) - set(known):
        raise InputError(f"{min(unknown)}: expected a limit among {', '.join(known)}")
    return [name for name in known if name in names]


def matching(pattern: str, case_ids: Collection[str]) -> list[str]:
    """Those of the ids, which are in lower case, that a pattern with * stands for."""
    pattern = pattern.lower()
    return [pattern] if pattern in case_ids else [i for i in case_ids if fnmatchcase(i, pattern)]


def _cases_of(name: str, vectors: VectorSet, scope: Scope, seed: str | None) -> Iterator[Case]:
    models = {model.name for model in scope.models}
    shapes = _shapes(scope)
    for case in vectors.cases:
        if case.operation.profile == name and (
            case.model.name in models if case.model else scope.any_shape or case.shape in shapes
        ):
            yield case
    if seed is not None:
        profile = get_profile(name)
        unasked = [case for case in vectors.cases if case.operation.profile not in scope.profiles]
        yield from profile.fresh_cases(
            seed, scope.models, vectors.pool, scope.max_descriptors, unasked
        )


def _measures(names: Sequence[str], level: Level) -> list[Measure]:
    profiles = map(get_profile, names if level == INTEROPERABLE else ())
    return [profile.measure for profile in profiles if profile.measure]


def _measured_models(scope: Scope, vectors: VectorSet) -> Sequence[Model]:
    """Those that are made for searching, unless the scope has no such model.

    The golden set's other models are extreme inputs, built on the bounds of the format.
    """
    if vectors.name != "golden":
        return scope.models
    return [model for model in scope.models if model.name in _SEARCH_MODELS] or scope.models


def _shapes(scope: Scope) -> set[tuple[int, int]]:
    return {NO_SHAPE, *((model.k, model.d) for model in scope.models)}


def _narrowed(name: str, scope: Scope, cases: Iterable[Case]) -> Iterable[Case]:
    for limit in get_profile(name).limits_among(scope.limited_to):
        cases = limit.narrow(list(cases), scope.models)
    return cases


def _covers(case: Case, clause: str) -> bool:
    """`clause` may also be a page, such as ENC."""
    return any(clause.upper() in (own, own.split("-")[0]) for own in case.clauses)


def _filter(
    cases: list[Case], selection: Selection, trials: Sequence[Trial]
) -> tuple[list[Case], list[str]]:
    """The cases that the user's filters keep, and a sentence for each filter that finds none.

    The id of a measurement stands for all of its cases.
    """
    measured = {trial.id.lower(): trial.cases for trial in trials}
    ids = {case.id.lower() for case in cases} | measured.keys()
    by_pattern = {pattern: matching(pattern, ids) for pattern in selection.ids}
    gaps = [f"No case in scope matches {p}." for p, found in by_pattern.items() if not found]
    if selection.ids:
        kept = set().union(*by_pattern.values())
        kept |= {case.id.lower() for name in kept for case in measured.get(name, ())}
        cases = [case for case in cases if case.id.lower() in kept]
    for clause in selection.clauses:
        if not any(_covers(case, clause) for case in cases):
            gaps.append(f"No case in scope covers {clause}.")
    if selection.clauses:
        cases = [case for case in cases if any(_covers(case, c) for c in selection.clauses)]
    return cases, gaps


def _selected(source: str, vectors: VectorSet) -> list[Model]:
    """The models of the set that a name, a hash or a model file stands for."""
    found = [model for model in vectors.models.values() if names_model(source, model)]
    if not found and Path(source).is_file():
        sections = load_model(source).hashes.items()
        found = [model for model in vectors.models.values() if sections <= model.hashes.items()]
    if not found:
        raise InputError(
            f"{source}: the vector set has only {', '.join(vectors.models)}; "
            "generate a set for another model, and run against that"
        )
    return found
