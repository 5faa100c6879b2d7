"""Reading a matcher's failures: which integer is wrong, and which references changed places."""

from collections.abc import Iterator

from rcfc_conformance.profiles.examining import Symptom, Trait, shorter
from rcfc_conformance.profiles.signature_examiner import SYNTAX, SignatureExaminer
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields

# The specification's `rank` takes quadratic time, in a loop that no deadline interrupts.
_MOST_FOLLOWED = 600


class ScoreExaminer(SignatureExaminer):
    steps = ("MAT-1", *SYNTAX[:2])

    def traits(self, case: Case) -> Iterator[Trait]:
        yield from super().traits(case)
        numerator, clauses = case.expected["numerator"], (self.operation.clause,)
        yield Trait("the numerator", numerator, clauses)
        yield Trait("the magnitude of the numerator", abs(numerator), clauses)


class RankExaminer(SignatureExaminer):
    steps = ("MAT-1", *SYNTAX[:2])

    def symptom(self, result: Result) -> Symptom:
        support = {**super().symptom(result).support, "MAT-1": 0.6}
        return Symptom("the references are in another order", support)

    def traits(self, case: Case) -> Iterator[Trait]:
        yield from super().traits(case)
        yield Trait("the number of references", len(case.input["references"]), ("MAT-2",))

    def simpler(self, case: Case) -> Iterator[Fields]:
        references = case.input["references"]
        for kept in shorter(len(references)):
            yield {**case.input, "references": [references[place] for place in kept]}

    def can_follow(self, case: Case) -> bool:
        return len(case.input["references"]) <= _MOST_FOLLOWED

    def effort(self, case: Case) -> int:
        count = len(case.input["references"])
        return super().effort(case) * (1 + count) + count**2
