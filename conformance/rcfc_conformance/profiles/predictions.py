"""Naming causes where an operation has one right answer: each cause predicts the whole reply.

Where a mutant of the specification makes that prediction, the cause is only a name for the mutant.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial

from rcfc_conformance.profiles.causes import CONTRADICTED, Cause, Hypothesis, best_hypothesis
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result, gives
from rcfc_conformance.protocol.messages import Fields, Reply
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.terms import FAIL, PASS
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.mutants import Mutant, mutants_in

Predictions = Sequence[tuple[Cause, Callable[[Case], Fields]]]

TIES_REVERSED = "keep_best: sorted(candidates, key=lambda i: (-merits[i], i)) ~ ties-reversed"
_bench = cache(Bench)

_BITS_PER_REPLY = 12

# These need no inference: the reply itself shows what the decoder let through.
LENIENCES = {
    code: Cause(f"accepts-{code}", clause, f"The decoder must reject {what}.")
    for code, clause, what in (
        ("truncated-mask", "STR-1", "a stream that is shorter than its mask"),
        ("truncated-words", "STR-3", "a stream with fewer words than its mask selects"),
        ("trailing-bytes", "STR-3", "bytes after the last word, even zeros"),
        ("zero-word", "STR-4", "an all-zero word"),
    )
}


@cache
def mutant_named(mutant_id: str) -> Mutant:
    function = mutant_id.partition(":")[0]
    return next(mutant for mutant in mutants_in([function]) if mutant.id == mutant_id)


def as_mutant(mutant_id: str) -> Callable[[Case], Fields]:
    """The prediction of a cause that is one of the specification's own mutants."""
    return lambda case: _bench().answer(case, mutant_named(mutant_id))


def predicted_causes(
    results: Sequence[Result], operation: AnyOperation, predictions: Predictions
) -> dict[str, Cause]:
    """The cause of each of this operation's failures that has a known one, by case id."""
    results = [result for result in results if result.case.operation is operation]
    causes, failures = {}, []
    for result in (result for result in results if result.outcome == FAIL):
        code = result.case.expected.get("rejected")
        if code is None:
            failures.append(result)
        elif code in LENIENCES and result.reply and result.reply.fields.keys() & operation.results:
            causes[result.case.id] = LENIENCES[code]
    controls = [result for result in results if result.outcome == PASS]
    hypotheses: list[Hypothesis[Result]] = [
        (cause, partial(_explains, predict)) for cause, predict in predictions
    ]
    if best := best_hypothesis(hypotheses, failures, controls):
        causes |= {result.case.id: best[0] for result in failures if best[1](result) > 0}
    return causes


def _explains(predict: Callable[[Case], Fields], result: Result) -> int:
    case = result.case
    if case.is_invalid:
        return 0
    prediction = predict(case)
    if prediction == case.expected:
        return 0 if result.outcome == PASS else CONTRADICTED
    if not gives(result, prediction):
        return CONTRADICTED
    # Few faults change the same bits in the words that stay.
    ours, theirs = (case.operation.bit_matrix(case, Reply(f)) for f in (case.expected, prediction))
    if ours is None or theirs is None:
        return _BITS_PER_REPLY
    return max(_BITS_PER_REPLY, int((ours ^ theirs)[ours.any(axis=1) & theirs.any(axis=1)].sum()))
