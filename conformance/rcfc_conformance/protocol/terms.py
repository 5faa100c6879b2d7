"""The fixed words of the suite: levels, outcomes and verdicts.

They appear in reports and bundles, so they never change. This module imports nothing heavy,
because every command needs it before it knows what else it needs.
"""

from typing import Final, Literal

Level = Literal["exact", "tolerant", "interoperable", "none"]
EXACT: Final = "exact"
TOLERANT: Final = "tolerant"
INTEROPERABLE: Final = "interoperable"
NO_LEVEL: Final = "none"
LEVELS: Final[tuple[Level, ...]] = (EXACT, TOLERANT, INTEROPERABLE)

Outcome = Literal["pass", "fail", "unsupported", "crashed", "timed out", "not run"]
PASS: Final = "pass"
FAIL: Final = "fail"
UNSUPPORTED: Final = "unsupported"
CRASHED: Final = "crashed"
TIMED_OUT: Final = "timed out"
NOT_RUN: Final = "not run"
OUTCOMES: Final[tuple[Outcome, ...]] = (PASS, FAIL, UNSUPPORTED, CRASHED, TIMED_OUT, NOT_RUN)

Verdict = Literal["conforms", "not certified", "incomplete", "does not conform"]
CONFORMS: Final = "conforms"
NOT_CERTIFIED: Final = "not certified"
"""Nothing went wrong, but the user chose a run that cannot certify."""
INCOMPLETE: Final = "incomplete"
"""Nothing failed, but something that was claimed, asked for or supplied was not judged."""
DOES_NOT_CONFORM: Final = "does not conform"
EXIT_STATUS: Final = {CONFORMS: 0, NOT_CERTIFIED: 0, DOES_NOT_CONFORM: 1, INCOMPLETE: 2}

FRESH: Final = "fresh/"
"""The start of the id of a case that is drawn for one run."""
RUNS: Final = "runs"
"""In a stored request, how many times in a row each of its descriptors is sent."""
PROTOCOL: Final = 1
TIMEOUT: Final = 60.0
"""The seconds allowed for one answer, unless the user gives others."""
REJECT_STATUS: Final = 65
"""EX_DATAERR. Not 1, which is also what an uncaught exception gives in most languages."""
EDITION: Final = 2
"""Cases are only ever added, and each has the number of the edition that brought it. A saved run
is held to the cases of its own edition. Release 1.0.0 has edition 1."""
LEAST_CAPACITY: Final = 300
"""The fewest descriptors that an implementation may be limited to."""


def lowest_level(*levels: Level) -> Level:
    return max(levels, key=(*LEVELS, NO_LEVEL).index)


def reaches(level: Level, required: Level) -> bool:
    return lowest_level(level, required) == required
