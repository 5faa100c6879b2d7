"""The `measure` operation, whose vectors bind those who write a judge of the interoperable level.

Nobody is asked it. Each case gives an encoder's streams of several pictures, and expects the
figure, its uncertainty and the outcome (LVL-6 to LVL-9). A picture is given as our descriptors of
it, which keeps the cases small. Both measures are here, since this profile builds on the other.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

import rcfc
from rcfc import Model
from rcfc.toolkit import SIGNATURE, pack, stream_size
from rcfc_conformance.profiles.draws import Descriptors, Random, draw_descriptors
from rcfc_conformance.profiles.measures.fidelity import fidelity
from rcfc_conformance.profiles.measures.retention import Tally
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY, losses_of
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.measures import LEAST_PICTURES, MeasuredOutcome
from rcfc_conformance.protocol.messages import Hex, Reply, Request
from rcfc_conformance.protocol.operation import Operation
from rcfc_conformance.protocol.terms import EXACT, INTEROPERABLE, TOLERANT, reaches

_ROWS, _ROOM = 6, 8


class Answered(TypedDict):
    descriptors: Hex
    other_views: list[Hex]
    """The descriptors from which the references of its photo are made. Fidelity needs none."""
    stream: Hex


class MeasureRequest(Request):
    measure: str
    budget: int
    pictures: list[Answered]


class MeasureAnswer(TypedDict):
    thousandths: int
    uncertainty_thousandths: int
    outcome: MeasuredOutcome


class TakeMeasure(Operation[MeasureRequest]):
    name = "measure"
    profile = ""
    clause = "LVL-6"
    files = ()
    results = ("thousandths", "uncertainty_thousandths", "outcome")
    sections = (SIGNATURE,)

    def compute(self, request: MeasureRequest, model: Model | None) -> MeasureAnswer:
        assert model
        budget, pictures = request["budget"], request["pictures"]
        results = [
            judge(
                make_case(
                    "", ENCODE, ["LVL-6"], "", model, budget=budget, descriptors=each["descriptors"]
                ),
                Reply(each),
                INTEROPERABLE,
            )
            for each in pictures
        ]
        if request["measure"] == FIDELITY.name:
            estimate = fidelity([losses_of(result) for result in results])
            tolerant = all(reaches(result.level, TOLERANT) for result in results)
            outcome = FIDELITY.conclude(model, estimate, tolerant).outcome
        else:
            views = [each["other_views"] for each in pictures]
            tally = Tally(
                model, lambda n: [descriptors_of({"descriptors": x}) for x in views[int(n)]]
            )
            for number, each in enumerate(pictures):
                theirs = rcfc.decode(bytes.fromhex(each["stream"]), model.k, model.d)
                tally.add(str(number), str(number), descriptors_of(each), budget, theirs)
            estimate, exact = tally.retention(), all(each.level == EXACT for each in results)
            outcome = RETENTION.conclude(model, estimate, exact).outcome
        if estimate is None:
            raise ValueError("too few pictures for any figure")
        return {
            "thousandths": round(1000 * estimate.value),
            "uncertainty_thousandths": round(1000 * estimate.uncertainty),
            "outcome": outcome,
        }


MEASURE = TakeMeasure()


def measuring(model: Model, rng: Random, pool: Descriptors) -> Iterator[Case]:
    """Each case is built for its outcome, from ours with some streams or some signs spoilt."""
    budget = stream_size(_ROOM, model.k, model.d)
    photos = [draw_descriptors(rng, pool, _ROWS + 2) for _ in range(LEAST_PICTURES)]

    def stream(rows: Descriptors, how: str) -> bytes:
        ours = rcfc.decode(rcfc.encode(rows, model, budget), model.k, model.d)
        matrix = ours.matrix
        if how == "one-sign":
            matrix[ours.gaussians[0], 0] ^= 1
        elif how == "half":
            matrix[ours.gaussians[::2]] = 0
        return pack(matrix * (how != "empty"))

    for name, hows, why in (
        ("pass-ours-few", ["ours"] * 2, "A judge that wants many pictures of an exact encoder."),
        ("pass-one-sign", ["one-sign"] * 16, "A judge that holds signs to their margins."),
        ("fail-half-the-words", ["half"] * 16, "A judge that forgives unused room."),
        ("undecided-few", ["half"] * 15, "A judge that decides on too few pictures."),
        ("undecided-one-empty", ["empty"] + ["ours"] * 15, "A judge that ignores the uncertainty."),
    ):
        for measure in (FIDELITY, RETENTION):
            pictures = [
                Answered(
                    descriptors=rows[:_ROWS].tobytes().hex(),
                    other_views=[
                        rows[n : n + _ROWS].tobytes().hex() for n in (1, 2) if measure is RETENTION
                    ],
                    stream=stream(rows[:_ROWS], how).hex(),
                )
                for rows, how in zip(photos, hows, strict=False)
            ]
            clauses = ["LVL-6", measure.clause, "LVL-9"]
            fields = {"measure": measure.name, "budget": budget, "pictures": pictures}
            case = make_case(f"{measure.name}-{name}", MEASURE, clauses, why, model, 1, **fields)
            yield replace(case, edition=2)
