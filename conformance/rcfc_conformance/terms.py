"""Profiles, levels, outcomes and verdicts. This imports nothing, so that commands start quickly."""

PROFILES = (
    "signature-encoder",
    "signature-decoder",
    "matcher",
    "residual",
    "query",
    "weighted-matcher",
)
ENCODER = PROFILES[0]

EXACT, TOLERANT, INTEROPERABLE = LEVELS = ("exact", "tolerant", "interoperable")
NO_LEVEL = "none"

PASS, FAIL, UNSUPPORTED, CRASHED, TIMED_OUT, NOT_RUN = OUTCOMES = (
    "pass",
    "fail",
    "unsupported",
    "crashed",
    "timed out",
    "not run",
)
CONFORMS, DOES_NOT_CONFORM, NOT_CERTIFIED = "conforms", "does not conform", "not certified"

PROTOCOL = 1
# The fewest descriptors that an implementation may be limited to.
LEAST_CAPACITY = 300


def lowest_level(*levels: str) -> str:
    return max(levels, key=(*LEVELS, NO_LEVEL).index)


def reaches(level: str, required: str) -> bool:
    return lowest_level(level, required) == required
