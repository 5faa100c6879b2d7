"""What the matrix reports. The fields are the keys of its JSON, and figures are in percent."""

from collections.abc import Sequence
from dataclasses import dataclass

from rcfc_conformance.protocol.terms import Level, Outcome


@dataclass(frozen=True)
class Problem:
    op: str
    about: str
    outcome: Outcome
    message: str


@dataclass(frozen=True)
class PartyReport:
    name: str
    implementation: str
    profiles: Sequence[str]
    level: Level | None
    problems: Sequence[Problem]


@dataclass(frozen=True)
class Pair:
    """One sender's queries at one receiver. None means that there is nothing to compare."""

    queries: str
    receiver: str
    references: str
    matcher: str
    identical: float | None
    signs: float | None
    selection: float | None
    decoding: float | None
    rankings: float | None
    map: float
    map_lost: float = 0.0


@dataclass(frozen=True)
class MatrixReport:
    manifest: str
    model: str
    bytes: int
    reference_bytes: int
    queries: int
    references: int
    implementations: Sequence[PartyReport]
    pairs: Sequence[Pair]
