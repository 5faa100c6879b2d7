"""What the matrix reports. The fields are the keys of its JSON, and figures are in percent."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from rcfc_conformance.protocol.measures import UNDECIDED, MeasuredOutcome, Measurement
from rcfc_conformance.protocol.terms import Level, Outcome

Basis = Literal["streams", "mAP", "levels"]
"""What decided a pair: that its streams are ours, its loss on this set, or its encoders' levels."""
Input = Literal["descriptors", "pictures"]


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
    input: Input | None
    """What its encoder was given. This and the next two are None if it has no encoder."""
    level: Level | None
    measurement: Measurement | None
    """The measure of the interoperable level. None too where its streams reach a higher one."""
    problems: Sequence[Problem]

    @property
    def shown_level(self) -> str:
        """A level that too few pictures leave open is not one that was missed."""
        if self.measurement and self.measurement.outcome == UNDECIDED:
            return UNDECIDED
        return self.level or "-"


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
    map_lost: float
    map_lost_bounds: tuple[float, float]
    """The least and the most that it would lose on many more queries like these."""
    verdict: MeasuredOutcome
    basis: Basis | None
    """None for a pair that is undecided."""

    @property
    def outcome_in_words(self) -> str:
        return f"{self.verdict} by levels" if self.basis == "levels" else self.verdict


@dataclass(frozen=True)
class MatrixReport:
    manifest: str
    model: str
    bytes: int
    reference_bytes: int
    queries: int
    references: int
    groups: int
    """How many groups have a query with a relevant reference. The bounds depend on this."""
    allowed_loss: float
    verdict: MeasuredOutcome
    """It fails with any problem or failed pair, and passes only if every pair does."""
    implementations: Sequence[PartyReport]
    pairs: Sequence[Pair]

    def pair(self, queries: str, receiver: str) -> Pair:
        """The pair of the implementations with these names."""
        return {(pair.queries, pair.receiver): pair for pair in self.pairs}[queries, receiver]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)
