"""Saving one case of a run as a vector set of its own, so that it can be asked again and shared."""

from dataclasses import replace

from rcfc.toolkit import PathLike, new_folder
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.terms import LEAST_CAPACITY
from rcfc_conformance.runner.record import Record
from rcfc_conformance.vectors.writing import models_for, render_vectors, write_files


def save_alone(case: Case, record: Record, folder: PathLike) -> str:
    """Build the set in a new or empty folder, and give the command that runs it."""
    plan = record.plan
    models, pool = models_for([case], plan.scope.models), plan.vectors.pool[:LEAST_CAPACITY]
    with new_folder(folder) as draft:
        write_files(draft, render_vectors(case.name, models, [case], pool, complete=False))
    names = () if plan.scope.any_shape else tuple(model.name for model in models)
    selection = replace(plan.selection, profiles=(case.operation.profile,), models=names)
    saved = replace(record, plan=replace(plan, selection=selection), vectors_folder=str(folder))
    return saved.rerun_command(case)
