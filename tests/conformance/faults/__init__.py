"""Faulty implementations, named KIND/FAULT. None shares code with the codec or the diagnosis."""

from tests.conformance.faults.encoder_faults import ENCODERS
from tests.conformance.faults.other_faults import CODECS
from tests.conformance.peers import as_handler

FAULTS = [*ENCODERS, *CODECS]


def profile_of(fault):
    return "signature-encoder" if fault in ENCODERS else fault.split("/")[0]


def handler_of(fault):
    return as_handler(ENCODERS[fault]) if fault in ENCODERS else CODECS[fault]
