"""Which cases are asked for their intermediate values although they pass.

Stages are far larger than results, so only a sample is compared. It is fixed by the plan, so a case
that is run again alone is in it. Each operation has an allowance of values, which its models share.
For each model the sample starts with a large fresh case, which nobody can have prepared for, and
goes on with the smallest cases and others in turn: small cases are cheap, and most extremes are
among them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from zlib import crc32

from rcfc_conformance.protocol.case import Case

_VALUES_FOR_AN_OPERATION = 600_000
_MOST_CASES_FOR_AN_OPERATION = 60
_LEAST_CASES_FOR_A_MODEL = 2


def can_report_stages(case: Case) -> bool:
    operation = case.operation
    return bool(operation.stages) and operation.stage_size(case) > 0 and not case.is_invalid


def stage_sample(cases: Sequence[Case]) -> set[str]:
    """The ids of the sample."""
    groups: dict[object, dict[object, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for case in filter(can_report_stages, cases):
        groups[case.operation][case.model].append(case)
    return {
        case.id
        for by_model in groups.values()
        for group in by_model.values()
        for case in _choose(group, 1 / len(by_model))
    }


def _choose(cases: Sequence[Case], share: float) -> Iterator[Case]:
    room = share * _VALUES_FOR_AN_OPERATION
    most = max(share * _MOST_CASES_FOR_AN_OPERATION, _LEAST_CASES_FOR_A_MODEL)
    sizes = {case: case.operation.stage_size(case) for case in cases}
    rising = sorted(cases, key=sizes.__getitem__)
    large = [case for case in rising if case.fresh and sizes[case] <= room / 2][-1:]
    shuffled = sorted(cases, key=lambda case: crc32(case.id.encode()))
    in_turn = [case for pair in zip(rising, shuffled, strict=True) for case in pair]
    chosen = 0
    for case in dict.fromkeys(large + in_turn):
        if chosen < most and (sizes[case] <= room or chosen < _LEAST_CASES_FOR_A_MODEL):
            chosen, room = chosen + 1, room - sizes[case]
            yield case
