"""What an implementation says that it is and does."""

from dataclasses import dataclass
from typing import Self

from rcfc.core.features import MAX_DESCRIPTORS
from rcfc.core.model import SIGNATURE, Model
from rcfc.errors import InputError
from rcfc_conformance.findings import printable
from rcfc_conformance.operations import Message
from rcfc_conformance.terms import LEAST_CAPACITY, PROFILES


@dataclass(frozen=True)
class Claim:
    profiles: tuple[str, ...]
    name: str = "unnamed"
    version: str = ""
    models: tuple[str, ...] | None = None
    """Names, or hashes of signature sections. None claims every model."""
    max_descriptors: int = MAX_DESCRIPTORS
    stages: bool = False

    @classmethod
    def from_hello(cls, hello: Message) -> Self:
        profiles, models = _names(hello, "profiles"), _names(hello, "models")
        if profiles is None or not set(profiles) <= set(PROFILES):
            raise InputError(
                f'"profiles" must list some of {", ".join(PROFILES)}, '
                f"not {printable(hello.get('profiles'))}"
            )
        capacity = hello.get("max_descriptors", MAX_DESCRIPTORS)
        if not isinstance(capacity, int) or capacity < LEAST_CAPACITY:
            raise InputError(f'"max_descriptors" must be {LEAST_CAPACITY} or more')
        return cls(
            tuple(profile for profile in PROFILES if profile in profiles),
            printable(hello.get("name", cls.name)),
            printable(hello.get("version", "")),
            models,
            min(capacity, MAX_DESCRIPTORS),
            hello.get("stages") is True,
        )


def names_model(label: str, model: Model) -> bool:
    return label.lower() in (model.name.lower(), model.hashes[SIGNATURE])


def _names(hello: Message, field: str) -> tuple[str, ...] | None:
    names = hello.get(field)
    if names is None:
        return None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f'"{field}" must be an array of strings')
    return tuple(printable(name).lower() for name in names)
