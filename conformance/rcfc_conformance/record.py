"""Everything that a verdict depends on: what was asked, of what, and what came back."""

import hashlib
from dataclasses import dataclass, field

from rcfc.core.model import Model
from rcfc_conformance.case import Case
from rcfc_conformance.claim import Claim
from rcfc_conformance.drivers import Response
from rcfc_conformance.operations import Message


@dataclass
class Record:
    claim: Claim
    level: str
    seed: str
    profiles: list[str]
    """The profiles under test."""
    models: list[Model]
    any_shape: bool
    """Whether k and d go beyond those of the models."""
    max_descriptors: int
    cases: list[Case]
    vectors: Message
    """The vector set's name and hash."""
    limitations: list[str]
    """Why this run cannot certify, whatever its results."""
    notes: list[str]
    started: str
    known_failures: list[str] = field(default_factory=list)
    subject: Message = field(default_factory=dict)
    """How the implementation was reached: `way`, `command` and the hashes of its `files`."""
    rerun: tuple[list[str], list[str]] = ([], [])
    """The words before and after `--id ID` in the command that runs one case again."""
    responses: dict[str, Response] = field(default_factory=dict)
    """By case id. A case that has none was not run."""

    def wire_id(self, case: Case) -> str:
        """The id that the implementation sees. It gives away neither the case nor the seed."""
        return hashlib.sha256(f"id/{self.seed}/{case.id}".encode()).hexdigest()[:16]
