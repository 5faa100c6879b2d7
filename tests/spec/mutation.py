"""Put the specification's mutants to the golden vectors, trying each one's known killer first.

`python -m tests.spec.mutation` rewrites killers.txt. That file only saves time: a mutant with no
hint, or a wrong one, meets the other cases.
"""

import tomllib
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path

from rcfc.toolkit import MAX_DESCRIPTORS
from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.searching import Searcher, cases_of
from rcfc_conformance.specification.bench import Bench
from rcfc_conformance.specification.operators import Slip
from rcfc_conformance.specification.proof import Domain
from rcfc_conformance.specification.trial import Trial, cheapest_first, trial_for
from rcfc_conformance.vectors.reading import load_vectors

KILLERS = Path(__file__).with_name("killers.txt")
EQUIVALENT = Path(__file__).with_name("equivalent.toml")
SLIPS = "slips"
# No program answers the vectors of no profile, and the extractor's is too slow to mutate here.
UNTRIED = ("", "picture-encoder")
# The records that are checked. A query of a full-size model takes the specification too long.
CHECKED = [
    (search.profile, search.model)
    for search in load_vectors().searches
    if search.model == ("toy" if search.profile == "query" else "k128d32")
]


class StrictBench(Bench):
    """The vectors also give the code and the offset of each error."""

    def kills(self, case, mutant):
        return mutant.block.name in self.needed(case) and self.answer(case, mutant) != self.answer(
            case
        )


def key(subject, mutant):
    return f"{zlib.crc32(f'{subject} {mutant.id}'.encode()):08x}"


@cache
def hints():
    lines = map(str.split, KILLERS.read_text(encoding="utf-8").splitlines())
    return {code: name for name, *codes in lines for code in codes}


@cache
def equivalent():
    groups = tomllib.loads(EQUIVALENT.read_text(encoding="utf-8"))["group"]
    return {name for group in groups for name in group["mutants"]}


def follow_hints(subject, trial, cases, spared):
    """Try the hints, and then every case on whatever else is alive and not among `spared`."""
    by_id = {case.id: case for case in cases}
    for mutant in trial.alive:
        if case := by_id.get(hints().get(key(subject, mutant))):
            trial.aim(case, [mutant])
    for case in cases:
        if left := [mutant for mutant in trial.alive if mutant.id not in spared]:
            trial.aim(case, trial.bench.triggered(case, left))


def model_cases(profile, name):
    vectors = load_vectors()
    return cheapest_first(cases_of(get_profile(profile), vectors.models[name], vectors.cases))


def model_trial(profile, name, spared):
    cases, domain = model_cases(profile, name), Domain(load_vectors().models[name], MAX_DESCRIPTORS)
    trial = trial_for(cases, domain, get_profile(profile).searched)
    follow_hints(f"{profile} {name}", trial, cases, spared)
    return trial


def slip_trial(spared):
    """Every slip of the pen, against the known killers and then the smallest cases."""
    killers = set(hints().values())
    cases = [
        case
        for case in cheapest_first(load_vectors().cases)
        if case.operation.profile not in UNTRIED
        if case.id in killers or (case.shape == (8, 8) and len(str(case.input)) < 1500)
    ]
    cases.sort(key=lambda case: (case.id not in killers, case.shape[0] * case.shape[1]))
    bench, valid = StrictBench(), (case for case in reversed(cases) if not case.is_invalid)
    mutants = bench.mutants({case.operation: case for case in valid}.values())
    trial = Trial([mutant for mutant in mutants if isinstance(mutant.change, Slip)], bench)
    follow_hints(SLIPS, trial, cases, spared)
    return trial


def main():
    found, trials = hints(), {}
    for profile, name in CHECKED:
        searcher = Searcher(
            get_profile(profile), load_vectors().models[name], model_cases(profile, name)
        )
        print(name, searcher.run(searcher.profile.hunter and (lambda _: ())), flush=True)
        trials[f"{profile} {name}"] = searcher.trial
        for mutant, killer in searcher.trial.killers.items():
            if killer and profile == "signature-encoder":
                found.setdefault(key(SLIPS, mutant), killer)
    trials[SLIPS] = slip_trial(equivalent())
    print(*(f"survives: {mutant.id}" for mutant in trials[SLIPS].alive), sep="\n")
    victims = defaultdict(list)
    for subject, trial in trials.items():
        for mutant, killer in trial.killers.items():
            victims[killer].append(key(subject, mutant))
    lines = (f"{killer} {' '.join(codes)}\n" for killer, codes in victims.items() if killer)
    KILLERS.write_text("".join(sorted(lines)), encoding="utf-8")


if __name__ == "__main__":
    main()
