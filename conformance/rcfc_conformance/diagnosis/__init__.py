"""Naming the cause of failures from the answers alone. Without good evidence there is no name.

One answer can fit a departure by chance, so a cause is named for an operation as a whole: it must
explain the failures, agree with the answers that passed, and do better than every other.
"""

from collections.abc import Sequence
from typing import TypeVar

from rcfc_conformance.diagnosis import arithmetic, exact_operations, layout, selection
from rcfc_conformance.diagnosis.evidence import Cause, Encoding, best_hypothesis
from rcfc_conformance.judging import Result, bytes_of, reference_of, says
from rcfc_conformance.terms import FAIL, PASS

__all__ = ["CAUSES", "Cause", "diagnose", "diagnose_encodings"]

Item = TypeVar("Item")

WITHIN_MARGINS = Cause(
    "within-margins",
    "LVL-2",
    "Every difference in these streams is within the margins, as rounding, ties and floating "
    "point leave them. A floating-point encoder is judged with --level tolerant.",
)
REPLAYS = Cause(
    "replays-published-answers", "LVL-1", "Every published case passes and the fresh ones do not."
)

_ENCODER = [*layout.HYPOTHESES, *selection.HYPOTHESES, *arithmetic.HYPOTHESES]
_EXACT = [each for of_op in exact_operations.HYPOTHESES.values() for each in of_op]
CAUSES = {
    *(cause for cause, _ in _ENCODER),
    *(cause for cause, _ in _EXACT),
    *exact_operations.LENIENCES.values(),
    WITHIN_MARGINS,
    REPLAYS,
}
# Hypotheses are weighed on this many answers of each kind, which bounds the time.
_SAMPLE = 80
_LARGEST_INPUT = 2000


def diagnose(results: Sequence[Result]) -> dict[str, Cause]:
    """The cause of each failure that has a known one, by case id."""
    if _replays(results):
        return {result.case.id: REPLAYS for result in results if result.outcome != PASS}
    causes: dict[str, Cause] = {}
    failing = {result.case.op for result in results if result.outcome == FAIL}
    # Wrong scores give wrong orders, which then have no cause of their own.
    for op in sorted(failing - {"rank"} if "score" in failing else failing):
        answered = [r for r in results if r.case.op == op and r.outcome in (PASS, FAIL)]
        causes |= _diagnose_encoder(answered) if op == "encode" else _diagnose_exact(op, answered)
    return causes


def diagnose_encodings(encodings: Sequence[Encoding]) -> dict[Encoding, Cause]:
    """The cause of each stream of one encoder that differs from ours and has a known one."""
    differing = [e for e in encodings if e.data != e.reference.stream]
    faulty = [e for e in differing if e.faults]
    failures = faulty or differing
    failed = set(failures)
    # Models that are built on the bounds upset any float32 encoder, and so every hypothesis. If
    # none fits all models, the first that fails is heard alone.
    models = {e.reference.model for e in encodings}
    alone = [{e.reference.model} for e in faulty[:1] if len(models) > 1]
    for heard in (models, *alone):
        answers = [e for e in encodings if e.reference.model in heard]
        small = [e for e in answers if len(e.reference.descriptors) <= _LARGEST_INPUT]
        weighed = [e for e in small if e in failed] or [e for e in answers if e in failed][:3]
        controls = [e for e in small if e not in failed]
        if best := best_hypothesis(_ENCODER, _sample(weighed), _sample(controls)):
            return {encoding: best[0] for encoding in differing if best[1](encoding) > 0}
    return {} if faulty else dict.fromkeys(differing, WITHIN_MARGINS)


def _diagnose_encoder(results: Sequence[Result]) -> dict[str, Cause]:
    encodings = {
        Encoding(reference_of(result.case), data): result
        for result in results
        if result.reply and (data := bytes_of(result.reply)) is not None
    }
    causes = diagnose_encodings(list(encodings))
    return {encodings[e].case.id: causes[e] for e in causes if encodings[e].outcome == FAIL}


def _diagnose_exact(op: str, results: Sequence[Result]) -> dict[str, Cause]:
    causes, failures = {}, []
    for result in results:
        code = result.case.expected.get("rejected")
        if result.outcome == FAIL and code is None:
            failures.append(result)
        elif result.outcome == FAIL and code in exact_operations.LENIENCES and _is_result(result):
            causes[result.case.id] = exact_operations.LENIENCES[code]
    controls = [result for result in results if result.outcome == PASS]
    hypotheses = exact_operations.HYPOTHESES.get(op, [])
    if best := best_hypothesis(hypotheses, _sample(failures), _sample(controls)):
        causes |= {result.case.id: best[0] for result in failures if best[1](result) > 0}
    return causes


def _is_result(result: Result) -> bool:
    """Whether the reply holds a decoded stream, and is not just empty or malformed."""
    return any(says(result.reply or {}, field) for field in ("gaussians", "stream"))


def _replays(results: Sequence[Result]) -> bool:
    fresh = [
        r.outcome == PASS for r in results if r.case.fresh and "rejected" not in r.case.expected
    ]
    published = [r.outcome == PASS for r in results if not r.case.fresh]
    answered = all(result.reply is not None for result in results)
    return answered and len(published) > 10 and all(published) and sum(fresh) < len(fresh) / 4


def _sample(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: len(items) // _SAMPLE + 1]
