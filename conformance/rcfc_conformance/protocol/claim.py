"""A claim is what an implementation says that it is and does, in its answer to `hello`.

The claim sets the scope of a run unless the user sets another, so it is read strictly: a claim that
we do not understand is an error, and never a smaller scope.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from rcfc import InputError, Model
from rcfc.toolkit import MAX_DESCRIPTORS, SIGNATURE
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.terms import LEAST_CAPACITY


@dataclass(frozen=True)
class Claim:
    profiles: tuple[str, ...]
    name: str = "unnamed"
    version: str = ""
    models: tuple[str, ...] | None = None
    """Names, or hashes of signature sections. None claims every model."""
    max_descriptors: int = MAX_DESCRIPTORS
    stages: bool = False
    limited_to: tuple[str, ...] = ()
    """The names of the limits that its profiles allow, and that it has."""

    @classmethod
    def from_hello(cls, hello: Mapping[str, object], known_profiles: Sequence[str]) -> Self:
        profiles, models = _names(hello, "profiles"), _names(hello, "models")
        if profiles is None or not set(profiles) <= set(known_profiles):
            raise InputError(
                f'"profiles" must list some of {", ".join(known_profiles)}, '
                f"not {printable(hello.get('profiles'))}"
            )
        capacity = hello.get("max_descriptors")
        capacity = MAX_DESCRIPTORS if capacity is None else capacity
        if not isinstance(capacity, int) or capacity < LEAST_CAPACITY:
            raise InputError(f'"max_descriptors" must be {LEAST_CAPACITY} or more')
        return cls(
            tuple(profile for profile in known_profiles if profile in profiles),
            printable(hello.get("name") or cls.name),
            printable(hello.get("version") or ""),
            models,
            min(capacity, MAX_DESCRIPTORS),
            hello.get("stages") is True,
            _names(hello, "limited_to") or (),
        )

    def covers(self, model: Model) -> bool:
        return self.models is None or any(names_model(label, model) for label in self.models)


def names_model(label: str, model: Model) -> bool:
    return label.lower() in (model.name.lower(), model.hashes[SIGNATURE])


def _names(hello: Mapping[str, object], field: str) -> tuple[str, ...] | None:
    names = hello.get(field)
    if names is None:
        return None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f'"{field}" must be an array of strings')
    return tuple(printable(name).lower() for name in names)
