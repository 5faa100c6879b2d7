"""The `signature-encoder` profile: descriptors and a budget to a signature stream.

It is judged at one of three levels, because a correct encoder in floating point is not always
bit-identical to the integer one.
"""

from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.profiles.signature_encoder import causes, examiner, hardware, suite
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE, JUDGE

PROFILE = Profile(
    ENCODE.profile,
    (ENCODE, JUDGE),
    suite.published,
    suite.fresh,
    {ENCODE: suite.random_request},
    causes.name_causes,
    hardware.write,
    measure=FIDELITY,
    searched=("MOD", "ENC", "STR"),
    patience=4,
    hunter=suite.hunter,
    examiners=(examiner.EncodeExaminer(ENCODE),),
)
