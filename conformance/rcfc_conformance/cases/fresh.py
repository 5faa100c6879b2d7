"""Cases that nobody has seen: drawn for each run from a secret seed, so none can be stored."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from rcfc.core.model import Model
from rcfc.core.signature import stream_size
from rcfc_conformance.case import FRESH, Case, make_case
from rcfc_conformance.cases import query
from rcfc_conformance.cases.draws import (
    Descriptors,
    Random,
    between,
    draw_descriptors,
    draw_neighbour,
    draw_signature,
    seeded,
)
from rcfc_conformance.cases.encoding import encode_case, extreme_rows
from rcfc_conformance.terms import LEAST_CAPACITY

_COUNT = 12
_WHY = "Answers that are stored, or right only on the published vectors."


def fresh_cases(seed: str, profile: str, model: Model, pool: Descriptors) -> Iterator[Case]:
    """The cases depend on nothing but the arguments, so any one of them can be run again."""
    for case in _MAKERS[profile](model, seeded(seed, profile, model.name), pool):
        yield _as_fresh(case, model)


def fullest_case(seed: str, model: Model, pool: Descriptors, count: int) -> Case:
    """As many descriptors as are claimed, of which the first, the last and one between all count.

    The rest are alike and far from every ordinary descriptor, so they drown none of the three.
    """
    rng = seeded(seed, "fullest", model.name)
    rows = np.repeat(extreme_rows(model)[:1], count, axis=0)
    rows[[0, between(rng, 1, count - 2), -1]] = draw_descriptors(rng, pool, 3)
    why = "A buffer or a counter that silently drops descriptors."
    return _as_fresh(encode_case(f"count-{count}", "ENC-1 ENC-6", why, model, rows), model)


def _as_fresh(case: Case, model: Model) -> Case:
    # Two models may share k and d, so the id takes the model's name.
    return replace(case, id=f"{FRESH}{case.op}/{model.name}/{case.id.split('/', 2)[2]}")


def _encoder(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    clauses = ["ENC-2", "ENC-3", "ENC-4", "ENC-5", "ENC-6", "ENC-7", "ENC-8", "ENC-9", "ENC-10"]
    for number in range(_COUNT):
        rows = draw_descriptors(rng, pool, between(rng, 1, LEAST_CAPACITY if number % 2 else 20))
        least, most = (stream_size(n, model.k, model.d) for n in (2, model.k))
        budget = between(rng, least, most)
        yield make_case(
            str(number), "encode", clauses, _WHY, model, descriptors=rows, budget=budget
        )


def _stream(rng: Random, model: Model, number: int) -> bytes:
    """A valid stream for an even number, and each kind of invalid one in turn for an odd one."""
    data = bytes(draw_signature(rng, model.k, model.d, between(rng, 1, model.k)))
    mask, word = model.k // 8, model.d // 8
    if number % 2 == 0:
        return data
    if number % 6 == 1:
        return data[: between(rng, mask, len(data) - 1)]
    if number % 6 == 3:
        return data + rng.bytes(between(rng, 1, 2 * word))
    start = mask + word * between(rng, 0, (len(data) - mask) // word - 1)
    return data[:start] + bytes(word) + data[start + word :]


def _decoder(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    clauses = ["STR-1", "STR-2", "STR-3", "STR-4"]
    for number in range(_COUNT):
        stream = _stream(rng, model, number)
        yield make_case(str(number), "decode", clauses, _WHY, model, stream=stream)


def _scores(op: str, clause: str, model: Model, rng: Random) -> Iterator[Case]:
    for number in range(_COUNT):
        first = draw_signature(rng, model.k, model.d)
        second = draw_neighbour(rng, first)
        yield make_case(str(number), op, [clause], _WHY, model, query=first, reference=second)


def _matcher(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    yield from _scores("score", "MAT-1", model, rng)
    for number in range(_COUNT // 3):
        first = draw_signature(rng, model.k, model.d, model.k // 2)
        references = [draw_signature(rng, model.k, model.d) for _ in range(8)]
        references += [references[0], draw_neighbour(rng, first)]
        yield make_case(
            str(number), "rank", ["MAT-2"], _WHY, model, query=first, references=references
        )


def _residual(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    for number in range(_COUNT):
        original = draw_signature(rng, model.k, model.d)
        predicted = draw_neighbour(rng, original)
        yield make_case(
            str(number),
            "make-residual",
            ["RES-1", "RES-2"],
            _WHY,
            model,
            original=original,
            predicted=predicted,
            corrections=between(rng, 1, model.k),
            budget=between(rng, model.k // 8, stream_size(model.k, model.k, model.d)),
        )
        fields = {"predicted": predicted, "residual": _stream(rng, model, number)}
        yield make_case(str(number), "apply-residual", ["RES-3"], _WHY, model, 1, **fields)


_MAKERS: dict[str, Callable[[Model, Random, Descriptors], Iterator[Case]]] = {
    "signature-encoder": _encoder,
    "signature-decoder": _decoder,
    "matcher": _matcher,
    "residual": _residual,
    "query": query.fresh,
    "weighted-matcher": lambda model, rng, _: _scores("weighted-score", "MAT-3", model, rng),
}
