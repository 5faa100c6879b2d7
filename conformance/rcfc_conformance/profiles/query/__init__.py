"""The `query` profile: write and read queries and coded residuals, and reject invalid ones."""

from rcfc_conformance.profiles.editions import editions
from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.profiles.query import cases, examiner, hard, random_cases, searching
from rcfc_conformance.profiles.query.operations import (
    APPLY_CODED,
    DECODE_QUERY,
    ENCODE_QUERY,
    MAKE_CODED,
)

PROFILE = Profile(
    ENCODE_QUERY.profile,
    (ENCODE_QUERY, DECODE_QUERY, MAKE_CODED, APPLY_CODED),
    editions(cases.published, hard.published),
    editions(cases.fresh, hard.fresh),
    random_cases.REQUESTS,
    examiners=(
        examiner.EncodeQueryExaminer(ENCODE_QUERY),
        examiner.DecodeQueryExaminer(DECODE_QUERY),
        examiner.MakeCodedExaminer(MAKE_CODED),
        examiner.ApplyCodedExaminer(APPLY_CODED),
    ),
    searched=("QRY", "LOC", "ARI"),
    putting=searching.put_cases,
)
