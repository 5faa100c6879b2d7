"""The suite's errors. `Error` is the base of all that it and the codec raise for a cause.

A failing implementation is never an error: that is a report whose verdict says so.
"""

from typing import TYPE_CHECKING

from rcfc import Error, InputError

if TYPE_CHECKING:
    from rcfc_conformance.reports.report import Report

__all__ = ["Error", "InputError", "Interrupted"]


class Interrupted(KeyboardInterrupt):
    """A run was ended by Ctrl-C or a signal. `report` has the cases that were finished.

    It is no `Error`, so that a handler for those does not swallow the interrupt.
    """

    def __init__(self, report: "Report") -> None:
        super().__init__()
        self.report = report
