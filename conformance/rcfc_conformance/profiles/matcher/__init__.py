"""The `matcher` profile: score two signatures by eq. (10), and order references by score."""

from rcfc_conformance.profiles.editions import editions
from rcfc_conformance.profiles.matcher import cases, causes, examiner, hard, hardware
from rcfc_conformance.profiles.matcher.operations import RANK, SCORE
from rcfc_conformance.profiles.profile import Profile

PROFILE = Profile(
    SCORE.profile,
    (SCORE, RANK),
    editions(cases.published, hard.published),
    editions(cases.fresh, hard.fresh),
    {SCORE: hard.random_pair, RANK: hard.random_ranking},
    causes.name_causes,
    hardware.write,
    examiners=(examiner.ScoreExaminer(SCORE), examiner.RankExaminer(RANK)),
    searched=("MAT", "STR"),
)
