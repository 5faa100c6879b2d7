"""The register of profiles. Everything that is particular to a profile lies in its own module.

To add one, write a module that defines `PROFILE`, a `profile.Profile`, and register it below. The
runner, the generator, the fuzzer, the reports and our own adapter then know it. A module is
imported when its profile is first needed, so that commands which need only the names start quickly.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rcfc_conformance.profiles.profile import Profile
    from rcfc_conformance.protocol.operation import AnyOperation

DEFAULT_PROFILE = "signature-encoder"
"""What is tested where nobody can be asked for a claim."""

MODULES = {
    "signature-encoder": "rcfc_conformance.profiles.signature_encoder",
    "signature-decoder": "rcfc_conformance.profiles.signature_decoder",
    "matcher": "rcfc_conformance.profiles.matcher",
    "residual": "rcfc_conformance.profiles.residual",
    "query": "rcfc_conformance.profiles.query",
    "weighted-matcher": "rcfc_conformance.profiles.weighted_matcher",
    "picture-encoder": "rcfc_conformance.profiles.picture_encoder",
}


def profile_names() -> tuple[str, ...]:
    return tuple(MODULES)


def get_profile(name: str) -> Profile:
    return _load(MODULES[name])


def all_profiles() -> list[Profile]:
    return [get_profile(name) for name in MODULES]


def all_operations() -> dict[str, AnyOperation]:
    """Every operation, by its name."""
    return {op.name: op for profile in all_profiles() for op in profile.operations}


@cache
def _load(module: str) -> Profile:
    profile: Profile = import_module(module).PROFILE
    return profile
