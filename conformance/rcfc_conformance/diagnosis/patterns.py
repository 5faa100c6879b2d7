"""Clues from which cases fail and which pass, whatever the answers are.

Failures may share a trait of their requests, or the clause that their cases were built for. And an
operation that passes speaks for the clauses that it has in common with one that fails.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rcfc.toolkit import counted
from rcfc_conformance.diagnosis.clues import Clue
from rcfc_conformance.diagnosis.evidence import Evidence, spread
from rcfc_conformance.profiles.examining import each
from rcfc_conformance.protocol.case import Case

# Many conditions are tried, so one counts only if chance would meet it less often than e⁻⁶.
_SURPRISE = 6
_LANES = (2, 4, 8, 16, 32, 64)
_PASSES_MEASURED = 400
# A case that lists more clauses than this was built for none of them.
_AIMED = 4


def trait_clues(evidence: Evidence) -> Iterator[Clue]:
    """The narrowest condition on one trait that every failure of a valid request meets."""
    failures, passes = (
        [result.case for result in spread(results, _PASSES_MEASURED) if not result.case.is_invalid]
        for results in (evidence.failures, evidence.passes)
    )
    if not failures or not passes:
        return
    traits = [list(evidence.examiner.traits(case)) for case in failures + passes]
    count, found = len(failures), []
    for column in zip(*traits, strict=True):
        values = np.array([trait.value for trait in column])
        for words, meets in _conditions(values, count):
            if meets[:count].all():
                others = int(meets[count:].sum())
                found.append((others, f"{column[0].name} {words}", column[0].clauses))
    if len(models := {case.model for case in failures}) == 1 and (model := models.pop()):
        others = sum(case.model is model for case in passes)
        found.append((others, f"the model is {model.name}", ()))
    others, condition, clauses = min(found, key=lambda entry: entry[0])
    surprise = math.log(math.comb(count + len(passes), count)) - math.log(
        math.comb(count + others, count)
    )
    # A single failure is the extreme of some trait often enough, so it must stand alone there.
    if surprise >= _SURPRISE or (not others and len(passes) > 20):
        text = (
            f"`{evidence.name}` fails only where {condition}: in {count} of those "
            f"{counted(count + others, 'case')}, and in none of the other {len(passes) - others}."
        )
        support = each(evidence.examiner.clauses, 0.3 if clauses else 1) | each(clauses)
        yield Clue(text, support, floor=0.3, weight=1 if others <= count else 0.5)


def _conditions(values: NDArray[np.int64], count: int) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Conditions that the first `count` values may all meet, the plainest first."""
    least, most = int(values[:count].min()), int(values[:count].max())
    below, above = values[values < least], values[values > most]
    if len(below):
        yield f"is {least:,} or more (it passes at {below.max():,})", values >= least
    if len(above):
        yield f"is {most:,} or less (it passes at {above.min():,})", values <= most
    yield f"is {least:,}", values == least
    if len(set(values[:count].tolist())) > 1:
        for lanes in _LANES:
            if (values[values % lanes == 0] > 0).any():
                yield f"is no multiple of {lanes}", values % lanes != 0


def aim_clues(evidence: Evidence) -> Iterator[Clue]:
    """The clauses whose own cases fail more often than the rest."""
    failures, passes = (
        [result.case for result in results if not result.case.is_invalid]
        for results in (evidence.failures, evidence.passes)
    )
    failing, passing = (
        Counter(c for case in cases for c in _aims(case)) for cases in (failures, passes)
    )
    if not failing or not passes:
        return
    rate = len(failures) / (len(failures) + len(passes))
    excess = {}
    for clause, count in failing.items():
        own_rate = count / (count + passing[clause])
        if own_rate > rate:
            excess[clause] = count / len(failures) * math.log(own_rate / rate)
    if excess and (most := max(excess.values())) > 0.3:
        best = max(excess, key=excess.__getitem__)
        example = next(case for case in failures if best in _aims(case))
        text = (
            f"Cases built for {best} make up {failing[best]} of the "
            f"{counted(len(failures), 'failure')} of `{evidence.name}` on valid requests. "
            f"One of them, {example.id}, looks for this: {example.looks_for}"
        )
        support = {clause: math.exp(value - most) for clause, value in excess.items()}
        yield Clue(text, support, floor=math.exp(-most), weight=0.6)


def _aims(case: Case) -> Sequence[str]:
    return case.clauses if len(case.clauses) <= _AIMED else ()


def operation_clues(everything: Sequence[Evidence]) -> Iterator[Clue]:
    """What the operations that pass say for their clauses.

    They say much if ordinary cases of another operation fail, since the fault would then have shown
    in them too. They say less if only cases fail that were built for a rare event.
    """
    failing = [evidence for evidence in everything if evidence.failures]
    passing = [e for e in everything if not e.failures and len(e.passes) >= 5]
    suspected = {clause for evidence in failing for clause in evidence.examiner.clauses}
    passing = [e for e in passing if suspected & set(e.examiner.clauses)]
    if not passing:
        return
    rate = max(map(_ordinary_failure_rate, failing))
    support: dict[str, float] = {}
    for evidence in passing:
        escapes = max(0.5 * (1 - rate) ** len(evidence.passes), 0.08)
        for clause in evidence.examiner.clauses:
            own = max(escapes, 0.6) if clause in evidence.examiner.two_sided else escapes
            support[clause] = min(support.get(clause, 1), own)
    text = (
        f"{_names(failing)} {'fails' if len(failing) == 1 else 'fail'}, while {_names(passing)} "
        f"{'passes' if len(passing) == 1 else 'pass'} without using this clause."
    )
    yield Clue(text, support, clears=True)


def sharing_clues(failing: Sequence[Evidence]) -> Iterator[Clue]:
    """One fault that breaks several operations lies in a clause that they all use."""
    shared = [
        c for c in failing[0].examiner.clauses if all(c in e.examiner.clauses for e in failing)
    ]
    if len(failing) > 1 and shared:
        yield Clue(
            f"{_names(failing)} fail, and each of them uses this clause.", each(shared), 0.05
        )


def _ordinary_failure_rate(evidence: Evidence) -> float:
    failures, passes = (
        sum(result.case.fresh and not result.case.is_invalid for result in results)
        for results in (evidence.failures, evidence.passes)
    )
    return failures / max(failures + passes, 1)


def _names(some: Sequence[Evidence]) -> str:
    *first, last = (f"`{evidence.name}`" for evidence in some)
    return f"{', '.join(first)} and {last}" if first else last
