"""The order in which mutants meet the cases of the `query` profile.

One case costs the specification's program a thousand times what another does, and some mutants act
on every case and show in hardly any. So the cheap cases come first, and each mutant has a budget of
work. Once that is spent, it meets only the cases that aim at its clause.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from rcfc.toolkit import unpack_header
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.specification.mutants import Mutant
from rcfc_conformance.specification.operators import Slip
from rcfc_conformance.specification.trial import Trial

# In about the work for one descriptor at a low level.
_BUDGET = 150
_AIMED_BUDGET = 1200
_OVERHEAD = 4
_READING_MODELS = ("LOC-1", "QRY-2")
_USING_TABLES = ("symbols", "largest-sums", "all-flips", "trusts-47")


def put_cases(trial: Trial, cases: Sequence[Case]) -> Iterator[Case]:
    """Put the cases to the trial, and give each when it is done."""
    spent = Counter[Mutant]()
    for case in sorted(cases, key=_work):
        hopeful = [mutant for mutant in trial.alive if spent[mutant] < _budget(mutant, case)]
        if _is_affordable(case) and hopeful:
            acting = trial.bench.triggered(case, hopeful)
            trial.aim(case, acting)
            spent.update(dict.fromkeys(acting, _work(case)))
        yield case


def _budget(mutant: Mutant, case: Case) -> int:
    if mutant.clause in _READING_MODELS:
        # Each try reads the whole model again, so it is kept for cases that use much of it.
        return _AIMED_BUDGET if case.name.startswith(_USING_TABLES) else 0
    if mutant.clause == case.clauses[0] and (case.edition > 1 or case.is_invalid):
        return _AIMED_BUDGET
    # Nothing tells on which cases a changed operator acts, so it must meet more of them.
    return 3 * _BUDGET if isinstance(mutant.change, Slip) else _BUDGET


def _work(case: Case) -> int:
    if "stream" in case.input:
        header = unpack_header(bytes.fromhex(case.input["stream"]))
        count, sent, level = 0, header.descriptor_count, header.level
    else:
        count, sent = case.descriptor_count, len(case.input.get("cells", ()))
        level = case.input.get("level", 0)
    # By then the shipped models send nearly all axes.
    return _OVERHEAD + count + sent + sent * min(level, 900) // 300


def _is_affordable(case: Case) -> bool:
    """All but an invalid query whose header alone claims the work of a long one."""
    return not case.is_invalid or _work(case) < _AIMED_BUDGET
