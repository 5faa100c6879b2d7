"""The interoperable level as edition 1 defined it, stream by stream (LVL-5).

It passed encoders that search badly and failed some that search well, so no new run uses it. It
stays for what was stored under it: the bundles and tickets of 1.0.0, and the `judge` vectors.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import rcfc
from rcfc_conformance.profiles.signature_encoder.levels import Reference
from rcfc_conformance.protocol.findings import Finding
from rcfc_conformance.protocol.terms import INTEROPERABLE, NO_LEVEL


def regrade(reference: Reference, data: bytes, findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings of a stream, each with the best level that allowed it then."""
    shape = reference.model.k, reference.model.d
    for finding in findings:
        if finding.level != INTEROPERABLE:
            yield finding
        elif finding.aspect == "signs":
            yield replace(finding, level=NO_LEVEL)
        elif reference.holds_enough(rcfc.decode(data, *shape)):
            yield finding
        else:
            yield replace(finding, level=NO_LEVEL, text=f"{finding.text}; too few to check (LVL-5)")
