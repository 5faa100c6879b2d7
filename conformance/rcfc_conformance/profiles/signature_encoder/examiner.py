"""Reading an encoder's failures, and asking it what they leave open.

The probes are single descriptors, because `symptoms` can read those most closely. Some are chosen
so that the least error in a projected value changes a sign.
"""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

import rcfc
from rcfc import Model, StreamError
from rcfc.toolkit import DESCRIPTOR_LENGTH, capacity, stream_size
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.profiles.examining import (
    Earlier,
    Examiner,
    Support,
    Symptom,
    Trait,
    each,
    fewer_descriptors,
)
from rcfc_conformance.profiles.signature_encoder.following import tables_of
from rcfc_conformance.profiles.signature_encoder.operations import reference_of
from rcfc_conformance.profiles.signature_encoder.stages import CLAUSES
from rcfc_conformance.profiles.signature_encoder.symptoms import (
    PROJECTING,
    has_signs_of_y,
    read_stream,
)
from rcfc_conformance.profiles.signature_examiner import OVER_BUDGET, invalid_stream
from rcfc_conformance.profiles.signatures import descriptors_of, read_leniently, spec_rows
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.terms import PASS
from rcfc_conformance.specification.program import Program

_OWN_PROBES, _EDGE_PROBES, _POOL_SEARCHED = 12, 120, 2000
_COMPONENTS = [0, 1, 31, 63, 64, 96, 120, 124, 126, 127]


class EncodeExaminer(Examiner):
    steps = ("ENC-1", "ENC-7", "ENC-9", "STR-1", "STR-2")
    model_clauses = ("MOD-2", "MOD-1")
    stateful = ("ENC-6", "ENC-1", "ENC-7", "STR-1", "MOD-1")
    restaged = tuple(CLAUSES)

    def symptom(self, result: Result) -> Symptom:
        data = result.reply.bytes_of("stream") if result.reply else None
        if data is None:
            return super().symptom(result)
        reference = reference_of(result.case)
        try:
            theirs = rcfc.decode(data, *result.case.shape)
        except StreamError as error:
            return invalid_stream(error, "ENC-10")
        if len(data) > reference.budget:
            return OVER_BUDGET
        return read_stream(reference, theirs)

    def stage_support(self, name: str, reported: Iterable[str]) -> Support:
        reading = {"ENC-1": 0.3} if name in ("preprocessed", "gradients") else {}
        return {**super().stage_support(name, reported), **reading}

    def restage(self, spec: Program, case: Case, name: str, earlier: Earlier) -> object:
        tables = tables_of(spec, case.model)
        if name == "preprocessed":
            return [spec.preprocess(row, tables) for row in spec_rows(case.request)]
        if name == "projected":
            return [spec.project(r, tables) for r in earlier("preprocessed")]
        if name == "costs":
            return [
                [spec.cost(y, i, tables) for i in range(tables.k)] for y in earlier("projected")
            ]
        if name == "posteriors":
            return [spec.posteriors([], _costing(tables, costs)) for costs in earlier("costs")]
        if name == "keys":
            return spec.selection_keys(earlier("gradients"), tables)
        # The specification's sum starts from the descriptors, so it can take no other values.
        rows, given = spec_rows(case.request), (earlier("projected"), earlier("posteriors"))
        own = [spec.project(spec.preprocess(row, tables), tables) for row in rows]
        if given == (own, [spec.posteriors(y, tables) for y in own]):
            return spec.sum_gradients(rows, tables)
        y, gamma = map(np.array, given)
        return (gamma.T @ y - gamma.sum(axis=0)[:, None] * tables.mean).tolist()

    def traits(self, case: Case) -> Iterator[Trait]:
        assert case.model
        (k, d), rows, budget = case.shape, descriptors_of(case.input), case.input["budget"]
        kept = int(case.expected["stream"][: k // 4], 16).bit_count()
        spare = min(capacity(budget, k, d), k + 1) - kept
        sums, rooted = rows.sum(axis=1, dtype=int), case.model.tables.preprocessing == "root"
        yield from (Trait("k", k), Trait("d", d))
        yield Trait("the number of descriptors", case.descriptor_count, ("ENC-6", "ENC-1"))
        yield Trait("the budget", budget, ("ENC-9",))
        yield Trait("the budget less the mask, in bits,", 8 * budget - k, ("ENC-9",))
        yield Trait("the room left over in the budget", spare, ("ENC-8", "ENC-9", "ENC-10"))
        yield Trait("the model's `preprocessing`", int(rooted), ("ENC-2",))
        yield Trait("the largest byte", int(rows.max(initial=0)), ("ENC-1", "ENC-2"))
        yield Trait("the least sum of a descriptor", int(sums.min(initial=2**15)), ("ENC-2",))

    def simpler(self, case: Case) -> Iterator[Fields]:
        if capacity(case.input["budget"], *case.shape) < case.shape[0]:
            yield _unlimited(case.request)
        yield from fewer_descriptors(case.request)

    def probes(self, case: Case, pool: Descriptors) -> Iterator[Fields]:
        assert case.model
        own = descriptors_of(case.input)[:_OWN_PROBES]
        # Preprocessing makes nearly the same of one component whatever it is, so these test ENC-3.
        units = np.eye(DESCRIPTOR_LENGTH, dtype=np.uint8)[_COMPONENTS] * np.uint8(64)
        on_edges = _on_an_edge(pool[:_POOL_SEARCHED], case.model)[:_EDGE_PROBES]
        for t, row in enumerate([*own, *units, *on_edges]):
            alone = {**case.request, "descriptors": row.tobytes().hex()}
            yield _unlimited(alone)
            if t < len(own):
                yield alone | {"budget": stream_size(*case.shape, 2 + t % 3)}

    def cleared_by(self, probes: Sequence[Result]) -> Symptom | None:
        singles = [result for result in probes if result.case.descriptor_count == 1]
        wrong = [result for result in singles if result.findings or result.outcome != PASS]
        if len(singles) < _EDGE_PROBES // 3 or not all(map(_has_right_signs, wrong)):
            return None
        text = (
            f"The signs of {len(singles)} single descriptors are right, although most were chosen "
            "so that an error of 1 in a projected value would show"
        )
        support = each((*PROJECTING, "ENC-7", "STR-2"), 0.2) | {"MOD-2": 0.5}
        if wrong:
            return Symptom(f"{text}.", support)
        support |= {"ENC-4": 0.6, "ENC-5": 0.8, "STR-1": 0.3}
        return Symptom(f"{text}, and so are their Gaussians.", support)


def _has_right_signs(result: Result) -> bool:
    data = result.reply.bytes_of("stream") if result.reply else None
    theirs = read_leniently(data or b"", *result.case.shape)
    return theirs is not None and has_signs_of_y(reference_of(result.case), theirs)


def _costing(tables: Any, costs: list[int]) -> Any:
    """Tables under which a point with no axes has just these costs."""
    tables = copy.copy(tables)
    tables.penalty = costs
    return tables


def _unlimited(request: Fields) -> Fields:
    return {**request, "budget": stream_size(request["k"], request["d"], request["k"])}


def _on_an_edge(pool: Descriptors, model: Model) -> Descriptors:
    """The descriptors with a sign that would change if a projected value were off by 1."""
    trace = rcfc.trace(pool, model)
    rows, gaussians = np.nonzero(trace.posteriors)
    deviations = trace.projected[rows] - model.tables.mean[gaussians]
    return pool[np.unique(rows[np.isin(deviations, (0, 1)).any(axis=1)])]
