"""Putting the specification's mutants to one profile's cases for one model.

A pass must hold for an implementation of that model alone, and for one that takes only 300
descriptors. So the short cases come first, then the profile hunts for what they leave alive, and
the long cases come last. A case that a hunt finds is named after its mutant.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from rcfc import Model
from rcfc.toolkit import MAX_DESCRIPTORS
from rcfc_conformance.protocol.case import Case
from rcfc_conformance.protocol.survivors import Search, Survivor
from rcfc_conformance.protocol.terms import EDITION, LEAST_CAPACITY
from rcfc_conformance.specification.mutants import Mutant
from rcfc_conformance.specification.proof import Domain
from rcfc_conformance.specification.text import listings
from rcfc_conformance.specification.trial import Trial, cheapest_first, trial_for

if TYPE_CHECKING:
    from rcfc_conformance.profiles.profile import Hunt, Profile

HUNTED = "mutant-"
"""The start of the name of a case that a hunt found."""
# Cases with more descriptors wait for the few mutants that outlive the hunts.
_QUICK = 16
_LONGEST_AFTER_HUNT = 20_000
_CANDIDATES = 8
_NEIGHBOURS = 6
_TINY = 1
_HUNTS = 2


def cases_of(profile: Profile, model: Model, cases: Iterable[Case]) -> list[Case]:
    """Those that an implementation of this profile and this model alone is given."""
    return [
        case
        for case in cases
        if case.operation.profile == profile.name
        and (case.model.name == model.name if case.model else case.shape == (model.k, model.d))
    ]


def basis(profile: Profile, cases: Sequence[Case]) -> str:
    code = [one.code for one in listings() if one.clause.startswith(profile.searched)]
    requests = {case.id: [case.input, case.repeat] for case in cases}
    return hashlib.sha256(json.dumps([code, requests], sort_keys=True).encode()).hexdigest()


class Searcher:
    def __init__(self, profile: Profile, model: Model, cases: Sequence[Case]) -> None:
        self.profile, self.model = profile, model
        self.cases = {case.id: case for case in cheapest_first(cases)}
        """With those that the hunts add."""
        self.trial = self._trial(MAX_DESCRIPTORS)
        self._hunted = {case.name: case for case in cases if case.name.startswith(HUNTED)}
        self._recent: list[Case] = []

    def run(self, hunt: Hunt | None, tick: Callable[[int], object] = lambda _: None) -> Search:
        """`tick` is told how many mutants are still alive, now and then."""
        ordinary = [case for case in self.cases.values() if case.name not in self._hunted]
        quick = [case for case in ordinary if not hunt or case.descriptor_count <= _QUICK]
        putting = self.profile.putting or self._put_in_order
        for _ in putting(self.trial, quick):
            tick(len(self.trial.alive))
        for mutant in self.trial.alive:
            for case in self._candidates(mutant, hunt):
                if self.trial.aim(case, [mutant]):
                    self.cases[case.id] = case
                    self._recent += [case] * (case not in self._recent)
                    break
            tick(len(self.trial.alive))
        # What has outlived a hunt is not killed by a photo, which takes seconds to try.
        rest = [c for c in ordinary[len(quick) :] if len(str(c.input)) <= _LONGEST_AFTER_HUNT]
        for _ in putting(self.trial, rest):
            tick(len(self.trial.alive))
        return self.record()

    def record(self) -> Search:
        trial, survivors = self.trial, []
        harmless_when_short = self._trial(LEAST_CAPACITY).harmless
        for mutant, killer in trial.killers.items():
            least = LEAST_CAPACITY + (mutant in harmless_when_short)
            most = self.cases[killer].descriptor_count - 1 if killer else MAX_DESCRIPTORS
            if least <= most:
                survivors.append(Survivor(mutant.id, mutant.clause, mutant.sentence, (least, most)))
        return Search(
            self.profile.name,
            self.model.name,
            basis(self.profile, list(self.cases.values())),
            len(trial.killers) + len(trial.harmless),
            len(trial.harmless),
            survivors,
        )

    def _put_in_order(self, trial: Trial, cases: Sequence[Case]) -> Iterator[Case]:
        for case in cases:
            trial.put(case, self.profile.patience)
            yield case

    def _trial(self, capacity: int) -> Trial:
        cases, domain = list(self.cases.values()), Domain(self.model, capacity)
        return trial_for(cases, domain, clauses=self.profile.searched)

    def _candidates(self, mutant: Mutant, hunt: Hunt | None) -> Iterator[Case]:
        name = f"{HUNTED}{zlib.crc32(mutant.id.encode()):08x}"
        if name in self._hunted:
            yield self._hunted[name]
            return
        # What exposed one small error in a clause often exposes the next.
        alike = (case for case in reversed(self._recent) if case.clauses[0] == mutant.clause)
        yield from islice((c for c in alike if c.descriptor_count <= LEAST_CAPACITY), _NEIGHBOURS)
        if hunt is None:
            return
        # Patience may have ended before these came, and they are cheap.
        yield from [case for case in self.cases.values() if 0 < case.descriptor_count <= _TINY]
        why = f"{mutant.sentence[0].upper()}{mutant.sentence[1:]}."
        for case in chain(*(islice(hunt(mutant), _CANDIDATES) for _ in range(_HUNTS))):
            case_id = f"{case.id.removesuffix(case.name)}{name}"
            yield replace(case, id=case_id, looks_for=why, edition=EDITION)
