"""One diagnosis from start to end: the order of the sources, and their shares of the time."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from rcfc import InputError
from rcfc.toolkit import counted
from rcfc_conformance.diagnosis import answers, patterns
from rcfc_conformance.diagnosis.clues import Clue, Suspect, rank_suspects, shares
from rcfc_conformance.diagnosis.evidence import Clock, Evidence, by_operation
from rcfc_conformance.diagnosis.live import Isolation, Live, Shrunk, state_clue
from rcfc_conformance.diagnosis.mutants import Search
from rcfc_conformance.diagnosis.names import REPLAYS, name_causes
from rcfc_conformance.diagnosis.stages import Staged, stage_clues, staged_failures
from rcfc_conformance.diagnosis.witnesses import Witness, choose_witnesses, ordinary_pass
from rcfc_conformance.profiles.causes import WITHIN_MARGINS, Cause, within
from rcfc_conformance.protocol.findings import printable
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.progress import Progress

# From this share of the belief on, mutants are asked only to put the mistake into words.
_DECIDED = 0.99
_SHARE_IF_DECIDED = 0.15
_SHARE_LIVE = 0.25
# The sources that do not search are quick, unless a model is huge. Then these limits hold.
_SECONDS_IN_ALL, _SECONDS_FOR_NAMES = 17, 10
_NO_TIME_FOR_NAMES = "The diagnosis had no time to weigh the named causes."


class Inquiry:
    def __init__(self, results: Sequence[Result], live: Live | None, seconds: float) -> None:
        self.results, self.live, self.clock = results, live, Clock(seconds)
        self._limit = Clock(_SECONDS_IN_ALL)
        self.everything = by_operation(results)
        self.failing = [evidence for evidence in self.everything if evidence.failures]
        self.clues: list[Clue] = []
        self.causes: dict[str, Cause] = {}
        self.shrunk: Shrunk | None = None
        self.isolation: Isolation | None = None
        self.notes: list[str] = []
        self._staged: list[Staged] = []

    def conduct(self, progress: Progress) -> None:
        steps: list[Callable[[], None]] = [
            self._read_answers,
            self._find_patterns,
            self._name_causes,
            self._ask_again,
            self._follow_stages,
            lambda: self._match_mutants(progress),
        ]
        try:
            for step in progress(steps, len(steps), "diagnosis step"):
                try:
                    step()
                except Exception as error:
                    cause = printable(f"{type(error).__name__}: {error}")
                    self.notes.append(f"Our diagnosis broke down ({cause}). The verdict stands.")
        except KeyboardInterrupt:
            self.notes.append("The diagnosis was interrupted. The verdict stands.")

    def suspects(self) -> list[Suspect]:
        return rank_suspects(self.clues)

    def _add(self, evidence: Evidence, clues: Iterable[Clue]) -> None:
        """The operations of one profile fail alike, so together they say less than their sum."""
        profile = evidence.examiner.operation.profile
        alike = sum(other.examiner.operation.profile == profile for other in self.failing)
        self.clues += [replace(clue, weight=clue.weight / alike**0.4) for clue in clues]

    def _read_answers(self) -> None:
        for evidence in self.failing:
            self._add(evidence, answers.symptom_clues(evidence, self._limit.part(0.15)))
        self.clues += answers.rejection_clues(self.everything)

    def _find_patterns(self) -> None:
        self.clues += patterns.operation_clues(self.everything)
        self.clues += patterns.sharing_clues(self.failing)
        for evidence in self.failing:
            self.clues += patterns.aim_clues(evidence)
            self.clues += patterns.trait_clues(evidence) if self._limit.left else ()

    def _name_causes(self) -> None:
        named = None
        with within(min(self._limit.left, _SECONDS_FOR_NAMES)):
            named = name_causes(self.results)
        if named is None:
            self.notes.append(_NO_TIME_FOR_NAMES)
        self.causes = named or {}
        for cause, count in Counter(self.causes.values()).items():
            text = f"{counted(count, 'failure')} can be put down to `{cause.name}`. {cause.text}"
            if cause is REPLAYS:
                self.clues = [Clue(text, {cause.clause: 1})]
            elif cause is not WITHIN_MARGINS:
                self.clues.append(Clue(text, {cause.clause: 1}, floor=0.05))

    def _ask_again(self) -> None:
        clock = self.clock.part(_SHARE_LIVE)
        if not (self.live and clock.left) or REPLAYS in self.causes.values():
            return
        # An implementation that is too slow to start again in time leaves this source silent.
        with suppress(InputError), self.live.connect(self.clock) as questioner:
            failures = [result for evidence in self.failing for result in evidence.failures]
            self.isolation = questioner.isolate(failures, clock)
            if self.isolation.passing:
                self.clues.append(state_clue(self.isolation, self.everything))
                return
            # The operation with the fewest clauses shows a shared fault most plainly.
            for evidence in sorted(self.failing, key=lambda e: len(e.examiner.clauses))[:2]:
                shrunk = questioner.shrink(evidence, clock.part(0.6))
                self.shrunk = self.shrunk or shrunk
                questioner.probe(evidence, clock.part(0.5))
                self.clues += answers.probe_clues(evidence, self._limit.part(0.1))

    def _follow_stages(self) -> None:
        for evidence in self.failing:
            staged = staged_failures(evidence, self._limit.part(0.15))
            self._add(evidence, stage_clues(staged, self.clock.part(0.1)))
            self._staged += staged
        if any(failure.is_in_integers for failure in self._staged):
            self._withdraw_margins()

    def _match_mutants(self, progress: Progress) -> None:
        belief = shares(self.clues)
        has_state = self.isolation and self.isolation.passing
        if not (belief and self.clock.left) or has_state or REPLAYS in self.causes.values():
            return
        clock = self.clock.part(_SHARE_IF_DECIDED if max(belief.values()) >= _DECIDED else 1)
        staged = [
            Witness(failure.examiner, failure.result, failure)
            for failure in self._staged
            if failure.can_be_recomputed
        ]
        if witnesses := choose_witnesses(self.everything, staged):
            own = next(e for e in self.failing if e.examiner is witnesses[0].examiner)
            search = Search(witnesses, belief)
            try:
                for _ in progress(search.steps(clock, ordinary_pass(own)), None, "mutant"):
                    pass
            finally:
                self.clues += filter(None, [search.clue()])
            if any(fit.is_proof for fit in search.best.values()):
                self._withdraw_margins()

    def _withdraw_margins(self) -> None:
        """An encoder that is known to compute in integers has a fault, however small it is."""
        self.causes = {key: c for key, c in self.causes.items() if c is not WITHIN_MARGINS}
