"""Maintaining the golden set in place.

    python -m rcfc_conformance.golden [PROFILE...]
    python -m rcfc_conformance.golden --search [PROFILE...] [MODEL...]

The first remakes the cases of every profile, or of those named. That takes seconds, because it
keeps the cases that hunts have found: they are data, and never change once released. It also keeps
each record of survivors for as long as its cases and its clauses are the same. The second makes the
records that are missing, which takes minutes for each.
"""

import json
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

import rcfc
from rcfc import Model
from rcfc.toolkit import MAX_D, MAX_K, SHIPPED
from rcfc_conformance.generation import golden_photos, search_profile, standing_searches
from rcfc_conformance.profiles import all_operations, all_profiles, get_profile
from rcfc_conformance.profiles.profile import Profile, Recipe
from rcfc_conformance.profiles.searching import HUNTED, basis, cases_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.survivors import MissedGoal, Search
from rcfc_conformance.vectors.reading import GOLDEN, INDEX, RUNS_SUFFIX
from rcfc_conformance.vectors.records import case_from_json
from rcfc_conformance.vectors.special_models import special_models
from rcfc_conformance.vectors.writing import render_vectors, write_files


def golden_recipe() -> Recipe:
    photos = golden_photos()
    pool = np.vstack(list(photos.values()))
    models = [*map(rcfc.load_model, SHIPPED), *special_models(pool)]
    shapes = dict.fromkeys([*((model.k, model.d) for model in models), (MAX_K, MAX_D)])
    return Recipe("golden", models, list(shapes), pool, photos, golden=True)


def render_golden(recipe: Recipe, only: Collection[str] = ()) -> dict[str, bytes]:
    """The golden set's files. With `only`, other profiles keep the cases that they have on disk."""
    remade = {}
    for profile in all_profiles():
        if not only or profile.name in only:
            hunted = (case for case in _stored(profile, recipe) if case.name.startswith(HUNTED))
            remade[profile] = [*profile.published_cases(recipe), *hunted]
    return _render(recipe, remade, _stored_searches())


def unsearched(recipe: Recipe) -> list[tuple[Profile, Model]]:
    done = {(search.profile, search.model) for search in _current(recipe, {}, _stored_searches())}
    return [pair for pair in _searchable(recipe) if (pair[0].name, pair[1].name) not in done]


def add_search(recipe: Recipe, profile: Profile, model: Model) -> Search:
    found, search = search_profile(profile, recipe, model, _stored(profile, recipe))
    remade = {profile: [*_stored(profile, recipe), *found]} if found else {}
    write_files(GOLDEN, _render(recipe, remade, [*_stored_searches(), search]))
    return search


def _render(
    recipe: Recipe, remade: dict[Profile, list[Case]], searches: Sequence[Search]
) -> dict[str, bytes]:
    others = (profile for profile in all_profiles() if profile not in remade)
    kept = {name: data for profile in others for name, data in _files(profile)}
    cases = [case for own in remade.values() for case in own]
    stored = (MissedGoal(**goal) for goal in _stored_index().get("missed", ()))
    missed = [goal for goal in stored if (goal.profile, goal.model) not in recipe.goals]
    missed += recipe.missed_goals()
    current = [*_current(recipe, remade, searches), *standing_searches()]
    return render_vectors(
        "golden",
        recipe.models,
        cases,
        recipe.pool,
        golden=True,
        kept=kept,
        searches=current,
        missed=missed,
    )


def _searchable(recipe: Recipe) -> Iterator[tuple[Profile, Model]]:
    """The special models are not searched: nobody implements one of them alone."""
    for profile in all_profiles():
        for model in recipe.models:
            if profile.searched and model.name in SHIPPED and profile.serves(model):
                yield profile, model


def _current(
    recipe: Recipe, remade: dict[Profile, list[Case]], searches: Sequence[Search]
) -> list[Search]:
    by_basis = {(search.profile, search.model, search.basis): search for search in searches}
    cases = {name: _stored(get_profile(name), recipe) for name in {s.profile for s in searches}}
    current = []
    for profile, model in _searchable(recipe):
        own = cases_of(profile, model, remade.get(profile) or cases.get(profile.name, ()))
        if search := by_basis.get((profile.name, model.name, basis(profile, own))):
            current.append(search)
    return current


def _files(profile: Profile) -> Iterator[tuple[str, bytes]]:
    for operation in profile.operations:
        for path in (GOLDEN / f"{operation.name}{suffix}" for suffix in (".json", RUNS_SUFFIX)):
            if path.exists():
                yield path.name, path.read_bytes()


def _stored(profile: Profile, recipe: Recipe) -> list[Case]:
    """Read without the index, which may be out of date."""
    models, operations = {model.name: model for model in recipe.models}, all_operations()
    stored = (one for _, data in _files(profile) for one in json.loads(data)["cases"])
    return [case_from_json(one, models, operations) for one in stored]


def _stored_searches() -> list[Search]:
    return list(map(Search.from_json, _stored_index().get("searches", ())))


def _stored_index() -> Any:
    return json.loads((GOLDEN / INDEX).read_bytes())


def main(words: list[str]) -> None:
    recipe = golden_recipe()
    if "--search" not in words:
        write_files(GOLDEN, render_golden(recipe, words))
        return
    models = set(words) & set(SHIPPED)
    profiles = set(words) - models - {"--search"}
    for profile, model in unsearched(recipe):
        if profile.name in (profiles or [profile.name]) and model.name in (models or [model.name]):
            print(model.name, add_search(recipe, profile, model), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
