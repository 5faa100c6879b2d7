"""What a profile gives the rest of the suite, and what it is given to make its cases from.

Cases depend on nothing but these arguments. That is what lets anyone regenerate a vector set, run
one fresh case again from its seed, and tell which cases a saved run ought to hold.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rcfc import Model
from rcfc_conformance.profiles.causes import Cause
from rcfc_conformance.profiles.draws import Descriptors, Random, seeded
from rcfc_conformance.profiles.examining import Examiner
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import Measure
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.survivors import MissedGoal, Search
from rcfc_conformance.protocol.terms import FRESH

if TYPE_CHECKING:
    from rcfc_conformance.profiles.random_requests import RequestDrawer
    from rcfc_conformance.specification.bench import Bench
    from rcfc_conformance.specification.mutants import Mutant
    from rcfc_conformance.specification.trial import Trial

FRESH_COUNT = 12
UNSEEN = "Answers that are stored, or right only on the published vectors."
"""What an ordinary fresh case looks for."""
Hunt = Callable[["Mutant"], Iterable[Case]]
"""Gives cases that are likely to kill a mutant."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """What the published cases of one vector set are made from."""

    seed: str
    models: Sequence[Model]
    shapes: Sequence[tuple[int, int]]
    """Each k and d for which the operations that need no model get cases."""
    pool: Descriptors
    photos: Mapping[str, Descriptors]
    """The descriptors of some real photos, by a name that is fit for an id."""
    golden: bool = False
    """The golden set has many models, so it spreads its larger cases over them."""
    goals: dict[tuple[str, str], dict[str, bool]] = field(default_factory=dict)
    """Filled in by the profiles: by profile and model, whether each hard case was found."""

    pictures: Mapping[str, NDArray[np.uint8]] = field(default_factory=dict)
    """The samples of the user's own photos, by a name that is fit for an id."""

    def missed_goals(self) -> list[MissedGoal]:
        return [
            MissedGoal(profile, model, goal)
            for (profile, model), goals in self.goals.items()
            for goal, found in goals.items()
            if not found
        ]

    def rng(self, *labels: object) -> Random:
        return seeded(self.seed, *labels)


@dataclass(frozen=True, eq=False)
class FreshRecipe:
    """What the fresh cases of one profile and one model are drawn from."""

    seed: str
    rng: Random
    model: Model
    pool: Descriptors
    capacity: int
    """The most descriptors that a request of this run may hold."""
    first_model: bool
    """Cases that are too large to repeat for every model are made for the first alone."""
    unasked: Sequence[Case] = ()
    """The model's published cases of the profiles that are not in this run, to borrow from."""


@dataclass(frozen=True, eq=False)
class Limit:
    """A way in which an implementation may do less than its profile, as its verdict then states."""

    name: str
    text: str
    """For the scope of a report."""
    implied_by: Callable[[Set[str]], bool]
    """Whether a command with these placeholders, run once for each case, has this limit."""
    narrow: Callable[[Sequence[Case], Sequence[Model]], Iterable[Case]]
    """From the profile's cases for some models, those that are asked under this limit."""
    omits: tuple[AnyOperation, ...] = ()
    """The operations that are then never asked."""


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    operations: tuple[AnyOperation, ...]
    published: Callable[[Recipe], Iterable[Case]]
    """Makes the cases of a vector set. It is given only models that the profile serves."""
    fresh: Callable[[FreshRecipe], Iterable[Case]]
    random: Mapping[AnyOperation, Callable[[RequestDrawer], Fields]]
    """For each operation that is asked, the fields of a request to fuzz it with."""
    causes: Callable[[Sequence[Result]], Mapping[str, Cause]] = lambda results: {}
    """From all of the profile's results, the known cause of each failure, by case id."""
    write_hardware: Callable[[Path, Model, Sequence[Case]], None] = lambda *_: None
    """Writes the profile's published cases for one model as files for hardware."""
    measure: Measure | None = None
    """What judges the interoperable level, for a profile that has one."""
    limits: tuple[Limit, ...] = ()
    examiners: Sequence[Examiner] = ()
    """For the operations whose failures can be read better than by the defaults."""

    searched: tuple[str, ...] = ()
    """The prefixes of the clauses whose mutants are put to its cases. With none, none are."""
    patience: int | None = None
    """How many cases a mutant may escape before the search gives it up. None is all of them."""
    putting: Callable[[Trial, Sequence[Case]], Iterable[Case]] | None = None
    """In place of `patience`: puts the cases to a trial in its own way, yielding each."""
    hunter: Callable[[Model, Random, Descriptors, Bench], Hunt] | None = None
    """Makes the hunt for the mutants that the ordinary cases of one model leave alive."""
    standing_search: Callable[[], Search] | None = None
    """The record of a search that is made once, as its cases need no model and are in every set."""

    def limits_among(self, names: Collection[str]) -> list[Limit]:
        return [limit for limit in self.limits if limit.name in names]

    def examiner(self, operation: AnyOperation) -> Examiner:
        own = (examiner for examiner in self.examiners if examiner.operation is operation)
        return next(own, None) or Examiner(operation)

    def serves(self, model: Model) -> bool:
        """Whether the model has every section that the profile needs."""
        return all(tag in model.sections for op in self.operations for tag in op.sections)

    def published_cases(self, recipe: Recipe) -> Iterable[Case]:
        return self.published(replace(recipe, models=list(filter(self.serves, recipe.models))))

    def fresh_cases(
        self,
        seed: str,
        models: Sequence[Model],
        pool: Descriptors,
        capacity: int,
        unasked: Sequence[Case] = (),
    ) -> Iterator[Case]:
        for number, model in enumerate(filter(self.serves, models)):
            rng = seeded(seed, self.name, model.name)
            own = [case for case in unasked if case.model and case.model.name == model.name]
            for case in self.fresh(FreshRecipe(seed, rng, model, pool, capacity, number == 0, own)):
                # Two models may share k and d, so the id takes the model's name.
                yield replace(case, id=f"{FRESH}{case.operation.name}/{model.name}/{case.name}")
