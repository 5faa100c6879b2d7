"""Put the extractor's mutants to the published pictures, trying each one's known killer first.

    python -m tests.spec.picture_mutation [CASE...]

That tries the mutants which are still alive on every picture, or on those named. It rewrites
picture_killers.txt, and the profile's record of survivors. Regenerate the golden set afterwards.
"""

import json
import sys
import zlib
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

from rcfc.toolkit import MAX_DESCRIPTORS
from rcfc_conformance.profiles.picture_encoder import PROFILE, RECORD, cases
from rcfc_conformance.profiles.picture_encoder.operations import EXTRACT
from rcfc_conformance.profiles.searching import basis
from rcfc_conformance.protocol.survivors import ANY_MODEL, Search, Survivor
from rcfc_conformance.protocol.terms import LEAST_CAPACITY
from rcfc_conformance.specification.blocks import needed_by
from rcfc_conformance.specification.mutants import mutants_in
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.proof import Domain, Proof
from tests.spec.picture_bench import Exam

KILLERS = Path(__file__).with_name("picture_killers.txt")
CASES = {case.name: case for case in cases.pictures()}


@cache
def proof():
    return Proof([EXTRACT], Domain(None, LEAST_CAPACITY), Program())


@cache
def reasons():
    """For every mutant, why it is harmless, or None."""
    return {mutant: proof().reason(mutant) for mutant in mutants_in(needed_by(["extract"]))}


def key(mutant):
    return f"{zlib.crc32(mutant.id.encode()):08x}"


def may_kill(case, mutant):
    """An implementation that is limited to grey meets no colour, and has every clause but PIC-2."""
    return case.input["channels"] == 1 or mutant.clause == "PIC-2"


def follow_hints():
    """For each mutant that is not harmless, the name of its known killer if that does kill it."""
    killers = {mutant: None for mutant, reason in reasons().items() if not reason}
    by_key = {key(mutant): mutant for mutant in killers}
    for name, *keys in map(str.split, KILLERS.read_text(encoding="utf-8").splitlines()):
        exam = Exam(CASES[name])
        for mutant in filter(None, map(by_key.get, keys)):
            if may_kill(exam.case, mutant) and exam.kills(mutant):
                killers[mutant] = name
    return killers


def record(killers):
    survivors = [
        Survivor(mutant.id, mutant.clause, mutant.sentence, (LEAST_CAPACITY, MAX_DESCRIPTORS))
        for mutant, killer in killers.items()
        if not killer
    ]
    count, searched = (
        len(reasons()),
        basis(replace(PROFILE, searched=("PIC",)), list(CASES.values())),
    )
    return Search(PROFILE.name, ANY_MODEL, searched, count, count - len(killers), survivors)


def main(names):
    killers = follow_hints()
    for name in names or CASES:
        exam = Exam(CASES[name])
        alive = [m for m, killer in killers.items() if not killer and may_kill(exam.case, m)]
        killers |= {mutant: name for mutant in exam.triggered(alive) if exam.kills(mutant)}
    victims = defaultdict(list)
    for mutant, killer in killers.items():
        victims[killer].append(key(mutant))
    lines = (f"{killer} {' '.join(keys)}\n" for killer, keys in victims.items() if killer)
    KILLERS.write_text("".join(sorted(lines)), encoding="utf-8")
    search = record(killers)
    RECORD.write_text(json.dumps(search.as_json(), indent=0) + "\n", encoding="utf-8")
    print(search)


if __name__ == "__main__":
    main(sys.argv[1:])
