"""What a profile can tell the diagnosis about one of its operations.

An `Examiner` knows the structure of the operation and no particular bug: which clauses its answer
passes through, how to read a wrong answer, what can be measured of a request, and how to make a
request smaller. The defaults need only the operation, so a new profile is diagnosed without any.

A *support* says, for each clause, how readily a fault in it would give what was seen: 1 for the
most natural source, and less for those that could. The numbers are judgements, not measurements.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from rcfc.toolkit import DESCRIPTOR_LENGTH
from rcfc_conformance.profiles.draws import Descriptors
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.messages import Fields
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.specification.program import Program

Support = Mapping[str, float]
Earlier = Callable[[str], Any]
"""Gives an earlier stage by its name, as nested lists."""

# What any clause on the way to an answer has, where nothing points to it.
_POSSIBLE = 0.15
_MOST_PIECES = 16


class Symptom(NamedTuple):
    text: str
    """Ends the sentence "In some failures, ...". Failures are grouped by it."""
    support: Support


class Trait(NamedTuple):
    """A number that can be measured of a request."""

    name: str
    """As the subject of a sentence."""
    value: int
    clauses: tuple[str, ...] = ()
    """Those in which it plays a part."""


def each(clauses: Iterable[str], share: float = 1.0) -> dict[str, float]:
    return dict.fromkeys(clauses, share)


def likeliest(support: Support) -> str:
    return max(support, key=support.__getitem__)


class Examiner:
    steps: tuple[str, ...] = ()
    """The clauses that an answer passes through, besides the operation's own and its stages'."""
    model_clauses: tuple[str, ...] = ()
    """Those that read the model, the likeliest first. A misread table shows where it is used."""
    stateful: tuple[str, ...] = ()
    """Those that fill a buffer or a sum, which an implementation may forget to clear."""
    unstaged: tuple[str, ...] = ()
    """Those that have a stage, and a part that comes after it."""
    two_sided: tuple[str, ...] = ("STR-1", "STR-2")
    """Those whose writing and reading are separate code, so that one says little of the other."""
    restaged: tuple[str, ...] = ()
    """The stages that `restage` can compute."""
    remembered: tuple[str, ...] = ()
    """More of the specification's functions whose results are worth keeping, for small cases."""

    def __init__(self, operation: AnyOperation) -> None:
        self.operation = operation

    @property
    def clauses(self) -> tuple[str, ...]:
        own = self.operation.clause, *self.operation.stages.values()
        return tuple(dict.fromkeys((*own, *self.steps, *self.model_clauses)))

    def symptom(self, result: Result) -> Symptom:
        """What is wrong with the result of a valid request."""
        finding = next(finding for finding in result.findings if finding.aspect != "stage")
        support = each(self.clauses, _POSSIBLE) | {finding.clause: 1}
        return Symptom(f"the first thing that is wrong is `{finding.aspect}`", support)

    def rejecting(self, case: Case) -> Support:
        """What could make an implementation reject this valid request."""
        return each(self.clauses)

    def stage_support(self, name: str, reported: Iterable[str]) -> Support:
        """What else, beside its own clause, could make this the first stage that is wrong."""
        names = list(self.operation.stages)
        support = each(self.model_clauses, _POSSIBLE / 8) | each(
            self.model_clauses[:1], _POSSIBLE / 2
        )
        for earlier in reversed(names[: names.index(name)]):
            if earlier in reported:
                break
            support[self.operation.stages[earlier]] = 0.8
        return support

    def restage(self, spec: Program, case: Case, name: str, earlier: Earlier) -> object:
        """One of `restaged`, as nested lists, by the code of `spec` from the stages before it."""
        raise NotImplementedError

    def traits(self, case: Case) -> Iterator[Trait]:
        yield Trait("k", case.shape[0])
        yield Trait("d", case.shape[1])
        if "descriptors" in case.input:
            yield Trait("the number of descriptors", case.descriptor_count, self.stateful[:1])

    def simpler(self, case: Case) -> Iterator[Fields]:
        """Valid requests that are smaller or plainer than this one, the boldest first."""
        if "descriptors" in case.input:
            yield from fewer_descriptors(case.request)

    def probes(self, case: Case, pool: Descriptors) -> Iterator[Fields]:
        """Small requests, like one that failed or from real descriptors, that are easy to read."""
        return iter(())

    def cleared_by(self, probes: Sequence[Result]) -> Symptom | None:
        """What is right in the answers to them, as a sentence, and the clauses that it clears."""
        return None

    def can_follow(self, case: Case) -> bool:
        """Whether the specification's code can be stopped in time on this case."""
        return True

    def effort(self, case: Case) -> int:
        """About how many steps the specification's code takes for a case."""
        k, d = case.shape
        size = sum(len(case.input[field]) for field in self.operation.files)
        return k * d * (2 + case.descriptor_count) + size * case.repeat


def shorter(count: int) -> Iterator[Sequence[int]]:
    """The indices to keep of so many items: each half, and then all but ever smaller pieces."""
    pieces = 2
    while count and pieces <= _MOST_PIECES and pieces < 2 * count + (count == 1):
        bounds = sorted({count * piece // pieces for piece in range(pieces + 1)}, reverse=True)
        for end, start in pairwise(bounds):
            yield [*range(start), *range(end, count)]
        pieces *= 2
    if count > _MOST_PIECES:
        yield from (range(count - (1 << n)) for n in reversed(range(count.bit_length() - 5)))


def picked(descriptors: str, indices: Iterable[int]) -> str:
    size = 2 * DESCRIPTOR_LENGTH
    return "".join(descriptors[size * t : size * (t + 1)] for t in indices)


def fewer_descriptors(request: Fields) -> Iterator[Fields]:
    descriptors = request["descriptors"]
    for kept in shorter(len(descriptors) // (2 * DESCRIPTOR_LENGTH)):
        yield {**request, "descriptors": picked(descriptors, kept)}
