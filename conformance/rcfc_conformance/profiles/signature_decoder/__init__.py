"""The `signature-decoder` profile: read every valid signature stream, and reject every other."""

from rcfc_conformance.profiles.editions import editions
from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.profiles.signature_decoder import cases, causes, examiner, hard, hardware
from rcfc_conformance.profiles.signature_decoder.operations import DECODE

PROFILE = Profile(
    DECODE.profile,
    (DECODE,),
    editions(cases.published, hard.published),
    editions(cases.fresh, hard.fresh),
    {DECODE: cases.random_stream},
    causes.name_causes,
    hardware.write,
    examiners=(examiner.DecodeExaminer(DECODE),),
    searched=("STR",),
)
