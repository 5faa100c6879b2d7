"""Running an implementation, at once or offline, and judging a saved run again.

All three end in `conclude`. It saves the bundle before anything is judged, and judges before
anything is diagnosed, so trouble in a later step never costs the result of an earlier one.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rcfc import InputError
from rcfc.toolkit import PathLike, check_vacant, new_folder
from rcfc_conformance import diagnosis
from rcfc_conformance.drivers.adapter import OFFLINE, Adapter, Subject, Target
from rcfc_conformance.drivers.offline import read_answers, write_inputs
from rcfc_conformance.errors import Interrupted
from rcfc_conformance.profiles import DEFAULT_PROFILE
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.laboratory import Laboratory
from rcfc_conformance.protocol.progress import Progress, no_progress
from rcfc_conformance.protocol.terms import EXACT, REJECT_STATUS, TIMEOUT, Level
from rcfc_conformance.reports.files import ReportFiles
from rcfc_conformance.reports.report import Report, build_report
from rcfc_conformance.runner.bundle import is_ticket, load_bundle, save_bundle
from rcfc_conformance.runner.execution import open_run
from rcfc_conformance.runner.known_failures import read_known_failures
from rcfc_conformance.runner.planning import Names, Selection, make_plan
from rcfc_conformance.runner.record import Record
from rcfc_conformance.runner.saving import save_alone
from rcfc_conformance.runner.verdict import judge_record, unplanned
from rcfc_conformance.vectors.reading import load_vectors


def run(
    adapter: Target,
    *,
    profiles: Names = (),
    models: Names = (),
    max_descriptors: int | None = None,
    limited_to: Names = (),
    level: Level = EXACT,
    ids: Names = (),
    clauses: Names = (),
    seed: str | None = None,
    vectors: PathLike | None = None,
    known_failures: PathLike | None = None,
    per_file: bool = False,
    reject_status: int = REJECT_STATUS,
    jobs: int = 1,
    timeout: float = TIMEOUT,
    diagnose: bool = True,
    html: PathLike | None = None,
    junit: PathLike | None = None,
    bundle: PathLike | None = None,
    lab: str | None = None,
    operator: str | None = None,
    device: str | None = None,
    number: str | None = None,
    save_case: PathLike | None = None,
    progress: Progress = no_progress,
    on_report: Callable[[Report], None] | None = None,
) -> Report:
    """Put the published and fresh cases to an implementation, and report.

    `adapter` is a command, a function from a request to its reply, or None for our own codec.
    `on_report` gets the report before any page is written, so a full disk cannot cost it.
    `save_case` is a new or empty folder, for a failure that the diagnosis has shrunk.
    """
    files = ReportFiles(html, junit, bundle)
    files.clear([known_failures])
    if save_case:
        check_vacant(save_case)
    if jobs < 1:
        raise InputError(f"a run needs one job at least, not {jobs}")
    selection = Selection.of(
        profiles, models, max_descriptors, level, ids, clauses, seed, limited_to
    )
    reached = Adapter.of(adapter, per_file, timeout, reject_status)
    record, interrupt = None, None
    try:
        with open_run(reached, selection, vectors, known_failures, jobs) as execution:
            record = execution.record
            record.laboratory = Laboratory(lab, operator, device, number)
            execution.ask_all(progress)
    except KeyboardInterrupt as caught:
        if record is None:
            raise
        interrupt = caught
    assert record
    diagnose = diagnose and not interrupt
    report = conclude(record, files, diagnose, on_report, progress, reached, save_case)
    if interrupt:
        raise Interrupted(report) from interrupt
    return report


def export(
    folder: PathLike,
    ticket: PathLike,
    *,
    name: str = "unnamed",
    profiles: Names = (),
    models: Names = (),
    max_descriptors: int | None = None,
    limited_to: Names = (),
    level: Level = EXACT,
    ids: Names = (),
    clauses: Names = (),
    seed: str | None = None,
    vectors: PathLike | None = None,
    known_failures: PathLike | None = None,
) -> int:
    """Write the inputs of a run, with no answers, and the ticket to judge them by. Count them."""
    check_vacant(folder)
    if Path(ticket).exists():
        raise InputError(f"{ticket}: exists already, and answers to it could not be judged again")
    if Path(ticket).resolve().is_relative_to(Path(folder).resolve()):
        raise InputError(f"{ticket}: holds the secret seed, so it cannot go into the folder")
    selection = Selection.of(
        profiles, models, max_descriptors, level, ids, clauses, seed, limited_to
    )
    vector_set = load_vectors(vectors)
    claim = Claim(selection.profiles or (DEFAULT_PROFILE,), printable(name))
    plan = make_plan(vector_set, claim, selection)
    if gaps := unplanned(plan):
        raise InputError(f"these inputs could not give a verdict. {' '.join(gaps)}")
    known = read_known_failures(known_failures, vector_set) if known_failures else []
    record = Record(plan, Subject(OFFLINE), known, None if vectors is None else str(vectors))
    save_bundle(record, ticket)
    try:
        with new_folder(folder) as draft:
            write_inputs(draft, record.cases_by_wire_id(), plan.scope.models)
    except BaseException:
        Path(ticket).unlink()
        raise
    return len(plan.cases)


def judge(
    saved: PathLike,
    answers: PathLike | None = None,
    *,
    vectors: PathLike | None = None,
    diagnose: bool = True,
    html: PathLike | None = None,
    junit: PathLike | None = None,
    bundle: PathLike | None = None,
    lab: str | None = None,
    operator: str | None = None,
    device: str | None = None,
    number: str | None = None,
    progress: Progress = no_progress,
    on_report: Callable[[Report], None] | None = None,
) -> Report:
    """Judge a bundle again, or the `answers` that came back for a ticket from `export`."""
    files = ReportFiles(html, junit, bundle)
    files.clear([saved])
    record = load_bundle(saved, vectors)
    record.laboratory = Laboratory(lab, operator, device, number).completed_by(record.laboratory)
    if answers and record.subject.way != OFFLINE:
        raise InputError(f"{saved}: is a finished run, not a ticket, so it takes no answers")
    if answers:
        record.responses = read_answers(Path(answers), record.cases_by_wire_id())
    elif is_ticket(record):
        raise InputError(f"{saved}: is a ticket; give the folder of answers that came back too")
    return conclude(record, files, diagnose, on_report, progress)


def conclude(
    record: Record,
    files: ReportFiles,
    diagnose: bool = True,
    on_report: Callable[[Report], None] | None = None,
    progress: Progress = no_progress,
    adapter: Adapter | None = None,
    save_case: PathLike | None = None,
) -> Report:
    """`adapter` is given if the implementation can be asked again."""
    unsaved = None
    try:
        if files.bundle:
            save_bundle(record, files.bundle)
    except InputError as error:
        unsaved = error
    judgement = judge_record(record)
    found = diagnosis.Diagnosis()
    if diagnose:
        live = (adapter, record.plan) if adapter else None
        found = diagnosis.diagnose(judgement.results, live, progress)
    report = build_report(judgement, found)
    try:
        if save_case and found.shrunk and report.shrunk:
            rerun = save_alone(found.shrunk.result.case, record, save_case)
            report = replace(
                report, shrunk=replace(report.shrunk, folder=str(save_case), rerun=rerun)
            )
    except InputError as error:
        unsaved = unsaved or error
    if on_report:
        on_report(report)
    files.write_pages(report)
    if unsaved:
        raise unsaved
    return report
