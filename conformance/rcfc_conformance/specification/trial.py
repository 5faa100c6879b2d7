"""Which mutants a set of cases leaves alive, and the search for cases that kill them.

Both are one loop. Each case in turn is run once to see which living mutants it triggers, and only
those are run on it. So put cheap cases first: they kill nearly everything, and the dear ones then
meet few mutants. Nothing here depends on the clock, so the same cases give the same result.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from rcfc_conformance.protocol.case import Case
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.mutants import Mutant


class Trial:
    def __init__(self, mutants: Iterable[Mutant], bench: Bench | None = None) -> None:
        self.bench = bench or Bench()
        self.killers: dict[Mutant, str | None] = dict.fromkeys(mutants)
        """For each mutant, the id of the first case that killed it."""
        self._escapes = Counter[Mutant]()

    @property
    def alive(self) -> list[Mutant]:
        return [mutant for mutant, killer in self.killers.items() if killer is None]

    def aim(self, case: Case, mutants: Iterable[Mutant]) -> list[Mutant]:
        """Run these mutants on the case, if they are alive, and give those that it kills."""
        living = (mutant for mutant in mutants if self.killers[mutant] is None)
        killed = [mutant for mutant in living if self.bench.kills(case, mutant)]
        self.killers.update(dict.fromkeys(killed, case.id))
        return killed

    def put(self, case: Case, patience: int | None = None) -> list[Mutant]:
        """Try all living mutants, but for any that `patience` cases have triggered in vain."""
        hopeful = [m for m in self.alive if patience is None or self._escapes[m] < patience]
        triggered = self.bench.triggered(case, hopeful) if hopeful else []
        self._escapes.update(triggered)
        return self.aim(case, triggered)

    def search(self, candidates: Iterable[Case], patience: int | None = None) -> Iterator[Case]:
        """The candidates that kill something. Their maker may look at `alive` between them."""
        for case in candidates:
            if self.put(case, patience):
                yield case
            if not self.alive:
                return


def survivors(
    cases: Iterable[Case],
    mutants: Iterable[Mutant],
    hints: Mapping[str, str] | None = None,
    patience: int | None = None,
) -> list[Mutant]:
    """The mutants that give the right outputs on all of these cases.

    `hints` has the id of a case to try first, by the id of a mutant, and only saves time. With
    `patience`, a mutant that one of the dearer cases would kill may be among the result.
    """
    trial, by_id = Trial(mutants), {case.id: case for case in cheapest_first(cases)}
    for mutant in trial.alive:
        if hinted := by_id.get((hints or {}).get(mutant.id, "")):
            trial.aim(hinted, [mutant])
    for case in by_id.values():
        trial.put(case, patience)
    return trial.alive


def cheapest_first(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: len(str(case.input)) * case.repeat)
