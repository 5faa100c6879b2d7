"""The `picture-encoder` profile: the samples of a picture to its features, and on to a stream.

`samples` says how a picture travels, and `operations` what is asked about it. `drawing` makes
pictures, `cases` lists the published ones, and `suite` chooses what a set and a run hold. `limits`
serves the implementations that give only streams or take only grey. `bounds` and `equivalents` say
which mutants are harmless, and survivors.json records those that no picture kills. `measure` judges
the interoperable level.
"""

import json
from pathlib import Path

from rcfc_conformance.profiles.picture_encoder import examiner, hardware, suite
from rcfc_conformance.profiles.picture_encoder.limits import GREY, STREAMS
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.picture_encoder.measure_vectors import MEASURE
from rcfc_conformance.profiles.picture_encoder.operations import ENCODE_PICTURE, EXTRACT
from rcfc_conformance.profiles.profile import Profile
from rcfc_conformance.protocol.survivors import Search

RECORD = Path(__file__).with_name("survivors.json")

PROFILE = Profile(
    EXTRACT.profile,
    (EXTRACT, ENCODE_PICTURE, MEASURE),
    suite.published,
    suite.fresh,
    {EXTRACT: suite.random_picture, ENCODE_PICTURE: suite.random_stream_request},
    write_hardware=hardware.write,
    examiners=(examiner.ExtractExaminer(EXTRACT), examiner.EncodePictureExaminer(ENCODE_PICTURE)),
    measure=RETENTION,
    standing_search=lambda: Search.from_json(json.loads(RECORD.read_bytes())),
    limits=(STREAMS, GREY),
)
