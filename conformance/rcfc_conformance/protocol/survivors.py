"""What a vector set admits that it cannot see.

A mutant is the specification's program with one mistake in it. For each profile and model, a search
puts every mutant to the set's cases. One that gives all the right outputs, and that is not proved
harmless, is a survivor: an implementation with that very mistake could pass. A survivor need not be
able to change any output. We only could not prove that it cannot. A set also names the hard cases
that it was meant to have, and for which no input was found.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from rcfc_conformance.protocol.messages import Fields

ANY_MODEL = "any"
"""The model of a search whose cases need none."""


@dataclass(frozen=True, order=True)
class MissedGoal:
    profile: str
    model: str
    goal: str


@dataclass(frozen=True)
class Survivor:
    id: str
    clause: str
    sentence: str
    capacities: tuple[int, int]
    """The least and the largest claim of descriptors under which it survives."""


@dataclass(frozen=True)
class Search:
    profile: str
    model: str
    basis: str
    """A hash of the cases and the code that were searched, which tells when to search again."""
    mutants: int
    harmless: int
    """How many of them are proved unable to change an output of this model."""
    survivors: Sequence[Survivor]

    @classmethod
    def from_json(cls, stored: Fields) -> Self:
        survivors = [
            Survivor(**(one | {"capacities": tuple(one["capacities"])}))
            for one in stored["survivors"]
        ]
        return cls(**{**stored, "survivors": survivors})

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def at_capacity(self, capacity: int) -> list[Survivor]:
        return [one for one in self.survivors if one.capacities[0] <= capacity <= one.capacities[1]]

    def __str__(self) -> str:
        killed = self.mutants - self.harmless - len(self.survivors)
        return (
            f"{self.profile}: of {self.mutants:,} mutants, {killed:,} are killed, "
            f"{self.harmless:,} cannot change an output and {len(self.survivors):,} survive"
        )


@dataclass(frozen=True)
class Unseen:
    """A survivor within the scope of one run."""

    profile: str
    id: str
    clause: str
    sentence: str
    models: Sequence[str]
    """Those of the run's models for which it survives."""


def unseen(searches: Iterable[Search], capacity: int) -> list[Unseen]:
    models: dict[tuple[str, str, str, str], list[str]] = {}
    for search in searches:
        for one in search.at_capacity(capacity):
            key = search.profile, one.id, one.clause, one.sentence
            models.setdefault(key, []).append(search.model)
    return [Unseen(*key, names) for key, names in models.items()]
