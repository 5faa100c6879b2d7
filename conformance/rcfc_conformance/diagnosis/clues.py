"""Clues, and how they add up to a list of suspects.

Every source of evidence gives clues of one form: a sentence, and how readily a fault in each clause
would have caused what it says. The suspects are the clauses that explain all clues best, taken as
independent. So a fault that breaks several operations is traced to a step that they share, and no
single clue can rule a clause out.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rcfc_conformance.profiles.examining import Support
from rcfc_conformance.specification.text import titles

Strength = Literal["strong", "fair", "thin"]

_MOST_SUSPECTS = 5
_MOST_SENTENCES = 6
_LEAST_SHARE = 0.02
_STRONG, _FAIR = 0.9, 0.6


@dataclass(frozen=True)
class Clue:
    text: str
    support: Support
    floor: float = 0.02
    """The support of a clause that is not named. The lower it is, the more the clue says."""
    weight: float = 1.0
    """Under 1 for each of several clues that repeat one another."""
    clears: bool = False
    """Whether it speaks against the clauses that it names, and so for all others."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """For a clue that says something else of each clause, those sentences."""

    def score(self, clause: str) -> float:
        if self.clears:
            return self.weight * math.log(self.support.get(clause, 1))
        return self.weight * math.log(max(self.support.get(clause, 0), self.floor))


@dataclass(frozen=True)
class Suspect:
    clause: str
    title: str
    strength: Strength
    evidence: Sequence[str]


def shares(clues: Sequence[Clue]) -> dict[str, float]:
    """How the belief divides among the clauses, the likeliest first."""
    clauses = dict.fromkeys(c for clue in clues if not clue.clears for c in clue.support)
    scores = {clause: sum(clue.score(clause) for clue in clues) for clause in clauses}
    best = max(scores.values(), default=0)
    odds = {clause: math.exp(score - best) for clause, score in scores.items()}
    return {c: odds[c] / sum(odds.values()) for c in sorted(odds, key=lambda c: -odds[c])}


def rank_suspects(clues: Sequence[Clue]) -> list[Suspect]:
    belief = shares(clues)
    listed = [clause for clause in belief if belief[clause] >= _LEAST_SHARE][:_MOST_SUSPECTS]
    return [_suspect(clause, clues, belief) for clause in listed]


def _suspect(clause: str, clues: Sequence[Clue], belief: dict[str, float]) -> Suspect:
    def lead(clue: Clue) -> float:
        """How far the clue puts this clause above the others."""
        return clue.score(clause) - sum(map(clue.score, belief)) / len(belief)

    telling = [
        clue
        for clue in clues
        if (clue.clears and clause not in clue.support and lead(clue) > 0)
        or (not clue.clears and clue.support.get(clause, 0) > clue.floor)
    ]
    telling.sort(key=lead, reverse=True)
    evidence = list(dict.fromkeys(clue.texts.get(clause, clue.text) for clue in telling))[
        :_MOST_SENTENCES
    ]
    title = titles().get(clause, "")
    if belief[clause] >= _FAIR:
        return Suspect(clause, title, "strong" if belief[clause] >= _STRONG else "fair", evidence)
    rival = next(other for other in belief if other != clause)
    doubt = f"The evidence is thin: {rival} could be at fault as well."
    return Suspect(clause, title, "thin", [*evidence, doubt])
