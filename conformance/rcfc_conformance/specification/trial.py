"""Which mutants a set of cases leaves alive, and the search for cases that kill them.

Both are one loop. Each case in turn is run once to see which living mutants it triggers, and only
those are run on it. So put cheap cases first: they kill nearly everything, and the dear ones then
meet few mutants. Nothing here depends on the clock, so the same cases give the same result.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rcfc_conformance.protocol.case import Case
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.mutants import Mutant
from rcfc_conformance.specification.proof import Domain, Proof


class Trial:
    def __init__(
        self, mutants: Iterable[Mutant], bench: Bench | None = None, proof: Proof | None = None
    ) -> None:
        self.bench, self._proof = bench or Bench(), proof
        reasons = {mutant: proof and proof.reason(mutant) for mutant in mutants}
        self.harmless = {mutant: reason for mutant, reason in reasons.items() if reason}
        """The mutants that the proof has set aside, each with its reason."""
        self.killers: dict[Mutant, str | None] = {m: None for m in reasons if not reasons[m]}
        """For each mutant, the id of the first case that killed it."""
        self._escapes = Counter[Mutant]()

    @property
    def alive(self) -> list[Mutant]:
        return [mutant for mutant, killer in self.killers.items() if killer is None]

    def aim(self, case: Case, mutants: Iterable[Mutant]) -> list[Mutant]:
        """Run these mutants on the case, if they are alive, and give those that it kills."""
        living = [mutant for mutant in mutants if self.killers.get(mutant, "") is None]
        killed = [mutant for mutant in living if self.bench.kills(case, mutant)]
        self.killers.update(dict.fromkeys(killed, case.id))
        for mutant in living:
            self._escapes[mutant] += 1
            first_escape = self._escapes[mutant] == 1 and not self.killers[mutant]
            if first_escape and self._proof and (reason := self._proof.slow_reason(mutant)):
                self.harmless[mutant] = reason
                del self.killers[mutant]
        return killed

    def put(self, case: Case, patience: int | None = None) -> list[Mutant]:
        """Try the living mutants, but for those that have escaped `patience` cases.

        A case that names the mutant's clause and at most one other earns three times the patience.
        """
        aimed_at = case.clauses if len(case.clauses) <= 2 else ()
        hopeful = [
            mutant
            for mutant in self.alive
            if patience is None
            or self._escapes[mutant] < patience * (1 + 2 * (mutant.clause in aimed_at))
        ]
        triggered = self.bench.triggered(case, hopeful) if hopeful else []
        return self.aim(case, triggered)

    def search(self, candidates: Iterable[Case], patience: int | None = None) -> Iterator[Case]:
        """The candidates that kill something. Their maker may look at `alive` between them."""
        for case in candidates:
            if self.put(case, patience):
                yield case
            if not self.alive:
                return


def trial_for(cases: Sequence[Case], domain: Domain, clauses: tuple[str, ...] = ("",)) -> Trial:
    """A trial, not yet begun, of the code that these cases run, in clauses with these prefixes."""
    bench, examples = Bench(), {}
    for case in reversed(cheapest_first(cases)):
        if not case.is_invalid:
            examples[case.operation] = case
    mutants = [m for m in bench.mutants(examples.values()) if m.clause.startswith(clauses)]
    return Trial(mutants, bench, Proof(examples, domain, bench.right))


def survivors(cases: Sequence[Case], domain: Domain, patience: int | None = None) -> list[Mutant]:
    """The mutants that are not proved harmless, and give the right outputs on all of these cases.

    With `patience`, a mutant that one of the dearer cases would kill may be among them.
    """
    trial = trial_for(cases, domain)
    for case in cheapest_first(cases):
        trial.put(case, patience)
    return trial.alive


def cheapest_first(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: (case.descriptor_count, len(str(case.input))))
