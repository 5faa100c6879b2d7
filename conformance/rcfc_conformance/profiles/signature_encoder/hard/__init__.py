"""The search for inputs on which a nearly right encoder writes a different stream.

Ordinary descriptors almost never land on a tie, a zero or a rounding edge. Each search has a fixed
amount of work, and what it finds is confirmed on the stream before it counts as reached.
"""

from collections.abc import Iterator

from rcfc import Model
from rcfc_conformance.profiles.draws import Descriptors, Random
from rcfc_conformance.profiles.signature_encoder.hard import selection, signs
from rcfc_conformance.profiles.signature_encoder.hard.crowd import Crowd
from rcfc_conformance.protocol.case import Case


def search(model: Model, rng: Random, pool: Descriptors) -> Iterator[tuple[str, Case | None]]:
    """Each goal that applies to the model, with its case, or None if the search missed it."""
    crowd = Crowd.draw(model, rng, pool)
    for name, clauses, why, found in (*signs.goals(crowd), *selection.goals(crowd)):
        yield name, found.as_case(name, clauses, why, model) if found else None
