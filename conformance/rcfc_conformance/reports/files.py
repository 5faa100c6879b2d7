"""The files that a run or a check can leave: a page, JUnit XML and a bundle.

They are cleared before the run starts, so that a run which fails in any way cannot leave an earlier
pass in their place.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rcfc import InputError
from rcfc.toolkit import Kind, PathLike, protect_inputs, remove_stale, write_file

if TYPE_CHECKING:
    from rcfc_conformance.reports.check_report import CheckReport
    from rcfc_conformance.reports.report import Report

HTML = Kind.starting("an HTML report of ours", rb"<!doctype html>.{0,400}<title>RCFC conformance")
JUNIT = Kind.starting("a JUnit report of ours", rb"<\?xml[^>]*>\s*<testsuites name=.rcfc-conform.")


@dataclass(frozen=True)
class ReportFiles:
    html: PathLike | None = None
    junit: PathLike | None = None
    bundle: PathLike | None = None

    def clear(self, inputs: Iterable[PathLike | None] = ()) -> None:
        """Remove what an earlier run left. Anything else in its place is an error, and is kept."""
        outputs = [(path, kind) for path, kind in ((self.html, HTML), (self.junit, JUNIT)) if path]
        if self.bundle:
            from rcfc_conformance.runner.bundle import BUNDLE

            outputs.append((self.bundle, BUNDLE))
        places = [os.path.realpath(path) for path, _ in outputs]
        sources, refusals = [source for source in inputs if source], []
        for path, kind in outputs:
            try:
                protect_inputs(path, sources)
                remove_stale(path, kind)
                if places.count(os.path.realpath(path)) > 1:
                    raise InputError(f"{path}: two outputs name the same file; each needs its own")
            except InputError as error:
                # One wrong name must not leave an earlier pass under the others.
                refusals.append(error)
        if refusals:
            raise refusals[0]

    def write_pages(self, report: "Report | CheckReport") -> None:
        if self.junit:
            from rcfc_conformance.reports.junit import render_junit

            write_file(self.junit, render_junit(report), JUNIT)
        if self.html:
            from rcfc_conformance.reports.html import render_html

            write_file(self.html, render_html(report), HTML)
