"""The `matcher` profile: score two signatures by eq. (10), and order references by score."""

from rcfc_conformance.profiles.matcher import cases, causes, examiner, hardware
from rcfc_conformance.profiles.matcher.operations import RANK, SCORE
from rcfc_conformance.profiles.profile import Profile

PROFILE = Profile(
    SCORE.profile,
    (SCORE, RANK),
    cases.published,
    cases.fresh,
    {SCORE: cases.random_pair, RANK: cases.random_ranking},
    causes.name_causes,
    hardware.write,
    examiners=(examiner.ScoreExaminer(SCORE), examiner.RankExaminer(RANK)),
)
