"""A measure judges the interoperable level, which no single answer can show (LVL-6, LVL-9).

The level is a statement about results, so it is taken over many pictures. A profile that has the
level subclasses `Measure`, which makes those cases and estimates one figure from their answers.
The rule that turns the figure into an outcome is here, and is the same for every measure and for
every command.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Final, Literal, NamedTuple

from rcfc import Model
from rcfc.toolkit import counted
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.terms import (
    FAIL,
    FRESH,
    INTEROPERABLE,
    NO_LEVEL,
    NOT_RUN,
    PASS,
    TOLERANT,
    Level,
    reaches,
)

UNDECIDED: Final = "undecided"
MeasuredOutcome = Literal["pass", "fail", "undecided"]

STANDARD_ERRORS = 2.5
"""The uncertainty of an estimate is this many of its standard errors."""
LEAST_PICTURES = 16
"""With fewer, the standard error itself is too uncertain to decide by."""
# A loss under this does not show in the four decimals that reports give.
_LEAST_LOSS = 0.00005


class Estimate(NamedTuple):
    value: float
    """1 is as good as our encoder."""
    uncertainty: float
    pictures: int
    costs: Mapping[str, float]
    """The parts of 1 − value that are lost to "signs", to "selection" and to "features"."""


@dataclass(frozen=True)
class Measurement:
    """One measure of one encoder with one model. The fields are the keys of its JSON."""

    id: str
    profile: str
    measure: str
    clause: str
    model: str
    outcome: MeasuredOutcome
    value: float | None
    """None where there is nothing to estimate it from."""
    uncertainty: float | None
    pass_mark: float
    pictures: int
    enough_pictures: int
    """With this many, a value always decides the outcome."""
    costs: Mapping[str, float]
    costliest: str | None
    """The largest of the costs, unless nothing is lost."""

    def __str__(self) -> str:
        subject = f"{self.measure.capitalize()} with model {self.model}"
        if self.value is None or self.pictures < LEAST_PICTURES:
            if self.outcome == PASS:
                return f"{subject} passes: every stream is ours, but for rounding."
            if self.pictures >= LEAST_PICTURES:
                return f"{subject} is undecided: our own streams do not tell these pictures apart."
            return (
                f"{subject} is undecided: it takes {LEAST_PICTURES} pictures at least, "
                f"and has {self.pictures}."
            )
        figure = (
            f"{subject} is {self.value:.4f} ± {self.uncertainty:.4f} over "
            f"{counted(self.pictures, 'picture')}, and the pass mark is {self.pass_mark}"
        )
        if self.outcome == PASS:
            rest = f" What little it gives up is mostly in {self.costliest}."
            return f"{figure}: it passes.{rest if self.costliest and self.value < 1 else ''}"
        if self.outcome == UNDECIDED:
            return f"{figure}: that is too near to tell. {self.enough_pictures} pictures decide."
        how = "it fails" if self.value < self.pass_mark else "it fails, as it does not clear it"
        parts = ", ".join(f"{name} {cost:.4f}" for name, cost in self.costs.items())
        most = f" Most is lost to {self.costliest} ({parts})." if self.costliest else ""
        return f"{figure}: {how}.{most}"

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


class Measure(ABC):
    name: str
    clause: str
    operation: AnyOperation
    """The request whose answers are measured."""
    pass_mark: float
    pictures: int
    """How many cases a run draws for each model."""
    limits: tuple[str, ...] = ()
    """Those of its profile's limits that this level grants to every implementation."""

    @abstractmethod
    def cases(self, seed: str, model: Model, limited_to: Collection[str]) -> Iterable[Case]:
        """The cases of a run, each with a name that starts with "view-"."""

    @abstractmethod
    def estimate(self, seed: str, model: Model, results: Sequence[Result]) -> Estimate | None:
        """From the results of some of those cases. None if they are too few for any figure."""

    def conclude(
        self, model: Model, estimate: Estimate | None, tolerant: bool, pictures: int = 0
    ) -> Measurement:
        """`tolerant` says that every stream reaches that level, which implies this one.

        `pictures` is their number, for where there is no estimate to give it.
        """
        outcome: MeasuredOutcome = PASS if tolerant else self._decide(estimate)
        costs = estimate.costs if estimate else {}
        losses = [name for name, cost in costs.items() if cost >= _LEAST_LOSS]
        return Measurement(
            id=self.id_for(model),
            profile=self.operation.profile,
            measure=self.name,
            clause=self.clause,
            model=model.name,
            outcome=outcome,
            value=estimate.value if estimate else None,
            uncertainty=estimate.uncertainty if estimate else None,
            pass_mark=self.pass_mark,
            pictures=estimate.pictures if estimate else pictures,
            enough_pictures=self.pictures,
            costs=costs,
            costliest=max(losses, key=costs.__getitem__, default=None),
        )

    def id_for(self, model: Model, name: str | None = None) -> str:
        """The id of a model's measurement or, with its name, of one of its cases."""
        return f"{FRESH}{self.operation.name}/{model.name}/{name or self.name}"

    def _decide(self, estimate: Estimate | None) -> MeasuredOutcome:
        if estimate is None or estimate.pictures < LEAST_PICTURES:
            return UNDECIDED
        value, uncertainty, pictures, _ = estimate
        if value - uncertainty >= self.pass_mark:
            return PASS
        if value + uncertainty < self.pass_mark or pictures >= self.pictures:
            return FAIL
        return UNDECIDED


@dataclass(frozen=True, eq=False)
class Trial:
    """The cases of one run over which one measure is taken for one model."""

    measure: Measure
    model: Model
    seed: str
    cases: Sequence[Case]

    @classmethod
    def draw(
        cls, measure: Measure, model: Model, seed: str, limited_to: Collection[str]
    ) -> "Trial":
        cases = [
            replace(case, id=measure.id_for(model, case.name), edition=2)
            for case in measure.cases(seed, model, limited_to)
        ]
        return cls(measure, model, seed, cases)

    @property
    def id(self) -> str:
        return self.measure.id_for(self.model)

    def take(self, results: Sequence[Result]) -> Measurement:
        """From the results of `cases`. An answer that is lost or invalid counts as empty."""
        asked = [result for result in results if result.outcome != NOT_RUN]
        tolerant = all(reaches(result.level, TOLERANT) for result in results)
        estimate = self.measure.estimate(self.seed, self.model, asked)
        return self.measure.conclude(self.model, estimate, tolerant, len(asked))


def shown_level(level: Level, measurements: Sequence[Measurement]) -> Level:
    """One stream can only leave the interoperable level open. Its encoder's measures settle it."""
    shown = bool(measurements) and all(each.outcome == PASS for each in measurements)
    return NO_LEVEL if level == INTEROPERABLE and not shown else level
