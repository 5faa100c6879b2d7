"""Who issues a report: the lab's own fields, which we carry and never judge."""

from dataclasses import dataclass, fields
from typing import Self

from rcfc_conformance.protocol.findings import printable


@dataclass(frozen=True)
class Laboratory:
    lab: str | None = None
    operator: str | None = None
    device: str | None = None
    """The device under test."""
    number: str | None = None
    """The lab's number for the report."""

    def completed_by(self, saved: Self) -> Self:
        """These fields, and those of a saved run where these are not given."""
        return type(self)(*(getattr(self, f.name) or getattr(saved, f.name) for f in fields(self)))

    def given(self) -> dict[str, str]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: printable(value, 1000) for name, value in values.items() if value}
