"""Making a vector set for a user's model.

It comes from the same profiles as the golden set, and depends on nothing but its arguments. Once
the cases are made, the specification's mutants are put to them, and the set records what survives.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc import InputError, Model
from rcfc.toolkit import (
    DEFAULT_MODEL,
    DESCRIPTOR_LENGTH,
    PathLike,
    check_vacant,
    find_files,
    is_descriptor_file,
    new_folder,
    read_descriptors,
    read_grey,
    read_samples,
)
from rcfc_conformance.profiles import all_profiles
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.profile import Profile, Recipe
from rcfc_conformance.profiles.searching import Searcher, cases_of
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.survivors import Search
from rcfc_conformance.protocol.terms import LEAST_CAPACITY
from rcfc_conformance.runner.planning import Names, as_tuple
from rcfc_conformance.vectors.reading import GOLDEN, POOL
from rcfc_conformance.vectors.writing import render_vectors, safely_named, write_files

# The photos in the golden descriptors.bin, in order. Each has 300 descriptors.
PHOTOS = ("astronaut", "camera", "chelsea", "coffee", "rocket", "brick", "gravel", "hubble")

_POOL_ROWS = 8192
_MAX_DESCRIPTORS = 1_000_000
_MAX_PICTURES = 32
_MAX_SAMPLES = 1_000_000

Progress = Callable[[str, int], object]
"""Is told now and then which profile is being searched, and how many mutants are still alive."""


@dataclass(frozen=True)
class GeneratedSet:
    folder: Path
    model: str
    """The model's name in the set."""
    sections: Mapping[str, str]
    seed: str
    cases: int
    reached: Sequence[str]
    """The hard cases that the search found."""
    missed: Sequence[str]
    searches: Sequence[Search]
    """For each profile, what its cases leave alive."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"folder": str(self.folder)}


def generate(
    output: PathLike,
    model: Model | PathLike = DEFAULT_MODEL,
    *,
    descriptors: Names = (),
    seed: str = "1",
    search: bool = True,
    progress: Progress | None = None,
) -> GeneratedSet:
    """Write a complete set for one model into a new or empty folder, whole or not at all.

    `descriptors` are descriptor files, photos or folders of them. By default our photos serve.
    Without `search` no mutants are run, which is much quicker and gives a weaker set.
    """
    check_vacant(output)
    model = safely_named(model if isinstance(model, Model) else rcfc.load_model(model))
    files = find_files(as_tuple(descriptors)).files
    recipe = recipe_for(model, _read_photos(files, model), str(seed))
    recipe = replace(recipe, pictures=dict(islice(_read_pictures(files), _MAX_PICTURES)))
    cases = make_cases(recipe)
    searches = []
    for profile in all_profiles():
        if search and profile.searched and profile.serves(model):
            found, record = search_profile(profile, recipe, model, cases, progress)
            cases += found
            searches.append(record)
    searches += standing_searches()
    name = f"{model.name}, seed {seed}"
    rendered = render_vectors(
        name, [model], cases, recipe.pool, searches=searches, missed=recipe.missed_goals()
    )
    with new_folder(output) as folder:
        write_files(folder, rendered)
        for profile in all_profiles():
            if own := [case for case in cases if case.operation.profile == profile.name]:
                profile.write_hardware(folder / "hardware", model, own)
    goals = {goal: found for each in recipe.goals.values() for goal, found in each.items()}
    reached = [goal for goal, found in goals.items() if found]
    missed = [goal for goal, found in goals.items() if not found]
    sections = dict(model.hashes)
    return GeneratedSet(
        Path(output), model.name, sections, recipe.seed, len(cases), reached, missed, searches
    )


def search_profile(
    profile: Profile,
    recipe: Recipe,
    model: Model,
    cases: Iterable[Case],
    progress: Progress | None = None,
) -> tuple[list[Case], Search]:
    """The cases that the profile's hunts add for one model, and what survives even those."""
    own = cases_of(profile, model, cases)
    searcher = Searcher(profile, model, own)
    rng = recipe.rng("hunt", profile.name, model.name)
    hunt = profile.hunter(model, rng, recipe.pool, searcher.trial.bench) if profile.hunter else None
    record = searcher.run(hunt, lambda alive: progress and progress(profile.name, alive))
    return [case for case in searcher.cases.values() if case not in own], record


def standing_searches() -> list[Search]:
    return [profile.standing_search() for profile in all_profiles() if profile.standing_search]


def make_cases(recipe: Recipe) -> list[Case]:
    return [case for profile in all_profiles() for case in profile.published_cases(recipe)]


def recipe_for(model: Model, photos: Mapping[str, Descriptors], seed: str) -> Recipe:
    """With no photos, or too few descriptors, ours serve."""
    photos = photos or golden_photos()
    pool = np.vstack(list(photos.values()))
    if len(pool) < LEAST_CAPACITY:
        pool = np.vstack([pool, *golden_photos().values()])
    step = -(-len(pool) // _POOL_ROWS)
    return Recipe(seed, [model], [(model.k, model.d)], pool[::step], photos)


def golden_photos() -> dict[str, Descriptors]:
    rows = np.frombuffer((GOLDEN / POOL).read_bytes(), np.uint8)
    return dict(zip(PHOTOS, rows.reshape(len(PHOTOS), -1, DESCRIPTOR_LENGTH), strict=True))


def _read_photos(files: Iterable[Path], model: Model) -> dict[str, Descriptors]:
    """Numbered in the order given: a file's name need not be fit for an id."""
    photos, total = {}, 0
    for number, path in enumerate(files, 1):
        photos[str(number)] = rows = read_descriptors(path, model=model)
        total += len(rows)
        if total > _MAX_DESCRIPTORS:
            raise InputError(f"{path}: a set holds at most {_MAX_DESCRIPTORS:,} descriptors in all")
    return photos


def _read_pictures(files: Iterable[Path]) -> Iterator[tuple[str, NDArray[np.uint8]]]:
    """The samples of those files that are photos. A large one is stored as its reduced picture."""
    for number, path in enumerate(files, 1):
        if not is_descriptor_file(path):
            samples = read_samples(path)
            yield str(number), samples if samples.size <= _MAX_SAMPLES else read_grey(samples)
