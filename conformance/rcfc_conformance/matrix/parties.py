"""A party is one implementation in the matrix: how it is reached, and what has come from it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import rcfc
from rcfc import InputError, Model
from rcfc.toolkit import naming
from rcfc_conformance.drivers import Driver, crashed
from rcfc_conformance.drivers.adapter import PER_FILE, Adapter, Target
from rcfc_conformance.drivers.per_file import placeholders
from rcfc_conformance.matrix.results import Input, PartyReport, Problem
from rcfc_conformance.profiles.matcher.operations import RANK
from rcfc_conformance.profiles.picture_encoder.operations import ENCODE_PICTURE
from rcfc_conformance.profiles.signature_decoder.operations import DECODE
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.measures import Measurement
from rcfc_conformance.protocol.messages import Fields, Lost, Reply, Response
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.terms import EXACT, INTEROPERABLE, NOT_RUN, PASS, Level

OURS = "rcfc"
_OPERATIONS = (ENCODE_PICTURE, ENCODE, DECODE, RANK)
_MAX_LOST_IN_A_ROW = 5


class Job(NamedTuple):
    """One stream that every encoder makes."""

    file: int
    """A position in the manifest's files."""
    budget: int


@dataclass(eq=False)
class Party:
    name: str
    claim: Claim
    input: Input | None
    """What its encoder is given, if it has one."""
    driver: Driver | None = None
    """Ours has none."""
    streams: dict[Job, bytes] = field(default_factory=dict)
    """Only the valid ones."""
    level: Level = EXACT
    measurement: Measurement | None = None
    problems: list[Problem] = field(default_factory=list)
    _lost_in_a_row: Counter[str] = field(default_factory=Counter)

    def answers(self, operation: AnyOperation) -> bool:
        return self.driver is not None and operation.profile in self.claim.profiles

    def ask(self, case: Case, about: str) -> Result:
        """Judge its answer, and note a problem. One that keeps dying is asked no more."""
        assert self.driver
        name = case.operation.name
        lost = self._lost_in_a_row[name]
        response: Response = Lost(NOT_RUN, f"gave up after {lost} lost answers in a row")
        if lost < _MAX_LOST_IN_A_ROW:
            try:
                response = self.driver.ask(case, name)
            except InputError as error:
                # A command that has never run is a mistake of the user's, and no fault of its own.
                if not self._lost_in_a_row:
                    raise InputError(f"{self.name}: {error}") from error
                response = crashed(str(error))
            self._lost_in_a_row[name] = 0 if isinstance(response, Reply) else lost + 1
        result = judge(case, response, INTEROPERABLE)
        if result.outcome != PASS:
            self.problems.append(Problem(name, about, result.outcome, "; ".join(result.messages)))
        return result

    def report(self) -> PartyReport:
        return PartyReport(
            self.name,
            f"{self.claim.name} {self.claim.version}".strip(),
            self.claim.profiles,
            self.input,
            self.level if self.input else None,
            self.measurement,
            self.problems,
        )


def our_party(has_pictures: bool) -> Party:
    profiles = tuple(operation.profile for operation in _OPERATIONS)
    claim = Claim(profiles, "rcfc-codec", rcfc.__version__)
    return Party(OURS, claim, "pictures" if has_pictures else "descriptors")


@contextmanager
def open_party(
    name: str, target: Target, model: Model, has_pictures: bool, timeout: float
) -> Iterator[Party]:
    """Start an implementation and hear its claim. Refuse one that has no part in this matrix."""
    with naming(name):
        adapter, profiles = _reach(target, timeout)
    with adapter.connect(profiles=profiles, models=[model.name]) as (driver,):
        with naming(name):
            claim = driver.hello()
            _check_claim(claim, model)
            given = _choose_input(claim, has_pictures)
        yield Party(name, claim, given, driver)


def case_for(operation: AnyOperation, model: Model, right: Fields | None, **fields: Any) -> Case:
    """A request of the matrix, with the right answer if we have it already."""
    case = make_case("", operation, [operation.clause], "", model, **fields)
    return replace(case, known_answer=right)


def _reach(target: Target, timeout: float) -> tuple[Adapter, list[str]]:
    """A command that names an input file runs once for each file. It has no `hello` to claim in."""
    adapter = Adapter.of(target, timeout=timeout)
    wanted = placeholders(adapter.command)
    if not any(name.partition(".")[0] == "input" for name in wanted):
        return adapter, []
    # Raw samples mean nothing without a width, so that tells them from raw descriptors.
    of_pictures = {"width", *(f"input.{suffix}" for suffix in ENCODE_PICTURE.input_forms)}
    operation = ENCODE_PICTURE if wanted & of_pictures else ENCODE
    return replace(adapter, way=PER_FILE), [operation.profile]


def _check_claim(claim: Claim, model: Model) -> None:
    useful = [operation.profile for operation in _OPERATIONS]
    if set(useful).isdisjoint(claim.profiles):
        raise InputError(f"claims none of {', '.join(useful)}")
    if not claim.covers(model):
        raise InputError(f"does not claim the model {model.name}")


def _choose_input(claim: Claim, has_pictures: bool) -> Input | None:
    """Pictures where it can be, because its extractor is what most often makes a pair fail."""
    takes_pictures = ENCODE_PICTURE.profile in claim.profiles
    if takes_pictures and has_pictures:
        return "pictures"
    if ENCODE.profile in claim.profiles:
        return "descriptors"
    if takes_pictures:
        raise InputError("encodes only pictures, and the manifest lists descriptor files")
    return None
