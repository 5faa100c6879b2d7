"""A profile's cases, edition by edition.

A released case never changes, and a saved run is held to the cases of its own edition. So each
edition has makers of its own, with random draws of their own, and comes after the others.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from rcfc_conformance.protocol.case import Case

RecipeT = TypeVar("RecipeT")


def editions(*makers: Callable[[RecipeT], Iterable[Case]]) -> Callable[[RecipeT], Iterator[Case]]:
    """One maker from those of editions 1, 2 and so on, which gives each case its edition."""

    def make(recipe: RecipeT) -> Iterator[Case]:
        for edition, maker in enumerate(makers, 1):
            yield from (replace(case, edition=edition) for case in maker(recipe))

    return make
