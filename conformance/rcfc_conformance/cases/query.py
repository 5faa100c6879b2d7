"""Golden and fresh cases of the `query` profile."""

from collections.abc import Iterator

from rcfc.core.model import Model
from rcfc_conformance.case import Case
from rcfc_conformance.cases.draws import Descriptors, Random


def golden(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    yield from ()


def fresh(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    yield from ()
