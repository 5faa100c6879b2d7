"""The `picture-encoder` profile: the samples of a picture to its features, and on to a stream.

`samples` says how a picture travels, and `operations` what is asked about it. `drawing` makes
pictures, `cases` lists the published ones, and `suite` chooses what a set and a run hold. `limits`
serves the implementations that give only streams or take only grey. `measure` judges the
interoperable level.
"""

from rcfc_conformance.profiles.picture_encoder import examiner, hardware, suite
from rcfc_conformance.profiles.picture_encoder.limits import GREY, STREAMS
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.picture_encoder.measure_vectors import MEASURE
from rcfc_conformance.profiles.picture_encoder.operations import ENCODE_PICTURE, EXTRACT
from rcfc_conformance.profiles.profile import Profile

PROFILE = Profile(
    EXTRACT.profile,
    (EXTRACT, ENCODE_PICTURE, MEASURE),
    suite.published,
    suite.fresh,
    {EXTRACT: suite.random_picture, ENCODE_PICTURE: suite.random_stream_request},
    write_hardware=hardware.write,
    examiners=(examiner.ExtractExaminer(EXTRACT), examiner.EncodePictureExaminer(ENCODE_PICTURE)),
    measure=RETENTION,
    limits=(STREAMS, GREY),
)
