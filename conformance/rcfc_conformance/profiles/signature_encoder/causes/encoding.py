"""An encoder's answer, with what the hypotheses about it all need to know."""

from dataclasses import dataclass
from functools import cached_property

from rcfc import Signature
from rcfc_conformance.profiles.signature_encoder.levels import Assessment, Reference
from rcfc_conformance.profiles.signatures import read_leniently
from rcfc_conformance.protocol.terms import TOLERANT, reaches


@dataclass(frozen=True, eq=False)
class Encoding:
    """An encoder's answer."""

    reference: Reference
    data: bytes

    @cached_property
    def assessment(self) -> Assessment:
        return self.reference.assess(self.data)

    @cached_property
    def beyond_margins(self) -> set[str]:
        """The aspects that are beyond the margins."""
        return {f.aspect for f in self.assessment.findings if not reaches(f.level, TOLERANT)}

    @cached_property
    def signature(self) -> Signature | None:
        return self.read(self.data)

    def read(self, data: bytes) -> Signature | None:
        return read_leniently(data, self.reference.model.k, self.reference.model.d)
