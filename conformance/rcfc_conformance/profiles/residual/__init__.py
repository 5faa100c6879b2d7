"""The `residual` profile: make and apply fixed-length residuals, and reject invalid ones."""

from rcfc_conformance.profiles.editions import editions
from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.profiles.residual import cases, causes, examiner, hard, hardware
from rcfc_conformance.profiles.residual.operations import APPLY_RESIDUAL, MAKE_RESIDUAL

PROFILE = Profile(
    MAKE_RESIDUAL.profile,
    (MAKE_RESIDUAL, APPLY_RESIDUAL),
    editions(cases.published, hard.published),
    editions(cases.fresh, hard.fresh),
    {MAKE_RESIDUAL: hard.random_making, APPLY_RESIDUAL: cases.random_applying},
    causes.name_causes,
    hardware.write,
    examiners=(
        examiner.MakeResidualExaminer(MAKE_RESIDUAL),
        examiner.ApplyResidualExaminer(APPLY_RESIDUAL),
    ),
    searched=("RES", "STR", "ENC"),
)
