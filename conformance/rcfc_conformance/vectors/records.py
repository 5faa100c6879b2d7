"""A case as JSON, which is how vector files and bundles both hold it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from rcfc import InputError, Model
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.operation import AnyOperation


def case_as_json(case: Case) -> dict[str, Any]:
    """The case, less its answer."""
    stored: dict[str, Any] = {"id": case.id, "op": case.operation.name}
    if case.model:
        stored["model"] = case.model.name
    stored |= {"clauses": list(case.clauses), "looks_for": case.looks_for, "input": case.input}
    if case.repeat > 1:
        stored["repeat"] = case.repeat
    if case.edition > 1:
        stored["edition"] = case.edition
    return stored


def case_from_json(
    stored: Fields, models: Mapping[str, Model], operations: Mapping[str, AnyOperation]
) -> Case:
    operation = operations[stored["op"]]
    return Case(
        stored["id"],
        operation,
        tuple(stored["clauses"]),
        stored["looks_for"],
        models[stored["model"]] if operation.sections else None,
        stored["input"],
        stored.get("repeat", 1),
        stored.get("expected"),
        stored.get("edition", 1),
    )


def check_ids(cases: Iterable[Case]) -> None:
    for case_id, count in Counter(case.id for case in cases).most_common(1):
        if count > 1:
            raise InputError(f"{count} cases have the id {case_id}")
