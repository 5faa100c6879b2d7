"""The `signature-decoder` profile: read every valid signature stream, and reject every other."""

from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.profiles.signature_decoder import cases, causes, examiner, hardware
from rcfc_conformance.profiles.signature_decoder.operations import DECODE

PROFILE = Profile(
    DECODE.profile,
    (DECODE,),
    cases.published,
    cases.fresh,
    {DECODE: cases.random_stream},
    causes.name_causes,
    hardware.write,
    examiners=(examiner.DecodeExaminer(DECODE),),
)
