"""Judging stream files that users bring, with or without the inputs that they were made from.

Alone, a stream can only be well-formed, since it names neither its model nor its budget. With its
descriptors or its picture, its encoder is judged as in a run. Every file that was supplied is
either judged or reported as not checked, and then the check does not pass.
"""

import os
from collections.abc import Iterable
from dataclasses import replace

from rcfc import InputError, Model, load_model
from rcfc.toolkit import SUFFIXES, PathLike, Reader, list_files
from rcfc_conformance.checking.syntax import check_syntax
from rcfc_conformance.protocol.laboratory import Laboratory
from rcfc_conformance.protocol.progress import Progress, no_progress
from rcfc_conformance.protocol.terms import EXACT, INTEROPERABLE, LEVELS, Level
from rcfc_conformance.reports.check_report import NOT_CHECKED, CheckReport, StreamReport
from rcfc_conformance.reports.files import ReportFiles


def check(
    streams: PathLike | Iterable[PathLike],
    *,
    descriptors: PathLike | None = None,
    pictures: PathLike | None = None,
    budget: int | None = None,
    level: Level = EXACT,
    partial: bool = False,
    model: Model | PathLike | None = None,
    kind: str | None = None,
    k: int | None = None,
    d: int | None = None,
    diagnose: bool = True,
    html: PathLike | None = None,
    junit: PathLike | None = None,
    lab: str | None = None,
    operator: str | None = None,
    device: str | None = None,
    number: str | None = None,
    progress: Progress = no_progress,
) -> CheckReport:
    """Check stream files, or folders of them. `partial` allows inputs that have no stream.

    With no `budget`, the interoperable level judges each stream at its own size.
    """
    files = ReportFiles(html, junit)
    files.clear()
    if level not in LEVELS:
        raise InputError(f"{level}: expected one of {', '.join(LEVELS)}")
    if descriptors is not None and pictures is not None:
        raise InputError("an encoder was given either descriptors or pictures; state only one")
    given = pictures if descriptors is None else descriptors
    stated = load_model(model) if isinstance(model, str | os.PathLike) else model
    reader = Reader(kind, stated, k, d)
    sources = [streams] if isinstance(streams, str | os.PathLike) else list(streams)
    if not sources:
        raise InputError("there is no stream to check")

    def issue(report: CheckReport) -> CheckReport:
        report = replace(report, lab=Laboratory(lab, operator, device, number))
        files.write_pages(report)
        return report

    listing = list_files(sources, SUFFIXES.values())
    unreadable = [
        StreamReport(path, NOT_CHECKED, messages=[f"{path}: {cause}"])
        for path, cause in listing.unreadable.items()
    ]
    if given is None:
        reports = [check_syntax(path, reader, budget) for path in listing.files]
        return issue(CheckReport(reports + unreadable, listing.other_kinds))
    is_bare = any(reader.assume(path).kind != "cdvs" for path in listing.files)
    if budget is None and level != INTEROPERABLE and is_bare:
        raise InputError(
            f"at the {level} level an encoder is judged against the budget that it was given"
        ).suggesting(bytes="N")
    from rcfc_conformance.checking.descriptors import DescriptorCheck
    from rcfc_conformance.checking.pictures import PictureCheck

    encoder = (DescriptorCheck if pictures is None else PictureCheck)(reader, budget, level)
    reports, notes, measured = encoder.run(list(listing.files), given, partial)
    found = encoder.diagnose(diagnose, progress)
    reports, notes = reports + unreadable, [*found.notes, *notes]
    passed_over = listing.other_kinds
    return issue(CheckReport(reports, passed_over, level, budget, notes, measured, found.suspects))
