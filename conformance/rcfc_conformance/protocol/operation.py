"""An operation is one kind of request: its fields, our answer to it, and how a reply is judged.

Each profile subclasses `Operation` once for each of its requests. The rest of the suite knows
operations only through this class. The defaults suit an operation that has one right answer, so a
new one need only give its attributes, `compute` and `follow`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from rcfc import StreamError
from rcfc.toolkit import DESCRIPTOR_LENGTH
from rcfc_conformance.protocol.comparing import byte_difference, same_value, value_difference
from rcfc_conformance.protocol.findings import Finding, printable
from rcfc_conformance.protocol.messages import Fields, Rejection, Reply, Request
from rcfc_conformance.protocol.terms import Level

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from rcfc import Model
    from rcfc_conformance.protocol.case import Case
    from rcfc_conformance.protocol.stages import Comparison, Values
    from rcfc_conformance.specification.analysis import Analysis
    from rcfc_conformance.specification.program import Program
    from rcfc_conformance.specification.proof import Domain

RequestT = TypeVar("RequestT", bound=Request)

MAX_STAGE_VALUES = 2_000_000
"""So many numbers fit into a reply."""


class Operation(ABC, Generic[RequestT]):
    name: str
    profile: str
    """The name of the profile whose implementations must answer it. With "", nobody is asked."""
    clause: str
    """The clause that defines the answer as a whole."""
    files: tuple[str, ...]
    """The fields of the request that hold bytes, the main one first. Offline, each is a file."""
    results: tuple[str, ...]
    """The fields of the answer to a valid request."""
    byte_results: tuple[str, ...] = ()
    """Those of them that hold bytes."""
    result_clauses: Mapping[str, str] = MappingProxyType({})
    """For those of them that another clause than `clause` defines, that clause."""
    sections: tuple[str, ...] = ()
    """The model sections that the answer depends on. With none, k and d are enough."""
    has_shape = True
    """Whether a request has k and d. Without them, a case belongs to every domain."""
    unused_fields: tuple[str, ...] = ()
    """Numbers that only its profile's other requests have. As placeholders they are 0, so that one
    command can serve all of those operations."""
    stages: Mapping[str, str] = MappingProxyType({})
    """The intermediate values that an adapter may report, in order, each with its clause."""
    stage_gaussians: Mapping[str, int] = MappingProxyType({})
    """For each stage that has one, which of its indices counts Gaussians."""
    has_levels = False
    """Whether an answer other than ours can pass, at a level below the exact one."""
    input_forms: Mapping[str, Callable[[Fields], bytes]] = MappingProxyType({})
    """For each suffix, how `{input.SUFFIX}` turns a request into a file of that format."""
    exported_forms: tuple[str, ...] = ()
    """Those of the suffixes that an offline export holds too."""
    remembered: tuple[str, ...] = ()
    """The slow functions of the specification that `follow` reaches, whose results are kept. They
    take numbers, bytes, lists and loaded models, and nothing may alter what they return."""

    @abstractmethod
    def compute(self, request: RequestT, model: Model | None) -> Fields:
        """Our answer. `model` is given if `sections` names any. May raise StreamError."""

    def follow(self, spec: Program, request: RequestT, model: Model | None) -> Fields:
        """The answer that the specification's program gives, or a mutant of it.

        This only turns fields into arguments and results into fields. An operation that nobody is
        asked need not have it.
        """
        raise NotImplementedError(f"the specification has no program for {self.name}")

    def expand(self, stored: Fields) -> Fields:
        """The request, if a case may store it in a shorter form."""
        return stored

    def explore(self, analysis: Analysis, domain: Domain) -> None:
        """Call on `analysis` what `follow` calls, with ranges that hold the whole domain.

        Without it no range is proved, and every mutant that no case kills is reported.
        """
        raise NotImplementedError(f"the requests of {self.name} have no stated ranges")

    def answer(self, request: Fields, model: Model | None) -> Fields:
        """The right reply to a request as JSON gives it, valid or not."""
        try:
            return self.compute(cast(RequestT, request), model)
        except StreamError as error:
            return Rejection(rejected=error.code, clause=error.clause, bit_offset=error.bit_offset)

    @property
    def raw_result(self) -> str | None:
        """The field of an answer that is only bytes. As a file, such an answer is those bytes."""
        only_bytes = len(self.results) == 1 and self.results == self.byte_results
        return self.results[0] if only_bytes else None

    def descriptor_count(self, case: Case) -> int:
        """The capacity that an implementation must claim to be given this case."""
        return len(case.input.get("descriptors", "")) * case.repeat // (2 * DESCRIPTOR_LENGTH)

    def assess(self, case: Case, reply: Reply, level: Level) -> Iterator[Finding]:
        """What is wrong with a result, given a valid request. `level` is the one required."""
        for field, expected in case.expected.items():
            if field not in reply.fields:
                yield Finding(field, self.result_clause(case, field), "the reply lacks this field")
            elif field not in self.byte_results:
                if not same_value(reply.fields[field], expected):
                    yield self.locate_value(case, field, reply.fields[field])
            elif (data := reply.bytes_of(field)) is None:
                text = f"not hexadecimal: {printable(reply.fields[field], 60)}"
                yield Finding(field, self.result_clause(case, field), text)
            elif data.hex() != expected:
                yield self.locate_bytes(case, field, data)

    def regrade_for_edition_1(
        self, case: Case, reply: Reply, findings: Iterable[Finding]
    ) -> Iterable[Finding]:
        """The findings of `assess`, with the levels that a run of edition 1 gave them."""
        return findings

    def result_clause(self, case: Case, field: str) -> str:
        """The clause to cite where this field is wrong."""
        return self.result_clauses.get(field, self.clause)

    def locate_value(self, case: Case, field: str, got: object) -> Finding:
        """The finding for a number, a string or an array that is wrong."""
        text, _ = value_difference(case.expected[field], got)
        return Finding(field, self.result_clause(case, field), text)

    def locate_bytes(self, case: Case, field: str, got: bytes) -> Finding:
        """The finding for bytes that are wrong."""
        text, offset = byte_difference(bytes.fromhex(case.expected[field]), got)
        return Finding(field, self.result_clause(case, field), text, bit_offset=offset)

    def bit_matrix(self, case: Case, reply: Reply) -> NDArray[np.uint8] | None:
        """The k × d signature in a reply, for a report to draw, if it has one."""
        return None

    def stage_values(self, request: Fields, model: Model | None) -> Mapping[str, Values]:
        """Our value of each of `stages` that a valid request has, as an array of integers."""
        return {}

    def stage_size(self, case: Case) -> int:
        """About how many numbers the stages of a case hold, or 0 if they are never asked for."""
        size = sum(len(case.input[field]) for field in self.files) * case.repeat
        return size + 1 if size <= MAX_STAGE_VALUES else 0

    def stage_clause(self, case: Case, stage: Comparison) -> str:
        """The clause to blame where this is the first stage that is wrong."""
        return self.stages[stage.name]

    def stored_stages(self, case: Case) -> Fields:
        """The intermediate values as a vector file holds them. Empty if there are none."""
        return {}

    def __repr__(self) -> str:
        return f"<Operation {self.name}>"


AnyOperation = Operation[Any]
